package backfill

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/lists"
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
	generated, identity    bool
	// expression is the default, or what the column is generated as.
	expression string
}

func (c column) isGeneratedFrom(columns []string) bool {
	if !c.generated {
		return false
	}
	tree, _ := parse.Expr(c.expression) // the server has written it
	return slices.ContainsFunc(parse.Find[*pg.ColumnRef](tree), func(ref *pg.ColumnRef) bool {
		return slices.Contains(columns, parse.LastName(ref.GetFields()))
	})
}

func (t *table) String() string { return parse.Name{Schema: t.schema, Name: t.name}.String() }

func namesOf(columns []column) []string {
	return lists.Map(columns, func(c column) string { return c.name })
}

// findTable lets the server resolve the name, as it would in a statement.
func findTable(ctx context.Context, db *client.Conn, flag, name string) (*table, error) {
	t, err := readTable(ctx, db, name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	if err := t.readKey(ctx, db); err != nil {
		return nil, err
	}
	if len(t.key) == 0 {
		return nil, fmt.Errorf("%s: %s has no primary key, which backfill needs to tell its rows apart", flag, t)
	}
	return t, nil
}

// readTable reads all but the key of a table.
func readTable(ctx context.Context, db *client.Conn, name string) (*table, error) {
	rows, err := db.Texts(ctx, `SELECT c.oid, n.nspname, c.relname, c.relkind, c.reltuples::bigint
		FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
		WHERE c.oid = $1::text::regclass`, name)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 || (rows[0][3] != "r" && rows[0][3] != "p") {
		return nil, fmt.Errorf("%s is not a table", name)
	}
	t := &table{oid: rows[0][0], schema: rows[0][1], name: rows[0][2]}
	t.estimate, _ = strconv.ParseInt(rows[0][4], 10, 64) // 0 is unknown
	rows, err = db.Texts(ctx, `SELECT attnum, attname, pg_catalog.format_type(atttypid, atttypmod), attgenerated, attidentity,
			pg_catalog.pg_get_expr(adbin, adrelid)
		FROM pg_catalog.pg_attribute LEFT JOIN pg_catalog.pg_attrdef ON adrelid = $1 AND adnum = attnum
		WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped ORDER BY attnum`, t.oid)
	for _, row := range rows {
		t.columns = append(t.columns, column{
			number: row[0], name: row[1], typeName: row[2], generated: row[3] != "", identity: row[4] != "", expression: row[5],
		})
	}
	return t, err
}

// readKey takes only the first indnkeyatts of the index's columns: on DSQL it
// includes all the others too.
func (t *table) readKey(ctx context.Context, db *client.Conn) error {
	rows, err := db.Texts(ctx, `SELECT indkey, indnkeyatts FROM pg_catalog.pg_index WHERE indrelid = $1 AND indisprimary`, t.oid)
	if err != nil || len(rows) == 0 {
		return err
	}
	count, err := strconv.Atoi(rows[0][1])
	columns := t.numbered(rows[0][0])
	if err != nil || count > len(columns) {
		return fmt.Errorf("the catalog lacks a column of the primary key of %s", t)
	}
	t.key = columns[:count]
	return nil
}

// numbered returns the columns of a catalog's list, such as "1 3" or "{1,3}".
func (t *table) numbered(numbers string) (columns []column) {
	for number := range strings.FieldsFuncSeq(numbers, func(r rune) bool { return strings.ContainsRune("{, }", r) }) {
		if i := slices.IndexFunc(t.columns, func(c column) bool { return c.number == number }); i >= 0 {
			columns = append(columns, t.columns[i])
		}
	}
	return columns
}
