package rehearse

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"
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
		for _, insert := range find[*pg.InsertStmt](f.tree()) {
			if x := r.indexBeside(r.resolve(f.step, nameOf(insert.Relation)), f.err.ConstraintName); x != nil {
				return x
			}
		}
	case codeOf(f.err) == UnfinishedIndex:
		table := r.resolve(f.step, nameOf(f.tree().GetAlterTableStmt().GetRelation()))
		for _, c := range find[*pg.Constraint](f.tree()) {
			if x := r.indexBeside(table, c.Indexname); x != nil && !x.valid {
				return x
			}
		}
	case f.err.Code == pgerrcode.InvalidForeignKey:
		for _, c := range find[*pg.Constraint](f.tree()) {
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

func (r *rehearsal) checkUniquenessGaps() {
	for _, j := range r.jobs {
		if x := r.indexByOID(j.object); j.open() && x != nil && x.unique {
			r.add(j.by, Finding{
				Code:    UniquenessGap,
				Message: fmt.Sprintf("the migration ends before unique index %s enforces: duplicates written meanwhile get in, and fail its build", x.name),
				Hint: r.waitHint("Hold back the code that relies on the index until pg_index.indisvalid is true for it. " +
					"In a new table, declare UNIQUE in CREATE TABLE, which needs no build."),
			})
		}
	}
}

// checkDropped looks for valid indexes that a statement has dropped by name. One
// that goes with its table or column has nothing left to serve.
func (r *rehearsal) checkDropped(s *step, before []*index) {
	if !s.is("DROP INDEX") && !slices.ContainsFunc(find[*pg.AlterTableCmd](s.tree()), func(cmd *pg.AlterTableCmd) bool {
		return cmd.Subtype == pg.AlterTableType_AT_DropConstraint
	}) {
		return
	}
	for _, old := range before {
		if !old.valid || r.indexByOID(old.oid) != nil {
			continue
		}
		next := r.findIndex(func(x *index) bool { return x.tableOID == old.tableOID && !x.valid && r.jobOf(x) != nil })
		if next == nil {
			continue
		}
		found := Finding{
			Code:    IndexDroppedEarly,
			Message: fmt.Sprintf("index %s is dropped while %s, on the same table, is not valid", old.name, next.name),
			Hint:    r.waitHint("Move the DROP to a later deploy, which starts once the new index is valid."),
		}
		if !r.jobOf(next).open() {
			found.Hint = "The new index has failed to build. Drop the old one only once the new one is valid."
		}
		if old.unique {
			found.Level, found.Message = Error, "unique "+found.Message+": meanwhile duplicates can get in"
		}
		r.add(s.place, found)
	}
}

// checkNameReused runs before the catalog is read again, so an index that has
// the statement's name is one that it skipped.
func (r *rehearsal) checkNameReused(s *step) {
	if !s.is("CREATE INDEX") || !s.tree().GetIndexStmt().GetIfNotExists() {
		return
	}
	stmt := s.tree().GetIndexStmt()
	x := r.indexBeside(r.resolve(s, nameOf(stmt.Relation)), stmt.Idxname)
	if x == nil {
		return
	}
	found := Finding{Code: IndexNameReused, Message: "IF NOT EXISTS skips this statement: index " + x.name}
	switch existing, differs := r.definedDifferently(s, x); {
	case differs:
		found.Message += " exists, but is defined differently"
		found.Detail, found.Hint = existing, "Give the new index a name of its own, and drop the old one once the new one is valid."
	case x.valid:
		return
	case r.jobOf(x) != nil && r.jobOf(x).open():
		found.Message += " exists, but is not valid yet"
		found.Hint = fmt.Sprintf("Remove this statement. It returns no job to wait for, and %s has started the build.", r.jobOf(x).by)
	default:
		found.Message += " exists, but is invalid, for its build has failed"
		found.Hint = "Put DROP INDEX IF EXISTS " + x.name + " before this statement."
	}
	r.add(s.place, found)
}

// definedDifferently creates the statement's index under a spare name, in a
// transaction that is rolled back, so that the server prints both definitions.
func (r *rehearsal) definedDifferently(s *step, x *index) (existing string, differs bool) {
	const spare = "dsql_local_rehearsal_index"
	stmt := proto.CloneOf(s.tree().GetIndexStmt())
	name := quote(stmt.Idxname)
	stmt.Idxname = spare
	probe := r.probe.under(s.searchPath)
	probe.rows("BEGIN")
	defer probe.rows("ROLLBACK")
	if _, err := probe.try(asyncIndex(stmt)); err != nil {
		return "", false // as at the limit on indexes
	}
	existing = probe.value("SELECT pg_get_indexdef($1::oid)", x.oid)
	wanted := probe.value("SELECT pg_get_indexdef(oid) FROM pg_class WHERE relname = $1", spare)
	return existing, strings.Replace(wanted, spare, name, 1) != existing
}
