package offenders

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/migrate/client"
)

// Violations describes, in SQL, the rows that break a check or a foreign key.
type Violations struct {
	// Columns are those to show of a row, and From is the rest of a query for them.
	Columns []string
	From    string
}

// OfConstraint reads a constraint from the catalog, and returns nil if it is gone. The
// columns to show are those that identify a row, and then the constraint's own.
func OfConstraint(ctx context.Context, db *client.Conn, oid string, identifying []string) (*Violations, error) {
	about, err := db.Query(ctx, `SELECT conrelid::regclass, pg_catalog.pg_get_expr(conbin, conrelid, true), confrelid::regclass, confmatchtype
		FROM pg_catalog.pg_constraint WHERE oid = $1`, oid)
	if err != nil || len(about) == 0 {
		return nil, err
	}
	table, check, parent, matchFull := about[0][0], about[0][1], about[0][2], about[0][3] == "f"
	pairs, err := db.Query(ctx, `SELECT quote_ident(own.attname), quote_ident(parent.attname)
		FROM pg_catalog.pg_constraint c CROSS JOIN generate_series(1, cardinality(c.conkey)) AS k
		JOIN pg_catalog.pg_attribute own ON own.attrelid = c.conrelid AND own.attnum = c.conkey[k]
		LEFT JOIN pg_catalog.pg_attribute parent ON parent.attrelid = c.confrelid AND parent.attnum = c.confkey[k]
		WHERE c.oid = $1 ORDER BY k`, oid)
	if err != nil {
		return nil, err
	}
	v := &Violations{Columns: slices.Clone(identifying), From: fmt.Sprintf("FROM %s WHERE NOT (%s)", table, check)}
	for _, pair := range pairs {
		if !slices.Contains(v.Columns, pair[0]) {
			v.Columns = append(v.Columns, pair[0])
		}
	}
	if check == "" {
		v.From = "FROM " + table + " child WHERE " + isOrphan(parent, pairs, matchFull)
	}
	return v, nil
}

// isOrphan returns the condition of the rows of a table called child that break a
// foreign key. Each pair is a column of the key, and the one that it refers to.
func isOrphan(parent string, pairs [][]string, matchFull bool) string {
	var present, equal []string
	for _, pair := range pairs {
		present = append(present, "child."+pair[0]+" IS NOT NULL")
		equal = append(equal, "parent."+pair[1]+" = child."+pair[0])
	}
	checked := strings.Join(present, " AND ")
	if matchFull {
		checked = "(" + strings.Join(present, " OR ") + ")"
	}
	return fmt.Sprintf("%s AND NOT EXISTS (SELECT 1 FROM %s parent WHERE %s)", checked, parent, strings.Join(equal, " AND "))
}
