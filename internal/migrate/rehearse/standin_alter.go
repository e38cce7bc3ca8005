package rehearse

import (
	"fmt"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// alterStandIns follows the hints of the rules on ALTER TABLE. Several actions
// are first parted, so that each gets its own answer.
func alterStandIns(tree *pg.Node, rule string) (texts []string) {
	alter := tree.GetAlterTableStmt()
	if cmds := alter.Cmds; len(cmds) > 1 {
		for i := range cmds {
			alter.Cmds = cmds[i : i+1]
			texts = append(texts, deparse(tree))
		}
		return texts
	}
	table, cmd := nameOf(alter.Relation), alter.Cmds[0].GetAlterTableCmd()
	switch c := cmd.Def.GetConstraint(); {
	case rule == "sync-validate":
		return []string{validation(table, cmd.Name)}
	case rule == "async-action":
		return []string{deparse(tree)}
	case rule == "add-column-constraint":
		return bareColumn(tree, table, cmd.Def.GetColumnDef())
	case rule == "set-not-null":
		return []string{fmt.Sprintf("ALTER TABLE %s ADD CONSTRAINT %s CHECK (%s IS NOT NULL) NOT VALID", table, quote(notNullCheck(cmd.Name)), quote(cmd.Name))}
	case rule != "add-constraint":
	case c.Contype == pg.ConstrType_CONSTR_UNIQUE && c.Indexname == "":
		x := &pg.IndexStmt{Idxname: c.Conname, Relation: alter.Relation, Unique: true, NullsNotDistinct: c.NullsNotDistinct}
		for _, key := range c.Keys {
			x.IndexParams = append(x.IndexParams, &pg.Node{Node: &pg.Node_IndexElem{IndexElem: &pg.IndexElem{
				Name: key.GetString_().GetSval(), NullsOrdering: pg.SortByNulls_SORTBY_NULLS_DEFAULT,
			}}})
		}
		return []string{asyncIndex(x)}
	case c.Contype == pg.ConstrType_CONSTR_CHECK || c.Contype == pg.ConstrType_CONSTR_FOREIGN:
		c.SkipValidation, c.InitiallyValid = true, false
		return []string{deparse(tree)}
	}
	return nil
}

// bareColumn adds a column without its constraints, and then gives it its values,
// its unique index, its checks and its foreign key.
func bareColumn(tree *pg.Node, table string, column *pg.ColumnDef) []string {
	if column == nil {
		return nil
	}
	constraints := column.Constraints
	if column.Constraints = nil; len(constraints) == 0 {
		return nil
	}
	texts := []string{deparse(tree)}
	for _, node := range constraints {
		switch c, name := node.GetConstraint(), quote(column.Colname); c.Contype {
		case pg.ConstrType_CONSTR_UNIQUE:
			texts = append(texts, fmt.Sprintf("CREATE UNIQUE INDEX ASYNC ON %s (%s)", table, name))
		case pg.ConstrType_CONSTR_CHECK, pg.ConstrType_CONSTR_FOREIGN:
			if c.SkipValidation, c.InitiallyValid = true, false; c.Pktable != nil {
				c.FkAttrs = []*pg.Node{pg.MakeStrNode(column.Colname)}
			}
			cmd := tree.GetAlterTableStmt().Cmds[0].GetAlterTableCmd()
			cmd.Subtype, cmd.Def, cmd.MissingOk = pg.AlterTableType_AT_AddConstraint, node, false
			texts = append(texts, deparse(tree))
		case pg.ConstrType_CONSTR_GENERATED:
			texts = append(texts, fmt.Sprintf("UPDATE %s SET %s = %s", table, name, deparse(c.RawExpr)))
		case pg.ConstrType_CONSTR_DEFAULT:
			texts = append(texts, fmt.Sprintf("ALTER TABLE %s ALTER %s SET DEFAULT %s", table, name, deparse(c.RawExpr)),
				fmt.Sprintf("UPDATE %s SET %s = DEFAULT WHERE %[2]s IS NULL", table, name))
		}
	}
	return texts
}

// addsUnvalidated reports whether a statement only adds a constraint NOT VALID.
func addsUnvalidated(s *step) bool {
	return s.onlyAction().GetDef().GetConstraint().GetSkipValidation()
}

func validation(table, constraint string) string {
	return "ALTER TABLE ASYNC " + table + " VALIDATE CONSTRAINT " + quote(constraint)
}

// notNullCheck names the check that stands in for a column's NOT NULL.
func notNullCheck(column string) string { return column + "_not_null" }
