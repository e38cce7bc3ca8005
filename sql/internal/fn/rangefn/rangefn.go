// Package rangefn registers the constructors, operators, functions and
// aggregates of ranges and multiranges.
//
// Most of them treat both kinds alike, as a set: a list of ranges that are in
// order, not empty and apart from each other. A range is a list of at most one.
package rangefn

import (
	"slices"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/fn/arrayfn"
	"github.com/dsql-local/dsql-local/sql/types"
)

var (
	anyRange      = types.AnyRange
	anyMultirange = types.AnyMultirange
	bothKinds     = fn.Args(anyRange, anyMultirange)
)

// Register adds the package's operators, functions, aggregates and casts.
func Register(r *fn.Registry) {
	registerConstructors(r)
	registerBounds(r)
	registerRelations(r)
	registerAlgebra(r)
	registerAggregates(r)
}

// set is a range or a multirange as a list.
type set struct {
	// typ is the type of the ranges.
	typ    *types.Type
	ranges []types.Range
}

// setOf reads a value of a range or multirange type.
func setOf(t *types.Type, v types.Value) set {
	switch {
	case t.Range != nil:
		return set{t.Range, v.Ranges()}
	case v.Range().Empty:
		return set{typ: t}
	}
	return set{t, []types.Range{v.Range()}}
}

func (s set) isEmpty() bool { return len(s.ranges) == 0 }

// hull returns the smallest range that includes s.
func (s set) hull() types.Range {
	if s.isEmpty() {
		return types.Range{Empty: true}
	}
	return types.Range{Lower: s.ranges[0].Lower, Upper: s.ranges[len(s.ranges)-1].Upper}
}

func (s set) multirange() types.Value { return s.typ.Multirange.NewMultirange(slices.Clone(s.ranges)) }

func registerBounds(r *fn.Registry) {
	add := func(name string, result *types.Type, describe func(hull types.Range) types.Value) {
		for _, kind := range bothKinds {
			r.Scalar(name, fn.Args(kind), result, func(c fn.Call, a []types.Value) (types.Value, error) {
				return describe(setOf(c.ArgTypes[0], a[0]).hull()), nil
			})
		}
	}
	add("isempty", types.Bool, func(h types.Range) types.Value { return types.NewBool(h.Empty) })
	add("lower", types.AnyElement, func(h types.Range) types.Value { return h.Lower.Value })
	add("upper", types.AnyElement, func(h types.Range) types.Value { return h.Upper.Value })
	add("lower_inc", types.Bool, func(h types.Range) types.Value { return types.NewBool(h.Lower.Inclusive) })
	add("upper_inc", types.Bool, func(h types.Range) types.Value { return types.NewBool(h.Upper.Inclusive) })
	add("lower_inf", types.Bool, func(h types.Range) types.Value { return types.NewBool(!h.Empty && h.Lower.Value.IsNull()) })
	add("upper_inf", types.Bool, func(h types.Range) types.Value { return types.NewBool(!h.Empty && h.Upper.Value.IsNull()) })
	r.Add(fn.Func{Name: "unnest", Args: fn.Args(anyMultirange), Result: anyRange, Rows: arrayfn.Unnest})
}
