package ddl

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// command is a statement's tag, and the step that carries it out.
type command struct {
	tag string
	run func(*change) error
}

func newCommand[Stmt any](tag string, run func(*change, Stmt) error, stmt Stmt) command {
	return command{tag, func(c *change) error { return run(c, stmt) }}
}

// Tag returns the command tag of a statement that Execute runs.
func Tag(stmt parse.Statement) string { return commandOf(stmt).tag }

func commandOf(stmt parse.Statement) command {
	if stmt.IAM != nil {
		return newCommand(strings.ToUpper(grantVerb(stmt.IAM.Revoke)), (*change).mapIAM, stmt.IAM)
	}
	switch n := stmt.Node.Node.(type) {
	case *pg.Node_CreateSchemaStmt:
		return newCommand("CREATE SCHEMA", (*change).createSchema, n.CreateSchemaStmt)
	case *pg.Node_CreateStmt:
		return newCommand("CREATE TABLE", (*change).createTable, n.CreateStmt)
	case *pg.Node_IndexStmt:
		return newCommand("CREATE INDEX", (*change).createIndex, n.IndexStmt)
	case *pg.Node_ViewStmt:
		return newCommand("CREATE VIEW", (*change).createView, n.ViewStmt)
	case *pg.Node_CreateSeqStmt:
		return newCommand("CREATE SEQUENCE", (*change).createSequence, n.CreateSeqStmt)
	case *pg.Node_CreateDomainStmt:
		return newCommand("CREATE DOMAIN", (*change).createDomain, n.CreateDomainStmt)
	case *pg.Node_CreateFunctionStmt:
		return newCommand("CREATE "+strings.ToUpper(routineWord(n.CreateFunctionStmt.IsProcedure)), (*change).createFunction, n.CreateFunctionStmt)
	case *pg.Node_CreateStatsStmt:
		return newCommand("CREATE STATISTICS", (*change).createStatistics, n.CreateStatsStmt)
	case *pg.Node_AlterTableStmt:
		return newCommand("ALTER "+keywords[n.AlterTableStmt.Objtype], (*change).alterRelation, n.AlterTableStmt)
	case *pg.Node_AlterSeqStmt:
		return newCommand("ALTER SEQUENCE", (*change).alterSequence, n.AlterSeqStmt)
	case *pg.Node_AlterDomainStmt:
		return newCommand("ALTER DOMAIN", (*change).alterDomain, n.AlterDomainStmt)
	case *pg.Node_AlterStatsStmt:
		return newCommand("ALTER STATISTICS", (*change).alterStatistics, n.AlterStatsStmt)
	case *pg.Node_RenameStmt:
		return newCommand("ALTER "+keywords[renamedIn(n.RenameStmt)], (*change).rename, n.RenameStmt)
	case *pg.Node_AlterObjectSchemaStmt:
		return newCommand("ALTER "+keywords[n.AlterObjectSchemaStmt.ObjectType], (*change).setSchema, n.AlterObjectSchemaStmt)
	case *pg.Node_AlterOwnerStmt:
		return newCommand("ALTER "+keywords[n.AlterOwnerStmt.ObjectType], (*change).alterOwner, n.AlterOwnerStmt)
	case *pg.Node_DropStmt:
		return newCommand("DROP "+keywords[n.DropStmt.RemoveType], (*change).drop, n.DropStmt)
	case *pg.Node_CommentStmt:
		return newCommand("COMMENT", (*change).comment, n.CommentStmt)
	case *pg.Node_CreateRoleStmt:
		return newCommand("CREATE ROLE", (*change).createRole, n.CreateRoleStmt)
	case *pg.Node_AlterRoleStmt:
		return newCommand("ALTER ROLE", (*change).alterRole, n.AlterRoleStmt)
	case *pg.Node_AlterRoleSetStmt:
		return newCommand("ALTER ROLE", (*change).alterRoleSettings, n.AlterRoleSetStmt)
	case *pg.Node_DropRoleStmt:
		return newCommand("DROP ROLE", (*change).dropRoles, n.DropRoleStmt)
	case *pg.Node_GrantRoleStmt:
		return newCommand(strings.ToUpper(grantVerb(!n.GrantRoleStmt.IsGrant))+" ROLE", (*change).grantRole, n.GrantRoleStmt)
	case *pg.Node_GrantStmt:
		return newCommand(strings.ToUpper(grantVerb(!n.GrantStmt.IsGrant)), (*change).grant, n.GrantStmt)
	case *pg.Node_AlterDefaultPrivilegesStmt:
		return newCommand("ALTER DEFAULT PRIVILEGES", (*change).alterDefaultPrivileges, n.AlterDefaultPrivilegesStmt)
	case *pg.Node_VacuumStmt:
		return newCommand("ANALYZE", (*change).analyze, n.VacuumStmt)
	}
	return command{"DDL", func(*change) error { return pgerr.NotImplemented("the statement %s", parse.Kind(stmt.Node)) }}
}

// keywords names the kinds of object in command tags.
var keywords = map[pg.ObjectType]string{
	pg.ObjectType_OBJECT_SCHEMA: "SCHEMA", pg.ObjectType_OBJECT_TABLE: "TABLE", pg.ObjectType_OBJECT_INDEX: "INDEX",
	pg.ObjectType_OBJECT_VIEW: "VIEW", pg.ObjectType_OBJECT_SEQUENCE: "SEQUENCE", pg.ObjectType_OBJECT_DOMAIN: "DOMAIN",
	pg.ObjectType_OBJECT_FUNCTION: "FUNCTION", pg.ObjectType_OBJECT_PROCEDURE: "PROCEDURE", pg.ObjectType_OBJECT_ROUTINE: "ROUTINE",
	pg.ObjectType_OBJECT_STATISTIC_EXT: "STATISTICS", pg.ObjectType_OBJECT_TRIGGER: "TRIGGER", pg.ObjectType_OBJECT_ROLE: "ROLE",
}
