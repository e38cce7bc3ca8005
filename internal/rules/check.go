package rules

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// Check refuses what the top levels of a statement's tree show that DSQL
// lacks. Its answer depends on the statement alone.
func Check(stmt parse.Statement) error {
	if stmt.IAM != nil {
		return nil
	}
	if stmt.Async && stmt.Node.GetIndexStmt() == nil && !validatesOnly(stmt.Node.GetAlterTableStmt()) {
		return AsyncAction.Err()
	}
	return check(stmt.Node, stmt)
}

// check looks at node, which is stmt's own or one nested in it.
func check(node *pg.Node, stmt parse.Statement) error {
	switch n := node.Node.(type) {
	case *pg.Node_SelectStmt:
		return refuseIf(parse.FirstSelect(n.SelectStmt).IntoClause != nil, createTableAs)
	case *pg.Node_InsertStmt, *pg.Node_UpdateStmt, *pg.Node_DeleteStmt, *pg.Node_CallStmt, *pg.Node_DoStmt,
		*pg.Node_VariableShowStmt, *pg.Node_ConstraintsSetStmt, *pg.Node_ReturnStmt,
		*pg.Node_CreateFunctionStmt, *pg.Node_CreateStatsStmt, *pg.Node_AlterStatsStmt, *pg.Node_AlterSeqStmt,
		*pg.Node_GrantRoleStmt, *pg.Node_DropRoleStmt, *pg.Node_AlterRoleSetStmt:
		return nil
	case *pg.Node_TransactionStmt:
		return checkTransaction(n.TransactionStmt)
	case *pg.Node_VariableSetStmt:
		return checkSet(n.VariableSetStmt)
	case *pg.Node_ExplainStmt:
		return check(n.ExplainStmt.Query, stmt)
	case *pg.Node_CopyStmt:
		return checkCopy(n.CopyStmt, stmt)
	case *pg.Node_VacuumStmt:
		return checkVacuum(n.VacuumStmt)
	case *pg.Node_DeallocateStmt:
		return refuseIf(n.DeallocateStmt.Name != "", prepare, "Deallocate")
	case *pg.Node_AlterSystemStmt:
		set := n.AlterSystemStmt.Setstmt
		return refuseIf(set.Name != "" && !strings.HasPrefix(set.Name, "dsql."), alterSystem)
	}
	return checkDefinition(node, stmt)
}

func refuseIf(refused bool, r *Rule, args ...any) error {
	if refused {
		return r.Err(args...)
	}
	return nil
}

// refuseStatement refuses a statement of a kind that DSQL has in no form.
func refuseStatement(node *pg.Node) error {
	kind := strings.TrimSuffix(parse.Kind(node), "Stmt")
	r, ok := statementRules[kind]
	if !ok {
		r = otherStatement
	}
	if strings.Contains(r.Message, "%s") {
		return r.Err(kind)
	}
	return r.Err()
}

var statementRules = map[string]*Rule{
	"Truncate": truncate, "Lock": lockTable, "DeclareCursor": cursor, "Merge": merge,
	"Createdb": createDatabase, "CreateExtension": createExtension, "CreateTableAs": createTableAs,
	"CreateTableSpace": unsupportedObject, "CreateForeignTable": unsupportedObject, "CreatePolicy": unsupportedObject,
	"AlterPolicy": unsupportedObject,
	"Listen":      listen, "Notify": listen, "Unlisten": listen,
	"CompositeType": userType, "CreateRange": userType, "CreateEnum": createEnum, "AlterEnum": alterType, "AlterType": alterType,
	"Prepare": prepare, "Execute": prepare, "Discard": discard,
	"CreateTrig": createTrigger, "AlterFunction": alterFunction,
}

func checkCopy(s *pg.CopyStmt, stmt parse.Statement) error {
	if s.Filename != "" || s.IsProgram {
		return copyFile.Err()
	}
	if s.Query != nil {
		return check(s.Query, stmt)
	}
	return nil
}

func checkVacuum(s *pg.VacuumStmt) error {
	if s.IsVacuumcmd {
		return vacuum.Err()
	}
	return refuseIf(len(s.Rels) != 1, analyzeMany)
}

func checkTransaction(s *pg.TransactionStmt) error {
	switch s.Kind {
	case pg.TransactionStmtKind_TRANS_STMT_SAVEPOINT:
		return savepoint.Err("SAVEPOINT")
	case pg.TransactionStmtKind_TRANS_STMT_RELEASE:
		return savepoint.Err("RELEASE")
	case pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO:
		return savepoint.Err("ROLLBACK TO")
	case pg.TransactionStmtKind_TRANS_STMT_PREPARE:
		return twoPhase.Err("PREPARE TRANSACTION")
	case pg.TransactionStmtKind_TRANS_STMT_COMMIT_PREPARED:
		return twoPhase.Err("COMMIT PREPARED")
	case pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_PREPARED:
		return twoPhase.Err("ROLLBACK PREPARED")
	}
	if s.Chain {
		return chain.Err()
	}
	return checkIsolation(s.Options)
}

func checkSet(s *pg.VariableSetStmt) error {
	if s.Kind != pg.VariableSetKind_VAR_SET_MULTI {
		return nil
	}
	if err := checkIsolation(s.Args); err != nil {
		return err
	}
	return refuseIf(strings.HasPrefix(s.Name, "TRANSACTION"), setTransaction)
}

func checkIsolation(modes []*pg.Node) error {
	for _, mode := range modes {
		def := mode.GetDefElem()
		if def.GetDefname() != "transaction_isolation" {
			continue
		}
		if level := def.Arg.GetAConst().GetSval().GetSval(); level != "repeatable read" {
			return IsolationLevel.Err(strings.ToUpper(level))
		}
	}
	return nil
}
