package rehearse

import (
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"
)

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
