package deparse

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
)

func (w *writer) with(with *pg.WithClause) {
	if with == nil {
		return
	}
	w.level.ctes = with.Ctes
	w.begin("WITH ")
	w.writeIf(with.Recursive, "RECURSIVE ")
	separated(w, ", ", inOrderOfUse(with), func(node *pg.Node) { w.cte(node.GetCommonTableExpr()) })
	w.indent -= queryIndent
	w.line("")
	w.writeIf(w.Style == OneLine, " ")
}

// inOrderOfUse returns the queries of a WITH, each after those that it reads.
func inOrderOfUse(with *pg.WithClause) (ordered []*pg.Node) {
	if !with.Recursive {
		return with.Ctes
	}
	defined := map[string]bool{}
	for _, cte := range with.Ctes {
		defined[cte.GetCommonTableExpr().Ctename] = true
	}
	// awaited has, for each query, the others that it reads and that are not listed yet.
	awaited := map[*pg.Node]map[string]bool{}
	for _, cte := range with.Ctes {
		awaited[cte] = map[string]bool{}
		for _, rv := range parse.Find[*pg.RangeVar](cte) {
			if rv.Schemaname == "" && defined[rv.Relname] && rv.Relname != cte.GetCommonTableExpr().Ctename {
				awaited[cte][rv.Relname] = true
			}
		}
	}
	for rest := slices.Clone(with.Ctes); len(rest) > 0; rest = rest[1:] {
		ready := max(slices.IndexFunc(rest, func(cte *pg.Node) bool { return len(awaited[cte]) == 0 }), 0)
		rest[0], rest[ready] = rest[ready], rest[0]
		ordered = append(ordered, rest[0])
		for _, cte := range rest {
			delete(awaited[cte], rest[0].GetCommonTableExpr().Ctename)
		}
	}
	return ordered
}

func (w *writer) cte(c *pg.CommonTableExpr) {
	w.write(parse.QuoteIdent(c.Ctename))
	if len(c.Aliascolnames) > 0 {
		w.write("(")
		w.identifiers(parse.Strings(c.Aliascolnames))
		w.write(")")
	}
	w.write(" AS ")
	w.writeIf(c.Ctematerialized == pg.CTEMaterialize_CTEMaterializeNever, "NOT MATERIALIZED ")
	w.writeIf(c.Ctematerialized == pg.CTEMaterialize_CTEMaterializeAlways, "MATERIALIZED ")
	w.write("(")
	w.line("")
	w.statement(c.Ctequery, heading{visible: true})
	w.line(")")
	if search := c.SearchClause; search != nil {
		if search.SearchBreadthFirst {
			w.write(" SEARCH BREADTH FIRST BY ")
		} else {
			w.write(" SEARCH DEPTH FIRST BY ")
		}
		w.identifiers(parse.Strings(search.SearchColList))
		w.write(" SET ", parse.QuoteIdent(search.SearchSeqColumn))
	}
	if cycle := c.CycleClause; cycle != nil {
		w.write(" CYCLE ")
		w.identifiers(parse.Strings(cycle.CycleColList))
		w.write(" SET ", parse.QuoteIdent(cycle.CycleMarkColumn))
		mark, other := w.cycleMark(cycle.CycleMarkValue), w.cycleMark(cycle.CycleMarkDefault)
		w.writeIf(mark != "true" || other != "false", " TO ", mark, " DEFAULT ", other)
		w.write(" USING ", parse.QuoteIdent(cycle.CyclePathColumn))
	}
}

// cycleMark returns a constant of CYCLE. Stored text has the only form that the
// grammar takes there: with the type in front, if it needs one.
func (w *writer) cycleMark(node *pg.Node) string {
	if !w.storing {
		return w.capture(func() { w.node(node) })
	}
	e := w.bound(node)
	for len(plan.Children(e)) > 0 {
		e = plan.Children(e)[0]
	}
	typed := false
	text := w.capture(func() { typed = w.literal(e.(*plan.Const)) })
	if typed || text == "NULL" {
		return text
	}
	return parse.QuoteIdent(e.Type().Name) + " " + text
}
