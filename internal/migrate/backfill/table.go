package backfill

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// table is what the catalog says of a table.
type table struct {
	oid, schema, name string
	columns           []column
	key               []column
	// estimate is the planner's count of rows, which is not positive if unknown.
	estimate int64
}

type column struct {
	number, name, typeName string
	generated              bool
}

func (t *table) String() string { return parse.Name{Schema: t.schema, Name: t.name}.String() }

func namesOf(columns []column) []string {
	return mapped(columns, func(c column) string { return c.name })
}

func mapped[T any](items []T, f func(T) string) []string {
	out := make([]string, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

// findTable lets the server resolve the name, as it would in a statement.
func findTable(ctx context.Context, db *client.Conn, flag, name string) (*table, error) {
	rows, err := db.Texts(ctx, `SELECT c.oid, n.nspname, c.relname, c.relkind, c.reltuples::bigint
		FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
		WHERE c.oid = $1::text::regclass`, name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	if len(rows) == 0 || rows[0][3] != "r" && rows[0][3] != "p" {
		return nil, fmt.Errorf("%s: %s is not a table", flag, name)
	}
	t := &table{oid: rows[0][0], schema: rows[0][1], name: rows[0][2]}
	t.estimate, _ = strconv.ParseInt(rows[0][4], 10, 64) // 0 is unknown
	if err := t.readColumns(ctx, db); err != nil {
		return nil, err
	}
	if err := t.readKey(ctx, db); err != nil {
		return nil, err
	}
	if len(t.key) == 0 {
		return nil, fmt.Errorf("%s: %s has no primary key, which backfill needs to tell its rows apart", flag, t)
	}
	return t, nil
}

func (t *table) readColumns(ctx context.Context, db *client.Conn) error {
	rows, err := db.Texts(ctx, `SELECT attnum, attname, pg_catalog.format_type(atttypid, atttypmod), attgenerated
		FROM pg_catalog.pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped ORDER BY attnum`, t.oid)
	for _, row := range rows {
		t.columns = append(t.columns, column{number: row[0], name: row[1], typeName: row[2], generated: row[3] != ""})
	}
	return err
}

// readKey takes only the first indnkeyatts of the index's columns: on DSQL it
// includes all the others too.
func (t *table) readKey(ctx context.Context, db *client.Conn) error {
	rows, err := db.Texts(ctx, `SELECT indkey, indnkeyatts FROM pg_catalog.pg_index WHERE indrelid = $1 AND indisprimary`, t.oid)
	if err != nil || len(rows) == 0 {
		return err
	}
	numbers := strings.Fields(rows[0][0])
	count, err := strconv.Atoi(rows[0][1])
	if err != nil {
		return err
	}
	for _, number := range numbers[:min(count, len(numbers))] {
		i := slices.IndexFunc(t.columns, func(c column) bool { return c.number == number })
		if i < 0 {
			return fmt.Errorf("the catalog lists no column %s of %s, which is in its primary key", number, t)
		}
		t.key = append(t.key, t.columns[i])
	}
	return nil
}
