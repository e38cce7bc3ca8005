package statement

import (
	"cmp"
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/types"
)

// authorized returns run if the current role has the privileges that a
// statement needs, and otherwise a function that refuses. A program is tied to
// one catalog and one role, so the verdict holds as long as the program does.
// As in PostgreSQL, it is given when the statement runs, not when it is prepared.
func (c *Context) authorized(s *plan.Statement, run runFunc) runFunc {
	denied := c.checkPrivileges(s)
	if denied == nil {
		return run
	}
	return func(*Context, []types.Value, RowFunc) (Tag, error) { return Tag{}, denied }
}

func (c *Context) checkPrivileges(s *plan.Statement) error {
	lacking := c.firstLacking(s)
	if lacking == nil || c.Env.Trusted { // a trusted connection shares no programs
		return nil
	}
	return resolve.Denied(lacking)
}

// firstLacking returns an object on which the statement lacks a privilege, or nil.
func (c *Context) firstLacking(s *plan.Statement) catalog.Object {
	cat := c.Env.Catalog
	for _, a := range s.Access {
		if !permits(cat, cmp.Or(a.As, c.Env.User), a) {
			return a.Object
		}
		if t, ok := a.Object.(*catalog.Table); ok && s.Writes && a.Privileges&(catalog.Insert|catalog.Update) != 0 {
			if f := forbiddenFunction(cat, c.Env.User, t, a); f != nil {
				return f
			}
		}
	}
	return nil
}

func permits(cat *catalog.Catalog, role catalog.OID, a plan.Access) bool {
	if m := a.Object.Header(); m.Grants == nil && (m.Owner == catalog.SuperuserID || m.Owner == role) {
		return true // everyone reads most of the system's tables, and the binder refuses writes
	}
	held, _ := cat.Allowed(role, a.Object, 0)
	for missing := a.Privileges &^ held; missing != 0; missing &= missing - 1 {
		if !permitsColumns(cat, role, a, missing&-missing) {
			return false
		}
	}
	return true
}

// permitsColumns tests one privilege on each column that needs it. If none does,
// as in count(*), any column will do.
func permitsColumns(cat *catalog.Catalog, role catalog.OID, a plan.Access, privilege catalog.Privileges) bool {
	some := false
	for i := range resolve.Columns(a.Object) {
		held := cat.Holds(role, a.Object, i+1, privilege)
		if a.Columns[i]&privilege != 0 && !held {
			return false
		}
		some = some || held
	}
	return some
}

// forbiddenFunction returns a function that a write of t calls and the role may not.
func forbiddenFunction(cat *catalog.Catalog, role catalog.OID, t *catalog.Table, write plan.Access) *catalog.Function {
	for _, ref := range usedByWrite(cat, t, write) {
		if f := catalog.Get[*catalog.Function](cat, ref.ID); f != nil && !cat.Holds(role, f, 0, catalog.Execute) {
			return f
		}
	}
	return nil
}

// usedByWrite lists what a table's checks, indexes, generated columns and domains
// refer to. An UPDATE meets all the checks, and of the rest only what it changes.
func usedByWrite(cat *catalog.Catalog, t *catalog.Table, write plan.Access) (refs []catalog.Ref) {
	isWritten := func(ref catalog.Ref) bool {
		return write.Privileges&catalog.Insert != 0 || ref.ID == t.ID && write.Columns[ref.Column-1]&catalog.Update != 0
	}
	addIfWritten := func(uses []catalog.Ref) {
		if slices.ContainsFunc(uses, isWritten) {
			refs = append(refs, uses...)
		}
	}
	addChecks := func(constraints []catalog.Constraint) {
		for _, k := range constraints {
			if k.Check != nil {
				refs = append(refs, k.Check.Uses...)
			}
		}
	}
	addChecks(t.Constraints)
	for _, x := range cat.Indexes(t.ID) {
		addIfWritten(x.Dependencies())
	}
	for i, column := range t.Columns {
		if column.Generated != nil {
			addIfWritten(column.Generated.Uses)
		}
		d := catalog.Get[*catalog.Domain](cat, column.Type.Domain)
		for ; d != nil && isWritten(catalog.Ref{ID: t.ID, Column: i + 1}); d = catalog.Get[*catalog.Domain](cat, d.Type.Domain) {
			addChecks(d.Checks)
		}
	}
	return refs
}
