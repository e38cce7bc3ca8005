package catalog

import "slices"

// TablePrivileges are those that a table or view has, and ColumnPrivileges
// those of them that can be granted on a column.
const (
	ColumnPrivileges = Insert | Select | Update | References
	TablePrivileges  = ColumnPrivileges | Delete | Truncate | Trigger
)

// Applicable returns the privileges that an object of o's kind has.
func Applicable(o Object) Privileges {
	switch o.(type) {
	case *Schema:
		return Usage | Create
	case *Sequence:
		return Select | Update | Usage
	case *Function:
		return Execute
	case *Domain:
		return Usage
	case *Role, *Statistics:
		return 0
	}
	return TablePrivileges
}

// GrantsOf returns the grants in force on o, which the caller must not change.
// By default the owner has every privilege, and everyone may call functions,
// use domains and the built-in schemas, and read the system tables.
func GrantsOf(o Object) []Grant {
	m := o.Header()
	if m.Grants != nil {
		return m.Grants
	}
	owner := Grant{Grantee: m.Owner, Grantor: m.Owner, Privileges: Applicable(o)}
	public := Grant{Grantor: m.Owner, Privileges: owner.Privileges}
	switch o.(type) {
	case *Function, *Domain:
		return []Grant{public, owner}
	}
	if m.ID >= FirstUserID {
		return []Grant{owner}
	}
	public.Privileges &= Usage | Select
	return []Grant{owner, public}
}

// Allowed returns the privileges that a role holds on o, and those that it may
// grant. Role 0 is PUBLIC. For a column's number, the privileges on the whole
// relation count too. An owner may grant even what it has revoked from itself.
func (c *Catalog) Allowed(role OID, o Object, column int) (held, grantable Privileges) {
	if role == SuperuserID {
		return Applicable(o), Applicable(o)
	}
	roles := c.Memberships(role)
	held = heldByNature(role, o)
	for _, g := range GrantsOf(o) {
		if (g.Grantee == 0 || slices.Contains(roles, g.Grantee)) && (g.Column == 0 || g.Column == column) {
			held, grantable = held|g.Privileges, grantable|g.Grantable
		}
	}
	if slices.Contains(roles, o.Header().Owner) {
		grantable = Applicable(o)
	}
	return held, grantable
}

// Holds reports whether a role has any of the privileges on o, or on that
// column of it. It allocates nothing for the owner of an object without grants.
func (c *Catalog) Holds(role OID, o Object, column int, privileges Privileges) bool {
	if m := o.Header(); m.Owner == role && m.Grants == nil {
		return true
	}
	held, _ := c.Allowed(role, o, column)
	return held&privileges != 0
}
