package wait

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// maxSamples is how many offending keys are shown.
const maxSamples = 10

// fault is an invalid index or a constraint that is NOT VALID.
type fault struct {
	// kind is the type of the job that would mend it.
	kind, oid, schema, name string
	table, tableOID         string
}

func (f fault) isObjectOf(j Job) bool { return j.kind == f.kind && j.Object == f.oid }

func listFaults(ctx context.Context, db *client.Conn) (faults []fault, err error) {
	rows, err := db.Query(ctx, `SELECT f.kind, f.oid, n.nspname, f.name, t.relname, t.oid FROM (
			SELECT $1::text AS kind, c.oid, c.relname AS name, i.indrelid AS relid
			FROM pg_catalog.pg_index i JOIN pg_catalog.pg_class c ON c.oid = i.indexrelid WHERE NOT i.indisvalid
			UNION ALL SELECT $2::text, oid, conname, conrelid FROM pg_catalog.pg_constraint WHERE NOT convalidated
		) f JOIN pg_catalog.pg_class t ON t.oid = f.relid JOIN pg_catalog.pg_namespace n ON n.oid = t.relnamespace
		ORDER BY 1, 3, 4`, indexBuild, validation)
	for _, row := range rows {
		faults = append(faults, fault{row[0], row[1], row[2], row[3], parse.Name{Schema: row[2], Name: row[4]}.String(), row[5]})
	}
	return faults, err
}

// Explain says why a job has not completed, with the keys at fault.
func Explain(ctx context.Context, db *client.Conn, j Job) (string, error) {
	faults, err := listFaults(ctx, db)
	i := slices.IndexFunc(faults, func(f fault) bool { return f.isObjectOf(j) })
	if err != nil || i < 0 {
		return j.outcome(), err
	}
	return faults[i].explain(ctx, db, j)
}

// explain takes the fault's last job, which has no ID if it has been purged.
func (f fault) explain(ctx context.Context, db *client.Conn, last Job) (string, error) {
	text := fmt.Sprintf("index %s is invalid, and its job has been purged", parse.Name{Schema: f.schema, Name: f.name})
	if last.ID != "" {
		text = last.outcome()
	}
	find := f.duplicates
	if f.kind == validation {
		find = f.violations
	}
	lines, err := find(ctx, db)
	if client.SQLState(err) != "" {
		lines, err = []string{"The rows at fault could not be listed: " + err.Error()}, nil
	}
	return strings.Join(append([]string{text}, lines...), "\n  "), err
}

// explainUnvalidated judges a constraint that has no job. Once a failed validation
// is purged, only the rows can tell of it.
func (f fault) explainUnvalidated(ctx context.Context, db *client.Conn) (string, error) {
	lines, err := f.violations(ctx, db)
	if err != nil {
		return "", fmt.Errorf("checking the rows of %s against %s, which is NOT VALID (--ignore skips it): %w", f.table, f.name, err)
	}
	if len(lines) == 0 {
		return "", nil
	}
	return fmt.Sprintf("constraint %s on %s is NOT VALID and rows break it, so its validation has failed or would; if that is meant, give --ignore\n  %s",
		parse.QuoteIdent(f.name), f.table, strings.Join(lines, "\n  ")), nil
}

// firstColumn returns the first value of each row.
func firstColumn(ctx context.Context, db *client.Conn, query string, args ...string) (values []string, err error) {
	rows, err := db.Query(ctx, query, args...)
	for _, row := range rows {
		values = append(values, row[0])
	}
	return values, err
}

// keysOf returns the key expressions of the index that meets a condition.
func keysOf(ctx context.Context, db *client.Conn, condition, oid string) ([]string, error) {
	return firstColumn(ctx, db, `SELECT pg_catalog.pg_get_indexdef(indexrelid, k, true)
		FROM pg_catalog.pg_index, generate_series(1, indnkeyatts::int) AS k WHERE `+condition+` ORDER BY k`, oid)
}

// duplicates lists keys that a unique index would hold twice.
func (f fault) duplicates(ctx context.Context, db *client.Conn) ([]string, error) {
	keys, err := keysOf(ctx, db, "indexrelid = $1 AND indisunique", f.oid)
	if err != nil || len(keys) == 0 {
		return nil, err
	}
	conditions, err := firstColumn(ctx, db, `SELECT '(' || coalesce(pg_catalog.pg_get_expr(indpred, indrelid), 'true') || ')' ||
		CASE WHEN indnullsnotdistinct THEN '' ELSE $2 END FROM pg_catalog.pg_index WHERE indexrelid = $1`,
		f.oid, " AND ("+strings.Join(keys, ") IS NOT NULL AND (")+") IS NOT NULL")
	if err != nil || len(conditions) == 0 {
		return nil, err
	}
	key := strings.Join(keys, ", ")
	rows, err := groupInParts(ctx, db, key, f.table, conditions[0])
	var lines []string
	for _, row := range rows {
		lines = append(lines, fmt.Sprintf("(%s) = %s in %s rows", key, row[0], row[1]))
	}
	return abridge(lines), err
}

