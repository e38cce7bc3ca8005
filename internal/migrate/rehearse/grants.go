package rehearse

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// grant is a privilege on an object, both as SQL.
type grant struct{ privilege, object string }

// grantHint finds, on a copy of the database, the grants that a query lacks. It gives
// the role all that could matter, and then takes back each that the query runs without.
// It returns "" if no grant helps.
func (r *rehearsal) grantHint(q *query) string {
	var needed []grant
	role := parse.QuoteIdent(r.role())
	r.onFork(r.connectLifted, func(admin *client) {
		isPermitted := func() bool {
			e := &examiner{r: r, conn: r.connectAs(admin.db, r.role())}
			defer e.conn.close()
			defer e.close()
			err := e.examine(q).err
			return err == nil || err.Code != pgerrcode.InsufficientPrivilege && !isUndefined(err)
		}
		// A grant that fails shows in that the query stays refused.
		give := func(g grant) { _, _ = admin.try("GRANT " + g.privilege + " ON " + g.object + " TO " + role) }
		candidates := r.lackedGrants(q)
		for _, g := range candidates {
			give(g)
		}
		if !isPermitted() {
			return
		}
		for _, g := range candidates {
			_, _ = admin.try("REVOKE " + g.privilege + " ON " + g.object + " FROM " + role)
			if !isPermitted() {
				give(g)
				needed = append(needed, g)
			}
		}
	})
	if needed == nil {
		return ""
	}
	var statements []string
	for i := 0; i < len(needed); {
		object, privileges := needed[i].object, []string{}
		for ; i < len(needed) && needed[i].object == object; i++ {
			privileges = append(privileges, needed[i].privilege)
		}
		statements = append(statements, "GRANT "+list(privileges)+" ON "+object+" TO "+role+";")
	}
	return "Grant what it needs in the migration:\n" + strings.Join(statements, "\n")
}

// lackedGrants lists what the role lacks on the objects that a query may use.
func (r *rehearsal) lackedGrants(q *query) (grants []grant) {
	cat := r.schema.catalog
	role := catalog.Find[*catalog.Role](cat, 0, r.role())
	if role == nil {
		return nil
	}
	for _, object := range objectsUsedBy(cat, q.Text) {
		kind, privileges := grantable(object)
		for _, p := range privileges {
			if !cat.Holds(role.ID, object, 0, p.bit) {
				grants = append(grants, grant{p.name, kind + r.grantName(object)})
			}
		}
	}
	return grants
}

type privilege struct {
	name string
	bit  catalog.Privileges
}

// grantable returns the keyword for an object in a GRANT, and the privileges on it that a query can need.
func grantable(object catalog.Object) (kind string, privileges []privilege) {
	usage, update := privilege{"USAGE", catalog.Usage}, privilege{"UPDATE", catalog.Update}
	switch object.(type) {
	case *catalog.Table, *catalog.View:
		return "", []privilege{{"SELECT", catalog.Select}, {"INSERT", catalog.Insert}, update, {"DELETE", catalog.Delete}}
	case *catalog.Sequence:
		return "SEQUENCE ", []privilege{update, usage} // nextval takes either, and the later one stays
	case *catalog.Function:
		return "ROUTINE ", []privilege{{"EXECUTE", catalog.Execute}}
	case *catalog.Schema:
		return "SCHEMA ", []privilege{usage}
	}
	return "", nil
}

func (r *rehearsal) grantName(object catalog.Object) string {
	if f, isFunction := object.(*catalog.Function); isFunction {
		return r.name(f) + "(" + r.monitor.value("SELECT pg_catalog.pg_get_function_identity_arguments($1::oid)", oidText(f.ID)) + ")"
	}
	return r.name(object)
}

// objectsUsedBy returns the objects of each name in a query, what those use in turn, and their schemas.
func objectsUsedBy(cat *catalog.Catalog, text string) (objects []catalog.Object) {
	add := func(object catalog.Object) {
		if object != nil && object.Header().ID >= catalog.FirstUserID && !slices.Contains(objects, object) {
			objects = append(objects, object)
		}
	}
	addNamed := func(text string) {
		for _, name := range distinctNamesIn(text) {
			for _, object := range inAnySchema[catalog.Object](cat, name) {
				add(object)
			}
		}
	}
	addNamed(text)
	for i := 0; i < len(objects); i++ {
		add(cat.Object(objects[i].Header().Schema))
		if f, isFunction := objects[i].(*catalog.Function); isFunction {
			addNamed(f.Body.SQL)
		}
		_, isTable := objects[i].(*catalog.Table)
		for _, ref := range objects[i].Dependencies() {
			switch used := cat.Object(ref.ID).(type) {
			case *catalog.Sequence, *catalog.Function, *catalog.View:
				add(used)
			case *catalog.Table:
				if !isTable { // a foreign key needs no privilege on its parent
					add(used)
				}
			}
		}
	}
	return objects
}

// checkLoginKept reports a statement that takes the last IAM identity from the application's role.
// The scratch server lets the role in all the same.
func (r *rehearsal) checkLoginKept(s *step, changes []change) {
	for _, c := range changes {
		before, wasRole := c.before.(*catalog.Role)
		after, isRole := c.after.(*catalog.Role)
		if wasRole && isRole && after.Name == r.options.Role && len(before.IAM) > 0 && len(after.IAM) == 0 {
			r.add(s.place, Finding{
				Code: QueryBroken, Message: "after this statement, no IAM identity can connect as " + parse.QuoteIdent(after.Name),
				Hint: "Map the new identity with AWS IAM GRANT first, and revoke the old one once the application no longer uses it.",
			})
		}
	}
}
