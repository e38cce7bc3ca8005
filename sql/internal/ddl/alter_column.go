package ddl

import (
	"cmp"
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// addColumn touches no row: those that are shorter than their table read as NULL.
func (c *change) addColumn(t *catalog.Table, def *pg.ColumnDef, existingOK bool) error {
	if err := columnNameFree(t, def.Colname); err != nil {
		return cmp.Or(notSystemColumn(def.Colname), c.skipIf(existingOK, err))
	}
	column, err := c.newColumn(def)
	if err != nil {
		return err
	}
	if c.constrained(column.Type.Domain) {
		return rules.AddColumnConstraint.Err()
	}
	t.Columns = append(t.Columns, column)
	return checkColumnCount(t.Columns, t.PrimaryKey != nil)
}

// constrained reports whether a domain would give existing rows a value, or refuse their NULL.
func (c *change) constrained(domain catalog.OID) bool {
	d := catalog.Get[*catalog.Domain](c.env.Catalog, domain)
	return d != nil && (d.NotNull || d.Default != nil || c.constrained(d.Type.Domain))
}

func columnNameFree(o catalog.Object, name string) error {
	if catalog.FindColumn(resolve.Columns(o), name) >= 0 {
		return pgerr.New(pgerrcode.DuplicateColumn, `column "%s" of relation "%s" already exists`, name, o.Header().Name)
	}
	if resolve.Kind(o) == "table" {
		return notSystemColumn(name)
	}
	return nil
}

func (c *change) dropColumn(t *catalog.Table, cmd *pg.AlterTableCmd) error {
	if notSystemColumn(cmd.Name) != nil {
		return pgerr.New(pgerrcode.FeatureNotSupported, `cannot drop system column "%s"`, cmd.Name)
	}
	position, err := resolve.Column(t, cmd.Name)
	if err != nil {
		return c.skipIf(cmd.MissingOk, err)
	}
	if slices.Contains(t.PrimaryKey, position) {
		return rules.DropKeyColumn.Err(cmd.Name)
	}
	return c.removeFrom(t, part{id: t.ID, column: position + 1}, cmd.Behavior)
}

func (c *change) alterColumn(t *catalog.Table, position int, cmd *pg.AlterTableCmd) error {
	switch cmd.Subtype {
	case pg.AlterTableType_AT_ColumnDefault:
		return c.alterDefault(t, position, cmd.Def)
	case pg.AlterTableType_AT_DropNotNull:
		return dropNotNull(t, position)
	case pg.AlterTableType_AT_SetStorage:
		return c.setStorage(&t.Columns[position], cmd.Def.GetString_().GetSval())
	case pg.AlterTableType_AT_AddIdentity:
		return c.makeIdentity(t, position, cmd.Def.GetConstraint())
	case pg.AlterTableType_AT_SetIdentity:
		return c.setIdentity(t, position, cmd.Def.GetList().GetItems())
	case pg.AlterTableType_AT_DropIdentity:
		return c.dropIdentity(t, position, cmd.MissingOk)
	case pg.AlterTableType_AT_DropExpression:
		if t.Columns[position].Generated == nil {
			return c.skipColumnIf(cmd.MissingOk, columnError(pgerrcode.ObjectNotInPrerequisiteState, t, position, "is not a stored generated column"))
		}
		t.Columns[position].Generated = nil
		return nil
	}
	return wrongAction(t, cmd)
}

func columnError(code string, t *catalog.Table, position int, problem string) *pgerr.Error {
	return pgerr.New(code, `column "%s" of relation "%s" %s`, t.Columns[position].Name, t.Name, problem)
}

// skipColumnIf is skipIf for a property that a column lacks.
func (c *change) skipColumnIf(allowed bool, err *pgerr.Error) error {
	if allowed {
		err.Code = pgerrcode.UndefinedObject
	}
	return c.skipIf(allowed, err)
}

func (c *change) alterDefault(t *catalog.Table, position int, node *pg.Node) error {
	var err *pgerr.Error
	var instead string
	switch column := &t.Columns[position]; {
	case column.Identity != "":
		err, instead = columnError(pgerrcode.SyntaxError, t, position, "is an identity column"), "IDENTITY"
	case column.Generated != nil:
		err, instead = columnError(pgerrcode.SyntaxError, t, position, "is a generated column"), "EXPRESSION"
	default:
		return c.setDefault(column, node)
	}
	if node == nil {
		return err.WithHint("Use ALTER TABLE ... ALTER COLUMN ... DROP %s instead.", instead)
	}
	return err
}

func dropNotNull(t *catalog.Table, position int) error {
	column := &t.Columns[position]
	if column.Identity != "" {
		return columnError(pgerrcode.SyntaxError, t, position, "is an identity column")
	}
	if slices.Contains(t.PrimaryKey, position) {
		return pgerr.New(pgerrcode.InvalidTableDefinition, `column "%s" is in a primary key`, column.Name)
	}
	column.NotNull = false
	return nil
}
