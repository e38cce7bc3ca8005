package sysview

import (
	"fmt"
	"strings"

	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

// viewQueries has the views that are simplest as queries of the others. Each gives
// the columns of PostgreSQL's view of that name, in their order.
var viewQueries = map[string]string{
	"administrable_role_authorizations": `SELECT * FROM information_schema.applicable_roles WHERE is_grantable = 'YES'`,
	"collation_character_set_applicability": `
		SELECT collation_catalog, collation_schema, collation_name, NULL::name, NULL::name, 'UTF8'::name FROM information_schema.collations`,
	"domain_udt_usage": `
		SELECT udt_catalog, udt_schema, udt_name, domain_catalog, domain_schema, domain_name FROM information_schema.domains
		WHERE ` + ownsUDT,
	"column_udt_usage": `
		SELECT udt_catalog, udt_schema, udt_name, table_catalog, table_schema, table_name, column_name FROM information_schema.columns
		WHERE ` + ownsUDT,
	"column_column_usage": `
		SELECT current_database(), nspname, relname, base.attname, generated.attname
		FROM pg_attribute generated
		JOIN pg_attrdef e ON adrelid = generated.attrelid AND adnum = generated.attnum
		JOIN pg_depend ON objid = e.oid AND refobjid = adrelid AND deptype = 'n'
		JOIN pg_attribute base ON base.attrelid = refobjid AND base.attnum = refobjsubid
		JOIN pg_class t ON t.oid = adrelid JOIN pg_namespace s ON s.oid = relnamespace
		WHERE generated.attgenerated = 's' AND pg_has_role(relowner, 'USAGE')`,
	"udt_privileges": `
		SELECT pg_get_userbyid(typowner), grantee, current_database(), nspname, typname, 'TYPE USAGE',
			CASE grantee WHEN 'PUBLIC' THEN 'NO' ELSE 'YES' END
		FROM pg_type JOIN pg_namespace s ON s.oid = typnamespace, unnest(ARRAY['PUBLIC', pg_get_userbyid(typowner)]) grantee
		WHERE typtype = 'c'`,
	"role_udt_grants": `
		SELECT * FROM information_schema.udt_privileges
		WHERE EXISTS (SELECT FROM information_schema.enabled_roles WHERE role_name IN (grantor, grantee))`,
	"data_type_privileges": `SELECT current_database(), schema, name, kind, dtd_identifier FROM ` + typeDescriptors,
	"element_types": `
		SELECT current_database(), schema, name, kind, dtd_identifier,
			CASE e.typnamespace WHEN 'pg_catalog'::regnamespace THEN format_type(e.oid, NULL) ELSE 'USER-DEFINED' END,
			` + strings.Repeat("NULL, ", 15) + `current_database(), es.nspname, e.typname, NULL, NULL, NULL, NULL, 'a' || dtd_identifier
		FROM ` + typeDescriptors + `
		JOIN pg_namespace s ON s.nspname = udt_schema JOIN pg_type a ON a.typnamespace = s.oid AND a.typname = udt_name
		JOIN pg_type e ON e.oid = a.typelem AND a.typlen = -1 JOIN pg_namespace es ON es.oid = e.typnamespace`,
	"routine_table_usage":    fmt.Sprintf(relationsOfRoutines, "", "", "relkind IN ('r', 'v')"),
	"routine_sequence_usage": fmt.Sprintf(relationsOfRoutines, "", "", "relkind = 'S'"),
	"routine_column_usage": fmt.Sprintf(relationsOfRoutines,
		", attname", "JOIN pg_attribute ON attrelid = t.oid AND attnum = refobjsubid", "relkind IN ('r', 'v')"),
	"routine_routine_usage": fmt.Sprintf(routinesUsedBy, specificName, "pg_proc o JOIN pg_namespace s ON s.oid = o.pronamespace"),
	"view_routine_usage": fmt.Sprintf(routinesUsedBy,
		"relname", "pg_rewrite o JOIN pg_class v ON v.oid = ev_class JOIN pg_namespace s ON s.oid = relnamespace"),
	"check_constraint_routine_usage": fmt.Sprintf(routinesUsedBy, "conname", "pg_constraint o JOIN pg_namespace s ON s.oid = connamespace"),
}

const (
	ownsUDT = `EXISTS (SELECT FROM pg_type t JOIN pg_namespace s ON s.oid = typnamespace
		WHERE nspname = udt_schema AND typname = udt_name AND pg_has_role(typowner, 'USAGE'))`

	// typeDescriptors lists each place where an object declares a type.
	typeDescriptors = `(
		SELECT table_schema, table_name, 'TABLE', dtd_identifier, udt_schema, udt_name FROM information_schema.columns
		UNION ALL SELECT domain_schema, domain_name, 'DOMAIN', dtd_identifier, udt_schema, udt_name FROM information_schema.domains
		UNION ALL SELECT specific_schema, specific_name, 'ROUTINE', dtd_identifier, udt_schema, udt_name FROM information_schema.parameters
		UNION ALL SELECT specific_schema, specific_name, 'ROUTINE', dtd_identifier, type_udt_schema, type_udt_name FROM information_schema.routines
	) declared (schema, name, kind, dtd_identifier, udt_schema, udt_name)`

	specificName = `nameconcatoid(o.proname, o.oid)`

	// relationsOfRoutines takes more columns, their join, and a condition.
	relationsOfRoutines = `
		SELECT DISTINCT current_database(), s.nspname, ` + specificName + `, current_database(), s.nspname, o.proname,
			current_database(), ts.nspname, relname %s
		FROM pg_depend JOIN pg_proc o ON o.oid = objid JOIN pg_namespace s ON s.oid = pronamespace
		JOIN pg_class t ON t.oid = refobjid JOIN pg_namespace ts ON ts.oid = relnamespace %s
		WHERE %s AND pg_has_role(relowner, 'USAGE')`

	// routinesUsedBy takes the name of the dependent object o, and its tables.
	routinesUsedBy = `
		SELECT DISTINCT current_database(), s.nspname, %s, current_database(), fs.nspname, nameconcatoid(f.proname, f.oid)
		FROM %s JOIN pg_depend ON objid = o.oid
		JOIN pg_proc f ON f.oid = refobjid JOIN pg_namespace fs ON fs.oid = f.pronamespace
		WHERE pg_has_role(f.proowner, 'USAGE')`
)

// systemViewText stands in for the query of a system view. Most views have none
// here, so it names the columns, and the view's rows as if a function gave them.
func systemViewText(v *fn.SystemTable) string {
	columns := lists.Map(v.Columns, func(c types.Field) string { return parse.QuoteIdent(c.Name) })
	return " SELECT " + strings.Join(columns, ",\n    ") + "\n   FROM " + v.Name + "();"
}
