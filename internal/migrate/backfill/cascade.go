package backfill

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/migrate/plural"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// maxCascadeDepth bounds how far cascades are counted, since rows may refer to
// each other in a circle.
const maxCascadeDepth = 16

// Cascade counts the rows that one foreign key changes besides the matching ones.
type Cascade struct {
	Constraint, Table string
	Deletes           bool
	Rows              int64
}

func (c Cascade) String() string {
	verb := "updated"
	if c.Deletes {
		verb = "deleted"
	}
	return fmt.Sprintf("%s of %s %s by %s", plural.Count(c.Rows, "row"), c.Table, verb, c.Constraint)
}

func addCascades(sums, more []Cascade) []Cascade {
	for _, c := range more {
		i := slices.IndexFunc(sums, func(s Cascade) bool {
			return s.Constraint == c.Constraint && s.Table == c.Table && s.Deletes == c.Deletes
		})
		if i < 0 {
			sums = append(sums, c)
		} else {
			sums[i].Rows += c.Rows
		}
	}
	return sums
}

func refuseCascades(cascades []Cascade) error {
	return fmt.Errorf("foreign keys would change other rows too: %s; allow that with --cascade, or in a migration with "+
		`"-- dsql-local: backfill cascade"`, list(lists.Map(cascades, Cascade.String)))
}

// foreignKey is one that has an action on the rows of its table.
type foreignKey struct {
	name  string
	table *table
	// columns refer to the columns referenced of the table with the oid parent.
	columns, referenced []string
	parent              string
	// onDelete and onUpdate are pg_constraint's letters.
	onDelete, onUpdate string
}

// change is what happens to some rows: they are deleted, or columns of them are set.
type change struct {
	table   *table
	deletes bool
	columns []string
}

// effect returns what the key does to its own table's rows after a change.
func (k foreignKey) effect(c change) (_ change, acts bool) {
	action := k.onDelete
	if !c.deletes {
		action = k.onUpdate
	}
	touched := c.deletes || slices.ContainsFunc(k.referenced, func(name string) bool { return slices.Contains(c.columns, name) })
	acts = k.parent == c.table.oid && touched && strings.Contains("cnd", action)
	return change{table: k.table, deletes: c.deletes && action == "c", columns: k.columns}, acts
}

// readForeignKeys returns the keys that may act after a change, directly or in turn.
func readForeignKeys(ctx context.Context, db *client.Conn, first change) (keys []foreignKey, err error) {
	tables := []*table{first.table}
	for i := 0; i < len(tables); i++ {
		parent := tables[i]
		rows, err := db.Texts(ctx, `SELECT conname, conrelid, conkey, confkey, confdeltype, confupdtype, conrelid::regclass
			FROM pg_catalog.pg_constraint
			WHERE contype = 'f' AND confrelid = $1 AND (confdeltype IN ('c', 'n', 'd') OR confupdtype IN ('c', 'n', 'd')) ORDER BY 1`, parent.oid)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			known := slices.IndexFunc(tables, func(t *table) bool { return t.oid == row[1] })
			if known < 0 {
				child, err := readTable(ctx, db, row[6])
				if err != nil {
					return nil, err
				}
				known, tables = len(tables), append(tables, child)
			}
			keys = append(keys, foreignKey{
				name: row[0], table: tables[known], parent: parent.oid, onDelete: row[4], onUpdate: row[5],
				columns: namesOf(tables[known].numbered(row[2])), referenced: namesOf(parent.numbered(row[3])),
			})
		}
		if !slices.ContainsFunc(keys, func(k foreignKey) bool { _, acts := k.effect(first); return acts }) {
			return nil, nil
		}
	}
	return keys, nil
}

// countCascades counts what writing a page would do to other rows. A row that two
// keys reach is counted for each.
func (s *sweep) countCascades(ctx context.Context, p page) (cascades []Cascade, err error) {
	if len(s.sql.foreignKeys) == 0 || p.due.count == 0 {
		return nil, nil
	}
	var q query
	// follow takes the changed rows as the FROM and WHERE of a query.
	var follow func(c change, rows string, depth int) error
	follow = func(c change, rows string, depth int) error {
		for _, k := range s.sql.foreignKeys {
			next, acts := k.effect(c)
			if !acts || depth == maxCascadeDepth {
				continue
			}
			reached, count := s.sql.referring(k, next, rows), int64(0)
			q.sql = "SELECT count(*) " + reached
			_, err := q.each(ctx, s.db, func(row [][]byte) { count = int64(binary.BigEndian.Uint64(row[0])) })
			if err == nil && count > 0 {
				cascades = addCascades(cascades, []Cascade{{parse.QuoteIdent(k.name), k.table.String(), next.deletes, count}})
				err = follow(next, reached, depth+1)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	err = follow(s.sql.change, fmt.Sprintf("FROM %s WHERE %s", s.sql.from, s.sql.matching(&q, p.due.first[0], p.due.last)), 0)
	return cascades, err
}

// referring returns the FROM and WHERE of the rows that refer to others by a key.
// Those that the sweep is to delete anyway are left out, unless the key's effect
// on them may take them out of the condition.
func (s *statements) referring(k foreignKey, effect change, parents string) string {
	from, other := k.table.String(), "true"
	readsKey := slices.ContainsFunc(parse.Tokens(s.where), func(t parse.Token) bool { return slices.Contains(k.columns, t.Name()) })
	if k.table.oid == s.table.oid && s.change.deletes && (effect.deletes || !readsKey) {
		from, other = s.from, s.where+" IS NOT TRUE"
	}
	return fmt.Sprintf("FROM %s WHERE %s IN (SELECT %s %s) AND %s",
		from, Tuple(parse.QuoteIdents(k.columns)), list(parse.QuoteIdents(k.referenced)), parents, other)
}
