package catalog

// The predefined roles that the privilege checks know. admin is a member of
// pg_database_owner without a grant, and no role can be granted any of the others.
const (
	DatabaseOwnerID OID = 6171
	readAllDataID   OID = 6181
	writeAllDataID  OID = 6182
)

// predefinedRoles are the roles that every database starts with. No catalog
// changes them in place, so all share them.
var predefinedRoles = func() []*Role {
	group := func(id OID, name string, memberOf ...OID) *Role {
		role := &Role{Meta: Meta{ID: id, Name: name}}
		for _, of := range memberOf {
			role.MemberOf = append(role.MemberOf, Membership{Group: of, Grantor: SuperuserID, Inherit: true, Set: true})
		}
		return role
	}
	return []*Role{
		group(SuperuserID, "dbowner"),
		{Meta: Meta{ID: AdminID, Name: "admin"}, Login: true, CreateRole: true},
		group(AdminID+1, "pg_dsql_diagnostic"),
		group(AdminID+2, "pg_dsql_admin"),
		group(AdminID+3, "pg_dsql_audit_admin"),

		group(3373, "pg_monitor", 3374, 3375, 3377),
		group(3374, "pg_read_all_settings"),
		group(3375, "pg_read_all_stats"),
		group(3377, "pg_stat_scan_tables"),
		group(4200, "pg_signal_backend"),
		group(4544, "pg_checkpoint"),
		group(4550, "pg_use_reserved_connections"),
		group(4569, "pg_read_server_files"),
		group(4570, "pg_write_server_files"),
		group(4571, "pg_execute_server_program"),
		group(DatabaseOwnerID, "pg_database_owner"),
		group(readAllDataID, "pg_read_all_data"),
		group(writeAllDataID, "pg_write_all_data"),
		group(6304, "pg_create_subscription"),
	}
}()

// predefinedPrivileges has what a role holds on every object without a grant.
var predefinedPrivileges = map[OID]Privileges{readAllDataID: Select, writeAllDataID: Insert | Update | Delete}

// heldByNature returns the privileges that a predefined role has on o.
func heldByNature(role OID, o Object) Privileges {
	privileges := predefinedPrivileges[role]
	if _, isSchema := o.(*Schema); isSchema && privileges != 0 {
		return Usage
	}
	return privileges & Applicable(o)
}
