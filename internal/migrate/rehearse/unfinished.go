package rehearse

import (
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// waitHint completes a cure that needs a build to have finished. Most tools' files
// cannot wait: sys.wait_for_job takes an id that they have no way to hold.
func (r *rehearsal) waitHint(cure string) string {
	switch {
	case len(r.options.Command) > 0:
		return "Make the migrator wait: pass the job_id that CREATE INDEX ASYNC returns to CALL sys.wait_for_job, and check that it succeeded."
	case r.options.RunnerWaits == File:
		return "Move this statement to a later file, since the runner waits between files."
	}
	return cure + " If your runner waits for jobs, say so with --runner-waits."
}

// neededIndex returns the invalid index for want of which a statement failed, or nil.
func (r *rehearsal) neededIndex(f failure) *catalog.Index {
	switch {
	case f.err.Code == pgerrcode.InvalidColumnReference && f.err.ConstraintName != "":
		for _, insert := range parse.Find[*pg.InsertStmt](f.tree()) {
			if x := r.indexBeside(f.step, insert.Relation, f.err.ConstraintName); x != nil {
				return x
			}
		}
	case codeOf(f.err) == UnfinishedIndex:
		for _, c := range parse.Find[*pg.Constraint](f.tree()) {
			if x := r.indexBeside(f.step, f.tree().GetAlterTableStmt().GetRelation(), c.Indexname); x != nil && !x.Valid {
				return x
			}
		}
	case f.err.Code == pgerrcode.InvalidForeignKey:
		for _, c := range parse.Find[*pg.Constraint](f.tree()) {
			if x := r.unfinishedParentKey(f.step, c); x != nil {
				return x
			}
		}
	}
	return nil
}

func (r *rehearsal) unfinishedParentKey(s *step, c *pg.Constraint) *catalog.Index {
	parent := r.table(s, c.Pktable)
	if parent == nil {
		return nil
	}
	columns := slices.Sorted(slices.Values(parse.QuoteIdents(parse.Strings(c.PkAttrs))))
	for _, x := range r.schema.catalog.Indexes(parent.ID) {
		if x.Unique && !x.Valid && x.Predicate == nil && slices.Equal(slices.Sorted(slices.Values(r.keysOf(x))), columns) {
			return x
		}
	}
	return nil
}

// awaitedJob returns the open build whose end would let a statement run, or nil.
func (r *rehearsal) awaitedJob(f failure) *job {
	if x := r.neededIndex(f); x != nil {
		if j := r.jobs.byObject[x.ID]; j != nil && j.open() {
			return j
		}
	}
	return nil
}

func (r *rehearsal) describeUnfinished(found *Finding, x *catalog.Index) {
	found.Code, found.Detail, found.Redacted = UnfinishedIndex, found.Message, ""
	found.Message, found.Hint = fmt.Sprintf("the statement needs index %s, whose build has failed", r.name(x)), "Drop the index, and build it again."
	if j := r.jobs.byObject[x.ID]; j != nil {
		found.Message = fmt.Sprintf("the statement needs index %s, which is not valid yet: its build began at %s", r.name(x), j.by.place)
		found.Hint = r.waitHint("Move this statement to a later deploy, which starts once the index is valid.")
	}
}
