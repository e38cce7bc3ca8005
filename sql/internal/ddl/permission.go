package ddl

import (
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

func denied(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerrcode.InsufficientPrivilege, format, args...)
}

// actsAs reports whether the current role has the privileges of another.
func (c *change) actsAs(role catalog.OID) bool {
	return c.env.Trusted && role != catalog.SuperuserID || c.env.Catalog.HasRole(c.env.User, role)
}

// mustOwn fails unless the current role may alter o.
func (c *change) mustOwn(o catalog.Object) error {
	if role, ok := o.(*catalog.Role); ok {
		return c.mayComment(role)
	}
	switch kind := resolve.Kind(o); {
	case c.actsAs(o.Header().Owner):
		return nil
	case kind == "type" || kind == "statistics object":
		return denied("must be owner of %s %s", kind, resolve.ShortName(c.env, o))
	}
	return notOwner(o)
}

func (c *change) mayComment(role *catalog.Role) error {
	switch err := denied("permission denied"); {
	case !c.attributes().CreateRole:
		return err.WithDetail("The current user must have the CREATEROLE attribute.")
	case !c.administers(role):
		return err.WithDetail(`The current user must have the ADMIN option on role "%s".`, role.Name)
	}
	return nil
}

// owned passes on the result of a lookup, if the current role may alter it.
func (c *change) owned(o catalog.Object, err error) (catalog.Object, error) {
	if err == nil {
		err = c.mustOwn(o)
	}
	if err != nil {
		return nil, err
	}
	return o, nil
}

// mayDrop lets the owner of a schema drop anything in it. The statement names o
// by its kind and node.
func (c *change) mayDrop(o catalog.Object, kind pg.ObjectType, node *pg.Node) error {
	if o.Header().ID == catalog.PublicID {
		return rules.DropPublic.Err()
	}
	if schema := c.env.Catalog.Object(o.Header().Schema); schema != nil && c.actsAs(schema.Header().Owner) {
		return nil
	}
	if f, ok := o.(*catalog.Function); ok && !c.actsAs(f.Owner) {
		return denied("must be owner of %s %s", strings.ToLower(keywords[kind]), dotted(node.GetObjectWithArgs().Objname))
	}
	return c.mustOwn(o)
}

// mayCreateSchemas tests CREATE on the database, which admin has and cannot grant.
func (c *change) mayCreateSchemas() error {
	if c.actsAs(catalog.AdminID) {
		return nil
	}
	return denied("permission denied for database %s", c.env.Session.Identity().Database)
}

func (c *change) mayBecome(role *catalog.Role) error {
	if c.env.Trusted && role.ID != catalog.SuperuserID || c.env.Catalog.CanBecome(c.env.User, role.ID) {
		return nil
	}
	return denied(`must be able to SET ROLE "%s"`, role.Name)
}

// mayGive fails unless the current role could have created o as its new owner.
func (c *change) mayGive(o catalog.Object, to *catalog.Role) error {
	if err := c.mayBecome(to); err != nil {
		return err
	}
	schema := c.env.Catalog.Object(o.Header().Schema)
	if schema == nil {
		return c.mayCreateSchemas()
	}
	as := *c.env
	as.User = to.ID
	return resolve.Require(&as, schema, catalog.Create)
}

// mayRename tests the privilege that creating o under its new name would need.
func (c *change) mayRename(o catalog.Object) error {
	switch o.(type) {
	case *catalog.Schema:
		return c.mayCreateSchemas()
	case *catalog.Domain:
		return nil
	}
	return resolve.Require(c.env, c.env.Catalog.Object(o.Header().Schema), catalog.Create)
}

// mayReference tests REFERENCES on the columns of a foreign key's parent.
func (c *change) mayReference(parent *catalog.Table, positions []int) error {
	for _, position := range positions {
		if !c.env.Holds(parent, position+1, catalog.References) {
			return resolve.Denied(parent)
		}
	}
	return nil
}
