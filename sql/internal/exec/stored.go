package exec

import (
	"slices"
	"sync"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// CompileExpr compiles an expression without subqueries into a function of a
// table's row, which is safe for concurrent use. In a domain's constraint,
// VALUE is the row's first column.
func CompileExpr(e plan.Expr) (eval func(*fn.Env, []types.Value) (types.Value, error), err error) {
	defer pgerr.Catch(&err)
	reads := plan.Reads(e)
	if plan.Contains(e, func(e plan.Expr) bool { _, ok := e.(*plan.Operand); return ok }) {
		reads.Add(1)
	}
	columns := reads.List()
	c := &compiler{operand: 1, stored: true}
	if len(columns) > 0 {
		c.values = int(slices.Max(columns)) + 1
	}
	compiled, shape := c.expr(e), c.shape
	var idle sync.Pool
	return func(env *fn.Env, row []types.Value) (v types.Value, err error) {
		defer pgerr.Catch(&err)
		r, ok := idle.Get().(*storedRun)
		if !ok || r.floatDigits != env.Format.ExtraFloatDigits {
			r = &storedRun{floatDigits: env.Format.ExtraFloatDigits}
			r.fit(shape)
		}
		r.env = env
		for _, id := range columns {
			r.frame[id] = types.Null
			if int(id) <= len(row) {
				r.frame[id] = row[id-1]
			}
		}
		v = compiled(&r.run)
		r.env = nil
		idle.Put(r)
		return v, nil
	}, nil
}

// storedRun evaluates a stored expression. It keeps the values of constant parts
// from row to row, and passes between connections and forks, so those parts may
// depend on nothing of theirs. Users' functions never count as constant here.
type storedRun struct {
	run
	// floatDigits is the one setting that immutable built-in functions follow.
	floatDigits int
}
