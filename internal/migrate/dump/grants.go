package dump

import (
	"fmt"
	"maps"
	"slices"
)

// aclItems explodes the list acl of a subquery, and also the list initial that a
// new object would have. Each row ends with the grantee, the privilege, whether
// that is grantable, and whether it is of the initial list.
const aclItems = `CASE WHEN item.grantee = 0 THEN 'PUBLIC' ELSE item.grantee::regrole::text END, item.privilege_type, item.is_grantable, list.initial
	FROM (%s) AS object CROSS JOIN LATERAL (VALUES (object.acl, false), (object.initial, true)) AS list (items, initial)
	CROSS JOIN LATERAL pg_catalog.aclexplode(list.items) AS item`

// privileges are what a grantee has: for each privilege, whether it is grantable.
type privileges map[string]bool

// acl is an object's privileges by grantee. Who has granted them is not kept:
// the script grants all as the owner.
type acl struct{ now, initial map[string]privileges }

// aclOf takes rows that end as those of aclItems.
func aclOf(rows [][]string) acl {
	a := acl{map[string]privileges{}, map[string]privileges{}}
	for _, row := range rows {
		item, list := row[len(row)-4:], a.now
		if item[3] == "t" {
			list = a.initial
		}
		if list[item[0]] == nil {
			list[item[0]] = privileges{}
		}
		list[item[0]][item[1]] = list[item[0]][item[1]] || item[2] == "t"
	}
	return a
}

// target is what a GRANT is about.
type target struct {
	// prefix is ALTER DEFAULT PRIVILEGES with its options, or "".
	prefix string
	// column, in brackets, follows each privilege.
	column, object string
}

// statements lead from the initial privileges to the present ones.
func (a acl) statements(t target) (statements []string) {
	grantees := slices.Concat(slices.Collect(maps.Keys(a.now)), slices.Collect(maps.Keys(a.initial)))
	slices.Sort(grantees)
	for _, grantee := range slices.Compact(grantees) {
		now := a.now[grantee]
		if maps.Equal(now, a.initial[grantee]) {
			continue
		}
		if a.initial[grantee] != nil {
			statements = append(statements, t.prefix+fmt.Sprintf("REVOKE ALL ON %s FROM %s", t.object, grantee))
		}
		all := slices.Sorted(maps.Keys(now))
		grantable := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !now[name] })
		// The grantable ones come first, since a REVOKE among their statements could undo the others.
		statements = append(statements, t.grant(grantable, grantee, " WITH GRANT OPTION")...)
		if len(grantable) < len(all) {
			statements = append(statements, t.grant(all, grantee, "")...)
		}
	}
	return statements
}

// grant gives TRUNCATE and REFERENCES, which DSQL refuses by name, by granting
// ALL and revoking the rest.
func (t target) grant(names []string, grantee, option string) []string {
	if len(names) == 0 {
		return nil
	}
	if !slices.Contains(names, "TRUNCATE") && !slices.Contains(names, "REFERENCES") {
		return []string{t.prefix + fmt.Sprintf("GRANT %s ON %s TO %s%s", t.list(names), t.object, grantee, option)}
	}
	statements := []string{t.prefix + fmt.Sprintf("GRANT ALL%s ON %s TO %s%s", t.column, t.object, grantee, option)}
	rest := []string{"INSERT", "SELECT", "UPDATE"}
	if t.column == "" {
		rest = append(rest, "DELETE", "TRIGGER")
	}
	rest = slices.DeleteFunc(rest, func(name string) bool { return slices.Contains(names, name) })
	if len(rest) > 0 {
		statements = append(statements, t.prefix+fmt.Sprintf("REVOKE %s ON %s FROM %s", t.list(rest), t.object, grantee))
	}
	return statements
}

func (t target) list(names []string) string {
	var items []string
	for _, name := range names {
		items = append(items, name+t.column)
	}
	return list(items)
}

// groups cuts sorted rows where their first values change.
func groups(rows [][]string, width int) (cut [][][]string) {
	for i, row := range rows {
		if i == 0 || !slices.Equal(row[:width], rows[i-1][:width]) {
			cut = append(cut, nil)
		}
		cut[len(cut)-1] = append(cut[len(cut)-1], row)
	}
	return cut
}

func (c *catalog) readGrants() {
	const lists = `SELECT 'pg_class' AS catalog, oid, '' AS column_name, relacl AS acl,
			pg_catalog.acldefault(CASE relkind WHEN 'S' THEN 's' ELSE 'r' END::"char", relowner) AS initial FROM pg_catalog.pg_class
		UNION ALL SELECT 'pg_class', attrelid, ' (' || quote_ident(attname) || ')', attacl, NULL FROM pg_catalog.pg_attribute
			WHERE attnum > 0 AND NOT attisdropped AND attrelid IN ` + userRelations + `
		UNION ALL SELECT 'pg_proc', oid, '', proacl, pg_catalog.acldefault('f', proowner) FROM pg_catalog.pg_proc WHERE pronamespace IN ` + userSchemas + `
		UNION ALL SELECT 'pg_namespace', oid, '', nspacl, pg_catalog.acldefault('n', nspowner) FROM pg_catalog.pg_namespace
		UNION ALL SELECT 'pg_type', oid, '', typacl, pg_catalog.acldefault('T', typowner) FROM pg_catalog.pg_type WHERE typtype = 'd'`
	query := "SELECT object.catalog, object.oid, object.column_name, " + fmt.Sprintf(aclItems, lists) + " WHERE object.acl IS NOT NULL ORDER BY 1, 2, 3"
	for _, rows := range groups(c.rows(query), 3) {
		o := c.byOID[address{rows[0][0], rows[0][1]}]
		if o == nil {
			continue
		}
		kind := o.kind
		if kind == "VIEW" {
			kind = "TABLE"
		}
		o.grants = append(o.grants, aclOf(rows).statements(target{column: rows[0][2], object: kind + " " + o.ref})...)
	}
}

// defaultPrivileges are those that a role's future objects of one kind get.
type defaultPrivileges struct {
	role       string
	statements []string
}

// readDefaultPrivileges knows that a schema's list adds to the role's own, and so starts empty.
func (c *catalog) readDefaultPrivileges() (defaults []defaultPrivileges) {
	const lists = `SELECT defaclrole::regrole::text AS role_name, coalesce(' IN SCHEMA ' || nullif(defaclnamespace, 0)::regnamespace, '') AS place,
			CASE defaclobjtype WHEN 'r' THEN 'TABLES' WHEN 'S' THEN 'SEQUENCES' WHEN 'f' THEN 'FUNCTIONS' WHEN 'T' THEN 'TYPES' ELSE 'SCHEMAS' END AS kind,
			defaclacl AS acl, CASE WHEN defaclnamespace = 0 THEN
				pg_catalog.acldefault(CASE defaclobjtype WHEN 'S' THEN 's' ELSE defaclobjtype END, defaclrole) END AS initial
		FROM pg_catalog.pg_default_acl`
	for _, rows := range groups(c.rows("SELECT object.role_name, object.place, object.kind, "+fmt.Sprintf(aclItems, lists)+" ORDER BY 1, 2, 3"), 3) {
		role, place, kind := rows[0][0], rows[0][1], rows[0][2]
		prefix := fmt.Sprintf("ALTER DEFAULT PRIVILEGES FOR ROLE %s%s ", role, place)
		defaults = append(defaults, defaultPrivileges{role, aclOf(rows).statements(target{prefix: prefix, object: kind})})
	}
	return defaults
}
