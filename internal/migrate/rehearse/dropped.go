package rehearse

import (
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// checkDropped looks for indexes that a statement has dropped by name. One
// that goes with its table or column has nothing left to serve.
func (r *rehearsal) checkDropped(s *step, before []*index) {
	if !s.is("DROP INDEX") && !slices.ContainsFunc(parse.Find[*pg.AlterTableCmd](s.tree()), func(cmd *pg.AlterTableCmd) bool {
		return cmd.Subtype == pg.AlterTableType_AT_DropConstraint
	}) {
		return
	}
	for _, old := range before {
		if r.indexByOID(old.oid) != nil {
			continue
		}
		next := r.findIndex(func(x *index) bool { return x.tableOID == old.tableOID && !x.valid && r.mayReplace(x, old, s) })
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

// mayReplace reports whether an index of the migration's comes in for one that a
// statement drops. The old one may be invalid only because its build is held.
func (r *rehearsal) mayReplace(x, old *index, drop *step) bool {
	build, oldBuild := r.jobOf(x), r.jobOf(old)
	if build == nil || old.valid {
		return build != nil
	}
	// Two that an earlier file has made were deployed together.
	return oldBuild != nil && oldBuild.open() && oldBuild.by.order < build.by.order &&
		(build.by.file != oldBuild.by.file || build.by.file == drop.file)
}
