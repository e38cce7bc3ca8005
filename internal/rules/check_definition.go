package rules

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
)

func checkDefinition(node *pg.Node, stmt parse.Statement) error {
	switch n := node.Node.(type) {
	case *pg.Node_CreateStmt:
		return checkCreateTable(n.CreateStmt)
	case *pg.Node_AlterTableStmt:
		return checkAlterTable(n.AlterTableStmt, stmt.Async)
	case *pg.Node_IndexStmt:
		return checkIndex(n.IndexStmt, stmt)
	case *pg.Node_ViewStmt:
		return checkPersistence(n.ViewStmt.View, "view")
	case *pg.Node_CreateSeqStmt:
		return checkPersistence(n.CreateSeqStmt.Sequence, "sequence")
	case *pg.Node_CreateSchemaStmt:
		return checkEach(n.CreateSchemaStmt.SchemaElts, func(e *pg.Node) error { return check(e, stmt) })
	case *pg.Node_CreateDomainStmt:
		return refuseIf(n.CreateDomainStmt.CollClause != nil, Collate)
	case *pg.Node_AlterDomainStmt:
		clause, refused := refusedDomainActions[n.AlterDomainStmt.Subtype]
		return refuseIf(refused, alterDomain, clause)
	case *pg.Node_DropStmt:
		return checkDrop(n.DropStmt)
	case *pg.Node_RenameStmt:
		s := n.RenameStmt
		return refuseIf(!exists(s.RenameType) || s.RenameType == pg.ObjectType_OBJECT_COLUMN && !exists(s.RelationType), renameObject)
	case *pg.Node_CommentStmt:
		return refuseIf(!exists(n.CommentStmt.Objtype), alterObject, "COMMENT")
	case *pg.Node_AlterOwnerStmt:
		return refuseIf(!exists(n.AlterOwnerStmt.ObjectType), alterObject, "ALTER OWNER")
	case *pg.Node_AlterObjectSchemaStmt:
		return refuseIf(!exists(n.AlterObjectSchemaStmt.ObjectType), alterObject, "ALTER OBJECT SCHEMA")
	case *pg.Node_GrantStmt:
		return checkGrant(n.GrantStmt)
	case *pg.Node_AlterDefaultPrivilegesStmt:
		return checkPrivileges(n.AlterDefaultPrivilegesStmt.Action)
	case *pg.Node_CreateRoleStmt:
		return checkEach(slices.DeleteFunc(slices.Clone(n.CreateRoleStmt.Options), IsIdleRoleOption), checkRoleOption)
	case *pg.Node_AlterRoleStmt:
		return checkEach(n.AlterRoleStmt.Options, checkRoleOption)
	}
	return refuseStatement(node)
}

// refusedDomainActions is keyed by AlterDomainStmt's letters.
var refusedDomainActions = map[string]string{"C": "ADD CONSTRAINT", "O": "SET NOT NULL", "V": "VALIDATE CONSTRAINT"}

func checkEach(nodes []*pg.Node, check func(*pg.Node) error) error {
	for _, n := range nodes {
		if err := check(n); err != nil {
			return err
		}
	}
	return nil
}

// exists reports whether DSQL has objects of that kind.
func exists(kind pg.ObjectType) bool {
	switch kind {
	case pg.ObjectType_OBJECT_SCHEMA, pg.ObjectType_OBJECT_ROLE, pg.ObjectType_OBJECT_STATISTIC_EXT,
		pg.ObjectType_OBJECT_TABLE, pg.ObjectType_OBJECT_COLUMN, pg.ObjectType_OBJECT_TABCONSTRAINT,
		pg.ObjectType_OBJECT_INDEX, pg.ObjectType_OBJECT_VIEW, pg.ObjectType_OBJECT_SEQUENCE,
		pg.ObjectType_OBJECT_DOMAIN, pg.ObjectType_OBJECT_DOMCONSTRAINT,
		pg.ObjectType_OBJECT_FUNCTION, pg.ObjectType_OBJECT_PROCEDURE, pg.ObjectType_OBJECT_ROUTINE:
		return true
	}
	return false
}

func checkPersistence(name *pg.RangeVar, kind string) error {
	statement := "CREATE " + strings.ToUpper(kind)
	return cmp.Or(
		refuseIf(isTemporary(name), TemporaryObject, "TEMPORARY or TEMP "+kind, statement),
		refuseIf(name.Relpersistence == "u", TemporaryObject, "UNLOGGED "+kind, statement))
}

func isTemporary(name *pg.RangeVar) bool {
	return name.Relpersistence == "t" || name.Schemaname == "pg_temp"
}

func checkDrop(s *pg.DropStmt) error {
	noTrigger := s.RemoveType == pg.ObjectType_OBJECT_TRIGGER && s.MissingOk
	return cmp.Or(
		refuseIf(!exists(s.RemoveType) && !noTrigger, dropObject),
		refuseIf(s.Concurrent, dropIndexConcurrently),
		refuseIf(s.RemoveType == pg.ObjectType_OBJECT_DOMAIN && s.Behavior == pg.DropBehavior_DROP_CASCADE, dropDomainCascade))
}

func checkGrant(s *pg.GrantStmt) error {
	onPublic := s.Objtype == pg.ObjectType_OBJECT_SCHEMA &&
		slices.ContainsFunc(s.Objects, func(n *pg.Node) bool { return n.GetString_().GetSval() == "public" })
	return cmp.Or(refuseIf(!exists(s.Objtype), grantObject), refuseIf(onPublic, SystemEntity), checkPrivileges(s))
}

func checkPrivileges(s *pg.GrantStmt) error {
	verb := "REVOKE"
	if s.IsGrant {
		verb = "GRANT"
	}
	return checkEach(s.Privileges, func(n *pg.Node) error {
		name := n.GetAccessPriv().PrivName
		return refuseIf(name == "truncate" || name == "references", Privilege, verb)
	})
}

func checkRoleOption(option *pg.Node) error {
	refused := []string{"createdb", "superuser", "isreplication", "bypassrls", "connectionlimit", "password", "validUntil"}
	return refuseIf(slices.Contains(refused, option.GetDefElem().Defname), roleAttribute)
}

// IsIdleRoleOption reports whether an option, such as NOSUPERUSER, only repeats
// what holds for every role of a user's.
func IsIdleRoleOption(option *pg.Node) bool {
	switch def := option.GetDefElem(); def.Defname {
	case "createdb", "superuser", "isreplication", "bypassrls":
		return !def.Arg.GetBoolean().GetBoolval()
	case "connectionlimit":
		return def.Arg.GetInteger().GetIval() == -1
	}
	return false
}
