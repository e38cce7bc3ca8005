package backfill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// copying is the part of the SQL that copies rows. A row counts as copied once
// the target has its new key, so that key must follow from the row alone.
type copying struct {
	target *table
	// columns and values are the two lists of INSERT ... SELECT.
	columns, values string
	// keepsKey is set if the new key holds the old one, so that no two rows can share it.
	keepsKey bool
	// tooLong is true of a row whose new key a cast would cut short, where an
	// INSERT refuses it. It is "" if no column of the key has a length.
	tooLong   string
	sequences []*sequence
}

func newCopying(ctx context.Context, db *client.Conn, source *table, o Options) (*copying, error) {
	target, err := findTable(ctx, db, "--copy-to", o.CopyTo)
	if err != nil {
		return nil, err
	}
	if target.oid == source.oid {
		return nil, errors.New("--copy-to must name another table than --table")
	}
	columns, err := copiedColumns(source, target, o)
	if err != nil {
		return nil, err
	}
	for _, c := range target.key {
		if !slices.Contains(columns, c.name) {
			return nil, fmt.Errorf("the copy gives no value for %s, which is in the primary key of %s; give one with --columns and --select", parse.QuoteIdent(c.name), target)
		}
	}
	c := &copying{target: target, columns: list(parse.QuoteIdents(columns))}
	c.values = cmp.Or(o.Select, c.columns)
	c.keepsKey = c.holdsKeyOf(source, columns)
	if err := c.readKeyLengths(ctx, db); err != nil {
		return nil, err
	}
	c.sequences, err = readSequences(ctx, db, target, columns)
	return c, err
}

// holdsKeyOf reports whether each column of the source's key goes, as it is, into
// a column of the same type in the target's key.
func (c *copying) holdsKeyOf(source *table, columns []string) bool {
	tree, _ := parseFragment("--select", selectStart, c.values) // it has been checked
	values := lists.Map(tree.GetInsertStmt().GetReturningList(), func(value *pg.Node) string {
		return parse.LastName(value.GetResTarget().GetVal().GetColumnRef().GetFields())
	})
	for _, old := range source.key {
		i := slices.Index(values, old.name)
		if i < 0 || len(values) != len(columns) ||
			!slices.ContainsFunc(c.target.key, func(k column) bool { return k.name == columns[i] && k.typeName == old.typeName }) {
			return false
		}
	}
	return true
}

// readKeyLengths takes the lengths from a result's types, which see through domains.
func (c *copying) readKeyLengths(ctx context.Context, db *client.Conn) error {
	const lengthHeader = 4 // what a type modifier adds to the length
	keys := parse.QuoteIdents(namesOf(c.target.key))
	described, err := db.Prepare(ctx, "", fmt.Sprintf("SELECT %s FROM %s", list(keys), c.target), nil)
	if err != nil {
		return err
	}
	var tests []string
	for i, f := range described.Fields {
		if (f.DataTypeOID == pgtype.BPCharOID || f.DataTypeOID == pgtype.VarcharOID) && f.TypeModifier > lengthHeader {
			tests = append(tests, fmt.Sprintf("length(rtrim(CAST(copied.%s AS text))) > %d", keys[i], f.TypeModifier-lengthHeader))
		}
	}
	if len(tests) > 0 {
		c.tooLong = fmt.Sprintf("(SELECT %s FROM %s) IS TRUE", strings.Join(tests, " OR "), c.row("copied"))
	}
	return nil
}

// copiedColumns returns the target's columns that get a value. Unless told to, it
// leaves none of the source's behind.
func copiedColumns(source, target *table, o Options) ([]string, error) {
	if o.Columns != "" {
		return names("--columns", o.Columns)
	}
	writable := namesOf(slices.DeleteFunc(slices.Clone(target.columns), func(c column) bool { return c.generated }))
	if o.Select != "" {
		return writable, nil
	}
	have := namesOf(source.columns)
	for _, name := range have {
		if !slices.Contains(namesOf(target.columns), name) {
			return nil, fmt.Errorf("%s has no column %s; say what to copy with --columns and --select", target, parse.QuoteIdent(name))
		}
	}
	return slices.DeleteFunc(writable, func(name string) bool { return !slices.Contains(have, name) }), nil
}

// insert leaves alone a row that the application has written to the target. FOR
// UPDATE keeps it from copying a row that is being changed or deleted.
func (c *copying) insert(from, where string) string {
	if c.tooLong != "" {
		where += " AND NOT " + c.tooLong
	}
	return fmt.Sprintf("INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE\nSELECT %s\nFROM %s\nWHERE %s FOR UPDATE\nON CONFLICT (%s) DO NOTHING",
		c.target, c.columns, c.values, from, where, list(parse.QuoteIdents(namesOf(c.target.key))))
}

// row is the new row as a FROM item of its own, where the target's columns cannot
// capture the names in --select.
func (c *copying) row(alias string) string {
	return fmt.Sprintf("(SELECT %s\n) AS %s (%s)", c.values, alias, c.columns)
}

// sameKey compares the key of a row with that of the new row, as it would be stored.
func (c *copying) sameKey(format string) string {
	return strings.Join(lists.Map(c.target.key, func(k column) string {
		return fmt.Sprintf(format, parse.QuoteIdent(k.name), k.typeName)
	}), " AND ")
}

// outputs are what a page reads of each matching row: whether its new key is too
// long; that key as the target has it, or NULL; and its value for each sequence.
func (c *copying) outputs() []string {
	stored := lists.Map(c.target.key, func(k column) string { return "stored." + parse.QuoteIdent(k.name) })
	outputs := []string{
		cmp.Or(c.tooLong, "false"),
		fmt.Sprintf("(SELECT (SELECT ROW(%s)::text FROM %s AS stored WHERE %s) FROM %s)",
			list(stored), c.target, c.sameKey("stored.%[1]s = CAST(copied.%[1]s AS %[2]s)"), c.row("copied")),
	}
	for _, q := range c.sequences {
		outputs = append(outputs, fmt.Sprintf("(SELECT copied.%s::bigint::text FROM %s)", parse.QuoteIdent(q.column), c.row("copied")))
	}
	return outputs
}

// place sorts the last row of a page by its outputs.
func (c *copying) place(p *page, outputs [][]byte) {
	switch tooLong, newKey := outputs[0], outputs[1]; {
	case isTrue(tooLong):
		p.tooLong.add(p.last)
	case newKey == nil:
		p.due.add(p.last)
	default:
		p.copied = append(p.copied, copiedRow{p.last, string(newKey)})
	}
	for i, q := range c.sequences {
		q.see(outputs[2+i])
	}
}

// unstable finds a row whose new key differs between two evaluations.
func (c *copying) unstable(from, where string) string {
	return fmt.Sprintf("SELECT 1 FROM %s WHERE %s AND EXISTS (SELECT 1 FROM %s, %s WHERE NOT (%s)) LIMIT 1",
		from, where, c.row("once"), c.row("twice"), c.sameKey("CAST(once.%[1]s AS %[2]s) = CAST(twice.%[1]s AS %[2]s)"))
}

var errUnstableKey = errors.New("--select gives a row a different key each time, so a second run would copy it again; " +
	"compute the key from the row, or first store it in a column of --table")