// groupInParts finds repeated keys. If grouping them all takes more than a query's
// memory, it divides them by a hash into ever more parts.
func groupInParts(ctx context.Context, db *client.Conn, key, table, condition string) (found [][]string, err error) {
	const hexDigits = "0123456789abcdef"
	const longestPrefix = 3
	// Each part is the keys whose hash starts with a prefix.
	for parts := []string{""}; len(parts) > 0 && len(found) <= maxSamples; {
		prefix := parts[0]
		parts = parts[1:]
		inPart := "true"
		if prefix != "" {
			inPart = fmt.Sprintf("md5(ROW(%s)::text) LIKE '%s%%'", key, prefix)
		}
		rows, err := db.Query(ctx, fmt.Sprintf("SELECT ROW(%[1]s)::text, count(*) FROM %[2]s WHERE %[3]s AND %[4]s GROUP BY %[1]s HAVING count(*) > 1 ORDER BY 1 LIMIT %[5]d",
			key, table, condition, inPart, maxSamples+1))
		if client.ExceedsLimit(err) && len(prefix) < longestPrefix {
			for _, digit := range hexDigits {
				parts = append(parts, prefix+string(digit))
			}
			continue
		}
		if err != nil {
			return nil, err
		}
		found = append(found, rows...)
	}
	return found, nil
}

// violations lists rows that break a check or a foreign key, by their primary key
// and the constraint's columns.
func (f fault) violations(ctx context.Context, db *client.Conn) ([]string, error) {
	about, err := db.Query(ctx, `SELECT pg_catalog.pg_get_expr(conbin, conrelid), confrelid::regclass, confmatchtype
		FROM pg_catalog.pg_constraint WHERE oid = $1`, f.oid)
	if err != nil || len(about) == 0 {
		return nil, err
	}
	pairs, err := db.Query(ctx, `SELECT quote_ident(own.attname), quote_ident(parent.attname)
		FROM pg_catalog.pg_constraint c CROSS JOIN generate_series(1, cardinality(c.conkey)) AS k
		JOIN pg_catalog.pg_attribute own ON own.attrelid = c.conrelid AND own.attnum = c.conkey[k]
		LEFT JOIN pg_catalog.pg_attribute parent ON parent.attrelid = c.confrelid AND parent.attnum = c.confkey[k]
		WHERE c.oid = $1 ORDER BY k`, f.oid)
	if err != nil {
		return nil, err
	}
	shown, err := keysOf(ctx, db, "indrelid = $1 AND indisprimary", f.tableOID)
	if err != nil {
		return nil, err
	}
	var own, referenced []string
	for _, pair := range pairs {
		own, referenced = append(own, pair[0]), append(referenced, pair[1])
		if !slices.Contains(shown, pair[0]) {
			shown = append(shown, pair[0])
		}
	}
	rows := fmt.Sprintf("%s WHERE NOT (%s)", f.table, about[0][0])
	if about[0][0] == "" {
		rows = f.table + " AS child WHERE " + Orphans(own, about[0][1], referenced, about[0][2] == "f")
	}
	columns := strings.Join(shown, ", ")
	lines, err := firstColumn(ctx, db, fmt.Sprintf("SELECT $1 || ROW(%s)::text FROM %s LIMIT %d", columns, rows, maxSamples+1), "("+columns+") = ")
	return abridge(lines), err
}

// Orphans returns the condition of the rows that break a foreign key, in a
// table that is called child. Names are SQL text.
func Orphans(columns []string, parent string, referenced []string, matchFull bool) string {
	var present, equal []string
	for i, column := range columns {
		present = append(present, "child."+column+" IS NOT NULL")
		equal = append(equal, "parent."+referenced[i]+" = child."+column)
	}
	checked := strings.Join(present, " AND ")
	if matchFull {
		checked = "(" + strings.Join(present, " OR ") + ")"
	}
	return fmt.Sprintf("%s AND NOT EXISTS (SELECT 1 FROM %s parent WHERE %s)", checked, parent, strings.Join(equal, " AND "))
}

func abridge(lines []string) []string {
	if len(lines) > maxSamples {
		return append(lines[:maxSamples], "...")
	}
	return lines
}
