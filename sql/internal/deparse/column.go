package deparse

import (
	"cmp"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// columnName returns what a reference calls c. A system column has no other name.
func (w *writer) columnName(c *Column) string {
	return cmp.Or(w.namings[c.Relation].columns[c], c.Name)
}

// column prints a reference. It has a qualifier if it must, or if its query has
// other relations to take it for.
func (w *writer) column(c *Column, mustQualify bool) {
	relation := w.namings[c.Relation].name
	if c.Name == "" {
		w.write(parse.QuoteIdent(relation), ".*")
		w.useWholeRow(c.Relation)
		return
	}
	alone := w.level.parent == nil && w.level.count == 1 && w.source.Function == nil
	if w.storing {
		alone = w.source.Statement == nil
	}
	w.writeIf(relation != "" && (mustQualify || !alone), parse.QuoteIdent(relation), ".")
	w.write(parse.QuoteIdent(w.columnName(c)))
	w.useColumn(c)
}

func (w *writer) useColumn(c *Column) {
	w.usage.use(c.Of.ID, c.Of.Column)
	for _, input := range c.Inputs {
		w.useColumn(input)
	}
}

// useWholeRow makes a stored value that is computed from a table's whole row depend
// on each column. Elsewhere the row just gains and loses fields with its table.
func (w *writer) useWholeRow(r *Relation) {
	if r != w.source.Table {
		return
	}
	if !w.source.StoresValues {
		w.usage.use(r.Object.Header().ID, 0)
		return
	}
	for _, c := range w.namings[r].current {
		w.useColumn(c)
	}
}
