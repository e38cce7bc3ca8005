package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/deparse"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
)

// maxDefinition bounds the text that stands for a computed column, which could
// otherwise double with each level of subquery.
const maxDefinition = 2000

// column returns the text of a column. Those of bare need no qualifier.
func (d *describer) column(id plan.ColumnID) string {
	if text, ok := d.defined[id]; ok {
		return text
	}
	info := d.statement.Columns[id]
	name := parse.QuoteIdent(cmp.Or(info.Name, "?column?"))
	if info.Qualifier == "" || d.bare.Has(id) || !d.qualify {
		return name
	}
	return parse.QuoteIdent(info.Qualifier) + "." + name
}

// define makes a column show as the expression that computes it.
func (d *describer) define(id plan.ColumnID, text string) {
	if len(text) <= maxDefinition {
		d.defined[id] = text
	}
}

// expr returns the text of e, which is empty if e is nil.
func (d *describer) expr(e plan.Expr) string {
	if e == nil {
		return ""
	}
	return deparse.Printer{Env: d.env, Column: d.column, Subquery: d.subquery}.Expr(e)
}

func (d *describer) exprs(list []plan.Expr) []string { return lists.Map(list, d.expr) }

func (d *describer) sortKey(k plan.SortKey) string {
	text := d.expr(k.Expr)
	if k.Desc {
		text += " DESC"
	}
	switch {
	case k.NullsFirst && !k.Desc:
		text += " NULLS FIRST"
	case !k.NullsFirst && k.Desc:
		text += " NULLS LAST"
	}
	return text
}

// defineCalls defines the columns of aggregates or window functions.
func (d *describer) defineCalls(calls []*plan.AggregateCall, suffix string) {
	for _, c := range calls {
		args, order := strings.Join(d.exprs(c.Args), ", "), "ORDER BY "+strings.Join(lists.Map(c.Order, d.sortKey), ", ")
		switch {
		case c.Func.OrderedSet:
			args = strings.Join(d.exprs(c.Direct), ", ") + ") WITHIN GROUP (" + order
		case len(c.Order) > 0:
			args += " " + order
		case args == "" && c.Func.Window == nil:
			args = "*"
		}
		if c.Distinct {
			args = "DISTINCT " + args
		}
		if c.Filter != nil {
			args += ") FILTER (WHERE " + d.expr(c.Filter)
		}
		d.define(c.Column, "("+c.Func.Name+"("+args+")"+suffix+")")
	}
}

// subquery returns the text that stands for e, whose plan it describes on first sight.
func (d *describer) subquery(e *plan.Subquery) string {
	if text, ok := d.subqueries[e.Plan]; ok {
		return text
	}
	it := d.apart(e.Plan, plan.IDs(e.Columns))
	n := len(d.subqueries) + 1
	it.role, it.label = "SubPlan", fmt.Sprintf("SubPlan %d", n)
	text := "(" + it.label + ")"
	switch {
	case len(e.Keys) > 0:
		text = "(hashed " + it.label + ")"
	case len(e.Free) == 0 && e.Test == nil:
		it.role, it.label = "InitPlan", fmt.Sprintf("InitPlan %d (returns $%d)", n, n-1)
		text = fmt.Sprintf("$%d", n-1)
	}
	d.subqueries[e.Plan], d.subplans = text, append(d.subplans, it)
	return text
}

// relation completes the title of a node that reads or writes one.
func (d *describer) relation(it *item, o catalog.Object, alias string) *item {
	name := o.Header().Name
	shown := parse.QuoteIdent(name)
	it.is("Relation Name", name)
	if d.verbose {
		it.is("Schema", d.env.Catalog.SchemaName(o))
		shown = resolve.QualifiedName(d.env.Catalog, o)
	}
	return on(it, name, shown, alias)
}

func on(it *item, name, shown, alias string) *item {
	it.title += " on " + shown
	if alias != "" && alias != name {
		it.title += " " + parse.QuoteIdent(alias)
	}
	return it.is("Alias", cmp.Or(alias, name))
}

// hasSeveralSources reports whether a statement's columns need qualifiers.
func hasSeveralSources(s *plan.Statement) bool {
	first := ""
	return slices.ContainsFunc(s.Columns, func(c plan.ColumnInfo) bool {
		first = cmp.Or(first, c.Qualifier)
		return c.Qualifier != "" && c.Qualifier != first
	})
}
