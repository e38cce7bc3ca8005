package sysview

import (
	"fmt"
	"slices"
	"time"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

func registerRoles(r *fn.Registry) {
	addCatalog(r, pgAuthidID, "pg_authid", perRole(authidRow))
	addCatalog(r, 1261, "pg_auth_members", derived(memberRows))
	addView(r, catalog.PgCatalogID, "pg_roles", perRole(rolesRow))
	addView(r, catalog.PgCatalogID, "pg_user", derived(userRows(hiddenPassword)))
	addView(r, catalog.PgCatalogID, "pg_shadow", derived(userRows("")))
	addView(r, catalog.PgCatalogID, "pg_group", derived(groupRows))
	addCatalog(r, 2964, "pg_db_role_setting", derived(roleSettingRows))
	addView(r, catalog.SysID, "iam_pg_role_mappings", derived(mappingRows))

	addStable(r, "pg_get_userbyid", fn.Args(types.Oid), types.Name, func(c fn.Call, args []types.Value) (types.Value, error) {
		return types.NewString(string(roleName(c.Catalog, oidOf(args[0])))), nil
	})
}

const hiddenPassword = "********"

func roleName(cat *catalog.Catalog, id oid) name {
	if role := catalog.Get[*catalog.Role](cat, id); role != nil {
		return name(role.Name)
	}
	return name(fmt.Sprintf("unknown (OID=%d)", id))
}

func perRole[Row any](row func(*catalog.Role) Row) source {
	return derived(func(env *fn.Env) ([]Row, error) {
		return lists.Map(slices.Collect(catalog.All[*catalog.Role](env.Catalog)), row), nil
	})
}

type roleAttributes struct {
	Rolname                                                                       name
	Rolsuper, Rolinherit, Rolcreaterole, Rolcreatedb, Rolcanlogin, Rolreplication bool
}

func attributesOf(role *catalog.Role) roleAttributes {
	super := role.ID == catalog.SuperuserID
	return roleAttributes{name(role.Name), super, !role.NoInherit, super || role.CreateRole, super, role.Login, super}
}

type pgAuthid struct {
	OID oid
	roleAttributes
	Rolbypassrls  bool
	Rolconnlimit  int32
	Rolpassword   string
	Rolvaliduntil time.Time
}

func authidRow(role *catalog.Role) pgAuthid {
	a := attributesOf(role)
	return pgAuthid{OID: role.ID, roleAttributes: a, Rolbypassrls: a.Rolsuper, Rolconnlimit: -1}
}

type pgRoles struct {
	roleAttributes
	Rolconnlimit  int32
	Rolpassword   string
	Rolvaliduntil time.Time
	Rolbypassrls  bool
	Rolconfig     []string
	OID           oid
}

func rolesRow(role *catalog.Role) pgRoles {
	a := attributesOf(role)
	return pgRoles{roleAttributes: a, Rolconnlimit: -1, Rolpassword: hiddenPassword, Rolbypassrls: a.Rolsuper, Rolconfig: role.Settings, OID: role.ID}
}

type pgUser struct {
	Usename                                      name
	Usesysid                                     oid
	Usecreatedb, Usesuper, Userepl, Usebypassrls bool
	Passwd                                       string
	Valuntil                                     time.Time
	Useconfig                                    []string
}

func userRows(password string) func(*fn.Env) ([]pgUser, error) {
	return func(env *fn.Env) (rows []pgUser, _ error) {
		for role := range catalog.All[*catalog.Role](env.Catalog) {
			if role.Login {
				rows = append(rows, pgUser{Usename: name(role.Name), Usesysid: role.ID, Passwd: password, Useconfig: role.Settings})
			}
		}
		return rows, nil
	}
}

type pgAuthMembers struct {
	OID, Roleid, Member, Grantor          oid
	AdminOption, InheritOption, SetOption bool
}

func memberRows(env *fn.Env) (rows []pgAuthMembers, _ error) {
	for role := range catalog.All[*catalog.Role](env.Catalog) {
		for i, m := range role.MemberOf {
			rows = append(rows, pgAuthMembers{partID(role.ID, i), m.Group, role.ID, m.Grantor, m.Admin, m.Inherit, m.Set})
		}
	}
	return rows, nil
}

type pgGroup struct {
	Groname  name
	Grosysid oid
	Grolist  []oid
}

func groupRows(env *fn.Env) (rows []pgGroup, _ error) {
	for group := range catalog.All[*catalog.Role](env.Catalog) {
		if group.Login {
			continue
		}
		members := []oid{}
		for role := range catalog.All[*catalog.Role](env.Catalog) {
			if slices.ContainsFunc(role.MemberOf, func(m catalog.Membership) bool { return m.Group == group.ID }) {
				members = append(members, role.ID)
			}
		}
		rows = append(rows, pgGroup{name(group.Name), group.ID, members})
	}
	return rows, nil
}

type pgRoleSetting struct {
	Setdatabase, Setrole oid
	Setconfig            []string
}

func roleSettingRows(env *fn.Env) (rows []pgRoleSetting, _ error) {
	for role := range catalog.All[*catalog.Role](env.Catalog) {
		if len(role.Settings) > 0 {
			rows = append(rows, pgRoleSetting{Setrole: role.ID, Setconfig: role.Settings})
		}
	}
	return rows, nil
}

type iamMapping struct {
	IamOID            oid
	Arn               string
	PgRoleOID         oid
	PgRoleName        name
	GrantorPgRoleOID  oid
	GrantorPgRoleName name
}

func mappingRows(env *fn.Env) (rows []iamMapping, _ error) {
	for role := range catalog.All[*catalog.Role](env.Catalog) {
		for _, m := range role.IAM {
			rows = append(rows, iamMapping{m.ID, m.ARN, role.ID, name(role.Name), m.Grantor, roleName(env.Catalog, m.Grantor)})
		}
	}
	return rows, nil
}
