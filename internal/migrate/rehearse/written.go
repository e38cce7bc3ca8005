package rehearse

import (
	"cmp"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/migrate/growth"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// A run with sample values cannot tell whether a constraint refuses every row that a
// query writes: the samples may break it where real values would not, and an UPDATE
// may find no row. So the constraints are also evaluated on what is known of the row
// whatever the parameters are: its constants, and the defaults of what it omits.

// writtenRow is what a query is known to write to a table.
type writtenRow struct {
	table *catalog.Table
	// values holds the expression of each column that has one, by position.
	values map[int]*pg.Node
	// kept lists the columns that an UPDATE leaves as they are.
	kept []int
}

// checkWrittenRows returns the error that a query's writes meet with any parameters, or nil.
func (e *examiner) checkWrittenRows(conn *client, q *query) *pgconn.PgError {
	for _, write := range q.writeStatements {
		relation := conn.relation(parse.WrittenTable(write))
		for _, row := range e.r.knownRows(relation, write) {
			if err := cmp.Or(e.r.monitor.checkRow(row), e.r.monitor.checkViewKeeps(relation, row), e.checkParents(conn, write, row)); err != nil {
				return err
			}
		}
	}
	return nil
}

// knownRows returns the rows of a write to a table or a view, with the values that are constant.
func (r *rehearsal) knownRows(relation catalog.Object, write *pg.Node) []writtenRow {
	table, write := r.monitor.throughViews(relation, write)
	if table == nil {
		return nil
	}
	rows := writtenRows(r.monitor.catalog(), table, write)
	for _, row := range rows {
		maps.DeleteFunc(row.values, func(_ int, value *pg.Node) bool { return !r.isConstant(value) })
		row.addGenerated()
	}
	return rows
}

func writtenRows(cat *catalog.Catalog, table *catalog.Table, write *pg.Node) (rows []writtenRow) {
	if update := write.GetUpdateStmt(); update != nil {
		return []writtenRow{updatedRow(cat, table, update.TargetList)}
	}
	insert := write.GetInsertStmt()
	if insert == nil {
		return nil
	}
	for _, values := range insertedValues(insert) {
		rows = append(rows, insertedRow(cat, table, insert, values))
	}
	if assignments := insert.OnConflictClause.GetTargetList(); assignments != nil {
		row := updatedRow(cat, table, assignments)
		row.kept = nil // it may never meet a row
		rows = append(rows, row)
	}
	return rows
}

// insertedValues returns the expressions of each row. A nil row is one of which
// not even the length is known.
func insertedValues(insert *pg.InsertStmt) (rows [][]*pg.Node) {
	source := insert.SelectStmt.GetSelectStmt()
	if source == nil { // DEFAULT VALUES
		return [][]*pg.Node{{}}
	}
	for _, values := range source.ValuesLists {
		rows = append(rows, values.GetList().Items)
	}
	if rows != nil {
		return rows
	}
	var selected []*pg.Node
	for _, target := range source.TargetList {
		value := target.GetResTarget().Val
		if len(parse.Find[*pg.A_Star](value)) > 0 {
			return [][]*pg.Node{nil}
		}
		selected = append(selected, value)
	}
	return [][]*pg.Node{selected}
}

func insertedRow(cat *catalog.Catalog, table *catalog.Table, insert *pg.InsertStmt, values []*pg.Node) writtenRow {
	row := writtenRow{table: table, values: map[int]*pg.Node{}}
	named := assignedColumns(insert.Cols)
	if named == nil {
		named = allColumns(table.Columns)
		if values != nil {
			named = named[:min(len(named), len(values))]
		}
	}
	for position, column := range table.Columns {
		switch i := slices.Index(named, parse.QuoteIdent(column.Name)); {
		case column.Dropped:
		case i < 0:
			row.values[position] = defaultOf(cat, column)
		case i < len(values) && values[i].GetSetToDefault() != nil:
			row.values[position] = defaultOf(cat, column)
		case i < len(values):
			row.values[position] = values[i]
		}
	}
	return row
}

func updatedRow(cat *catalog.Catalog, table *catalog.Table, assignments []*pg.Node) writtenRow {
	row := writtenRow{table: table, values: map[int]*pg.Node{}}
	named := assignedColumns(assignments)
	for position, column := range table.Columns {
		switch i := slices.Index(named, parse.QuoteIdent(column.Name)); {
		case column.Dropped || column.Generated != nil:
		case i < 0:
			row.kept = append(row.kept, position)
		case assignedValue(assignments[i]).GetSetToDefault() != nil:
			row.values[position] = defaultOf(cat, column)
		default:
			row.values[position] = assignedValue(assignments[i])
		}
	}
	return row
}

// addGenerated adds the generated columns that follow from the known ones.
func (row writtenRow) addGenerated() {
	for position, column := range row.table.Columns {
		if column.Generated == nil || column.Dropped {
			continue
		}
		if value := row.evaluable(column.Generated.SQL); value != nil {
			row.values[position] = value
		}
	}
}

// evaluable returns an expression with the row's values in place of its columns, or nil if one is not known.
func (row writtenRow) evaluable(expr string) *pg.Node {
	tree, _ := parse.Expr(expr) // the server has stored it
	for _, node := range parse.Find[*pg.Node](tree) {
		if node.GetColumnRef() == nil {
			continue
		}
		_, name := parse.ColumnOf(node.GetColumnRef())
		position := catalog.FindColumn(row.table.Columns, name)
		if row.values[position] == nil {
			return nil
		}
		value, err := parse.Expr("CAST(" + deparse(row.values[position]) + " AS " + baseType(row.table.Columns[position]) + ")")
		if err != nil {
			return nil
		}
		node.Node = value.Node
	}
	return tree
}

// isConstant reports whether an expression has one value, whatever the parameters and the rows.
func (r *rehearsal) isConstant(value *pg.Node) bool {
	return value != nil && !slices.ContainsFunc(parse.Find[*pg.Node](value), func(node *pg.Node) bool {
		call := node.GetFuncCall()
		readsRows := call.GetOver() != nil || growth.IsAggregate(call)
		return readsRows || node.GetParamRef() != nil || node.GetColumnRef() != nil || node.GetSubLink() != nil
	}) && r.volatility(value) == catalog.Immutable
}

// assignedValue returns what an assignment gives its column, also in SET (a, b) = (1, 2).
func assignedValue(assignment *pg.Node) *pg.Node {
	target := assignment.GetResTarget()
	if target.Indirection != nil {
		return nil
	}
	if several := target.Val.GetMultiAssignRef(); several.GetSource().GetRowExpr() != nil {
		values := several.Source.GetRowExpr().Args
		return values[min(int(several.Colno), len(values))-1]
	}
	return target.Val
}

var nullConstant = &pg.Node{Node: &pg.Node_AConst{AConst: &pg.A_Const{Isnull: true}}}

// defaultOf returns what a column gets when it is omitted, or nil if the server computes that.
func defaultOf(cat *catalog.Catalog, column catalog.Column) *pg.Node {
	if column.Identity != "" || column.Generated != nil {
		return nil
	}
	expr := column.Default
	for domain := catalog.Get[*catalog.Domain](cat, column.Type.Domain); expr == nil && domain != nil; {
		expr, domain = domain.Default, catalog.Get[*catalog.Domain](cat, domain.Type.Domain)
	}
	if expr == nil {
		return nullConstant
	}
	value, _ := parse.Expr(expr.SQL) // the server has stored it
	return value
}

// assignedColumns returns, as SQL, the columns that an INSERT or an UPDATE names.
func assignedColumns(targets []*pg.Node) (columns []string) {
	for _, target := range targets {
		columns = append(columns, parse.QuoteIdent(target.GetResTarget().Name))
	}
	return columns
}
