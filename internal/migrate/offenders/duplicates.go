// Package offenders writes the queries that find the rows on which an index build
// or a validation fails. It sends only SQL that a real cluster takes.
package offenders

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/dsql-local/dsql-local/internal/migrate/client"
)

// Duplicates describes, in SQL, the keys that a unique index compares.
type Duplicates struct {
	// Where is the condition of the rows of Table that have such a key.
	Table, Where string
	// Parts are the key's columns and expressions.
	Parts []string
	// canonical holds the parts in a form in which equal values have one text.
	canonical []string
}

// canonicalForms has the types whose equal values may differ in text, as 1.0 and 1.00, or 0 and -0, do.
// It names them by their output functions, which a domain shares with its base type.
var canonicalForms = map[string]string{"numeric_out": "trim_scale(%s)", "float4out": "abs(%s)", "float8out": "abs(%s)", "bpcharout": "%s::text"}

// OfIndex reads an index's key from the catalog. It returns nil unless the index is unique.
func OfIndex(ctx context.Context, db *client.Conn, oid string) (*Duplicates, error) {
	parts, err := db.Query(ctx, `SELECT pg_catalog.pg_get_indexdef(indexrelid, attnum, true), typoutput::text,
			indrelid::regclass, pg_catalog.pg_get_expr(indpred, indrelid, true), indnullsnotdistinct
		FROM pg_catalog.pg_index JOIN pg_catalog.pg_attribute ON attrelid = indexrelid AND attnum BETWEEN 1 AND indnkeyatts
		JOIN pg_catalog.pg_type t ON t.oid = atttypid
		WHERE indexrelid = $1 AND indisunique ORDER BY attnum`, oid)
	if err != nil || len(parts) == 0 {
		return nil, err
	}
	table, predicate, nullsAreEqual := parts[0][2], parts[0][3], parts[0][4] == "t"
	d := &Duplicates{Table: table}
	var conditions []string
	if predicate != "" {
		conditions = append(conditions, "("+predicate+")")
	}
	for _, part := range parts {
		text, output := part[0], part[1]
		d.Parts = append(d.Parts, text)
		d.canonical = append(d.canonical, fmt.Sprintf(cmp.Or(canonicalForms[output], "%s"), text))
		if !nullsAreEqual {
			conditions = append(conditions, text+" IS NOT NULL")
		}
	}
	d.Where = cmp.Or(strings.Join(conditions, " AND "), "true")
	return d, nil
}

// grouping returns a query for the repeated keys. All at once, two million keys would
// pass DSQL's quota on a query's memory, so it can take only those whose hash has a prefix.
func (d *Duplicates) grouping(selected, hashPrefix string) string {
	where := d.Where
	if hashPrefix != "''" {
		where += fmt.Sprintf(" AND starts_with(md5(concat(%s)), %s)", strings.Join(d.canonical, ", "), hashPrefix)
	}
	return fmt.Sprintf("SELECT %s, count(*) FROM %s WHERE %s GROUP BY %s HAVING count(*) > 1", selected, d.Table, where, strings.Join(d.Parts, ", "))
}

// Query returns a query with which the user can list every repeated key.
func (d *Duplicates) Query() string {
	return "SELECT duplicates.* FROM generate_series(0, 15) AS sixteenth (hash_digit), LATERAL (" +
		d.grouping(strings.Join(d.Parts, ", "), "to_hex(sixteenth.hash_digit)") + ") AS duplicates"
}

// Find returns repeated keys, each with its number of rows, and stops once it has
// enough. While a query takes too much memory, it divides the keys into ever more groups.
func (d *Duplicates) Find(ctx context.Context, db *client.Conn, enough int) (found [][]string, err error) {
	const hexDigits = "0123456789abcdef"
	const longestPrefix = 3
	key := "ROW(" + strings.Join(d.Parts, ", ") + ")::text"
	for prefixes := []string{""}; len(prefixes) > 0 && len(found) < enough; prefixes = prefixes[1:] {
		prefix := prefixes[0]
		rows, err := db.Query(ctx, fmt.Sprintf("%s ORDER BY 1 LIMIT %d", d.grouping(key, "'"+prefix+"'"), enough))
		if client.ExceedsLimit(err) && len(prefix) < longestPrefix {
			for _, digit := range hexDigits {
				prefixes = append(prefixes, prefix+string(digit))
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
