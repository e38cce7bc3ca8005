package deparse

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/types"
)

func (w *writer) values(lists []*pg.Node) {
	w.write("VALUES ")
	separated(w, ", ", lists, func(list *pg.Node) {
		w.write("(")
		w.valueList(list.GetList().Items, ",")
		w.write(")")
	})
}

// valueList prints values among which may be stars and DEFAULT.
func (w *writer) valueList(nodes []*pg.Node, separator string) {
	separated(w, separator, w.valuesOf(nodes), w.value)
}

// valuesOf returns such values, with nil for DEFAULT.
func (w *writer) valuesOf(nodes []*pg.Node) (values []plan.Expr) {
	for _, node := range nodes {
		if node.GetSetToDefault() != nil {
			values = append(values, nil)
		}
		for _, o := range w.source.Items[node] {
			values = append(values, w.source.typedExpr(o.Expr))
		}
	}
	return values
}

func (w *writer) value(e plan.Expr) {
	if e == nil {
		w.write("DEFAULT")
	} else {
		w.item(e, false)
	}
}

// valuesQuery prints VALUES, under a SELECT if its columns have been renamed.
func (w *writer) valuesQuery(s *pg.SelectStmt, h heading) {
	rows, renamed := w.source.Relations[s], false
	for i, c := range rows.Columns {
		e := &plan.Column{T: types.Unknown}
		w.source.Reads[e] = c
		w.level.outputs = append(w.level.outputs, Output{c.Name, e})
		renamed = renamed || i < len(h.names) && h.names[i] != c.Name
	}
	if !renamed {
		w.begin("")
		w.values(s.ValuesLists)
		return
	}
	w.begin("SELECT")
	w.selectList(h.label(w.level.outputs), h.visible)
	w.clause(" FROM (", 2)
	w.values(s.ValuesLists)
	w.write(") ", parse.QuoteIdent(valuesName))
}
