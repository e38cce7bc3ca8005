package wait

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/migrate/offenders"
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

// isCalled takes a name with or without its schema, as sys.jobs shows it or as SQL spells it.
func (f fault) isCalled(name string) bool {
	parts, _ := parse.QualifiedName(name) // it may be the other form
	spellings := []string{name, strings.Join(parts, ".")}
	return slices.Contains(spellings, f.name) || slices.Contains(spellings, f.schema+"."+f.name)
}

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

// duplicates lists keys that a unique index would hold twice.
func (f fault) duplicates(ctx context.Context, db *client.Conn) ([]string, error) {
	key, err := offenders.OfIndex(ctx, db, f.oid)
	if err != nil || key == nil {
		return nil, err
	}
	rows, err := key.Find(ctx, db, maxSamples+1)
	var lines []string
	for _, row := range rows {
		lines = append(lines, fmt.Sprintf("(%s) = %s in %s rows", strings.Join(key.Parts, ", "), row[0], row[1]))
	}
	return abridge(lines), err
}

// violations lists rows that break a check or a foreign key, by their primary key
// and the constraint's columns.
func (f fault) violations(ctx context.Context, db *client.Conn) ([]string, error) {
	primaryKey, err := db.Column(ctx, `SELECT pg_catalog.pg_get_indexdef(indexrelid, k, true)
		FROM pg_catalog.pg_index, generate_series(1, indnkeyatts::int) AS k WHERE indrelid = $1 AND indisprimary ORDER BY k`, f.tableOID)
	if err != nil {
		return nil, err
	}
	rows, err := offenders.OfConstraint(ctx, db, f.oid, primaryKey)
	if err != nil || rows == nil {
		return nil, err
	}
	columns := strings.Join(rows.Columns, ", ")
	lines, err := db.Column(ctx, fmt.Sprintf("SELECT $1 || ROW(%s)::text %s LIMIT %d", columns, rows.From, maxSamples+1), "("+columns+") = ")
	return abridge(lines), err
}

func abridge(lines []string) []string {
	if len(lines) > maxSamples {
		return append(lines[:maxSamples], "...")
	}
	return lines
}
