package querygen

import (
	"fmt"
	"slices"
	"strings"
)

// source is a FROM clause, or a part of one.
type source struct {
	scope
	sql string
	// identity lists columns on which only identical rows tie.
	identity []string
	isTable  bool
}

func (g *Generator) from(s scope) source {
	left := g.item(s)
	for i := 0; i < 1+max(s.subqueries, 0) && g.chance(40); i++ {
		left = g.join(s, left)
	}
	return left
}

func aliased(s scope, sql, alias string, columns []column, unique int) source {
	from := source{scope: s, sql: sql + " " + alias}
	from.columns = nil
	for i, c := range columns {
		c.sql = alias + "." + c.sql
		from.columns = append(from.columns, c)
		if i < unique {
			from.identity = append(from.identity, c.sql)
		}
	}
	return from
}

// numbered returns columns named as a query's are.
func numbered(kinds []kind) (columns []column) {
	for i, k := range kinds {
		columns = append(columns, column{sql: fmt.Sprintf("c%d", i+1), kind: k})
	}
	return columns
}

func (g *Generator) someKinds() []kind {
	list := []kind{pick(g, []kind{"int", "int", "big", "text", g.kind()})}
	for len(list) < 4 && g.chance(60) {
		list = append(list, g.kind())
	}
	return list
}

func (g *Generator) item(s scope) source {
	alias, arguments := g.name("r"), scope{outer: s.outer, depth: 1}
	switch {
	case s.subqueries > 0 && g.chance(20):
		kinds := g.someKinds()
		return aliased(s, "("+g.query(s.inner(), kinds)+")", alias, numbered(kinds), len(kinds))
	case g.chance(4):
		k := g.kind()
		row := func() string { return "(" + g.expr(arguments, "int") + ", " + g.canonical(arguments, k) + ")" }
		from := aliased(s, "(VALUES "+row()+", "+row()+", "+row()+")", alias, numbered([]kind{"int", k}), 2)
		from.sql += " (c1, c2)"
		return from
	case g.chance(5):
		call := g.fill(g.oneOf("generate_series(1, <int> % 5)", "unnest(<ints>)"), "", func(k kind) string { return g.leaf(arguments, k) })
		from := aliased(s, call+" WITH ORDINALITY", alias, numbered([]kind{"int", "big"}), 2)
		from.sql += " (c1, c2)"
		return from
	}
	r := pick(g, g.relations)
	if len(g.relations) > g.tables && g.chance(50) {
		r = pick(g, g.relations[g.tables:])
	}
	from := aliased(s, r.name, alias, r.columns, r.unique)
	from.isTable = r.orders != nil
	return from
}

func (g *Generator) join(s scope, left source) source {
	kind := g.oneOf("JOIN", "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN")
	var right source
	switch {
	case s.subqueries > 0 && kind != "RIGHT JOIN" && kind != "FULL JOIN" && g.chance(20):
		kinds := g.someKinds()
		right = aliased(s, "LATERAL ("+g.query(left.inner(), kinds)+")", g.name("r"), numbered(kinds), len(kinds))
	case s.subqueries > 0 && g.chance(10):
		right = g.join(s, g.item(s))
		right.sql = "(" + right.sql + ")"
	default:
		right = g.item(s)
	}
	both := source{scope: s, identity: slices.Concat(left.identity, right.identity)}
	both.columns = slices.Concat(left.columns, right.columns)
	on := " ON " + g.link(left.columns, right.columns)
	switch {
	case left.isTable && right.isTable && g.chance(15):
		alias := g.name("u")
		on, both.columns = " USING (n) AS "+alias, append(both.columns, column{sql: alias + ".n", kind: "int"})
	case kind == "JOIN" && g.chance(10):
		kind, on = "CROSS JOIN", ""
	case kind == "FULL JOIN" && !strings.Contains(on, " = "): // PostgreSQL needs an equality
		kind = "LEFT JOIN"
	case kind == "FULL JOIN" && g.chance(30):
		on += " AND " + g.expr(both.own(), "bool")
	case kind != "FULL JOIN" && g.chance(30):
		on += g.oneOf(" AND ", " AND ", " OR ") + g.condition(both.scope)
	}
	both.sql = left.sql + " " + kind + " " + right.sql + on
	return both
}
