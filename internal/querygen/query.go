package querygen

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Query is a SELECT, or a statement of a story.
type Query struct {
	SQL string
	// Ordered says that the order of its rows is part of the answer.
	Ordered bool
	// Reads is the definition that it reads, if any.
	Reads string
}

func (q Query) String() string {
	if q.Reads == "" {
		return q.SQL
	}
	return q.SQL + " /* " + q.Reads + " */"
}

// Query returns the next query.
func (g *Generator) Query() Query {
	g.names, g.relations = 0, g.relations[:g.tables]
	if g.chance(12) {
		return g.page()
	}
	s := scope{depth: g.rand.IntN(4), subqueries: pick(g, []int{0, 0, 1, 1, 1, 2})}
	var with []string
	for len(with) < 2 && g.chance(12) {
		with = append(with, g.cte(s))
	}
	kinds := g.someKinds()
	q := Query{SQL: g.body(s, kinds), Ordered: g.chance(40)}
	if !q.Ordered && g.chance(30) { // to compare the names that the server chooses
		q.SQL = g.unnamed(s)
	}
	if with != nil {
		q.SQL = "WITH RECURSIVE " + strings.Join(with, ", ") + " " + q.SQL
	}
	if q.Ordered {
		q.SQL += g.orderByAll(len(kinds)) + g.maybe(50, g.limit())
	}
	return q
}

func (g *Generator) unnamed(s scope) string {
	from := g.from(s)
	list := []string{g.expr(from.scope, g.kindIn(from.scope)), g.expr(from.scope, g.kind())}
	return "SELECT " + strings.Join(list, ", ") + g.maybe(10, ", *") + " FROM " + from.sql + g.where(from.scope)
}

// page returns a query that follows one of a table's indexes.
func (g *Generator) page() Query {
	t := pick(g, g.relations)
	keys := pick(g, t.orders)
	conditions, fixed := []string{g.oneOf("true", "true", "true", "n > 1", "n = 2", "abs(n) = 1")}, g.rand.IntN(len(keys))
	for _, c := range keys[:fixed] {
		conditions = append(conditions, cmp.Or(g.maybe(50, g.restriction(c)), c.sql+" = "+g.literal(c.kind)))
	}
	var names, values, order []string
	direction := g.oneOf("", "", " DESC")
	for _, c := range append(slices.Clone(keys[fixed:]), t.columns[0]) {
		names, values = append(names, c.sql), append(values, g.literal(c.kind))
		order = append(order, c.sql+direction+g.maybe(15, g.oneOf(" NULLS FIRST", " NULLS LAST")))
	}
	if n := 1 + g.rand.IntN(len(names)); g.chance(40) {
		conditions = append(conditions, fmt.Sprintf("(%s) %s (%s)", strings.Join(names[:n], ", "), g.comparison(), strings.Join(values[:n], ", ")))
	}
	for g.chance(40) {
		conditions = append(conditions, g.restriction(keys[fixed]))
	}
	return Query{Ordered: true, SQL: fmt.Sprintf("SELECT %s FROM %s WHERE %s ORDER BY %s%s", g.oneOf("*", "id, n", names[0]),
		t.name, strings.Join(conditions, " AND "), strings.Join(order, ", "), g.maybe(60, g.limit()))}
}

func (g *Generator) cte(s scope) string {
	name, kinds := g.name("w"), g.someKinds()
	var query string
	if g.chance(30) {
		kinds = []kind{"int", "int"}
		t := pick(g, g.relations[:g.tables]).name
		query = fmt.Sprintf("SELECT id AS c1, 0 AS c2 FROM %[1]s WHERE id < 3 UNION %[3]s SELECT t.n, c2 + 1 FROM %[2]s %[4]s %[1]s t ON t.id = c1 WHERE c2 < 3",
			t, name, g.maybe(50, "ALL"), g.oneOf("JOIN", "LEFT JOIN"))
	} else {
		query = g.query(s.inner(), kinds)
	}
	g.relations = append(g.relations, relation{name: name, columns: numbered(kinds), unique: len(kinds)})
	return name + " AS " + g.oneOf("", "", "MATERIALIZED ", "NOT MATERIALIZED ") + "(" + query + ")"
}

// query returns a subquery with columns of the given kinds, named c1, c2 and so on.
func (g *Generator) query(s scope, kinds []kind) string {
	return g.body(s, kinds) + g.maybe(15, g.orderByAll(len(kinds))+g.limit())
}

// body is a query to which ORDER BY can be added.
func (g *Generator) body(s scope, kinds []kind) string {
	if !g.chance(12) {
		return g.selection(s, kinds)
	}
	s.subqueries--
	return fmt.Sprintf("(%s) %s%s (%s)", g.query(s, kinds), g.oneOf("UNION", "UNION", "INTERSECT", "EXCEPT"), g.maybe(50, " ALL"), g.query(s, kinds))
}

func (g *Generator) direction() string {
	return g.maybe(35, " DESC") + g.maybe(20, g.oneOf(" NULLS FIRST", " NULLS LAST"))
}

func (g *Generator) orderByAll(columns int) string {
	var keys []string
	for _, i := range g.rand.Perm(columns) {
		keys = append(keys, g.maybe(50, "c")+strconv.Itoa(i+1)+g.direction())
	}
	return " ORDER BY " + strings.Join(keys, ", ")
}

func (g *Generator) limit() string {
	offset := g.maybe(30, " OFFSET "+g.oneOf("0", "1", "3"))
	return offset + g.oneOf(" LIMIT 1", " LIMIT 2", " LIMIT 5", " LIMIT 5", " LIMIT 0", " LIMIT NULL", " FETCH FIRST 2 ROWS WITH TIES")
}

