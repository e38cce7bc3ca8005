package convert

import (
	"cmp"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"github.com/dsql-local/dsql-local/internal/migrate/rewrite"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// roles holds the owners that have been reported as absent.
type roles map[string]bool

// rewrite deals with a role that a statement names and no statement creates, as is
// the rule in a dump. It reports whether the error is about one.
func (r roles) rewrite(stmt rewrite.Statement, e *pgconn.PgError) (rewrite.Rewrite, bool) {
	if set := stmt.Node.GetVariableSetStmt(); set.GetName() == "session_authorization" && len(set.Args) == 1 {
		return r.keepOwner(set.Args[0].GetAConst().GetSval().GetSval()), true // as pg_dump may write an owner
	}
	for _, role := range parse.Find[*pg.RoleSpec](stmt.Node) {
		isAbsent := e.Message == fmt.Sprintf(`role "%s" does not exist`, role.Rolename)
		isClosed := e.Message == fmt.Sprintf(`must be able to SET ROLE "%s"`, role.Rolename)
		switch {
		case (isAbsent || isClosed) && changesOwner(stmt.Node):
			return r.keepOwner(role.Rolename), true
		case (isAbsent || isClosed) && stmt.Node.GetCreateSchemaStmt().GetAuthrole() == role:
			create := proto.CloneOf(stmt.Node)
			schema := create.GetCreateSchemaStmt()
			schema.Schemaname, schema.Authrole = cmp.Or(schema.Schemaname, role.Rolename), nil
			w := r.keepOwner(role.Rolename)
			w.Statements = []rewrite.Statement{{Node: create}}
			return w, true
		case isAbsent:
			create := &pg.Node{Node: &pg.Node_CreateRoleStmt{CreateRoleStmt: &pg.CreateRoleStmt{StmtType: pg.RoleStmtType_ROLESTMT_ROLE, Role: role.Rolename}}}
			return rewrite.Rewrite{
				Statements: []rewrite.Statement{{Node: create}, stmt}, Fidelity: rewrite.Changed,
				Summary: "The role " + parse.QuoteIdent(role.Rolename) + " is created here, since no statement creates it.",
				Note:    "To connect as it, give it LOGIN and map it with AWS IAM GRANT. If the cluster has it already, remove the CREATE ROLE.",
			}, true
		}
	}
	return rewrite.Rewrite{}, false
}

func changesOwner(node *pg.Node) bool {
	actions := node.GetAlterTableStmt().GetCmds()
	return node.GetAlterOwnerStmt() != nil || len(actions) == 1 && actions[0].GetAlterTableCmd().Subtype == pg.AlterTableType_AT_ChangeOwner
}

func (r roles) keepOwner(role string) rewrite.Rewrite {
	if r[role] {
		return rewrite.Rewrite{}
	}
	r[role] = true
	return rewrite.Rewrite{
		Fidelity: rewrite.Changed, Summary: "The role " + parse.QuoteIdent(role) + " is given no objects, here or below.",
		Note: "They belong to the role that applies the file.",
	}
}
