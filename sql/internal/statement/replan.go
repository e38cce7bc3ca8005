package statement

import (
	"sync/atomic"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/activity"
	"github.com/dsql-local/dsql-local/sql/internal/exec"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/optimize"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/table"
	"github.com/dsql-local/dsql-local/sql/types"
)

// maxKeptBytes bounds the arguments and the computed constants of a plan that a replanner keeps.
const maxKeptBytes = 1 << 10

// replanner runs a bound statement by a plan for its arguments. It keeps the last plan,
// and is safe for concurrent use.
type replanner struct {
	bound   plan.Statement
	generic *exec.Program
	last    atomic.Pointer[customPlan]
}

// customPlan is a plan that holds its arguments as constants.
type customPlan struct {
	// args has them by their indexes. PL/pgSQL passes all of its variables, and few are read.
	args   map[int]types.Value
	code   *exec.Program
	access *activity.Plan
}

func (p *customPlan) suits(args []types.Value) bool {
	for i, v := range p.args {
		if !types.Identical(v, args[i]) {
			return false
		}
	}
	return true
}

func (r *replanner) run(env *fn.Env, txn *table.Txn, args []types.Value, yield RowFunc) (int64, error) {
	c, p := Of(env), r.last.Load()
	if p == nil || !p.suits(args) {
		var err error
		p, err = r.plan(c, args)
		// PostgreSQL never folds a SQL function's arguments, so only a row may raise their errors.
		if err != nil && c.function != nil && c.function.Language != catalog.PLpgSQL {
			return r.generic.Run(env, txn, args, yield)
		}
		if err != nil {
			return 0, err
		}
	}
	c.Replanned = p.access
	return p.code.Run(env, txn, args, yield)
}

func (r *replanner) plan(c *Context, args []types.Value) (*customPlan, error) {
	s, madeBefore := r.bound, c.Env.Meter.Made
	if err := c.optimize(&s, optimize.Options{Args: args}); err != nil {
		return nil, err
	}
	code, err := exec.Compile(&s)
	if err != nil {
		return nil, err
	}
	p := &customPlan{map[int]types.Value{}, code, describeAccess(c.Env.Catalog, &s)}
	bytes, mayChange := c.Env.Meter.Made-madeBefore, false
	for _, i := range s.FoldedParams {
		p.args[i] = args[i]
		bytes += args[i].Size()
		mayChange = mayChange || c.InFunction() && args[i].IsArray() // PL/pgSQL changes arrays in place.
	}
	if bytes <= maxKeptBytes && !mayChange {
		r.last.Store(p)
	}
	return p, nil
}
