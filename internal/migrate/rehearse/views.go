package rehearse

import (
	"slices"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// throughViews returns the table that a write reaches, and the write in the names of
// that table's columns. The table is nil if a view on the way has defaults of its own.
func (c *client) throughViews(relation catalog.Object, write *pg.Node) (*catalog.Table, *pg.Node) {
	view, isView := relation.(*catalog.View)
	if !isView {
		table, _ := relation.(*catalog.Table)
		return table, write
	}
	tree, _ := parse.Tree(view.Query.SQL) // the server has stored it
	query := tree.GetSelectStmt()
	hasDefault := slices.ContainsFunc(view.Columns, func(column catalog.Column) bool { return column.Default != nil })
	if hasDefault || len(query.GetFromClause()) != 1 || len(query.TargetList) != len(view.Columns) {
		return nil, nil
	}
	write = proto.CloneOf(write)
	insert := write.GetInsertStmt()
	if insert != nil && insert.Cols == nil {
		filled := view.Columns
		if values := insertedValues(insert)[0]; values != nil {
			filled = filled[:min(len(filled), len(values))]
		}
		for _, column := range filled {
			insert.Cols = append(insert.Cols, pg.MakeResTargetNodeWithName(column.Name, -1))
		}
	}
	for _, node := range slices.Concat(insert.GetCols(), insert.GetOnConflictClause().GetTargetList(), write.GetUpdateStmt().GetTargetList()) {
		target := node.GetResTarget()
		selected := query.TargetList[catalog.FindColumn(view.Columns, target.Name)] // the query has been planned
		_, target.Name = parse.ColumnOf(selected.GetResTarget().Val.GetColumnRef())
	}
	return c.throughViews(c.relation(query.FromClause[0].GetRangeVar()), write)
}

// checkViewKeeps returns the error of a view with CHECK OPTION that is sure not to show a row of its table, or nil.
func (c *client) checkViewKeeps(relation catalog.Object, row writtenRow) *pgconn.PgError {
	view, isView := relation.(*catalog.View)
	if !isView || view.CheckOption == "" {
		return nil
	}
	tree, _ := parse.Tree(view.Query.SQL) // the server has stored it
	query := tree.GetSelectStmt()
	if _, readsTable := c.relation(query.FromClause[0].GetRangeVar()).(*catalog.Table); !readsTable || query.WhereClause == nil {
		return nil
	}
	for _, condition := range parse.Conjuncts([]*pg.Node{query.WhereClause}) {
		known := row.evaluable(deparse(condition))
		if !c.r.isConstant(known) {
			continue
		}
		if c.isTrue("(" + deparse(known) + ") IS NOT TRUE") {
			return &pgconn.PgError{Code: pgerrcode.WithCheckOptionViolation, Message: `new row violates check option for view "` + view.Name + `"`}
		}
	}
	return nil
}
