package deparse

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
)

// Item returns the key of an item of FROM in Source.Relations.
func Item(item *pg.Node) any {
	switch n := item.Node.(type) {
	case *pg.Node_JoinExpr:
		return n.JoinExpr
	case *pg.Node_RangeSubselect:
		return n.RangeSubselect
	case *pg.Node_RangeFunction:
		return n.RangeFunction
	}
	return item.GetRangeVar()
}

func (w *writer) relationOf(item *pg.Node) *Relation { return w.source.Relations[Item(item)] }

func (w *writer) relationsOf(items []*pg.Node) []*Relation {
	return lists.Map(items, w.relationOf)
}

func (w *writer) from(keyword string, items []*pg.Node) {
	for i, item := range items {
		if i == 0 {
			w.clause(keyword, 2)
			w.fromItem(item)
		} else {
			w.write(", ")
			w.wrap(w.capture(func() { w.fromItem(item) }), true, false)
		}
	}
}

func (w *writer) fromItem(item *pg.Node) {
	r := w.relationOf(item)
	switch n := item.Node.(type) {
	case *pg.Node_JoinExpr:
		w.join(n.JoinExpr, r, w.Style != Pretty)
	case *pg.Node_RangeVar:
		w.rangeVar(n.RangeVar, r)
	case *pg.Node_RangeSubselect:
		w.writeIf(n.RangeSubselect.Lateral, "LATERAL ")
		w.write("(")
		w.statement(n.RangeSubselect.Subquery, heading{visible: true})
		w.write(")")
		w.alias(r, len(r.Alias.GetColnames()) > 0)
	case *pg.Node_RangeFunction:
		w.rangeFunction(n.RangeFunction, r)
	}
}

// alias prints a relation's name, and those of its columns if they are wanted or needed.
func (w *writer) alias(r *Relation, withColumns bool) {
	n := w.namings[r]
	w.write(" ", parse.QuoteIdent(n.name))
	if (withColumns || n.renamed) && len(n.current) > 0 {
		w.write("(")
		separated(w, ", ", n.current, func(c *Column) { w.write(parse.QuoteIdent(n.columns[c])) })
		w.write(")")
	}
}

func (w *writer) rangeVar(rv *pg.RangeVar, r *Relation) {
	name, n := rv.Relname, w.namings[r]
	if r.Object == nil {
		w.write(parse.QuoteIdent(name))
	} else {
		name = w.table(rv, r)
	}
	if r.Alias != nil || n.renamed || n.name != name {
		w.alias(r, r.Object == nil && len(r.Alias.GetColnames()) > 0)
	}
}

// table prints the name of a table or view, and returns it without its schema.
func (w *writer) table(rv *pg.RangeVar, r *Relation) string {
	o := w.current(r.Object)
	w.usage.use(o.Header().ID, 0)
	w.writeIf(!rv.Inh, "ONLY ")
	if w.storing || w.level.hasCTE(o.Header().Name) {
		w.write(resolve.QualifiedName(w.Env.Catalog, o))
	} else {
		w.write(resolve.ShortName(w.Env, o))
	}
	return o.Header().Name
}

var joinKeywords = map[pg.JoinType]string{
	pg.JoinType_JOIN_INNER: " JOIN ", pg.JoinType_JOIN_LEFT: " LEFT JOIN ", pg.JoinType_JOIN_RIGHT: " RIGHT JOIN ", pg.JoinType_JOIN_FULL: " FULL JOIN ",
}

func (w *writer) join(j *pg.JoinExpr, r *Relation, enclose bool) {
	enclose = enclose || j.Alias != nil
	w.writeIf(enclose, "(")
	if left := j.Larg.GetJoinExpr(); left != nil && w.storing {
		// Parentheses around each link would make a long chain too deep to parse.
		w.join(left, r.Left, false)
	} else {
		w.fromItem(j.Larg)
	}
	cross := j.Jointype == pg.JoinType_JOIN_INNER && j.Quals == nil && r.Merged == 0
	if cross {
		w.clause(" CROSS JOIN ", itemIndent)
	} else {
		w.clause(joinKeywords[j.Jointype], itemIndent)
	}
	if right := j.Rarg.GetJoinExpr(); right != nil {
		w.join(right, r.Right, true)
	} else {
		w.fromItem(j.Rarg)
	}
	switch {
	case r.Merged > 0:
		w.using(r)
	case j.Quals != nil:
		w.write(" ON ")
		w.open()
		w.node(j.Quals)
		w.close()
	case !cross:
		w.write(" ON TRUE")
	}
	w.writeIf(enclose, ")")
	if j.Alias != nil {
		w.alias(r, false)
	}
}

