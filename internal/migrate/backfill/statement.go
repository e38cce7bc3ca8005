package backfill

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// key is a row's primary key, each column in binary.
type key [][]byte

func (k key) equals(other key) bool { return slices.EqualFunc(k, other, bytes.Equal) }

// query is a statement and its parameters.
type query struct {
	sql   string
	args  [][]byte
	types []uint32
}

// each runs the query in binary, in which a key comes back exactly as it left,
// whatever DateStyle and extra_float_digits say. A row is valid only during visit,
// which may be nil.
func (q query) each(ctx context.Context, db *client.Conn, visit func(row [][]byte)) (int64, error) {
	binary := []int16{1}
	reader := db.ExecParams(ctx, q.sql, q.args, q.types, binary, binary)
	for visit != nil && reader.NextRow() {
		visit(reader.Values())
	}
	tag, err := reader.Close()
	return tag.RowsAffected(), err
}

// statements writes the SQL of one run.
type statements struct {
	table *table
	// from is the table with its alias, and where the condition in brackets.
	from, where string
	// qualifier is the table's alias, or else its name.
	qualifier string
	// keys are the qualified columns of the primary key, and keyTypes their oids.
	keys     []string
	keyTypes []uint32

	// With neither set nor copy, the write is a DELETE.
	set  string
	copy *copying
	// change is what an update or a delete does, and foreignKeys may pass it on.
	change      change
	foreignKeys []foreignKey
}

func (s *statements) sequences() []*sequence {
	if s.copy == nil {
		return nil
	}
	return s.copy.sequences
}

func newStatements(ctx context.Context, db *client.Conn, o Options) (*statements, error) {
	t, err := findTable(ctx, db, "--table", o.Table)
	if err != nil {
		return nil, err
	}
	s := &statements{table: t, from: t.String(), where: "true", set: o.Set}
	if o.Where != "" {
		s.where = "(" + o.Where + "\n)"
	}
	if err := s.nameKeys(ctx, db, o.Alias); err != nil {
		return nil, err
	}
	if o.CopyTo != "" {
		s.copy, err = newCopying(ctx, db, t, o)
		return s, err
	}
	s.change = change{table: t, deletes: o.Delete}
	if o.Set != "" {
		if err := s.readAssignments(); err != nil {
			return nil, err
		}
	}
	s.foreignKeys, err = readForeignKeys(ctx, db, s.change)
	return s, err
}

func (s *statements) nameKeys(ctx context.Context, db *client.Conn, alias string) error {
	s.qualifier = s.table.name
	if alias != "" {
		name, err := oneName("--alias", alias)
		if err != nil {
			return err
		}
		s.qualifier = name
		s.from += " AS " + parse.QuoteIdent(s.qualifier)
	}
	s.keys = lists.Map(s.table.key, func(c column) string { return parse.QuoteIdent(s.qualifier) + "." + parse.QuoteIdent(c.name) })
	// The result's types, unlike the catalog's, see through domains.
	described, err := db.Prepare(ctx, "", "SELECT "+list(s.keys)+" FROM "+s.from, nil)
	if err != nil {
		return err
	}
	for _, field := range described.Fields {
		s.keyTypes = append(s.keyTypes, field.DataTypeOID)
	}
	return nil
}

// readAssignments finds the columns that the update changes, generated ones
// included. It refuses to move rows, which the sweep could then meet twice.
func (s *statements) readAssignments() error {
	set, err := assigned(s.set)
	if err != nil {
		return err
	}
	for _, c := range s.table.columns {
		if !slices.Contains(set, c.name) && !c.isGeneratedFrom(set) {
			continue
		}
		if slices.Contains(s.table.key, c) {
			return fmt.Errorf("--set changes %s, which is in the primary key; change a key with --copy-to, and then --delete", parse.QuoteIdent(c.name))
		}
		s.change.columns = append(s.change.columns, c.name)
	}
	return nil
}

func list(items []string) string { return strings.Join(items, ", ") }

// Tuple puts several items in parentheses, and leaves a single one bare.
func Tuple(items []string) string {
	if len(items) == 1 {
		return items[0]
	}
	return "(" + list(items) + ")"
}

// compare returns a comparison of the key's columns from..to with those of k,
// and adds the parameters to q.
func (s *statements) compare(q *query, op string, k key, from, to int) string {
	var params []string
	for i := from; i < to; i++ {
		q.args, q.types = append(q.args, k[i]), append(q.types, s.keyTypes[i])
		params = append(params, fmt.Sprintf("$%d", len(q.args)))
	}
	return Tuple(s.keys[from:to]) + " " + op + " " + Tuple(params)
}

// matching returns the condition, held to the keys first to last. Leading columns
// in which those agree are tested for equality, because PostgreSQL ends an index
// scan at a row comparison's first column only.
func (s *statements) matching(q *query, first, last key) string {
	var parts []string
	i, n := 0, len(s.keys)
	for ; i < n-1 && first[i] != nil && bytes.Equal(first[i], last[i]); i++ {
		parts = append(parts, s.compare(q, "=", first, i, i+1))
	}
	parts = append(parts, s.compare(q, ">=", first, i, n), s.compare(q, "<=", last, i, n), s.where)
	return strings.Join(parts, " AND ")
}

// lastKey finds the greatest key.
func (s *statements) lastKey() query {
	order := lists.Map(s.keys, func(k string) string { return k + " DESC" })
	return query{sql: fmt.Sprintf("SELECT %s FROM %s ORDER BY %s LIMIT 1", list(s.keys), s.from, list(order))}
}

// page reads up to size rows past after, which is nil at the start. Each has its
// key, whether it matches, and what a copy needs to know. The condition is not a
// filter here, so that the work of a transaction is bounded however few rows match.
func (s *statements) page(after, end key, size int) query {
	var q query
	bounds := s.compare(&q, "<=", end, 0, len(end))
	if after != nil {
		bounds += " AND " + s.compare(&q, ">", after, 0, len(after))
	}
	outputs := append(slices.Clone(s.keys), s.where+" IS TRUE")
	if s.copy != nil {
		for _, output := range s.copy.outputs() {
			outputs = append(outputs, fmt.Sprintf("CASE WHEN %s THEN %s END", s.where, output))
		}
	}
	q.sql = fmt.Sprintf("SELECT %s FROM %s WHERE %s ORDER BY %s LIMIT %d", list(outputs), s.from, bounds, list(s.keys), size)
	return q
}

// assignedValues reads the keys of the matching rows, and the columns that the update changes.
func (s *statements) assignedValues(first, last key) query {
	var q query
	outputs := append(slices.Clone(s.keys), parse.QuoteIdents(s.change.columns)...)
	q.sql = fmt.Sprintf("SELECT %s FROM %s WHERE %s", list(outputs), s.from, s.matching(&q, first, last))
	return q
}

// write changes the matching rows from first to last.
func (s *statements) write(first, last key) query {
	var q query
	where := s.matching(&q, first, last)
	switch {
	case s.copy != nil:
		q.sql = s.copy.insert(s.from, where)
	case s.set != "":
		q.sql = fmt.Sprintf("UPDATE %s SET %s\nWHERE %s", s.from, s.set, where)
	default:
		q.sql = fmt.Sprintf("DELETE FROM %s\nWHERE %s", s.from, where)
	}
	return q
}

// show has the server write a key as text.
func (s *statements) show(k key) query {
	params := make([]string, len(k))
	for i := range k {
		params[i] = fmt.Sprintf("$%d", i+1)
	}
	return query{sql: "SELECT ROW(" + list(params) + ")::text", args: k, types: s.keyTypes}
}
