package exec

import (
	"slices"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Scalar is a compiled expression of parameters alone. It reads no table, so it
// needs neither a view of the data nor a transaction. It is safe for concurrent use.
type Scalar struct {
	shape shape
	eval  expr
}

// CompileScalar compiles an expression without columns or subqueries.
func CompileScalar(e plan.Expr) (s *Scalar, err error) {
	defer pgerr.Catch(&err)
	c := &compiler{oneShot: true}
	eval := c.expr(e)
	return &Scalar{c.shape, eval}, nil
}

// Evaluator holds the scratch values of one Scalar at a time.
type Evaluator struct{ r run }

// Eval computes a scalar, or raises its error.
func (e *Evaluator) Eval(s *Scalar, env *fn.Env, params []types.Value) types.Value {
	r := &e.r
	if len(r.frame) < s.shape.values || len(r.states) < s.shape.states {
		r.fit(shape{values: max(len(r.frame), s.shape.values), states: max(len(r.states), s.shape.states)})
	}
	if s.shape.states > 0 {
		clear(r.states)
	}
	r.env, r.params = env, params
	return s.eval(r)
}

// Release lets go of the values that the evaluator has seen.
func (e *Evaluator) Release() {
	clear(e.r.frame)
	clear(e.r.states)
	e.r.params = nil
}

// Matches tests a condition without subqueries or parameters on some encoded rows,
// whose columns have the given IDs, and calls yield with the number of each that meets it.
func Matches(env *fn.Env, cond plan.Expr, columns []plan.ColumnID, rows []string, yield func(row int)) (err error) {
	defer pgerr.Catch(&err)
	c := &compiler{shape: shape{values: int(slices.Max(columns)) + 1}}
	holds := c.test(cond)
	r := (&Program{shape: c.shape}).start(env, nil)
	defer r.finish()
	for i, row := range rows {
		if err := types.DecodeColumns(row, columns, r.frame); err != nil {
			return err
		}
		if holds(r) {
			yield(i)
		}
	}
	return nil
}
