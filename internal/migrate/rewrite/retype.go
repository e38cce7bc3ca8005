package rewrite

import (
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// replaceColumn changes a column's type by way of a new column. The definition
// holds the type and, as its default, the expression of USING.
func (a *alteration) replaceColumn(name string, definition *pg.ColumnDef) {
	position := catalog.FindColumn(a.table.Columns, name)
	if position < 0 || a.table.Columns[position].Generated != nil || a.table.Columns[position].Identity != "" {
		a.then(manual(""))
		return
	}
	old := parse.QuoteIdent(name)
	spare := parse.QuoteIdent(freeName("new_"+name, func(name string) bool { return catalog.FindColumn(a.table.Columns, name) >= 0 }))
	add := statementf("ALTER TABLE %s ADD COLUMN IF NOT EXISTS %s %s", a.name, spare, sqlOf(&pg.Node{Node: &pg.Node_TypeName{TypeName: definition.TypeName}}))
	drop := statementf("ALTER TABLE %s DROP COLUMN %s", a.name, old)
	if a.wouldKeepType(position, add) && definition.RawDefault == nil {
		return
	}
	if _, e := a.db.Try(drop); e != nil { // the primary key, a view or another table's foreign key needs the column
		a.then(manual("Other objects need this column, so it cannot be replaced. " + declareLast))
		return
	}
	value := old
	if definition.RawDefault != nil {
		value = sqlOf(definition.RawDefault)
	}
	a.then(changed("A new column of that type takes the old one's place.",
		"It is then the table's last column, and has lost any privileges of its own. Nothing may write the table meanwhile.", add))
	a.then(a.fillWith(spare, value))
	if sequence := a.db.Value("SELECT pg_catalog.pg_get_serial_sequence(" + parse.QuoteLiteral(a.name) + ", " + parse.QuoteLiteral(name) + ")"); sequence != "" {
		a.add(statementf("ALTER SEQUENCE %s OWNED BY %s.%s", sequence, a.name, spare))
	}
	a.add(drop, statementf("ALTER TABLE %s RENAME COLUMN %s TO %s", a.name, spare, old))
	a.restoreColumn(position)
	a.restoreDependents(position)
}

// wouldKeepType reports whether a statement adds a column of the type that the one at a position has.
func (a *alteration) wouldKeepType(position int, add Statement) bool {
	after, e := a.db.Try(add)
	if e != nil {
		return false
	}
	columns := catalog.Get[*catalog.Table](after, a.table.ID).Columns
	return columns[len(columns)-1].Type == columns[position].Type
}

// restoreColumn gives a new column what the one at a position had.
func (a *alteration) restoreColumn(position int) {
	column := a.table.Columns[position]
	name := parse.QuoteIdent(column.Name)
	if column.Default != nil {
		a.add(statementf("ALTER TABLE %s ALTER %s SET DEFAULT %s", a.name, name, column.Default.SQL))
	}
	if column.NotNull {
		a.add(statementf("ALTER TABLE %s ALTER %s SET NOT NULL", a.name, name))
	}
	if column.Comment != "" {
		a.add(statementf("COMMENT ON COLUMN %s.%s IS %s", a.name, name, parse.QuoteLiteral(column.Comment)))
	}
}

// restoreDependents makes anew the constraints and indexes that are dropped with a column.
func (a *alteration) restoreDependents(position int) {
	column := catalog.Ref{ID: a.table.ID, Column: position + 1}
	indexes := slices.DeleteFunc(a.db.Catalog().Indexes(a.table.ID), func(x *catalog.Index) bool {
		return x.Primary || !slices.Contains(x.Dependencies(), column)
	})
	for _, c := range a.table.Constraints {
		isItsIndex := func(x *catalog.Index) bool { return c.Kind == catalog.Unique && x.ID == c.Index }
		if slices.Contains(c.Columns, position) || slices.ContainsFunc(indexes, isItsIndex) {
			definition := a.db.Value(fmt.Sprintf("SELECT pg_catalog.pg_get_constraintdef(%d)", c.ID))
			a.add(statementf("ALTER TABLE %s ADD CONSTRAINT %s %s", a.name, parse.QuoteIdent(c.Name), definition))
			indexes = slices.DeleteFunc(indexes, isItsIndex)
		}
	}
	for _, x := range indexes {
		build := statementf("%s", a.db.Value(fmt.Sprintf("SELECT pg_catalog.pg_get_indexdef(%d)", x.ID)))
		if index := build.Node.GetIndexStmt(); index != nil {
			index.AccessMethod, build.Async = "btree", true
		}
		a.add(build)
	}
}
