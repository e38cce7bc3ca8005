package catalog

import "slices"

// Role is a user or a group.
type Role struct {
	Meta
	Login, CreateRole bool `json:",omitempty"`
	// NoInherit is the default for the role's new memberships.
	NoInherit bool         `json:",omitempty"`
	MemberOf  []Membership `json:",omitempty"`
	// IAM lists the identities that may log in as the role, oldest first.
	IAM []IAMMapping `json:",omitempty"`
	// Defaults are the privileges on the objects that the role will create.
	Defaults []DefaultGrants `json:",omitempty"`
	// Settings are the parameters of its connections, each as name=value.
	Settings []string `json:",omitempty"`
}

// Membership puts a role into a group. Each grantor's grant is one of its own.
type Membership struct {
	Group, Grantor OID
	// The member may grant the group, has its privileges, and may SET ROLE to it.
	Admin, Inherit, Set bool `json:",omitempty"`
}

// IAMMapping is the result of AWS IAM GRANT. All mappings of one ARN share an ID.
type IAMMapping struct {
	ID, Grantor OID
	ARN         string
}

// DefaultGrants is the result of ALTER DEFAULT PRIVILEGES. With Schema 0 the
// grants replace the built-in ones; those of a schema are added.
type DefaultGrants struct {
	ID, Schema OID
	// Kind is the letter that pg_default_acl has for the kind of object.
	Kind   string
	Grants []Grant
}

// reach returns a role and the groups that it is in, nearest first, through the
// memberships that follow accepts.
func (c *Catalog) reach(role OID, follow func(Membership) bool) []OID {
	found := []OID{role}
	for i := 0; i < len(found); i++ {
		if found[i] == AdminID {
			found = append(found, DatabaseOwnerID)
		}
		if member := Get[*Role](c, found[i]); member != nil {
			for _, m := range member.MemberOf {
				if follow(m) && !slices.Contains(found, m.Group) {
					found = append(found, m.Group)
				}
			}
		}
	}
	return found
}

// Memberships returns the roles whose privileges a role has, itself first.
func (c *Catalog) Memberships(role OID) []OID {
	return c.reach(role, func(m Membership) bool { return m.Inherit })
}

// Groups returns a role and every group that it is in, whatever the options.
func (c *Catalog) Groups(role OID) []OID {
	return c.reach(role, func(Membership) bool { return true })
}

// HasRole reports whether a role has the privileges of another.
func (c *Catalog) HasRole(role, of OID) bool {
	return role == of || role == SuperuserID || slices.Contains(c.Memberships(role), of)
}

// CanBecome reports whether a role may SET ROLE to another.
func (c *Catalog) CanBecome(role, other OID) bool {
	return role == SuperuserID || slices.Contains(c.reach(role, func(m Membership) bool { return m.Set }), other)
}

// Administrator returns the first of the roles that has the ADMIN option on a
// group, or 0.
func (c *Catalog) Administrator(roles []OID, group OID) OID {
	for _, id := range roles {
		role := Get[*Role](c, id)
		if role != nil && slices.ContainsFunc(role.MemberOf, func(m Membership) bool { return m.Group == group && m.Admin }) {
			return id
		}
	}
	return 0
}

// Privileges is a set of privileges.
type Privileges uint16

// The privileges, in the order in which an aclitem prints them.
const (
	Insert Privileges = 1 << iota
	Select
	Update
	Delete
	Truncate
	References
	Trigger
	Execute
	Usage
	Create
)

// Grant gives privileges on an object, or on one of its columns, to a role.
type Grant struct {
	// Grantee is 0 for PUBLIC.
	Grantee, Grantor OID
	// Column is the column's number, from 1, or 0 for the whole object.
	Column     int `json:",omitempty"`
	Privileges Privileges
	// Grantable are those of Privileges that were given WITH GRANT OPTION.
	Grantable Privileges `json:",omitempty"`
}
