package rangefn

import (
	"slices"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

func registerRelations(r *fn.Registry) {
	add := func(name string, holds func(a, b set) bool) {
		for _, left := range bothKinds {
			for _, right := range bothKinds {
				r.Operator(name, fn.Args(left, right), types.Bool, func(c fn.Call, a []types.Value) (types.Value, error) {
					return types.NewBool(holds(setOf(c.ArgTypes[0], a[0]), setOf(c.ArgTypes[1], a[1]))), nil
				})
			}
		}
	}
	add("@>", contains)
	add("<@", func(a, b set) bool { return contains(b, a) })
	add("&&", func(a, b set) bool { return !intersection(a, b).isEmpty() })
	add("<<", byHulls(func(t *types.Type, a, b types.Range) bool { return t.CompareBounds(a.Upper, b.Lower) < 0 }))
	add(">>", byHulls(func(t *types.Type, a, b types.Range) bool { return t.CompareBounds(a.Lower, b.Upper) > 0 }))
	add("&<", byHulls(func(t *types.Type, a, b types.Range) bool { return t.CompareBounds(a.Upper, b.Upper) <= 0 }))
	add("&>", byHulls(func(t *types.Type, a, b types.Range) bool { return t.CompareBounds(a.Lower, b.Lower) >= 0 }))
	add("-|-", byHulls(func(t *types.Type, a, b types.Range) bool {
		return t.Adjacent(a.Upper, b.Lower) || t.Adjacent(b.Upper, a.Lower)
	}))
	for _, kind := range bothKinds {
		r.Operator("@>", fn.Args(kind, types.AnyElement), types.Bool, containsElement(0, 1))
		r.Operator("<@", fn.Args(types.AnyElement, kind), types.Bool, containsElement(1, 0))
	}
}

// byHulls makes a relation that looks only at the outermost bounds, and that is
// false of an empty set.
func byHulls(holds func(t *types.Type, a, b types.Range) bool) func(a, b set) bool {
	return func(a, b set) bool { return !a.isEmpty() && !b.isEmpty() && holds(a.typ, a.hull(), b.hull()) }
}

func contains(a, b set) bool {
	for _, inner := range b.ranges {
		// Only the first range that ends no sooner can include it.
		i, _ := slices.BinarySearchFunc(a.ranges, inner.Upper, func(r types.Range, end types.Bound) int {
			return a.typ.CompareBounds(r.Upper, end)
		})
		if i == len(a.ranges) || a.typ.CompareBounds(a.ranges[i].Lower, inner.Lower) > 0 {
			return false
		}
	}
	return true
}

// containsElement takes the places of the two arguments.
func containsElement(container, element int) fn.Eval {
	return func(c fn.Call, a []types.Value) (types.Value, error) {
		at := types.Bound{Value: a[element], Inclusive: true}
		point := set{ranges: []types.Range{{Lower: at, Upper: at}}}
		return types.NewBool(contains(setOf(c.ArgTypes[container], a[container]), point)), nil
	}
}
