package statement

import (
	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/ddl"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

// compileDDL returns the program of a statement that package ddl runs. It has
// no plan: names are resolved each time that it runs.
func compileDDL(stmt parse.Statement) *Program {
	p := &Program{Command: ddl.Tag(stmt), Effect: ChangesCatalog}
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
		result, err := ddl.Execute(c.ddlContext(), stmt)
		if err == nil && stmt.Async && result.JobID != "" {
			err = yield([]types.Value{types.NewString(result.JobID)})
		}
		return Tag{Command: result.Tag}, err
	}
	return p
}

func (c *Context) ddlContext() ddl.Context {
	return ddl.Context{Env: &c.Env, Txn: c.Txn, Jobs: c.DB.Jobs, CheckPLpgSQL: func(env *fn.Env, f *catalog.Function) error {
		_, err := c.DB.PLpgSQL(env, f, nil)
		return err
	}}
}
