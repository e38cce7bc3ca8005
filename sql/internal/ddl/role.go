package ddl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

func roleNamed(name string) *pg.RoleSpec {
	return &pg.RoleSpec{Roletype: pg.RoleSpecType_ROLESPEC_CSTRING, Rolename: name}
}

func (c *change) roleByID(id catalog.OID) *catalog.Role {
	return catalog.Get[*catalog.Role](c.env.Catalog, id)
}

// sessionRole returns a role of the connection, which another may have dropped.
func (c *change) sessionRole(id catalog.OID) (*catalog.Role, error) {
	if role := c.roleByID(id); role != nil {
		return role, nil
	}
	return nil, pgerr.New(pgerrcode.UndefinedObject, "role %d was concurrently dropped", id)
}

// editRole puts a changed copy of a role. update may change its lists in place.
func (c *change) editRole(id catalog.OID, update func(*catalog.Role)) {
	r := catalog.Clone(c.roleByID(id))
	r.MemberOf, r.IAM = slices.Clone(r.MemberOf), slices.Clone(r.IAM)
	r.Defaults, r.Settings = slices.Clone(r.Defaults), slices.Clone(r.Settings)
	update(r)
	c.put(r)
}

// attributes returns the current role for its attributes, which are never inherited.
func (c *change) attributes() *catalog.Role {
	if c.env.Trusted {
		return &catalog.Role{CreateRole: true}
	}
	return cmp.Or(c.roleByID(c.env.User), &catalog.Role{})
}

// administers reports whether the current role has the ADMIN option on a role.
// Nobody has it on the roles that a database starts with.
func (c *change) administers(role *catalog.Role) bool {
	cat := c.env.Catalog
	return c.env.Trusted && role.ID >= catalog.FirstUserID || cat.Administrator(cat.Groups(c.env.User), role.ID) != 0
}

// mayManage fails unless the current role may alter, rename or drop a role.
func (c *change) mayManage(role *catalog.Role, verb string) error {
	if verb == "alter" && isReservedRole(role.Name) {
		return reservedRole(role.Name).WithDetail("Cannot alter reserved roles.")
	}
	err := denied("permission denied to %s role", verb)
	if role.ID == catalog.SuperuserID {
		return err.WithDetail("Only roles with the SUPERUSER attribute may %s roles with the SUPERUSER attribute.", verb)
	}
	if c.attributes().CreateRole && c.administers(role) {
		return nil
	}
	return err.WithDetail(`Only roles with the CREATEROLE attribute and the ADMIN option on role "%s" may %s this role.`, role.Name, verb)
}

func isReservedRole(name string) bool { return strings.HasPrefix(name, "pg_") }

func reservedRole(name string) *pgerr.Error {
	return pgerr.New(pgerrcode.ReservedName, `role name "%s" is reserved`, name)
}

func (c *change) roleNameFree(name string) error {
	if isReservedRole(name) {
		return reservedRole(name).WithDetail(`Role names starting with "pg_" are reserved.`)
	}
	if catalog.Find[*catalog.Role](c.env.Catalog, 0, name) != nil {
		return pgerr.New(pgerrcode.DuplicateObject, `role "%s" already exists`, name)
	}
	return nil
}

func (c *change) createRole(s *pg.CreateRoleStmt) error {
	opts, err := c.roleOptions(s.Options)
	if err != nil {
		return err
	}
	role := &catalog.Role{Meta: catalog.Meta{ID: c.txn.NewOID(), Name: s.Role}, Login: s.StmtType == pg.RoleStmtType_ROLESTMT_USER}
	setRoleAttributes(role, opts)
	if !c.attributes().CreateRole {
		return denied("permission denied to create role").WithDetail("Only roles with the CREATEROLE attribute may create roles.")
	}
	if err := c.roleNameFree(role.Name); err != nil {
		return err
	}
	c.put(role)
	// The creator administers the role, but has none of its privileges.
	c.editRole(c.env.User, func(me *catalog.Role) {
		me.MemberOf = append(me.MemberOf, catalog.Membership{Group: role.ID, Grantor: catalog.SuperuserID, Admin: true})
	})
	return c.addFirstMembers(role, opts)
}

