package rewrite

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
)

// NameIndex gives an unnamed index, which has just been created, the name that the
// server has chosen. IF NOT EXISTS needs one.
func (r *Rewriter) NameIndex(taken Statement) {
	index := taken.Node.GetIndexStmt()
	if index == nil || index.Idxname != "" {
		return
	}
	table, exists := r.db.Relation(index.Relation).(*catalog.Table)
	if !exists {
		return
	}
	if indexes := r.db.Catalog().Indexes(table.ID); len(indexes) > 0 {
		index.Idxname = indexes[len(indexes)-1].Name
	}
}

// MakeRepeatable changes a statement in place so that it can be run again, where
// SQL has words for that, and reports whether it has. DSQL cannot roll back a file
// that stops halfway.
func MakeRepeatable(stmt Statement) bool {
	var switches []*bool
	switch n := stmt.Node.GetNode().(type) {
	case *pg.Node_CreateStmt:
		switches = append(switches, &n.CreateStmt.IfNotExists)
	case *pg.Node_CreateSeqStmt:
		switches = append(switches, &n.CreateSeqStmt.IfNotExists)
	case *pg.Node_ViewStmt:
		switches = append(switches, &n.ViewStmt.Replace)
	case *pg.Node_CreateFunctionStmt:
		switches = append(switches, &n.CreateFunctionStmt.Replace)
	case *pg.Node_DropStmt:
		switches = append(switches, &n.DropStmt.MissingOk)
	case *pg.Node_RenameStmt:
		if n.RenameStmt.RenameType == pg.ObjectType_OBJECT_TABLE {
			switches = append(switches, &n.RenameStmt.MissingOk)
		}
	case *pg.Node_IndexStmt:
		if n.IndexStmt.Idxname != "" {
			switches = append(switches, &n.IndexStmt.IfNotExists)
		}
	case *pg.Node_CreateSchemaStmt:
		if n.CreateSchemaStmt.SchemaElts == nil {
			switches = append(switches, &n.CreateSchemaStmt.IfNotExists)
		}
	case *pg.Node_AlterTableStmt:
		for _, node := range n.AlterTableStmt.Cmds {
			switch action := node.GetAlterTableCmd(); action.Subtype {
			case pg.AlterTableType_AT_AddColumn, pg.AlterTableType_AT_DropColumn, pg.AlterTableType_AT_DropConstraint:
				switches = append(switches, &action.MissingOk)
			}
		}
	}
	isChanged := false
	for _, isOn := range switches {
		isChanged = isChanged || !*isOn
		*isOn = true
	}
	return isChanged
}
