package statement

import (
	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/ddl"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// compileDDL returns the program of a statement that package ddl runs. It has
// no plan: names are resolved each time that it runs.
func compileDDL(stmt parse.Statement) *Program {
	command := ddl.Tag(stmt)
	p := &Program{Command: command, Effect: ChangesCatalog}
	if stmt.Node.GetVacuumStmt() != nil {
		p.Effect = Reads // DSQL does not count it as DDL.
	}
	if stmt.Async {
		p.Result = textColumns("job_id")
	}
	p.run = func(c *Context, _ []types.Value, yield RowFunc) (Tag, error) {
		if stmt.Node.GetVacuumStmt() != nil && (c.inBlock() || c.InFunction()) {
			return Tag{}, rules.AnalyzeInBlock.Err()
		}
		before := c.Txn.Catalog()
		job, err := ddl.Execute(c.ddlContext(), stmt)
		if err == nil && c.InFunction() {
			err = c.checkNotInUse(stmt, before)
		}
		if err == nil && stmt.Async && job != "" {
			err = yield([]types.Value{types.NewString(string(job))})
		}
		return Tag{Command: command}, err
	}
	return p
}

// checkNotInUse fails if DDL inside a function has altered or dropped a table that a
// statement around it is still reading or writing.
func (c *Context) checkNotInUse(stmt parse.Statement, before *catalog.Catalog) error {
	if stmt.Node.GetAlterTableStmt() == nil && stmt.Node.GetDropStmt() == nil {
		return nil
	}
	for _, outer := range append([]*Context{c.top}, c.top.calls...) {
		if outer.running == nil {
			continue
		}
		for _, used := range outer.running.Tables {
			was, now := catalog.Get[*catalog.Table](before, used.ID), catalog.Get[*catalog.Table](c.Txn.Catalog(), used.ID)
			if was == now {
				continue
			}
			command := "ALTER TABLE"
			if now == nil {
				command = "DROP TABLE"
			}
			return pgerr.New(pgerrcode.ObjectInUse, `cannot %s "%s" because it is being used by active queries in this session`, command, used.Name)
		}
	}
	return nil
}

func (c *Context) ddlContext() ddl.Context {
	return ddl.Context{Env: &c.Env, Txn: c.Txn, Jobs: c.DB.Jobs, CheckPLpgSQL: func(env *fn.Env, f *catalog.Function) error {
		_, err := c.DB.PLpgSQL(env, f, nil)
		return err
	}}
}
