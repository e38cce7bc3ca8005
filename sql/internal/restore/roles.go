package restore

import (
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// roles deals with what a dump says of the cluster around its database: roles,
// which it names but never creates, and the schema public, which is the system's.
type roles struct{ env *fn.Env }

// trim takes those out of a statement, and reports whether anything is left.
func (r roles) trim(node *pg.Node) bool {
	switch n := node.Node.(type) {
	case *pg.Node_AlterTableStmt:
		n.AlterTableStmt.Cmds = slices.DeleteFunc(n.AlterTableStmt.Cmds, func(cmd *pg.Node) bool {
			return r.absent(cmd.GetAlterTableCmd().Newowner)
		})
	case *pg.Node_AlterOwnerStmt:
		s := n.AlterOwnerStmt
		return !r.isPublic(s.ObjectType, s.Object) && !r.absent(s.Newowner)
	case *pg.Node_CreateSchemaStmt:
		if s := n.CreateSchemaStmt; s.Schemaname != "" && r.absent(s.Authrole) {
			s.Authrole = nil
		}
	case *pg.Node_CommentStmt:
		return !r.isPublic(n.CommentStmt.Objtype, n.CommentStmt.Object)
	case *pg.Node_GrantStmt:
		s := n.GrantStmt
		s.Objects = slices.DeleteFunc(s.Objects, func(o *pg.Node) bool {
			return s.Targtype == pg.GrantTargetType_ACL_TARGET_OBJECT && r.isPublic(s.Objtype, o)
		})
		return len(s.Objects) > 0 && r.keepPresent(&s.Grantees)
	case *pg.Node_AlterDefaultPrivilegesStmt:
		for _, option := range n.AlterDefaultPrivilegesStmt.Options {
			if def := option.GetDefElem(); def.Defname == "roles" && !r.keepPresent(&def.Arg.GetList().Items) {
				return false
			}
		}
		return r.keepPresent(&n.AlterDefaultPrivilegesStmt.Action.Grantees)
	case *pg.Node_VariableSetStmt:
		if s := n.VariableSetStmt; s.Name == "session_authorization" && len(s.Args) == 1 &&
			r.absentName(s.Args[0].GetAConst().GetSval().GetSval()) {
			s.Kind, s.Args = pg.VariableSetKind_VAR_SET_DEFAULT, nil
		}
	}
	return true
}

// keepPresent reports whether any of a list of roles is left.
func (r roles) keepPresent(list *[]*pg.Node) bool {
	*list = slices.DeleteFunc(*list, func(n *pg.Node) bool { return r.absent(n.GetRoleSpec()) })
	return len(*list) > 0
}

func (r roles) absent(spec *pg.RoleSpec) bool {
	return spec.GetRoletype() == pg.RoleSpecType_ROLESPEC_CSTRING && r.absentName(spec.Rolename)
}

func (r roles) absentName(name string) bool {
	if catalog.Find[*catalog.Role](r.env.Catalog, 0, name) != nil {
		return false
	}
	r.env.Session.Notice(pgerr.Warning(pgerrcode.UndefinedObject,
		`role "%s" does not exist, so it owns nothing and is granted nothing; to keep those, create it in an earlier file`, name))
	return true
}

func (r roles) isPublic(kind pg.ObjectType, name *pg.Node) bool {
	if kind != pg.ObjectType_OBJECT_SCHEMA || name.GetString_().GetSval() != "public" {
		return false
	}
	r.env.Session.Notice(pgerr.Warning(pgerrcode.Warning,
		`the owner, privileges and comment of schema "public" stay as they are, because DSQL lets nobody change them`))
	return true
}
