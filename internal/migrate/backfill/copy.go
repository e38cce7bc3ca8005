package backfill

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// copying is the part of the SQL that copies rows. A row counts as copied once
// the target has its new key, so that key must follow from the row alone.
type copying struct {
	target *table
	// columns and values are the two lists of INSERT ... SELECT.
	columns, values string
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
	c := &copying{target: target, columns: list(mapped(columns, parse.QuoteIdent)), values: o.Select}
	if c.values == "" {
		c.values = c.columns
	}
	return c, nil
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
	return fmt.Sprintf("INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE\nSELECT %s\nFROM %s\nWHERE %s FOR UPDATE\nON CONFLICT (%s) DO NOTHING",
		c.target, c.columns, c.values, from, where, list(mapped(namesOf(c.target.key), parse.QuoteIdent)))
}

// row is the new row as a FROM item of its own, where the target's columns cannot
// capture the names in --select.
func (c *copying) row(alias string) string {
	return fmt.Sprintf("(SELECT %s\n) AS %s (%s)", c.values, alias, c.columns)
}

// sameKey compares the key of a row with that of the new row, as it would be stored.
func (c *copying) sameKey(format string) string {
	return strings.Join(mapped(c.target.key, func(k column) string {
		return fmt.Sprintf(format, parse.QuoteIdent(k.name), k.typeName)
	}), " AND ")
}

// missing is true of a source row whose new key is not in the target.
func (c *copying) missing() string {
	return fmt.Sprintf("(SELECT NOT EXISTS (SELECT 1 FROM %s AS stored WHERE %s) FROM %s)",
		c.target, c.sameKey("stored.%[1]s = CAST(copied.%[1]s AS %[2]s)"), c.row("copied"))
}

// unstable finds a row whose new key differs between two evaluations.
func (c *copying) unstable(from, where string) string {
	return fmt.Sprintf("SELECT 1 FROM %s WHERE %s AND EXISTS (SELECT 1 FROM %s, %s WHERE NOT (%s)) LIMIT 1",
		from, where, c.row("once"), c.row("twice"), c.sameKey("CAST(once.%[1]s AS %[2]s) = CAST(twice.%[1]s AS %[2]s)"))
}

var errUnstableKey = errors.New("--select gives a row a different key each time, so a second run would copy it again; " +
	"compute the key from the row, or first store it in a column of --table")
