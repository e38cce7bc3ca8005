package statement

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/sql/internal/ddl"
	"github.com/dsql-local/dsql-local/sql/internal/restore"
	"github.com/dsql-local/dsql-local/sql/internal/settings"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Loader is the compiler of dumps and fixtures, which are not held to DSQL's rules
// on how to reach a state. It caches nothing, so no client finds its programs.
type Loader struct{}

// Parse implements Compiler.
func (Loader) Parse(_ *Session, text string) ([]*Statement, error) {
	return parseStatements(parse.Dump, text)
}

// Normalize implements Compiler.
func (Loader) Normalize(*Context, string) (*Program, []types.Value) { return nil, nil }

// Compile implements Compiler.
func (Loader) Compile(c *Context, original *Statement, params Parameters) (*Program, error) {
	if original.IsEmpty() {
		return c.compile(original.Statement, params)
	}
	stmt, err := restore.Adapt(&c.Env, original.Statement)
	if err != nil {
		return nil, err
	}
	switch n := stmt.Node.GetNode().(type) {
	case *pg.Node_VariableSetStmt:
		if set := c.dumpSetting(n.VariableSetStmt); set != nil {
			return utility("SET", set), nil
		}
	case *pg.Node_AlterTableStmt:
		if slices.ContainsFunc(n.AlterTableStmt.Cmds, func(cmd *pg.Node) bool { return ddl.IsLateConstraint(cmd.GetAlterTableCmd()) }) {
			return plainDDL(ddl.Restore, stmt), nil
		}
	case *pg.Node_VacuumStmt: // It may run in a block too.
		return plainDDL(ddl.Execute, stmt), nil
	}
	return c.compile(stmt, params)
}

func plainDDL(execute func(ddl.Context, parse.Statement) (jobs.ID, error), stmt parse.Statement) *Program {
	command := ddl.Tag(stmt)
	return &Program{Command: command, Effect: ChangesCatalog, run: func(c *Context, _ []types.Value, _ RowFunc) (Tag, error) {
		_, err := execute(c.ddlContext(), stmt)
		return Tag{Command: command}, err
	}}
}

// dumpSetting returns what runs a SET that DSQL refuses and a dump relies on, or nil.
func (c *Context) dumpSetting(set *pg.VariableSetStmt) func(*Context) error {
	value, err := settings.Text(set.Name, set.Args)
	if err != nil || set.Kind != pg.VariableSetKind_VAR_SET_VALUE {
		return nil
	}
	switch set.Name {
	case "check_function_bodies":
		if checks, err := types.Bool.ParseText(value, c.Env.Format); err == nil {
			return func(c *Context) error { return c.Settings.Store(set.Name, settings.OnOff(checks.Bool()), set.IsLocal) }
		}
	case "session_authorization":
		if role := catalog.Find[*catalog.Role](c.Env.Catalog, 0, value); role != nil && role.ID != catalog.SuperuserID {
			return func(c *Context) error { return c.Settings.Become(role.ID, set.IsLocal) }
		}
	}
	return nil
}
