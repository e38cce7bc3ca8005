package sql

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/ddl"
	"github.com/dsql-local/dsql-local/sql/internal/restore"
	"github.com/dsql-local/dsql-local/sql/types"
)

// loadingClient marks the client of a loading connection.
type loadingClient struct{ Client }

// ConnectLoader opens a loading connection: one that puts a database into a
// state, and so is not held to DSQL's rules on how to get there. Nothing that a
// client sends can make a connection one.
func (db *Database) ConnectLoader(login Login, client Client) (*Conn, error) {
	login.Reliable = true
	c, err := db.Connect(login, loadingClient{client})
	if err == nil {
		c.env.Trusted, c.env.Meter = true, nil
	}
	return c, err
}

// loading reports whether this is a loading connection.
func (c *Conn) loading() bool {
	_, ok := c.client.(loadingClient)
	return ok
}

// loadingProgram is programFor on a loading connection. Its programs are never
// cached, where another connection would find them.
func (c *Conn) loadingProgram(original *statement, params parameterTypes) (*program, error) {
	if original.isEmpty() {
		return c.compile(original, params)
	}
	stmt, err := restore.Adapt(&c.env, original.Statement)
	if err != nil {
		return nil, err
	}
	switch n := stmt.Node.GetNode().(type) {
	case *pg.Node_VariableSetStmt:
		if apply := c.dumpSetting(n.VariableSetStmt); apply != nil {
			return utility(func(c *Conn) (Tag, error) {
				return Tag{Command: "SET"}, c.changeSettings(apply, n.VariableSetStmt.IsLocal)
			}), nil
		}
	case *pg.Node_AlterTableStmt:
		if slices.ContainsFunc(n.AlterTableStmt.Cmds, func(cmd *pg.Node) bool { return ddl.IsLateConstraint(cmd.GetAlterTableCmd()) }) {
			return plainDDL(ddl.Restore, stmt), nil
		}
	case *pg.Node_VacuumStmt: // in a block too
		return plainDDL(ddl.Execute, stmt), nil
	}
	return c.compile(&statement{Statement: stmt}, params)
}

func plainDDL(execute func(ddl.Context, parse.Statement) (ddl.Result, error), stmt parse.Statement) *program {
	return &program{command: ddl.Tag(stmt), effect: changesCatalog, run: func(c *Conn, _ []types.Value, _ rowFunc) (Tag, error) {
		result, err := execute(ddl.Context{Env: &c.env, Txn: c.txn, Jobs: c.db.jobs}, stmt)
		return Tag{Command: result.Tag}, err
	}}
}

// dumpSetting returns the change for a SET that DSQL refuses and a dump relies
// on, or nil.
func (c *Conn) dumpSetting(set *pg.VariableSetStmt) change {
	value, err := settingText(set.Name, set.Args)
	if err != nil || set.Kind != pg.VariableSetKind_VAR_SET_VALUE {
		return nil
	}
	switch set.Name {
	case "check_function_bodies":
		return func(s *settings) (err error) {
			s.values[set.Name], err = assignBool(s, set.Name, value)
			return err
		}
	case paramAuthorization:
		if role := catalog.Find[*catalog.Role](c.env.Catalog, 0, value); role != nil && role.ID != catalog.SuperuserID {
			return func(s *settings) error {
				s.role = role.ID
				return nil
			}
		}
	}
	return nil
}
