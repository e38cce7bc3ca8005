package ddl

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// grant is GRANT or REVOKE on objects.
func (c *change) grant(s *pg.GrantStmt) error {
	objects, err := c.grantedObjects(s)
	if err != nil {
		return err
	}
	r, err := c.readRequest(s)
	if err != nil {
		return err
	}
	return each(objects, func(o catalog.Object) error {
		if err := changeable(o); err != nil {
			return err
		}
		o = c.env.Catalog.Object(o.Header().ID) // a statement may name it twice
		a := c.newACL(o.Header().Owner, catalog.GrantsOf(o))
		if err := c.grantOn(o, a, r); err != nil {
			return err
		}
		c.edit(o, func(m *catalog.Meta) { m.Grants = a.grants })
		return nil
	})
}

func (c *change) grantedObjects(s *pg.GrantStmt) (objects []catalog.Object, err error) {
	for _, node := range s.Objects {
		if s.Targtype != pg.GrantTargetType_ACL_TARGET_ALL_IN_SCHEMA {
			o, err := c.grantedObject(s.Objtype, node)
			if err != nil {
				return nil, err
			}
			objects = append(objects, o)
			continue
		}
		schema, err := resolve.Schema(c.env, node.GetString_().GetSval())
		if err == nil {
			err = resolve.Require(c.env, schema, catalog.Usage)
		}
		if err != nil {
			return nil, err
		}
		c.txn.Use(schema.ID)
		for o := range c.env.Catalog.InSchema(schema.ID) {
			if amongAll(s.Objtype, o) {
				objects = append(objects, o)
			}
		}
	}
	return objects, nil
}

// amongAll reports whether ALL TABLES, or ALL of another kind, takes in o.
func amongAll(kind pg.ObjectType, o catalog.Object) bool {
	switch o := o.(type) {
	case *catalog.Table, *catalog.View:
		return kind == pg.ObjectType_OBJECT_TABLE
	case *catalog.Sequence:
		return kind == pg.ObjectType_OBJECT_SEQUENCE
	case *catalog.Function:
		return kind == pg.ObjectType_OBJECT_ROUTINE ||
			kind == pg.ObjectType_OBJECT_PROCEDURE && o.Procedure || kind == pg.ObjectType_OBJECT_FUNCTION && !o.Procedure
	}
	return false
}

func (c *change) grantedObject(kind pg.ObjectType, node *pg.Node) (catalog.Object, error) {
	rv := node.GetRangeVar()
	if rv == nil {
		return c.object(kind, node)
	}
	if _, ok := resolve.FindRelation(c.env, resolve.Name(parse.NameOf(rv))).(*fn.SystemTable); ok {
		return nil, rules.SystemEntity.Err()
	}
	switch o, err := c.anyRelation(rv); {
	case err != nil:
		return nil, err
	case resolve.Kind(o) == "index":
		return nil, pgerr.New(pgerrcode.WrongObjectType, `"%s" is an index`, o.Header().Name)
	case kind == pg.ObjectType_OBJECT_SEQUENCE:
		return o, wantKind(o, kind)
	default:
		return o, nil
	}
}

// grantOn applies a request to a, the grants of o: first to the whole object,
// then to its columns.
func (c *change) grantOn(o catalog.Object, a *acl, r *request) error {
	wanted := r.privileges & catalog.Applicable(o)
	if !r.all && wanted != r.privileges {
		if resolve.Kind(o) != "sequence" {
			return invalidGrant("invalid privilege type USAGE for table")
		}
		c.env.Session.Notice(pgerr.Warning(pgerrcode.InvalidGrantOperation,
			`sequence "%s" only supports USAGE, SELECT, and UPDATE privileges`, o.Header().Name))
	}
	columns, err := r.onColumns(o)
	if err != nil {
		return err
	}
	if wanted != 0 {
		if err := c.grantPart(o, a, r, 0, wanted); err != nil {
			return err
		}
	}
	for i, named := range columns {
		if named != 0 {
			err = c.grantPart(o, a, r, i+1, named)
		}
		// Revoking a privilege on a table revokes it on each column too.
		if err == nil && r.revoke {
			grantor, granted := c.grantorOf(a, i+1, wanted&catalog.ColumnPrivileges)
			err = r.apply(a, catalog.Grant{Grantor: grantor, Column: i + 1, Privileges: granted})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// grantPart grants or revokes as much as the current role may, on the column
// with that number or on the whole object.
func (c *change) grantPart(o catalog.Object, a *acl, r *request, column int, wanted catalog.Privileges) error {
	grantor, granted := c.grantorOf(a, column, wanted)
	what := `"` + o.Header().Name + `"`
	if column > 0 {
		what = fmt.Sprintf(`column "%s" of relation %s`, resolve.Columns(o)[column-1].Name, what)
	}
	switch {
	case granted == 0 && column > 0 && !c.env.Holds(o, column, catalog.ColumnPrivileges):
		return denied("permission denied for %s", what)
	case granted == 0 && !c.env.Holds(o, column, catalog.Applicable(o)):
		if resolve.Kind(o) == "view" {
			o = &catalog.Table{Meta: *o.Header()} // GRANT calls both a table
		}
		return resolve.Denied(o)
	case granted == 0:
		c.env.Session.Notice(r.shortfall("no", what))
	case granted != wanted && !r.all:
		c.env.Session.Notice(r.shortfall("not all", what))
	}
	return r.apply(a, catalog.Grant{Grantor: grantor, Column: column, Privileges: granted})
}

// grantorOf picks, from the roles whose privileges the current role has, the
// one that may grant the most of what is wanted, and returns that much.
func (c *change) grantorOf(a *acl, column int, wanted catalog.Privileges) (grantor catalog.OID, granted catalog.Privileges) {
	if c.env.Trusted {
		return a.owner, wanted
	}
	count := func(role catalog.OID) int { return bits.OnesCount16(uint16(a.options(column, role) & wanted)) }
	grantor = slices.MaxFunc(c.env.Catalog.Memberships(c.env.User), func(x, y catalog.OID) int { return count(x) - count(y) })
	return grantor, a.options(column, grantor) & wanted
}
