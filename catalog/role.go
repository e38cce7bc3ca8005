package catalog

// Role is a user or a group.
type Role struct {
	Meta
	Login    bool  `json:",omitempty"`
	MemberOf []OID `json:",omitempty"`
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
