package rules

import (
	"cmp"
	"regexp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
)

func checkCreateTable(s *pg.CreateStmt) error {
	return cmp.Or(
		refuseIf(isTemporary(s.Relation), TemporaryTable),
		refuseIf(s.Relation.Relpersistence == "u", UnloggedTable),
		refuseIf(s.Partbound != nil, Partition, "OF"),
		refuseIf(s.Partspec != nil, Partition, "BY"),
		refuseIf(len(s.InhRelations) > 0, TableClause, "INHERITS"),
		refuseIf(s.OfTypename != nil, TableClause, "OF"),
		refuseIf(s.AccessMethod != "", TableClause, "USING"),
		refuseIf(len(s.Options) > 0, TableClause, "WITH"),
		refuseIf(s.Tablespacename != "", TableClause, "TABLESPACE"),
		refuseIf(s.Oncommit > pg.OnCommitAction_ONCOMMIT_NOOP, TableClause, "ON COMMIT"),
		checkEach(s.TableElts, checkTableElement))
}

func checkTableElement(e *pg.Node) error {
	if column := e.GetColumnDef(); column != nil {
		return checkColumn(column)
	}
	if c := e.GetConstraint(); c != nil {
		return checkConstraint(c)
	}
	return nil
}

func checkColumn(column *pg.ColumnDef) error {
	if column.CollClause != nil {
		return Collate.Err().At(column.CollClause.Location)
	}
	if column.Compression != "" {
		return Compression.Err()
	}
	// In a column, DEFERRABLE is a node of its own that follows its constraint.
	afterKey := false
	for _, node := range column.Constraints {
		switch c := node.GetConstraint(); c.Contype {
		case pg.ConstrType_CONSTR_ATTR_DEFERRABLE, pg.ConstrType_CONSTR_ATTR_DEFERRED:
			if afterKey {
				return DeferrableKey.Err().At(c.Location)
			}
		case pg.ConstrType_CONSTR_ATTR_NOT_DEFERRABLE, pg.ConstrType_CONSTR_ATTR_IMMEDIATE:
		default:
			if err := checkConstraint(c); err != nil {
				return err
			}
			afterKey = isKey(c)
		}
	}
	return nil
}

func isKey(c *pg.Constraint) bool {
	return c.Contype == pg.ConstrType_CONSTR_PRIMARY || c.Contype == pg.ConstrType_CONSTR_UNIQUE
}

func checkConstraint(c *pg.Constraint) error {
	if !isKey(c) {
		return refuseIf(c.Contype == pg.ConstrType_CONSTR_EXCLUSION, Exclusion)
	}
	return cmp.Or(
		refuseIf(c.Deferrable || c.Initdeferred, DeferrableKey),
		refuseIf(len(c.Options) > 0, TableClause, "WITH"),
		refuseIf(c.Indexspace != "", TableClause, "TABLESPACE"),
		refuseIf(len(c.Keys) > MaxKeyColumns, keyColumns))
}

func validatesOnly(s *pg.AlterTableStmt) bool {
	return len(s.GetCmds()) == 1 && s.Cmds[0].GetAlterTableCmd().Subtype == pg.AlterTableType_AT_ValidateConstraint
}

func checkAlterTable(s *pg.AlterTableStmt, async bool) error {
	switch {
	case async:
		return nil
	case s.Objtype == pg.ObjectType_OBJECT_TYPE:
		return alterType.Err()
	case !exists(s.Objtype):
		return alterObject.Err("ALTER")
	}
	return checkEach(s.Cmds, func(n *pg.Node) error { return checkAction(n.GetAlterTableCmd(), s.Objtype) })
}

func checkAction(cmd *pg.AlterTableCmd, on pg.ObjectType) error {
	switch cmd.Subtype {
	case pg.AlterTableType_AT_ColumnDefault, pg.AlterTableType_AT_DropNotNull, pg.AlterTableType_AT_DropExpression,
		pg.AlterTableType_AT_SetStorage, pg.AlterTableType_AT_DropColumn, pg.AlterTableType_AT_ChangeOwner,
		pg.AlterTableType_AT_AlterConstraint, pg.AlterTableType_AT_DropConstraint,
		pg.AlterTableType_AT_EnableTrigAll, pg.AlterTableType_AT_DisableTrigAll,
		pg.AlterTableType_AT_EnableTrigUser, pg.AlterTableType_AT_DisableTrigUser,
		pg.AlterTableType_AT_AddIdentity, pg.AlterTableType_AT_SetIdentity, pg.AlterTableType_AT_DropIdentity:
		return nil
	case pg.AlterTableType_AT_AddColumn:
		return checkAddColumn(cmd.Def.GetColumnDef())
	case pg.AlterTableType_AT_AddConstraint:
		return checkAddConstraint(cmd.Def.GetConstraint())
	case pg.AlterTableType_AT_ValidateConstraint:
		return SyncValidate.Err()
	case pg.AlterTableType_AT_AlterColumnType:
		return SetDataType.Err()
	case pg.AlterTableType_AT_SetNotNull:
		return SetNotNull.Err()
	case pg.AlterTableType_AT_SetStatistics, pg.AlterTableType_AT_SetCompression,
		pg.AlterTableType_AT_SetOptions, pg.AlterTableType_AT_ResetOptions:
		return columnTuning.Err(actionName(cmd))
	case pg.AlterTableType_AT_EnableRowSecurity, pg.AlterTableType_AT_DisableRowSecurity,
		pg.AlterTableType_AT_ForceRowSecurity, pg.AlterTableType_AT_NoForceRowSecurity:
		return rowSecurity.Err(strings.TrimSuffix(actionName(cmd), " ROW SECURITY"))
	case pg.AlterTableType_AT_SetRelOptions, pg.AlterTableType_AT_ResetRelOptions:
		return refuseIf(on != pg.ObjectType_OBJECT_VIEW, otherAction, actionName(cmd))
	}
	return otherAction.Err(actionName(cmd))
}

var (
	capitalised = regexp.MustCompile(`[A-Z][a-z]*`)
	sqlWords    = strings.NewReplacer("TRIG", "TRIGGER", " REL OPTIONS", "", " OPTIONS", "", "UN LOGGED", "UNLOGGED", "TABLE SPACE", "TABLESPACE")
)

// actionName spells an action as SQL does: AT_SetStatistics is SET STATISTICS.
func actionName(cmd *pg.AlterTableCmd) string {
	words := capitalised.FindAllString(strings.TrimPrefix(cmd.Subtype.String(), "AT_"), -1)
	return sqlWords.Replace(strings.ToUpper(strings.Join(words, " ")))
}

func checkAddColumn(column *pg.ColumnDef) error {
	for _, c := range column.Constraints {
		if c.GetConstraint().Contype != pg.ConstrType_CONSTR_NULL {
			return AddColumnConstraint.Err()
		}
	}
	return checkColumn(column)
}

func checkAddConstraint(c *pg.Constraint) error {
	switch c.Contype {
	case pg.ConstrType_CONSTR_CHECK, pg.ConstrType_CONSTR_FOREIGN:
		return refuseIf(!c.SkipValidation, AddConstraint)
	case pg.ConstrType_CONSTR_UNIQUE:
		return cmp.Or(refuseIf(c.Indexname == "", AddConstraint), checkConstraint(c))
	}
	return AddConstraint.Err()
}