func (w *writer) using(r *Relation) {
	w.write(" USING (")
	separated(w, ", ", r.Columns[:r.Merged], func(c *Column) {
		w.write(parse.QuoteIdent(w.columnName(c)))
		w.useColumn(c)
	})
	w.write(")")
	if r.Using != nil {
		w.write(" AS ", parse.QuoteIdent(w.namings[r.Using].name))
	}
}

// fromFunction is one function in FROM, with its column definition list.
type fromFunction struct {
	call    *pg.Node
	columns []*pg.Node
}

func (w *writer) rangeFunction(f *pg.RangeFunction, r *Relation) {
	var functions []fromFunction
	for _, item := range f.Functions {
		parts := item.GetList().Items
		functions = append(functions, fromFunction{parts[0], append(parts[1].GetList().GetItems(), f.Coldeflist...)})
	}
	w.writeIf(f.Lateral || r.Lateral, "LATERAL ")
	w.functions(functions, f.Ordinality)
	w.writeIf(f.Ordinality, " WITH ORDINALITY")
	for _, c := range r.Columns {
		// Its aliases must be written anew when the table of its row type changes.
		w.usage.use(c.Of.ID, 0)
	}
	if len(functions) > 1 || len(functions[0].columns) == 0 || f.Ordinality {
		w.alias(r, true)
		return
	}
	n := w.namings[r]
	w.write(" ", parse.QuoteIdent(n.name))
	w.columnDefinitions(functions[0].columns, func(i int) string { return n.columns[r.Columns[i]] })
}

func (w *writer) functions(functions []fromFunction, ordinality bool) {
	if arrays := w.unnested(functions); len(arrays) > 1 {
		w.enclosed("UNNEST(", arrays, ")")
		return
	}
	if len(functions) == 1 && (len(functions[0].columns) == 0 || !ordinality) {
		w.fromCall(functions[0].call)
		return
	}
	w.write("ROWS FROM(")
	separated(w, ", ", functions, func(f fromFunction) {
		w.fromCall(f.call)
		if len(f.columns) > 0 {
			w.write(" AS ")
			w.columnDefinitions(f.columns, func(i int) string { return f.columns[i].GetColumnDef().Colname })
		}
	})
	w.write(")")
}

// unnested returns the arrays of functions that are all unnest, and else nothing.
func (w *writer) unnested(functions []fromFunction) (arrays []plan.Expr) {
	for _, f := range functions {
		call := w.source.Calls[w.source.Exprs[f.call]]
		switch {
		case w.source.Exprs[f.call] == nil:
			// The binder has made one call of each argument.
			for _, arg := range f.call.GetFuncCall().Args {
				arrays = append(arrays, w.bound(arg))
			}
		case call == nil || len(f.columns) > 0 || w.functionName(call.Bound.Func) != "unnest" || call.Bound.Args[0].Type().Elem == nil:
			return nil
		default:
			arrays = append(arrays, call.Bound.Args...)
		}
	}
	return arrays
}

// fromCall prints a function in FROM, where the grammar takes no other expression.
func (w *writer) fromCall(node *pg.Node) {
	e := w.bound(node)
	switch {
	case e == nil:
		separated(w, ", ", w.unnested([]fromFunction{{call: node}}), func(array plan.Expr) { w.enclosed("unnest(", []plan.Expr{array}, ")") })
	case w.source.looksLikeCall(e):
		w.expr(e, true)
	default:
		w.enclosed("CAST(", []plan.Expr{e}, " AS ")
		w.write(w.typeName(e.Type(), plan.TypmodOf(e)), ")")
	}
}

func (w *writer) columnDefinitions(definitions []*pg.Node, name func(i int) string) {
	w.write("(")
	for i, node := range definitions {
		w.writeIf(i > 0, ", ")
		w.write(parse.QuoteIdent(name(i)), " ", w.declaredType(w.source.Types[node.GetColumnDef().TypeName]))
	}
	w.write(")")
}