// addFirstMembers applies the clauses IN ROLE, ROLE and ADMIN.
func (c *change) addFirstMembers(role *catalog.Role, opts options) error {
	self := []*pg.Node{{Node: &pg.Node_RoleSpec{RoleSpec: roleNamed(role.Name)}}}
	for _, group := range opts.list("addroleto") {
		if err := c.changeMembers(group.GetRoleSpec(), self, membershipChange{}); err != nil {
			return err
		}
	}
	if err := c.changeMembers(roleNamed(role.Name), opts.list("rolemembers"), membershipChange{}); err != nil {
		return err
	}
	return c.changeMembers(roleNamed(role.Name), opts.list("adminmembers"), membershipChange{options: map[string]bool{"admin": true}})
}

// roleOptions reads the options that the rules have let through.
func (c *change) roleOptions(nodes []*pg.Node) (options, error) {
	opts, err := readOptions(nodes)
	if opts["sysid"] != nil {
		c.notice("SYSID can no longer be specified")
	}
	return opts, err
}

func setRoleAttributes(role *catalog.Role, opts options) {
	for name, field := range map[string]*bool{"canlogin": &role.Login, "createrole": &role.CreateRole} {
		if def := opts[name]; def != nil {
			*field = def.Arg.GetBoolean().GetBoolval()
		}
	}
	if def := opts["inherit"]; def != nil {
		role.NoInherit = !def.Arg.GetBoolean().GetBoolval()
	}
}

func (c *change) alterRole(s *pg.AlterRoleStmt) error {
	opts, err := c.roleOptions(s.Options)
	if err != nil {
		return err
	}
	if opts["rolemembers"] != nil { // ALTER GROUP ... ADD USER or DROP USER
		return c.changeMembers(s.Role, opts.list("rolemembers"), membershipChange{revoke: s.Action < 0})
	}
	role, err := c.role(s.Role)
	if err != nil {
		return err
	}
	if err := c.mayManage(role, "alter"); err != nil {
		return err
	}
	c.editRole(role.ID, func(r *catalog.Role) { setRoleAttributes(r, opts) })
	return nil
}

// alterRoleSettings is ALTER ROLE ... SET or RESET. There is one database, so
// IN DATABASE changes nothing.
func (c *change) alterRoleSettings(s *pg.AlterRoleSetStmt) error {
	if s.Role == nil {
		return denied("permission denied to alter setting").WithDetail("Only roles with the SUPERUSER attribute may alter settings globally.")
	}
	role, err := c.role(s.Role)
	if err == nil && role.ID != c.env.User {
		err = c.mayManage(role, "alter")
	}
	if err != nil {
		return err
	}
	if s.Database != "" && s.Database != c.env.Session.Identity().Database {
		return pgerr.New(pgerrcode.InvalidCatalogName, `database "%s" does not exist`, s.Database)
	}
	list := slices.Clone(role.Settings)
	if err := c.addSetting(&list, s.Setstmt); err != nil {
		return err
	}
	c.editRole(role.ID, func(r *catalog.Role) { r.Settings = append([]string(nil), list...) })
	return nil
}

func (c *change) renameRole(from, to string) error {
	role, err := c.role(roleNamed(from))
	switch {
	case err != nil:
		return err
	case role.ID == c.env.Session.Identity().SessionUser:
		return pgerr.New(pgerrcode.FeatureNotSupported, "session user cannot be renamed")
	case role.ID == c.env.User:
		return pgerr.New(pgerrcode.FeatureNotSupported, "current user cannot be renamed")
	case isReservedRole(from):
		return c.roleNameFree(from)
	}
	if err := cmp.Or(c.roleNameFree(to), c.mayManage(role, "rename")); err != nil {
		return err
	}
	c.editRole(role.ID, func(r *catalog.Role) { r.Name = to })
	return nil
}
