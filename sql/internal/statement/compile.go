package statement

import (
	"sync/atomic"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/internal/settings"
	"github.com/dsql-local/dsql-local/sql/internal/table"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Compiler turns a session's texts into programs. A [Cache] does so for clients,
// and a [Loader] for dumps and fixtures.
type Compiler interface {
	// Parse returns the statements of a text. For a text with none it returns
	// one that is empty.
	Parse(s *Session, text string) ([]*Statement, error)
	// Compile returns a program that is valid for the context.
	Compile(*Context, *Statement, Parameters) (*Program, error)
	// Normalize is a short cut for a simple query. It returns a program and
	// arguments that do what the text does, or nil.
	Normalize(c *Context, text string) (*Program, []types.Value)
}

// Statement is a parsed statement, which sessions share.
type Statement struct {
	parse.Statement
	// refusal is the answer of DSQL's rules.
	refusal error
	// last is the program most recently compiled for it.
	last atomic.Pointer[Program]
	// entry is its place in the cache, or nil. The cache's lock guards lastBytes.
	entry     *cacheEntry
	lastBytes int
}

// New holds a statement to DSQL's rules. A refusal comes when it is compiled.
func New(parsed parse.Statement) *Statement {
	return &Statement{Statement: parsed, refusal: rules.Check(parsed)}
}

// IsEmpty reports whether the statement stands for a text without any.
func (s *Statement) IsEmpty() bool { return s.Node == nil }

func parseStatements(script func(string) ([]parse.Statement, error), text string) ([]*Statement, error) {
	parsed, err := script(text)
	if err != nil {
		return nil, err
	}
	if len(parsed) == 0 {
		return []*Statement{{}}, nil
	}
	return lists.Map(parsed, New), nil
}

// compile compiles a statement that has passed DSQL's rules.
func (c *Context) compile(stmt parse.Statement, params Parameters) (*Program, error) {
	if stmt.Node == nil {
		return utility("", func(*Context) error { return nil }), nil
	}
	if mark := c.templateMark(stmt.Node.GetUpdateStmt()); mark != nil {
		return c.compileTemplateMark(stmt.Node.GetUpdateStmt(), mark.Boolval, params)
	}
	switch n := stmt.Node.Node.(type) {
	case *pg.Node_SelectStmt, *pg.Node_InsertStmt, *pg.Node_UpdateStmt, *pg.Node_DeleteStmt, *pg.Node_MergeStmt, *pg.Node_CallStmt:
		p, err := c.compileQuery(stmt.Node, params)
		if err == nil && c.InFunction() {
			p.InnerText = stmt.Text
		}
		return p, err
	case *pg.Node_DoStmt:
		return compileDo(stmt), nil
	case *pg.Node_ExplainStmt:
		return c.compileExplain(n.ExplainStmt, params)
	case *pg.Node_CopyStmt:
		return c.compileCopy(n.CopyStmt)
	case *pg.Node_VariableShowStmt:
		return c.compileShow(n.VariableShowStmt.Name)
	case *pg.Node_VariableSetStmt:
		return compileSet(n.VariableSetStmt), nil
	case *pg.Node_TransactionStmt:
		return &Program{run: func(c *Context, _ []types.Value, _ RowFunc) (Tag, error) {
			return c.Conn.Control(c, n.TransactionStmt)
		}}, nil
	case *pg.Node_ConstraintsSetStmt:
		return utility("SET CONSTRAINTS", func(c *Context) error { return c.setConstraints(n.ConstraintsSetStmt) }), nil
	case *pg.Node_AlterSystemStmt:
		return utility("ALTER SYSTEM", func(c *Context) error { return c.alterSystem(n.AlterSystemStmt.Setstmt) }), nil
	case *pg.Node_CreatedbStmt:
		return compileCreateDatabase(n.CreatedbStmt)
	case *pg.Node_DropdbStmt:
		return compileDropDatabase(n.DropdbStmt), nil
	case *pg.Node_DeallocateStmt: // The rules refuse it with a name.
		return utility("DEALLOCATE ALL", func(c *Context) error {
			if c.Conn != nil {
				c.Conn.DeallocateAll()
			}
			return nil
		}), nil
	}
	return compileDDL(stmt), nil
}

// utility returns a program that has no plan and gives no rows.
func utility(tag string, run func(*Context) error) *Program {
	return &Program{utility: tag, run: func(c *Context, _ []types.Value, _ RowFunc) (Tag, error) { return Tag{Command: tag}, run(c) }}
}

func compileSet(stmt *pg.VariableSetStmt) *Program {
	tag := "SET"
	if stmt.Kind == pg.VariableSetKind_VAR_RESET || stmt.Kind == pg.VariableSetKind_VAR_RESET_ALL {
		tag = "RESET"
	}
	return utility(tag, func(c *Context) error {
		if stmt.IsLocal {
			c.warnOutsideBlock("SET LOCAL")
		}
		return c.Settings.Run(&c.Env, stmt, c.inBlock())
	})
}

func (c *Context) warnOutsideBlock(what string) {
	if !c.inBlock() && !c.InFunction() {
		c.Notice(pgerr.Warning(pgerrcode.NoActiveSQLTransaction, "%s can only be used in transaction blocks", what))
	}
}

func (c *Context) setConstraints(stmt *pg.ConstraintsSetStmt) error {
	c.warnOutsideBlock("SET CONSTRAINTS")
	names := make([]table.ConstraintName, len(stmt.Constraints))
	for i, node := range stmt.Constraints {
		name, err := resolve.RelationName(&c.Env, node.GetRangeVar())
		if err != nil {
			return err
		}
		names[i] = table.ConstraintName(name)
	}
	return c.Txn.SetConstraints(&c.Env, names, stmt.Deferred)
}

func (c *Context) alterSystem(stmt *pg.VariableSetStmt) error {
	switch {
	case c.inBlock() || c.InFunction():
		return rules.AlterSystemInBlock.Err()
	case c.Env.User != catalog.AdminID:
		return pgerr.New(pgerrcode.InsufficientPrivilege, "permission denied to perform ALTER SYSTEM")
	}
	return c.DB.System.Alter(c.Settings, stmt)
}

func (c *Context) compileShow(name string) (*Program, error) {
	if name == "all" {
		return &Program{utility: "SHOW", Result: textColumns("name", "setting", "description"), run: showAll}, nil
	}
	_, err := c.Settings.Show(name)
	return &Program{utility: "SHOW", Result: textColumns(settings.Spelling(name)), run: func(c *Context, _ []types.Value, yield RowFunc) (Tag, error) {
		value, err := c.Settings.Show(name)
		if err != nil {
			return Tag{}, err
		}
		return Tag{Command: "SHOW"}, yield([]types.Value{types.NewString(value)})
	}}, err
}

func showAll(c *Context, _ []types.Value, yield RowFunc) (Tag, error) {
	for _, s := range c.Settings.All() {
		if err := yield([]types.Value{types.NewString(s.Name), types.NewString(s.Value), types.Null}); err != nil {
			return Tag{}, err
		}
	}
	return Tag{Command: "SHOW"}, nil
}

func textColumns(names ...string) Result {
	result := Result{HasRows: true}
	for _, name := range names {
		result.Columns = append(result.Columns, types.NewField(name, types.Text))
	}
	return result
}
