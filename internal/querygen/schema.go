// Package querygen makes random schemas, rows and well-typed queries from a
// seed, and compares what several servers answer to them.
//
// Every query has one right answer. Wherever SQL lets a server choose among
// equal values (1.0 and 1.00), they are first given one spelling; LIMIT and
// order-dependent windows come with a total order; floats are never summed; and
// operands are kept from overflowing or dividing by zero, since servers may skip
// different evaluations.
package querygen

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// kind is a family of types that can stand in for each other.
type kind string

// kindInfo says how to store and write values of a kind.
type kindInfo struct {
	kind kind
	// columnTypes is empty if DSQL cannot store it. The first is what literals are cast to.
	columnTypes []string
	key         bool
	values      []string
	// canonical gives equal values one spelling.
	canonical string
}

var kinds = []kindInfo{
	{"int", []string{"int", "smallint"}, true, []string{"0", "1", "2", "3", "4", "5", "7", "-1", "-3", "12"}, "%s"},
	{"big", []string{"bigint"}, true, []string{"0", "1", "2", "3", "5", "-2", "255", "256", "4000000000", "-4000000000"}, "%s"},
	{"num", []string{"numeric(8,2)", "numeric(10,0)", "numeric(12,4)"}, true, []string{"0", "1", "2", "1.5", "-1.5", "2.25", "0.01", "100", "-37.125"}, "trim_scale(%s)"},
	{"float", []string{"float8", "real"}, true, []string{"0", "1", "2", "0.5", "-2.5", "1.25", "0.1", "1000"}, "(%s + 0::float8)"},
	{"text", []string{"text", "varchar(12)"}, true, []string{"", "a", "ab", "abc", "b", "B", "a b", " a", "a ", "10", "9", "é", "a_%", "zebra"}, "%s"},
	{"char", []string{"char(3)"}, true, []string{"", "a", "ab", "abc", "B", " a"}, "(%s)::char(3)"},
	{"bool", []string{"boolean"}, true, []string{"true", "false"}, "%s"},
	{"date", []string{"date"}, true, []string{"2024-01-01", "2024-01-31", "2024-02-29", "2023-12-31", "1999-12-31", "2024-03-10"}, "%s"},
	{"ts", []string{"timestamp"}, true, []string{"2024-01-01", "2024-01-31 12:30", "2024-02-29 23:59:59.5", "1999-12-31 06:00", "2024-03-10 02:30"}, "%s"},
	{"tstz", []string{"timestamptz"}, true, []string{"2024-01-01 00:00Z", "2024-01-31 14:30+02", "2024-03-10 07:30Z", "1999-12-31 23:00-05"}, "%s"},
	{"span", []string{"interval"}, false, []string{"0", "1 day", "2 hours", "-90 minutes", "1 month", "3 days 04:05:06", "1 year"}, "justify_interval(%s)"},
	{"uuid", []string{"uuid"}, true, []string{"00000000-0000-0000-0000-000000000000", "7f000000-0000-4000-8000-0000000000ff", "ffffffff-ffff-ffff-ffff-ffffffffffff"}, "%s"},
	{"json", []string{"jsonb"}, false, []string{`{}`, `[]`, `1`, `"a"`, `null`, `{"a": 1}`, `{"a": {"b": 2}, "b": "ab"}`, `[1, "a", [2]]`}, "%s"},
	{"ints", nil, false, []string{"{}", "{1}", "{1,2,3}", "{2,NULL}", "{3,3,0}", "{0,1,2,3,4,5,6,7,8,12}"}, "%s"},
}

func (k kind) info() *kindInfo {
	return &kinds[slices.IndexFunc(kinds, func(i kindInfo) bool { return i.kind == k })]
}

func (k kind) sqlType() string {
	if k == "ints" {
		return "int[]"
	}
	return k.info().columnTypes[0]
}

// column is something that an expression can read.
type column struct {
	sql  string
	kind kind
	// private marks an aggregate or a grouped expression, which no subquery can use.
	private bool
}

