package querygen

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// scope is what an expression may use.
type scope struct {
	columns, outer []column
	// depth bounds the nesting of operators, and subqueries that of subqueries.
	depth, subqueries int
}

func (s scope) deeper() scope {
	s.depth--
	return s
}

// inner returns the scope with which a subquery starts.
func (s scope) inner() scope {
	visible := slices.DeleteFunc(slices.Concat(s.columns, s.outer), func(c column) bool { return c.private })
	return scope{outer: visible, depth: min(max(s.depth, 1), 2), subqueries: s.subqueries - 1}
}

// own returns s without what would tie an aggregate to an outer query.
func (s scope) own() scope { return scope{columns: s.columns, depth: min(s.depth, 1)} }

func ofKind(columns []column, k kind) []column {
	return slices.DeleteFunc(slices.Clone(columns), func(c column) bool { return c.kind != k })
}

// kindIn returns a kind, and most often one that s has a column of.
func (g *Generator) kindIn(s scope) kind {
	if len(s.columns) > 0 && g.chance(85) {
		return pick(g, s.columns).kind
	}
	return g.kind()
}

func (g *Generator) literal(k kind) string {
	switch v := pick(g, k.info().values); {
	case g.chance(5):
		return "NULL::" + k.sqlType()
	case k == "int" || k == "bool":
		return "(" + v + ")"
	default:
		return "'" + v + "'::" + k.sqlType()
	}
}

func (g *Generator) leaf(s scope, k kind) string {
	from := ofKind(s.columns, k)
	if outer := ofKind(s.outer, k); len(outer) > 0 && (len(from) == 0 || g.chance(25)) {
		from = outer
	}
	if len(from) == 0 || g.chance(20) {
		return g.literal(k)
	}
	return pick(g, from).sql
}

// expr returns an expression that can stand as an operand without parentheses.
func (g *Generator) expr(s scope, k kind) string {
	switch {
	case s.depth <= 0 || k != "bool" && g.chance(45):
		return g.leaf(s, k)
	case s.subqueries > 0 && g.chance(15):
		return g.subquery(s, k)
	case g.chance(15):
		return g.fill(pick(g, anyKind), k, func(k kind) string { return g.expr(s.deeper(), k) })
	}
	return g.fill(pick(g, templates[k]), g.kindIn(s), func(k kind) string { return g.expr(s.deeper(), k) })
}

func (g *Generator) canonical(s scope, k kind) string {
	return fmt.Sprintf(k.info().canonical, g.expr(s, k))
}

var placeholder = regexp.MustCompile(`<[a-zT]+>`)

func (g *Generator) fill(template string, t kind, operand func(kind) string) string {
	var last string
	return placeholder.ReplaceAllStringFunc(template, func(name string) string {
		switch k := kind(strings.Trim(name, "<>")); k {
		case "same":
		case "T":
			last = operand(t)
		default:
			last = operand(k)
		}
		return last
	})
}

// call fills in an aggregate or a window function.
func (g *Generator) call(s scope, template string, t kind) string {
	return g.fill(template, t, func(k kind) string { return g.canonical(s.own(), k) })
}

func (g *Generator) comparison() string { return g.oneOf("=", "=", "<", "<=", ">", ">=", "<>") }

// condition returns a WHERE clause, most of whose parts an index could serve.
func (g *Generator) condition(s scope) string {
	var parts []string
	for len(parts) == 0 || g.chance(25) {
		switch c := pick(g, s.columns); {
		case len(s.outer) > 0 && len(parts) == 0 && g.chance(70):
			parts = append(parts, g.link(s.columns, s.outer))
		case s.subqueries > 0 && g.chance(35):
			parts = append(parts, g.subquery(s, "bool"))
		case g.chance(50):
			parts = append(parts, g.restriction(c))
		default:
			parts = append(parts, g.expr(s, "bool"))
		}
	}
	return strings.Join(parts, " AND ")
}

// restriction compares a column with constants.
func (g *Generator) restriction(c column) string {
	k := c.kind
	if numbers := []kind{"int", "big", "num", "float"}; slices.Contains(numbers, k) && g.chance(15) {
		k = pick(g, numbers)
	}
	switch g.rand.IntN(10) {
	case 0:
		return c.sql + g.oneOf(" IS NULL", " IS NOT NULL")
	case 1:
		return fmt.Sprintf("%s BETWEEN %s AND %s", c.sql, g.literal(k), g.literal(k))
	case 2, 3:
		return fmt.Sprintf("%s IN (%s, %s, %s)", c.sql, g.literal(k), g.literal(k), g.literal(k))
	case 4:
		return g.literal(k) + " " + g.comparison() + " " + c.sql
	case 5:
		if k == "text" {
			return c.sql + " LIKE " + g.oneOf("'a%'", "'ab%'", "'a_%'", `'a\_%'`, "'a'", "'%'", "'é%'")
		}
	}
	return c.sql + " " + g.comparison() + " " + g.literal(k)
}

// link compares a column of one side with one of the other.
func (g *Generator) link(left, right []column) string {
	for range 5 {
		if a := pick(g, left); len(ofKind(right, a.kind)) > 0 {
			return a.sql + " " + cmp.Or(g.maybe(80, "="), g.comparison()) + " " + pick(g, ofKind(right, a.kind)).sql
		}
	}
	return pick(g, left).sql + "::text = " + pick(g, right).sql + "::text"
}

func (g *Generator) subquery(s scope, k kind) string {
	inner, operands := s.inner(), scope{columns: s.columns, outer: s.outer}
	switch t := g.kindIn(s); {
	case k == "ints":
		return "ARRAY(SELECT c1::int FROM (" + g.query(inner, []kind{"int"}) + ") " + g.name("s") + " ORDER BY 1)"
	case k != "bool" && aggregates[k] != nil && g.chance(60):
		from := g.from(inner)
		total := fmt.Sprintf(k.info().canonical, g.call(from.scope, pick(g, aggregates[k]), t))
		return "(SELECT " + total + " FROM " + from.sql + " WHERE " + g.condition(from.scope) + ")"
	case k != "bool":
		return "(" + g.body(inner, []kind{k}) + g.orderByAll(1) + " LIMIT 1)"
	case g.chance(40):
		return "(" + g.maybe(40, "NOT ") + "EXISTS (" + g.query(inner, []kind{t}) + "))"
	case g.chance(25):
		return fmt.Sprintf("((%s, %s) %s (%s))", g.leaf(operands, "int"), g.leaf(operands, t),
			g.oneOf("IN", "NOT IN", "< ANY", "<> ALL"), g.query(inner, []kind{"int", t}))
	default:
		test := g.oneOf("IN", "IN", "NOT IN", g.comparison()+" ANY", g.comparison()+" ALL")
		return fmt.Sprintf("(%s %s (%s))", g.leaf(operands, t), test, g.query(inner, []kind{t}))
	}
}
