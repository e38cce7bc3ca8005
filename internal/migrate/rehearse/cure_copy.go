package rehearse

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/migrate/backfill"
	"github.com/dsql-local/dsql-local/internal/migrate/growth"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// copyRows serves an INSERT that takes a row for each row of one other table.
func (c *cure) copyRows(insert *pg.InsertStmt) {
	q := insert.SelectStmt.GetSelectStmt()
	if !takesEachRow(q) || insert.WithClause != nil || insert.OnConflictClause.GetAction() == pg.OnConflictAction_ONCONFLICT_UPDATE {
		return
	}
	from := q.FromClause[0].GetRangeVar()
	source := c.r.table(c.s, from)
	if source == nil || source.PrimaryKey == nil || source.ID == c.table.ID || c.r.volatility(q.WhereClause) == catalog.Volatile {
		return
	}
	values := selectedValues(q, source)
	columns := assignedColumns(insert.Cols)
	if columns == nil {
		columns = allColumns(c.table.Columns)
		columns = columns[:min(len(columns), len(values))]
	}
	if !c.derivesKey(columns, values) {
		c.advise("Give the target a primary key, and compute it from the row: by that key, dsql-local backfill --copy-to tells what it has copied.")
		return
	}
	selected := lists.Map(values, deparse)
	o := backfill.Options{CopyTo: parse.NameOf(insert.Relation).String(), Columns: list(columns), Select: list(selected)}
	if q.WhereClause != nil {
		o.Where = deparse(q.WhereClause)
	}
	c.sweep(from, o)
}

func takesEachRow(q *pg.SelectStmt) bool {
	return len(q.GetFromClause()) == 1 && q.FromClause[0].GetRangeVar() != nil && q.WithClause == nil && !growth.GivesOneRow(q) &&
		q.GroupClause == nil && q.DistinctClause == nil && q.LimitCount == nil && q.LimitOffset == nil &&
		!slices.ContainsFunc(parse.Find[*pg.FuncCall](q), func(f *pg.FuncCall) bool { return f.Over != nil })
}

// selectedValues returns a query's select list, with the source's columns in place of *.
func selectedValues(q *pg.SelectStmt, source *catalog.Table) (values []*pg.Node) {
	for _, target := range q.TargetList {
		value := target.GetResTarget().Val
		if _, name := parse.ColumnOf(value.GetColumnRef()); value.GetColumnRef() == nil || name != "" {
			values = append(values, value)
			continue
		}
		for _, column := range source.Columns {
			if !column.Dropped {
				values = append(values, pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode(column.Name)}, -1))
			}
		}
	}
	return values
}

// derivesKey reports whether a copy gives a row the same primary key each time.
func (c *cure) derivesKey(columns []string, values []*pg.Node) bool {
	return c.table.PrimaryKey != nil && !slices.ContainsFunc(columnNames(c.table, c.table.PrimaryKey), func(column string) bool {
		i := slices.Index(columns, column)
		return i < 0 || i >= len(values) || c.r.volatility(values[i]) != catalog.Immutable
	})
}