// relation is a table or a WITH query.
type relation struct {
	name    string
	columns []column
	// unique counts the leading columns that tell its rows apart.
	unique int
	// orders lists the columns of its indexes.
	orders [][]column
}

// Generator makes one schema, and then queries on it.
type Generator struct {
	rand      *rand.Rand
	relations []relation
	tables    int
	names     int
	// Indexed sets up the tables with keys and indexes, and Bare the same tables
	// and rows without. Both suit PostgreSQL.
	Indexed, Bare []string
}

// New returns the generator for a seed.
func New(seed uint64) *Generator {
	g := &Generator{rand: rand.New(rand.NewPCG(seed, 0)), tables: 4}
	for i := range g.tables {
		g.addTable(fmt.Sprintf("t%d", i))
	}
	return g
}

func pick[T any](g *Generator, from []T) T { return from[g.rand.IntN(len(from))] }

func (g *Generator) oneOf(choices ...string) string { return pick(g, choices) }

func (g *Generator) chance(percent int) bool { return g.rand.IntN(100) < percent }

// maybe returns text with some chance, and else nothing.
func (g *Generator) maybe(percent int, text string) string {
	if g.chance(percent) {
		return text
	}
	return ""
}

// kind favours those that queries use most.
func (g *Generator) kind() kind {
	if g.chance(50) {
		return pick(g, []kind{"int", "int", "int", "text", "text", "big", "num"})
	}
	return pick(g, kinds).kind
}

func (g *Generator) name(prefix string) string {
	g.names++
	return prefix + strconv.Itoa(g.names)
}

func (g *Generator) addTable(name string) {
	t := relation{name: name, unique: 1, columns: []column{{sql: "id", kind: "int"}, {sql: "n", kind: "int"}}}
	definitions := []string{"id int NOT NULL", "n int"}
	for len(t.columns) < 7 {
		if k := g.kind(); k.info().columnTypes != nil {
			c := column{sql: fmt.Sprintf("%s%d", k, len(t.columns)), kind: k}
			t.columns, definitions = append(t.columns, c), append(definitions, c.sql+" "+pick(g, k.info().columnTypes))
		}
	}
	create := "CREATE TABLE " + name + " (" + strings.Join(definitions, ", ")
	g.Bare = append(g.Bare, create+")")
	g.Indexed = append(g.Indexed, create+g.maybe(85, ", PRIMARY KEY (id)")+")")
	t.orders = [][]column{t.columns[:1]}
	var rows []string
	for _, id := range g.rand.Perm(pick(g, []int{0, 1, 5, 8, 8, 12, 12, 12, 20, 20})) {
		row := []string{strconv.Itoa(id)}
		for _, c := range t.columns[1:] {
			row = append(row, cmp.Or(g.maybe(20, "NULL"), "'"+pick(g, c.kind.info().values)+"'"))
		}
		rows = append(rows, "("+strings.Join(row, ", ")+")")
	}
	if rows != nil {
		insert := "INSERT INTO " + name + " VALUES " + strings.Join(rows, ", ")
		g.Bare, g.Indexed = append(g.Bare, insert), append(g.Indexed, insert)
	}
	for range 4 {
		g.addIndex(&t)
	}
	g.relations = append(g.relations, t)
}

func (g *Generator) addIndex(t *relation) {
	var columns []column
	var keys []string
	for _, i := range g.rand.Perm(len(t.columns))[:1+g.rand.IntN(3)] {
		if c := t.columns[i]; c.kind.info().key {
			columns, keys = append(columns, c), append(keys, c.sql+g.maybe(20, " NULLS FIRST"))
		}
	}
	if keys == nil {
		keys = []string{"abs(n)"}
	} else {
		t.orders = append(t.orders, columns)
	}
	g.Indexed = append(g.Indexed, fmt.Sprintf("CREATE INDEX %s ON %s (%s)%s%s", g.name("i"), t.name, strings.Join(keys, ", "),
		g.maybe(25, " INCLUDE (n)"), g.maybe(15, " WHERE "+g.oneOf("n IS NOT NULL", "n > 1", "n = 2"))))
}
