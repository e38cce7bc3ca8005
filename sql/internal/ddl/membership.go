package ddl

import (
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// membershipChange is what GRANT or REVOKE does to each member of a group.
type membershipChange struct {
	revoke, cascade bool
	// options holds those of admin, inherit and set that were written. A REVOKE
	// with none ends the membership.
	options   map[string]bool
	grantedBy *pg.RoleSpec
}

func (w membershipChange) apply(m catalog.Membership) catalog.Membership {
	for name, field := range map[string]*bool{"admin": &m.Admin, "inherit": &m.Inherit, "set": &m.Set} {
		if value, ok := w.options[name]; ok {
			*field = value
		}
	}
	return m
}

func (c *change) grantRole(s *pg.GrantRoleStmt) error {
	w := membershipChange{revoke: !s.IsGrant, cascade: s.Behavior == pg.DropBehavior_DROP_CASCADE, options: map[string]bool{}, grantedBy: s.Grantor}
	for _, node := range s.Opt {
		def := node.GetDefElem()
		if !slices.Contains([]string{"admin", "inherit", "set"}, def.Defname) {
			return pgerr.New(pgerrcode.SyntaxError, `unrecognized role option "%s"`, def.Defname).At(def.Location)
		}
		w.options[def.Defname] = def.Arg.GetBoolean().GetBoolval()
	}
	return each(s.GrantedRoles, func(node *pg.Node) error {
		named := node.GetAccessPriv()
		if len(named.Cols) > 0 {
			return invalidGrant("column names cannot be included in GRANT/REVOKE ROLE")
		}
		return c.changeMembers(roleNamed(named.PrivName), s.GranteeRoles, w)
	})
}

func (c *change) changeMembers(spec *pg.RoleSpec, members []*pg.Node, w membershipChange) error {
	group, err := c.role(spec)
	if err != nil {
		return err
	}
	return each(members, func(node *pg.Node) error {
		member, err := c.role(node.GetRoleSpec())
		if err != nil {
			return err
		}
		grantor, err := c.membershipGrantor(group, w)
		if err != nil {
			return err
		}
		if w.revoke {
			return c.leave(member, group, grantor, w)
		}
		return c.join(member, group, grantor, w)
	})
}

// membershipGrantor returns the role in whose name a group is granted or revoked.
func (c *change) membershipGrantor(group *catalog.Role, w membershipChange) (*catalog.Role, error) {
	if group.ID == catalog.DatabaseOwnerID && !w.revoke {
		return nil, pgerr.New(pgerrcode.InternalError, `role "%s" cannot have explicit members`, group.Name)
	}
	cat, verb := c.env.Catalog, grantVerb(w.revoke)
	id := cat.Administrator(cat.Memberships(c.env.User), group.ID)
	if id == 0 {
		return nil, denied(`permission denied to %s role "%s"`, verb, group.Name).
			WithDetail(`Only roles with the ADMIN option on role "%s" may %s this role.`, group.Name, verb)
	}
	if w.grantedBy == nil {
		return c.roleByID(id), nil
	}
	grantor, err := c.role(w.grantedBy)
	switch {
	case err != nil:
		return nil, err
	case !c.actsAs(grantor.ID) && w.revoke:
		return nil, denied(`permission denied to revoke privileges granted by role "%s"`, grantor.Name).
			WithDetail(`Only roles with privileges of role "%s" may revoke privileges granted by this role.`, grantor.Name)
	case !c.actsAs(grantor.ID):
		return nil, denied(`permission denied to grant privileges as role "%s"`, grantor.Name).
			WithDetail(`Only roles with privileges of role "%s" may grant privileges as this role.`, grantor.Name)
	case !w.revoke && cat.Administrator([]catalog.OID{grantor.ID}, group.ID) == 0:
		return nil, denied(`permission denied to grant privileges as role "%s"`, grantor.Name).
			WithDetail(`The grantor must have the ADMIN option on role "%s".`, group.Name)
	}
	return grantor, nil
}

func findMembership(member *catalog.Role, group, grantor catalog.OID) int {
	return slices.IndexFunc(member.MemberOf, func(m catalog.Membership) bool { return m.Group == group && m.Grantor == grantor })
}

func (c *change) join(member, group, grantor *catalog.Role, w membershipChange) error {
	if member.ID == catalog.DatabaseOwnerID {
		return pgerr.New(pgerrcode.InternalError, `role "%s" cannot be a member of any role`, member.Name)
	}
	if slices.Contains(c.env.Catalog.Groups(group.ID), member.ID) {
		return invalidGrant(`role "%s" is a member of role "%s"`, group.Name, member.Name)
	}
	if w.options["admin"] && !c.administersWithout(grantor.ID, group.ID, map[catalog.OID]bool{member.ID: true}) {
		return invalidGrant("ADMIN option cannot be granted back to your own grantor")
	}
	switch i := findMembership(member, group.ID, grantor.ID); {
	case i < 0:
		m := w.apply(catalog.Membership{Group: group.ID, Grantor: grantor.ID, Inherit: !member.NoInherit, Set: true})
		c.editRole(member.ID, func(r *catalog.Role) { r.MemberOf = append(r.MemberOf, m) })
	case w.apply(member.MemberOf[i]) == member.MemberOf[i]:
		c.notice(`role "%s" has already been granted membership in role "%s" by role "%s"`, member.Name, group.Name, grantor.Name)
	default:
		c.editRole(member.ID, func(r *catalog.Role) { r.MemberOf[i] = w.apply(r.MemberOf[i]) })
	}
	return nil
}

// administersWithout reports whether a role's ADMIN option goes back to the
// group's creation through none of the excluded roles, to which it adds.
func (c *change) administersWithout(role, group catalog.OID, excluded map[catalog.OID]bool) bool {
	if role == catalog.SuperuserID || excluded[role] {
		return role == catalog.SuperuserID
	}
	excluded[role] = true
	return slices.ContainsFunc(c.roleByID(role).MemberOf, func(m catalog.Membership) bool {
		return m.Group == group && m.Admin && c.administersWithout(m.Grantor, group, excluded)
	})
}

func (c *change) leave(member, group, grantor *catalog.Role, w membershipChange) error {
	i := findMembership(member, group.ID, grantor.ID)
	if i < 0 {
		c.env.Session.Notice(pgerr.Warning(pgerrcode.Warning,
			`role "%s" has not been granted membership in role "%s" by role "%s"`, member.Name, group.Name, grantor.Name))
		return nil
	}
	c.editRole(member.ID, func(r *catalog.Role) {
		r.MemberOf[i] = w.apply(r.MemberOf[i])
		if len(w.options) == 0 {
			r.MemberOf = slices.Delete(r.MemberOf, i, i+1)
		}
	})
	if c.env.Catalog.Administrator([]catalog.OID{member.ID}, group.ID) != 0 {
		return nil
	}
	// What the member granted cannot outlive its ADMIN option.
	for other := range catalog.All[*catalog.Role](c.env.Catalog) {
		other = c.roleByID(other.ID)
		if findMembership(other, group.ID, member.ID) < 0 {
			continue
		}
		if !w.cascade {
			return errDependentPrivileges()
		}
		if err := c.leave(other, group, member, membershipChange{revoke: true, cascade: true}); err != nil {
			return err
		}
	}
	return nil
}
