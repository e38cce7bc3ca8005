package ddl

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
)

// blankObject returns a new object of that kind, for its built-in privileges.
func blankObject(kind pg.ObjectType, owner catalog.OID) catalog.Object {
	m := catalog.Meta{ID: catalog.FirstUserID, Owner: owner}
	switch kind {
	case pg.ObjectType_OBJECT_TABLE:
		return &catalog.Table{Meta: m}
	case pg.ObjectType_OBJECT_SEQUENCE:
		return &catalog.Sequence{Meta: m}
	case pg.ObjectType_OBJECT_SCHEMA:
		return &catalog.Schema{Meta: m}
	case pg.ObjectType_OBJECT_TYPE, pg.ObjectType_OBJECT_DOMAIN:
		return &catalog.Domain{Meta: m}
	}
	return &catalog.Function{Meta: m}
}

// defaultKind returns o's DefaultGrants.Kind, or "" if it has no privileges.
func defaultKind(o catalog.Object) string {
	return defaultKinds[resolve.Kind(o)]
}

var defaultKinds = map[string]string{"table": "r", "view": "r", "sequence": "S", "function": "f", "type": "T", "schema": "n"}

func findDefaults(role *catalog.Role, schema catalog.OID, kind string) int {
	return slices.IndexFunc(role.Defaults, func(d catalog.DefaultGrants) bool { return d.Schema == schema && d.Kind == kind })
}

func (c *change) alterDefaultPrivileges(s *pg.AlterDefaultPrivilegesStmt) error {
	opts, err := readOptions(s.Options)
	if err != nil {
		return err
	}
	r, err := c.readRequest(s.Action)
	if err != nil {
		return err
	}
	creators := opts.list("roles")
	if creators == nil {
		creators = []*pg.Node{{Node: &pg.Node_RoleSpec{RoleSpec: &pg.RoleSpec{Roletype: pg.RoleSpecType_ROLESPEC_CURRENT_USER}}}}
	}
	return each(creators, func(node *pg.Node) error {
		creator, err := c.role(node.GetRoleSpec())
		if err != nil {
			return err
		}
		if !c.actsAs(creator.ID) {
			return denied("permission denied to change default privileges")
		}
		return c.changeDefaultsIn(parse.Strings(opts.list("schemas")), blankObject(s.Action.Objtype, creator.ID), r)
	})
}

func (c *change) changeDefaultsIn(schemas []string, blank catalog.Object, r *request) error {
	if len(schemas) == 0 {
		return c.changeDefaults(0, blank, r)
	}
	return each(schemas, func(name string) error {
		schema, err := resolve.Schema(c.env, name)
		if err != nil {
			return err
		}
		if resolve.Kind(blank) == "schema" {
			return invalidGrant("cannot use IN SCHEMA clause when using GRANT/REVOKE ON SCHEMAS")
		}
		c.txn.Use(schema.ID)
		return c.changeDefaults(schema.ID, blank, r)
	})
}

// changeDefaults applies a request to the defaults for objects like blank. An
// entry that no longer makes a difference is removed.
func (c *change) changeDefaults(schema catalog.OID, blank catalog.Object, r *request) error {
	role := c.roleByID(blank.Header().Owner)
	var neutral []catalog.Grant
	if schema == 0 {
		neutral = catalog.GrantsOf(blank)
	}
	entry := catalog.DefaultGrants{ID: c.txn.NewOID(), Schema: schema, Kind: defaultKind(blank), Grants: neutral}
	if i := findDefaults(role, schema, entry.Kind); i >= 0 {
		entry = role.Defaults[i]
	}
	a := c.newACL(role.ID, entry.Grants)
	if err := r.apply(a, catalog.Grant{Grantor: role.ID, Privileges: r.privileges}); err != nil {
		return err
	}
	entry.Grants = a.sorted()
	c.editRole(role.ID, func(role *catalog.Role) {
		role.Defaults = slices.DeleteFunc(role.Defaults, func(d catalog.DefaultGrants) bool { return d.ID == entry.ID })
		if !slices.Equal(entry.Grants, neutral) {
			role.Defaults = append(role.Defaults, entry)
		}
	})
	return nil
}

// applyDefaults gives the objects created so far their owners' default privileges.
func (c *change) applyDefaults() {
	for _, id := range c.created {
		o := c.env.Catalog.Object(id)
		if o == nil {
			continue
		}
		owner := c.roleByID(o.Header().Owner)
		if owner == nil || owner.ID == catalog.AdminID && len(owner.Defaults) == 0 {
			continue
		}
		c.txn.Use(catalog.RolesScope) // the owner and the grantees must not be dropped meanwhile
		if grants := c.defaultGrants(owner, o); !slices.Equal(grants, catalog.GrantsOf(o)) {
			c.edit(o, func(m *catalog.Meta) { m.Grants = grants })
		}
	}
	c.created = nil
}

func (c *change) defaultGrants(owner *catalog.Role, o catalog.Object) []catalog.Grant {
	a := c.newACL(owner.ID, catalog.GrantsOf(o))
	if i := findDefaults(owner, 0, defaultKind(o)); i >= 0 {
		a = c.newACL(owner.ID, owner.Defaults[i].Grants)
	}
	if i := findDefaults(owner, o.Header().Schema, defaultKind(o)); i >= 0 {
		for _, g := range owner.Defaults[i].Grants {
			a.add(g)
		}
	}
	return a.sorted()
}

// dropDefaults removes the default privileges of a schema that is dropped.
func (c *change) dropDefaults(schema catalog.OID) {
	inSchema := func(d catalog.DefaultGrants) bool { return d.Schema == schema }
	for role := range catalog.All[*catalog.Role](c.env.Catalog) {
		if slices.ContainsFunc(role.Defaults, inSchema) {
			c.editRole(role.ID, func(r *catalog.Role) { r.Defaults = slices.DeleteFunc(r.Defaults, inSchema) })
		}
	}
}
