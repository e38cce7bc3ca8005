package statement

import (
	"cmp"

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
	lacking := c.firstLacking(s)
	if lacking == nil || c.Env.Trusted { // a trusted connection shares no programs
		return run
	}
	return func(*Context, []types.Value, RowFunc) (Tag, error) { return Tag{}, resolve.Denied(lacking) }
}

// firstLacking returns an object on which the statement lacks a privilege, or nil.
func (c *Context) firstLacking(s *plan.Statement) catalog.Object {
	cat := c.Env.Catalog
	for _, a := range s.Access {
		if !permits(cat, cmp.Or(a.As, c.Env.User), a) {
			return a.Object
		}
		if t, ok := a.Object.(*catalog.Table); ok && s.Writes && a.Privileges&(catalog.Insert|catalog.Update) != 0 {
			if f := forbiddenCheck(cat, c.Env.User, t); f != nil {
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

// forbiddenCheck returns a function that a CHECK constraint calls and the role may not.
func forbiddenCheck(cat *catalog.Catalog, role catalog.OID, t *catalog.Table) *catalog.Function {
	for _, k := range t.Constraints {
		if k.Check == nil {
			continue
		}
		for _, ref := range k.Check.Uses {
			if f := catalog.Get[*catalog.Function](cat, ref.ID); f != nil && !cat.Holds(role, f, 0, catalog.Execute) {
				return f
			}
		}
	}
	return nil
}
