package statement

import (
	"time"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/explain"
	"github.com/dsql-local/dsql-local/sql/internal/optimize"
	"github.com/dsql-local/dsql-local/sql/types"
)

func (c *Context) compileExplain(stmt *pg.ExplainStmt, params Parameters) (*Program, error) {
	options, err := explain.ParseOptions(stmt)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	s, err := bind.Statement(&c.Env, stmt.Query, params.Declared, !params.Fixed || options.GenericPlan)
	if err != nil {
		return nil, err
	}
	if err := optimize.Statement(&c.Env, s, c.rowCount); err != nil {
		return nil, err
	}
	planning := time.Since(start)
	p := c.planned(s, func(c *Context, args []types.Value, yield RowFunc) (Tag, error) {
		return Tag{Command: "EXPLAIN"}, explain.Run(&c.Env, c.Txn, options, s, args, planning, yield)
	})
	// Its estimates and its planning time are of this moment.
	p.private = true
	p.Result = Result{HasRows: true, Columns: []types.Field{options.Field()}}
	if !options.Analyze {
		p.Effect = Reads
	}
	return p, nil
}
