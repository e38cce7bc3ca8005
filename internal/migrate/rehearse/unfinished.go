package rehearse

import (
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// waitHint completes a cure that needs a build to have finished. A SQL file
// cannot wait: sys.wait_for_job takes an id that it has no way to hold.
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
func (r *rehearsal) neededIndex(f failure) *index {
	switch {
	case f.err.Code == pgerrcode.InvalidColumnReference && f.err.ConstraintName != "":
		for _, insert := range parse.Find[*pg.InsertStmt](f.tree()) {
			if x := r.indexBeside(r.resolve(f.step, nameOf(insert.Relation)), f.err.ConstraintName); x != nil {
				return x
			}
		}
	case codeOf(f.err) == UnfinishedIndex:
		table := r.resolve(f.step, nameOf(f.tree().GetAlterTableStmt().GetRelation()))
		for _, c := range parse.Find[*pg.Constraint](f.tree()) {
			if x := r.indexBeside(table, c.Indexname); x != nil && !x.valid {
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

func (r *rehearsal) unfinishedParentKey(s *step, c *pg.Constraint) *index {
	if c.Pktable == nil {
		return nil
	}
	parent, columns := r.resolve(s, nameOf(c.Pktable)), slices.Sorted(slices.Values(quoteAll(c.PkAttrs)))
	return r.findIndex(func(x *index) bool {
		return x.tableOID == parent && x.unique && !x.valid && r.predicateOf(x) == "" &&
			slices.Equal(slices.Sorted(slices.Values(r.keysOf(x))), columns)
	})
}

// awaitedJob returns the open build whose end would let a statement run, or nil.
func (r *rehearsal) awaitedJob(f failure) *job {
	if x := r.neededIndex(f); x != nil {
		if j := r.jobOf(x); j != nil && j.open() {
			return j
		}
	}
	return nil
}

const rebuildHint = "Drop the index, and build it again."

func (r *rehearsal) describeUnfinished(found *Finding, x *index) {
	found.Code, found.Detail, found.redacted = UnfinishedIndex, found.Message, ""
	found.Message, found.Hint = fmt.Sprintf("the statement needs index %s, whose build has failed", x.name), rebuildHint
	if j := r.jobOf(x); j != nil {
		found.Message = fmt.Sprintf("the statement needs index %s, which is not valid yet: its build began at %s", x.name, j.by)
		found.Hint = r.waitHint("Move this statement to a later deploy, which starts once the index is valid.")
	}
}