func (g *Generator) where(s scope) string {
	if g.chance(40) {
		return ""
	}
	return " WHERE " + g.condition(s)
}

func (g *Generator) selection(s scope, kinds []kind) string {
	from := g.from(s)
	tail, visible := " FROM "+from.sql+g.where(from.scope), from.scope
	switch {
	case g.chance(22):
		var clauses string
		visible, clauses = g.group(from.scope, kinds)
		tail += clauses
	case g.chance(15):
		var clause string
		visible, clause = g.window(from, kinds)
		tail += clause
	}
	list := make([]string, len(kinds))
	for i, k := range kinds {
		list[i] = fmt.Sprintf("%s AS c%d", g.canonical(visible, k), i+1)
	}
	if g.chance(4) {
		order := g.maybe(50, " DESC")
		for i := range kinds[1:] {
			order += fmt.Sprintf(", %d%s", i+2, g.direction())
		}
		return fmt.Sprintf("SELECT * FROM (SELECT DISTINCT ON (1) %s%s ORDER BY 1%s) %s", strings.Join(list, ", "), tail, order, g.name("s"))
	}
	return "SELECT " + g.maybe(12, "DISTINCT ") + strings.Join(list, ", ") + tail
}

// group returns what a grouped query can show, and its GROUP BY and HAVING.
func (g *Generator) group(s scope, kinds []kind) (scope, string) {
	grouped, clause := s, ""
	grouped.columns = nil
	var keys []string
	for len(keys) < 3 && g.chance(65) {
		c := pick(g, s.columns)
		grouped.columns, keys = append(grouped.columns, c), append(keys, c.sql)
	}
	switch list := strings.Join(keys, ", "); {
	case keys == nil:
		clause = " GROUP BY ()"
	case g.chance(25):
		clause = " GROUP BY " + g.oneOf("ROLLUP ("+list+")", "CUBE ("+list+")", "GROUPING SETS (("+list+"), ("+keys[0]+"), ())")
		grouped.columns = append(grouped.columns, column{"grouping(" + list + ")", "int", true})
	case g.chance(25):
		key := "length(" + pick(g, s.columns).sql + "::text)"
		clause, grouped.columns = " GROUP BY "+key+", "+list, append(grouped.columns, column{key, "int", true})
	default:
		clause = " GROUP BY " + list
	}
	for _, k := range append([]kind{"big"}, kinds...) {
		if choices := slices.Concat(aggregates[k], sortingAggregates[k]); choices != nil {
			call := g.call(s, pick(g, choices), g.kindIn(s)) + g.filter(s)
			grouped.columns = append(grouped.columns, column{"(" + fmt.Sprintf(k.info().canonical, call) + ")", k, true})
		}
	}
	return grouped, clause + g.maybe(25, " HAVING "+g.condition(grouped))
}

func (g *Generator) filter(s scope) string {
	return g.maybe(15, " FILTER (WHERE "+g.expr(s.own(), "bool")+")")
}

// window returns what a query with one window can show, and its WINDOW clause.
func (g *Generator) window(from source, kinds []kind) (scope, string) {
	name, key, total := g.name("win"), pick(g, from.columns), g.chance(50)
	definition := g.maybe(50, "PARTITION BY "+pick(g, from.columns).sql+" ") + "ORDER BY " + key.sql + g.direction()
	switch offsets := rangeOffsets[key.kind]; {
	case total:
		definition += ", " + strings.Join(from.identity, ", ") + g.frame("ROWS", "0", "1", "2")
	case offsets != nil && g.chance(60):
		definition += g.frame("RANGE", offsets...)
	default:
		definition += g.frame("GROUPS", "0", "1", "2")
	}
	visible := from.scope
	visible.columns = slices.Clone(visible.columns)
	for _, k := range kinds {
		var call string
		switch {
		case total && k == "big" && g.chance(50):
			call = "row_number()"
		case total && k == "int" && g.chance(25):
			call = "ntile(3)"
		case total && g.chance(50):
			call = g.call(from.scope, pick(g, positional), k)
		case rankings[k] != nil && g.chance(50):
			call = pick(g, rankings[k])
		case aggregates[k] != nil:
			call = g.call(from.scope, pick(g, aggregates[k]), g.kindIn(from.scope)) + g.filter(from.scope)
		default:
			continue
		}
		visible.columns = append(visible.columns, slices.Repeat([]column{{"(" + call + " OVER " + name + ")", k, true}}, 6)...)
	}
	return visible, " WINDOW " + name + " AS (" + definition + ")"
}

var rangeOffsets = map[kind][]string{
	"int": {"0", "1", "3"}, "big": {"1", "300"}, "num": {"0.5", "2"}, "float": {"0.5", "1"},
	"date": {"'1 month'", "'1 day'"}, "ts": {"'30 days'"}, "tstz": {"'40 days'"}, "span": {"'1 day'"},
}

func (g *Generator) frame(unit string, offsets ...string) string {
	bounds := []string{"UNBOUNDED PRECEDING", "%s PRECEDING", "CURRENT ROW", "%s FOLLOWING", "UNBOUNDED FOLLOWING"}
	bound := func(i int) string { return strings.Replace(bounds[i], "%s", pick(g, offsets), 1) }
	start := g.rand.IntN(4)
	end := max(start, 1+g.rand.IntN(4))
	exclusion := g.maybe(30, " EXCLUDE "+g.oneOf("CURRENT ROW", "GROUP", "TIES"))
	return g.maybe(75, " "+unit+" BETWEEN "+bound(start)+" AND "+bound(end)+exclusion)
}
