// Package arrayfn holds the functions and operators of arrays, their
// subscripting, and the series of numbers.
package arrayfn

import (
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Register adds the package's functions and operators.
func Register(r *fn.Registry) {
	registerShape(r)
	registerBuild(r)
	registerSearch(r)
	registerSeries(r)
}

// nonStrict registers an immutable function that is called on NULL too.
func nonStrict(r *fn.Registry, name string, args []*types.Type, result *types.Type, eval fn.Eval) *fn.Func {
	return r.Add(fn.Func{Name: name, Args: args, Result: result, Eval: eval, CalledOnNull: true})
}

// content returns an array's content, which for NULL is empty.
func content(v types.Value) *types.Array {
	if v.IsNull() {
		return &types.Array{}
	}
	return v.Array()
}
