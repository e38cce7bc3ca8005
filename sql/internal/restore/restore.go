// Package restore adapts statements for a loading connection. pg_dump describes
// a DSQL database in statements that DSQL itself refuses. Each such way of
// reaching a state is let through here; a state that DSQL cannot hold is not.
package restore

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/ddl"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
)

// Adapt stands in for rules.Check. It returns the statement to run, whose Node
// is nil if nothing is left to do. Warnings go to env's session.
func Adapt(env *fn.Env, stmt parse.Statement) (parse.Statement, error) {
	switch stmt.Node.Node.(type) {
	case *pg.Node_SelectStmt, *pg.Node_InsertStmt, *pg.Node_UpdateStmt, *pg.Node_DeleteStmt:
		return stmt, rules.Check(stmt) // spared the copy, for they may be long
	}
	stmt.Node = proto.CloneOf(stmt.Node)
	if isIdleSetting(stmt.Node.GetVariableSetStmt()) || !(roles{env}).trim(stmt.Node) {
		return parse.Statement{}, nil
	}
	switch n := stmt.Node.Node.(type) {
	case *pg.Node_IndexStmt:
		stmt.Async = true
		if n.IndexStmt.AccessMethod == "btree" {
			n.IndexStmt.AccessMethod = "btree_index"
		}
	case *pg.Node_AlterTableStmt:
		// Compression changes no result, and DSQL chooses it by itself.
		n.AlterTableStmt.Cmds = slices.DeleteFunc(n.AlterTableStmt.Cmds, func(cmd *pg.Node) bool {
			return cmd.GetAlterTableCmd().Subtype == pg.AlterTableType_AT_SetCompression
		})
		return stmt, checkAlterTable(stmt, n.AlterTableStmt)
	case *pg.Node_AlterRoleStmt: // pg_dumpall spells out every option.
		n.AlterRoleStmt.Options = slices.DeleteFunc(n.AlterRoleStmt.Options, rules.IsIdleRoleOption)
	case *pg.Node_GrantStmt, *pg.Node_AlterDefaultPrivilegesStmt:
		// A dump names the privileges that are left of GRANT ALL after a REVOKE.
		if rules.Privilege.Raised(rules.Check(stmt)) {
			return stmt, nil
		}
	}
	return stmt, rules.Check(stmt)
}

// checkAlterTable holds each late constraint to the rules of CREATE TABLE, and
// the other actions to their own.
func checkAlterTable(stmt parse.Statement, s *pg.AlterTableStmt) error {
	create := &pg.CreateStmt{Relation: s.Relation}
	alter := &pg.AlterTableStmt{Relation: s.Relation, Objtype: s.Objtype}
	for _, cmd := range s.Cmds {
		if ddl.IsLateConstraint(cmd.GetAlterTableCmd()) {
			create.TableElts = append(create.TableElts, cmd.GetAlterTableCmd().Def)
		} else {
			alter.Cmds = append(alter.Cmds, cmd)
		}
	}
	stmt.Node = &pg.Node{Node: &pg.Node_AlterTableStmt{AlterTableStmt: alter}}
	return cmp.Or(rules.Check(stmt), rules.Check(parse.Statement{Node: &pg.Node{Node: &pg.Node_CreateStmt{CreateStmt: create}}}))
}

// idleSettings are the parameters in the head of a dump that change nothing
// here, with the values for which that holds; nil stands for any.
var idleSettings = map[string][]string{
	"statement_timeout":                   nil,
	"lock_timeout":                        nil,
	"transaction_timeout":                 nil,
	"idle_in_transaction_session_timeout": nil,
	"client_min_messages":                 nil,
	"escape_string_warning":               nil,
	"row_security":                        nil,
	"xmloption":                           nil,
	"default_table_access_method":         nil,
	"default_tablespace":                  {""},
	"default_with_oids":                   {"false", "off"},
	"standard_conforming_strings":         {"true", "on"},
}

func isIdleSetting(s *pg.VariableSetStmt) bool {
	values, ok := idleSettings[s.GetName()]
	return ok && len(s.Args) == 1 && (values == nil || slices.Contains(values, s.Args[0].GetAConst().GetSval().GetSval()))
}
