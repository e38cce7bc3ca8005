package rewrite

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// useKeyForCtid tells rows apart by their primary key, where a statement used their address.
func (r *Rewriter) useKeyForCtid(stmt Statement) Rewrite {
	rewrite := manual("")
	for _, node := range parse.Find[*pg.Node](stmt.Node) {
		path := parse.Strings(node.GetColumnRef().GetFields())
		if len(path) == 0 || path[len(path)-1] != "ctid" {
			continue
		}
		qualifier := path[:len(path)-1]
		table := r.tableCalled(qualifier, stmt)
		if table == nil || table.PrimaryKey == nil {
			return manual("")
		}
		var key []*pg.Node
		for _, position := range table.PrimaryKey {
			var fields []*pg.Node
			for _, name := range append(slices.Clone(qualifier), table.Columns[position].Name) {
				fields = append(fields, pg.MakeStrNode(name))
			}
			key = append(key, pg.MakeColumnRefNode(fields, -1))
		}
		node.Node = key[0].Node
		if len(key) > 1 {
			node.Node = &pg.Node_RowExpr{RowExpr: &pg.RowExpr{Args: key, RowFormat: pg.CoercionForm_COERCE_IMPLICIT_CAST}}
		}
		rewrite = changed("The primary key takes the place of ctid.", "The rows are then in the order of their key, not of their writing.", stmt)
	}
	return rewrite
}

// tableCalled returns the one table that a column's qualifier can mean, or nil.
func (r *Rewriter) tableCalled(qualifier []string, stmt Statement) (found *catalog.Table) {
	for _, relation := range parse.Find[*pg.RangeVar](stmt.Node) {
		if len(qualifier) > 0 && qualifier[len(qualifier)-1] != cmp.Or(relation.Alias.GetAliasname(), relation.Relname) {
			continue
		}
		table, _ := r.db.Relation(relation).(*catalog.Table)
		if table == nil || found != nil && found.ID != table.ID {
			return nil
		}
		found = table
	}
	return found
}
