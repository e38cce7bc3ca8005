package sysview

import (
	"iter"
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
)

func registerStandardPrivileges(r *fn.Registry) {
	addGrants(r, "table_privileges", "role_table_grants", tableGrantRows)
	addGrants(r, "column_privileges", "role_column_grants", columnGrantRows)
	addGrants(r, "routine_privileges", "role_routine_grants", routineGrantRows)
	addGrants(r, "usage_privileges", "role_usage_grants", usageGrantRows)
	addStandard(r, "enabled_roles", enabledRoleRows)
	addStandard(r, "applicable_roles", applicableRoleRows)
}

// grantViewer lists the grants that the current role gave or got, and if public
// is set those to everyone.
type grantViewer struct {
	*fn.Env
	public bool
}

// addGrants registers two views, of which only the first shows grants to PUBLIC.
func addGrants[Row any](r *fn.Registry, withPublic, without string, list func(grantViewer) []Row) {
	addStandard(r, withPublic, func(env *fn.Env) ([]Row, error) { return list(grantViewer{env, true}), nil })
	addStandard(r, without, func(env *fn.Env) ([]Row, error) { return list(grantViewer{env, false}), nil })
}

type parties struct{ Grantor, Grantee name }

type privilege struct {
	PrivilegeType varchar
	IsGrantable   yesOrNo
}

// grants yields those of some privileges that were granted on o or on one column.
func (v grantViewer) grants(o catalog.Object, column int, some catalog.Privileges) iter.Seq2[parties, privilege] {
	return func(yield func(parties, privilege) bool) {
		for _, g := range catalog.GrantsOf(o) {
			concerned := v.Catalog.HasRole(v.User, g.Grantor) || v.Catalog.HasRole(v.User, g.Grantee) || v.public && g.Grantee == 0
			if !concerned || g.Column != 0 && g.Column != column {
				continue
			}
			who := parties{roleName(v.Catalog, g.Grantor), choose(g.Grantee == 0, "PUBLIC", roleName(v.Catalog, g.Grantee))}
			g.Privileges &= some
			for bit, grantable := range granted(g) {
				if !yield(who, privilege{varchar(privilegeWords[bit]), yesOrNo(grantable || v.Catalog.HasRole(g.Grantee, o.Header().Owner))}) {
					return
				}
			}
		}
	}
}

type tableGrant struct {
	parties
	Table qualified
	privilege
	WithHierarchy yesOrNo
}

func tableGrantRows(v grantViewer) (rows []tableGrant) {
	for _, o := range relations(v.Env, kindTable, kindView) {
		for who, what := range v.grants(o, 0, catalog.TablePrivileges) {
			rows = append(rows, tableGrant{who, qualify(v.Env, o), what, what.PrivilegeType == "SELECT"})
		}
	}
	return rows
}

type columnGrant struct {
	parties
	Table      qualified
	ColumnName name
	privilege
}

func columnGrantRows(v grantViewer) (rows []columnGrant) {
	for _, o := range relations(v.Env, kindTable, kindView) {
		for number, c := range liveColumns(o) {
			for who, what := range v.grants(o, number, catalog.ColumnPrivileges) {
				rows = append(rows, columnGrant{who, qualify(v.Env, o), name(c.Name), what})
			}
		}
	}
	return rows
}

type routineGrant struct {
	parties
	Specific, Routine qualified
	privilege
}

func routineGrantRows(v grantViewer) (rows []routineGrant) {
	for _, r := range routines(v.Env) {
		for who, what := range v.grants(r.Function, 0, catalog.Execute) {
			rows = append(rows, routineGrant{who, specific(v.Env, r.Function), qualify(v.Env, r.Function), what})
		}
	}
	return rows
}

type usageGrant struct {
	parties
	Object     qualified
	ObjectType varchar
	privilege
}

func usageGrantRows(v grantViewer) (rows []usageGrant) {
	for o := range catalog.All[catalog.Object](v.Catalog) {
		if sequence := kindOf(o) == kindSequence; sequence || classOf(o) == pgTypeID {
			for who, what := range v.grants(o, 0, catalog.Usage) {
				rows = append(rows, usageGrant{who, qualify(v.Env, o), choose[varchar](sequence, "SEQUENCE", "DOMAIN"), what})
			}
		}
	}
	return rows
}

type enabledRole struct{ RoleName name }

func enabledRoleRows(env *fn.Env) ([]enabledRole, error) {
	ids := slices.Sorted(slices.Values(env.Catalog.Memberships(env.User)))
	return lists.Map(ids, func(id oid) enabledRole { return enabledRole{roleName(env.Catalog, id)} }), nil
}

type applicableRole struct {
	Grantee, RoleName name
	IsGrantable       yesOrNo
}

func applicableRoleRows(env *fn.Env) (rows []applicableRole, _ error) {
	members, err := memberRows(env)
	for _, m := range members {
		if env.Catalog.HasRole(env.User, m.Member) {
			rows = append(rows, applicableRole{roleName(env.Catalog, m.Member), roleName(env.Catalog, m.Roleid), yesOrNo(m.AdminOption)})
		}
	}
	return rows, err
}
