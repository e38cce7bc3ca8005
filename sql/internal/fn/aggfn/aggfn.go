// Package aggfn holds the aggregates, except those of JSON, and the window
// functions.
package aggfn

import (
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Register adds the package's functions.
func Register(r *fn.Registry) {
	registerGeneral(r)
	registerSums(r)
	registerCollectors(r)
	registerVariances(r)
	registerRegressions(r)
	registerTransitions(r)
	registerOrderedSets(r)
	registerHypotheticals(r)
	registerWindows(r)
}

// add registers an aggregate that skips rows with a NULL, and whose state for
// each group starts as a copy of initial.
func add[State any, Pointer interface {
	*State
	fn.Aggregate
}](r *fn.Registry, name string, args []*types.Type, result *types.Type, initial State) *fn.Func {
	return r.Add(fn.Func{Name: name, Args: args, Result: result, NewAggregate: func(fn.Call) fn.Aggregate {
		state := initial
		return Pointer(&state)
	}})
}
