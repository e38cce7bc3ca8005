package rangefn

import (
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

func registerAlgebra(r *fn.Registry) {
	for _, kind := range bothKinds {
		r.Operator("+", fn.Args(kind, kind), kind, combining(union, "result of range union would not be contiguous"))
		r.Operator("-", fn.Args(kind, kind), kind, combining(difference, "result of range difference would not be contiguous"))
		r.Operator("*", fn.Args(kind, kind), kind, combining(intersection, ""))
	}
	r.Scalar("range_merge", fn.Args(anyRange, anyRange), anyRange, func(c fn.Call, a []types.Value) (types.Value, error) {
		t := c.ResultType
		return t.NewRange(union(setOf(t, a[0]), setOf(t, a[1])).hull())
	})
	r.Scalar("range_merge", fn.Args(anyMultirange), anyRange, func(c fn.Call, a []types.Value) (types.Value, error) {
		return c.ResultType.NewRange(setOf(c.ArgTypes[0], a[0]).hull())
	})
}

// combining applies op to two ranges or two multiranges. gap is the message for
// a result that one range cannot hold.
func combining(op func(a, b set) set, gap string) fn.Eval {
	return func(c fn.Call, a []types.Value) (types.Value, error) {
		t := c.ResultType
		result := op(setOf(t, a[0]), setOf(t, a[1]))
		if t.Range == nil && len(result.ranges) > 1 {
			return types.Null, pgerr.New(pgerrcode.DataException, "%s", gap)
		}
		return result.as(t)
	}
}

// as returns s as a value of a range or multirange type.
func (s set) as(t *types.Type) (types.Value, error) {
	if t.Range != nil {
		return s.multirange(), nil
	}
	return t.NewRange(s.hull())
}

func union(a, b set) set {
	return set{a.typ, a.typ.Multirange.NewMultirange(slices.Concat(b.ranges, a.ranges)).Ranges()}
}

func intersection(a, b set) set {
	t, common := a.typ, set{typ: a.typ}
	for xs, ys := a.ranges, b.ranges; len(xs) > 0 && len(ys) > 0; {
		part, y := xs[0], ys[0]
		if t.CompareBounds(y.Lower, part.Lower) > 0 {
			part.Lower = y.Lower
		}
		if t.CompareBounds(y.Upper, part.Upper) < 0 {
			part.Upper, ys = y.Upper, ys[1:]
		} else {
			xs = xs[1:]
		}
		if t.CompareBounds(part.Lower, part.Upper) <= 0 {
			common.ranges = append(common.ranges, part)
		}
	}
	return common
}

func difference(a, b set) set { return intersection(a, complement(b)) }

// complement returns the gaps before, between and after the ranges of s.
func complement(s set) set {
	gaps, start := set{typ: s.typ}, types.Bound{}
	for _, r := range s.ranges {
		if !r.Lower.Value.IsNull() {
			gaps.ranges = append(gaps.ranges, types.Range{Lower: start, Upper: outside(r.Lower)})
		}
		if r.Upper.Value.IsNull() {
			return gaps
		}
		start = outside(r.Upper)
	}
	gaps.ranges = append(gaps.ranges, types.Range{Lower: start, Upper: types.Bound{IsUpper: true}})
	return gaps
}

// outside returns the bound of the range that touches b from the other side.
func outside(b types.Bound) types.Bound {
	return types.Bound{Value: b.Value, Inclusive: !b.Inclusive, IsUpper: !b.IsUpper}
}
