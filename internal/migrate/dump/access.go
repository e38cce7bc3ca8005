package dump

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// admin runs the script. It is no superuser: to hand an object to a role, or to
// act on one that a role owns, it must be a member of that role. Roles' names are
// quoted throughout this file.
const admin = "admin"

// userRoles is a subquery for the oids of the roles that a new cluster lacks.
const userRoles = `(SELECT oid FROM pg_catalog.pg_roles WHERE rolname !~ '^pg_' AND rolname <> 'admin' AND NOT rolsuper)`

type roles struct {
	create []string
	// ofAdmin holds the roles of which admin is made a member for good.
	ofAdmin map[string]bool
}

func (c *catalog) readRoles() roles {
	r := roles{ofAdmin: map[string]bool{}}
	for _, row := range c.rows(`SELECT quote_ident(rolname), concat(CASE WHEN rolcanlogin THEN ' LOGIN' END,
			CASE WHEN rolcreaterole THEN ' CREATEROLE' END, CASE WHEN NOT rolinherit THEN ' NOINHERIT' END), pg_catalog.shobj_description(oid, 'pg_authid')
		FROM pg_catalog.pg_roles WHERE oid IN ` + userRoles + ` ORDER BY rolname`) {
		r.create = append(r.create, "CREATE ROLE "+row[0]+row[1])
		if row[2] != "" {
			r.create = append(r.create, fmt.Sprintf("COMMENT ON ROLE %s IS %s", row[0], parse.QuoteLiteral(row[2])))
		}
	}
	// admin gets the right to administer a role by creating it, from the superuser.
	for _, row := range c.rows(`SELECT roleid::regrole::text, member::regrole::text,
			upper(concat('admin ', bool_or(admin_option)::text, ', inherit ', bool_or(inherit_option)::text, ', set ', bool_or(set_option)::text))
		FROM pg_catalog.pg_auth_members WHERE member IN ` + userRoles + `
			OR member = 'admin'::regrole AND grantor NOT IN (SELECT oid FROM pg_catalog.pg_roles WHERE rolsuper) GROUP BY 1, 2 ORDER BY 1, 2`) {
		r.create = append(r.create, fmt.Sprintf("GRANT %s TO %s WITH %s", row[0], row[1], row[2]))
		r.ofAdmin[row[0]] = r.ofAdmin[row[0]] || row[1] == admin
	}
	for _, row := range c.rows(`SELECT setrole::regrole::text, CASE WHEN setdatabase <> 0 THEN ' IN DATABASE postgres' END, setting
		FROM pg_catalog.pg_db_role_setting, unnest(setconfig) AS setting WHERE setrole = 'admin'::regrole OR setrole IN ` + userRoles + ` ORDER BY 1, 2, 3`) {
		name, value, _ := strings.Cut(row[2], "=")
		r.create = append(r.create, fmt.Sprintf("ALTER ROLE %s%s SET %s = %s", row[0], row[1], name, settingValue(name, value)))
	}
	for _, row := range c.rows(`SELECT quote_ident(pg_role_name), arn FROM sys.iam_pg_role_mappings ORDER BY 1, 2`) {
		r.create = append(r.create, fmt.Sprintf("AWS IAM GRANT %s TO %s", row[0], parse.QuoteLiteral(row[1])))
	}
	return r
}

// settingValue keeps a search path a list, which as one string would be one schema.
func settingValue(name, value string) string {
	values, isList := parse.NameList(value, ',')
	if name != "search_path" || !isList || len(values) == 0 {
		values = []string{value}
	}
	for i := range values {
		values[i] = parse.QuoteLiteral(values[i])
	}
	return list(values)
}

// actAs makes admin a member of roles while statements run.
func (r roles) actAs(names, statements []string) []string {
	names = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool {
		return name == "" || name == admin || r.ofAdmin[name]
	})
	var before, after []string
	for _, name := range names {
		before = append(before, fmt.Sprintf("GRANT %s TO %s", name, admin))
		after = append(after, fmt.Sprintf("REVOKE %s FROM %s", name, admin))
	}
	return slices.Concat(before, statements, after)
}

// access hands the objects to their owners, and then grants the privileges. The
// schemas come last, since until then admin needs them.
func (s *schema) access() []string {
	var actors, handovers, grants, lend, takeBack []string
	for _, o := range s.withParts() {
		grants = append(grants, o.grants...)
		if o.owner == admin || o.owner == "" {
			continue
		}
		actors, handovers = append(actors, o.owner), append(handovers, o.handover())
		// An object's new owner must have the right to create it.
		right := "CREATE ON SCHEMA " + parse.QuoteIdent(o.name.Schema)
		if grant := "GRANT " + right + " TO " + o.owner; o.name.Schema != "public" && !slices.Contains(lend, grant) {
			lend, takeBack = append(lend, grant), append(takeBack, "REVOKE "+right+" FROM "+o.owner)
		}
	}
	statements := slices.Concat(lend, handovers, takeBack, grants)
	for _, d := range s.defaults {
		actors, statements = append(actors, d.role), append(statements, d.statements...)
	}
	for _, n := range s.namespaces {
		if n.owner != admin {
			actors, statements = append(actors, n.owner), append(statements, n.handover())
		}
		statements = append(statements, n.grants...)
	}
	return s.roles.actAs(actors, statements)
}

func (o *object) handover() string {
	return fmt.Sprintf("ALTER %s %s OWNER TO %s", o.kind, o.ref, o.owner)
}

func (s *schema) ownerOfSchema(name string) string {
	if i := slices.IndexFunc(s.namespaces, func(n *object) bool { return n.name.Name == name }); i >= 0 {
		return s.namespaces[i].owner
	}
	return admin
}
