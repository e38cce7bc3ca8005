package convert

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/migrate/rewrite"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// On PostgreSQL one transaction can replace a unique index. On DSQL the table then has
// none for a while, which is a change to report, but no harm to a new database.

// droppedKey is a step that has dropped a unique index.
type droppedKey struct {
	unit *unit
	step *step
}

// tablesLosingKey returns those of which a statement is about to drop a unique index or constraint.
func (c *converter) tablesLosingKey(stmt rewrite.Statement) (tables []catalog.OID) {
	if drop := stmt.Node.GetDropStmt(); drop.GetRemoveType() == pg.ObjectType_OBJECT_INDEX {
		for _, object := range drop.Objects {
			name := parse.DottedName(object.GetList().GetItems())
			if index, exists := c.Relation(&pg.RangeVar{Schemaname: name.Schema, Relname: name.Name}).(*catalog.Index); exists && index.Unique {
				tables = append(tables, index.Table)
			}
		}
	}
	alter := stmt.Node.GetAlterTableStmt()
	for _, node := range alter.GetCmds() {
		action := node.GetAlterTableCmd()
		if action.Subtype != pg.AlterTableType_AT_DropConstraint && action.Subtype != pg.AlterTableType_AT_DropColumn {
			continue
		}
		table, exists := c.Relation(alter.Relation).(*catalog.Table)
		if exists && c.dropsKey(table, action) {
			tables = append(tables, table.ID)
		}
	}
	return tables
}

// dropsKey takes the DROP of a constraint or of a column.
func (c *converter) dropsKey(table *catalog.Table, drop *pg.AlterTableCmd) bool {
	if drop.Subtype == pg.AlterTableType_AT_DropConstraint {
		constraint := table.Constraint(drop.Name)
		return constraint != nil && constraint.Kind == catalog.Unique
	}
	position := catalog.FindColumn(table.Columns, drop.Name)
	column := catalog.Ref{ID: table.ID, Column: position + 1}
	return position >= 0 && slices.ContainsFunc(c.Catalog().Indexes(table.ID), func(x *catalog.Index) bool {
		return x.Unique && !x.Primary && slices.Contains(x.Dependencies(), column)
	})
}

// followKeys takes a step that has run, and the tables of which it has dropped a unique index.
func (c *converter) followKeys(u *unit, s *step, unguarded []catalog.OID) {
	for _, table := range unguarded {
		c.droppedKeys[table] = append(c.droppedKeys[table], droppedKey{u, s})
	}
	index := s.Node.GetIndexStmt()
	if !index.GetUnique() || !u.isChanged() || len(c.droppedKeys) == 0 {
		return
	}
	table, exists := c.Relation(index.Relation).(*catalog.Table)
	if !exists {
		return
	}
	for _, dropped := range c.droppedKeys[table.ID] {
		dropped.step.dropsKeyEarly = true
		dropped.unit.record(rewrite.Rewrite{
			Fidelity: rewrite.Changed, Summary: "The unique index is gone before the table's new one is built.",
			Note: "Duplicates that are written meanwhile get in, and fail that build.",
		}, nil)
	}
}
