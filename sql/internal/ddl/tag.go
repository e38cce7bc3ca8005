package ddl

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// Tag returns the command tag of a statement that Execute runs.
func Tag(stmt parse.Statement) string {
	if stmt.IAM != nil {
		return strings.ToUpper(grantVerb(stmt.IAM.Revoke))
	}
	switch n := stmt.Node.Node.(type) {
	case *pg.Node_CreateSchemaStmt:
		return "CREATE SCHEMA"
	case *pg.Node_CreateStmt:
		return "CREATE TABLE"
	case *pg.Node_IndexStmt:
		return "CREATE INDEX"
	case *pg.Node_ViewStmt:
		return "CREATE VIEW"
	case *pg.Node_CreateSeqStmt:
		return "CREATE SEQUENCE"
	case *pg.Node_CreateDomainStmt:
		return "CREATE DOMAIN"
	case *pg.Node_CreateFunctionStmt:
		return "CREATE " + strings.ToUpper(routineWord(n.CreateFunctionStmt.IsProcedure))
	case *pg.Node_CreateStatsStmt:
		return "CREATE STATISTICS"
	case *pg.Node_AlterTableStmt:
		return "ALTER " + keywords[n.AlterTableStmt.Objtype]
	case *pg.Node_AlterSeqStmt:
		return "ALTER SEQUENCE"
	case *pg.Node_AlterDomainStmt:
		return "ALTER DOMAIN"
	case *pg.Node_AlterStatsStmt:
		return "ALTER STATISTICS"
	case *pg.Node_RenameStmt:
		return "ALTER " + keywords[renamedIn(n.RenameStmt)]
	case *pg.Node_AlterObjectSchemaStmt:
		return "ALTER " + keywords[n.AlterObjectSchemaStmt.ObjectType]
	case *pg.Node_AlterOwnerStmt:
		return "ALTER " + keywords[n.AlterOwnerStmt.ObjectType]
	case *pg.Node_DropStmt:
		return "DROP " + keywords[n.DropStmt.RemoveType]
	case *pg.Node_CommentStmt:
		return "COMMENT"
	case *pg.Node_CreateRoleStmt:
		return "CREATE ROLE"
	case *pg.Node_AlterRoleStmt, *pg.Node_AlterRoleSetStmt:
		return "ALTER ROLE"
	case *pg.Node_DropRoleStmt:
		return "DROP ROLE"
	case *pg.Node_GrantStmt:
		return strings.ToUpper(grantVerb(!n.GrantStmt.IsGrant))
	case *pg.Node_GrantRoleStmt:
		return strings.ToUpper(grantVerb(!n.GrantRoleStmt.IsGrant)) + " ROLE"
	case *pg.Node_AlterDefaultPrivilegesStmt:
		return "ALTER DEFAULT PRIVILEGES"
	case *pg.Node_VacuumStmt:
		return "ANALYZE"
	case *pg.Node_DoStmt:
		return "DO"
	case *pg.Node_AlterSystemStmt:
		return "ALTER SYSTEM"
	}
	return "DDL"
}

// keywords names the kinds of object in command tags.
var keywords = map[pg.ObjectType]string{
	pg.ObjectType_OBJECT_SCHEMA: "SCHEMA", pg.ObjectType_OBJECT_TABLE: "TABLE", pg.ObjectType_OBJECT_INDEX: "INDEX",
	pg.ObjectType_OBJECT_VIEW: "VIEW", pg.ObjectType_OBJECT_SEQUENCE: "SEQUENCE", pg.ObjectType_OBJECT_DOMAIN: "DOMAIN",
	pg.ObjectType_OBJECT_FUNCTION: "FUNCTION", pg.ObjectType_OBJECT_PROCEDURE: "PROCEDURE", pg.ObjectType_OBJECT_ROUTINE: "ROUTINE",
	pg.ObjectType_OBJECT_STATISTIC_EXT: "STATISTICS", pg.ObjectType_OBJECT_TRIGGER: "TRIGGER", pg.ObjectType_OBJECT_ROLE: "ROLE",
}
