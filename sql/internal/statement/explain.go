package statement

import (
	"time"

	pg "github.com/pganalyze/pg_query_go/v5"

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
	params.Fixed = params.Fixed && !options.GenericPlan
	s, err := params.bind(&c.Env, stmt.Query)
	if err != nil {
		return nil, err
	}
	bound := *s
	if err := c.optimize(s, optimize.Options{Explain: true}); err != nil {
		return nil, err
	}
	planning := time.Since(start)
	p := c.planned(s, func(c *Context, args []types.Value, yield RowFunc) (Tag, error) {
		shown := s
		if len(args) > 0 && !options.GenericPlan {
			shown = new(bound)
			if err := c.optimize(shown, optimize.Options{Explain: true, Args: args}); err != nil {
				return Tag{}, err
			}
		}
		return Tag{Command: "EXPLAIN"}, explain.Run(&c.Env, c.Txn, options, shown, args, planning, yield)
	})
	// Its estimates and its planning time are of this moment.
	p.private, p.utility = true, "EXPLAIN"
	p.Result = Result{HasRows: true, Columns: []types.Field{options.Field()}}
	if !options.Analyze {
		p.Effect, p.Plan = Reads, nil
	}
	return p, nil
}
