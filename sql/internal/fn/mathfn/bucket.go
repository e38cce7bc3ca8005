package mathfn

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// histogram computes width_bucket for one type.
type histogram struct {
	typ *types.Type
	// classify reports whether a value is NaN, and whether it is infinite.
	classify func(types.Value) (nan, infinite bool)
	// inner returns the bucket, counted from 0, of a value between the bounds.
	inner func(v, from, to types.Value, count int64) (int64, error)
}

func registerBuckets(r *fn.Registry) {
	for _, h := range []histogram{{types.Float8, classifyFloat, floatBucket}, {types.Numeric, classifyNumeric, numericBucket}} {
		r.Scalar("width_bucket", fn.Args(h.typ, h.typ, h.typ, types.Int4), types.Int4, h.bucket)
	}
	r.Scalar("width_bucket", fn.Args(types.AnyCompatible, types.AnyCompatibleArray), types.Int4, thresholdBucket)
}

func (h histogram) bucket(_ fn.Call, a []types.Value) (types.Value, error) {
	v, from, to, count := a[0], a[1], a[2], a[3].Int()
	if problem := h.check(v, from, to, count); problem != "" {
		return types.Null, pgerr.New(pgerrcode.InvalidArgumentForWidthBucketFunction, "%s", problem)
	}
	switch direction := h.typ.Compare(to, from); {
	case h.typ.Compare(v, from)*direction < 0:
		return types.NewInt(0), nil
	case h.typ.Compare(v, to)*direction >= 0:
		return widthOf(types.Int4).fit(count+1, true)
	}
	n, err := h.inner(v, from, to, count)
	return types.NewInt(min(n+1, count)), err
}

func (h histogram) check(v, from, to types.Value, count int64) (problem string) {
	valueNaN, _ := h.classify(v)
	fromNaN, fromInfinite := h.classify(from)
	toNaN, toInfinite := h.classify(to)
	switch {
	case count <= 0:
		return "count must be greater than zero"
	case valueNaN || fromNaN || toNaN:
		return "operand, lower bound, and upper bound cannot be NaN"
	case fromInfinite || toInfinite:
		return "lower and upper bounds must be finite"
	case h.typ.Compare(from, to) == 0:
		return "lower bound cannot equal upper bound"
	}
	return ""
}

func classifyFloat(v types.Value) (nan, infinite bool) {
	return math.IsNaN(v.Float()), isInf(v.Float())
}

func classifyNumeric(v types.Value) (nan, infinite bool) {
	return types.NumericIsNaN(v), !types.NumericIsFinite(v)
}

func floatBucket(v, from, to types.Value, count int64) (int64, error) {
	x, low, high := v.Float(), from.Float(), to.Float()
	if isInf(high - low) {
		x, low, high = x/2, low/2, high/2
	}
	return int64(float64(count) * ((x - low) / (high - low))), nil
}

func numericBucket(v, from, to types.Value, count int64) (int64, error) {
	offset, offsetErr := types.NumericSub(v, from)
	span, spanErr := types.NumericSub(to, from)
	if err := cmp.Or(offsetErr, spanErr); err != nil {
		return 0, err
	}
	scaled, err := types.NumericMul(offset, types.NumericFromInt(count))
	if err != nil {
		return 0, err
	}
	bucket, err := types.NumericQuo(scaled, span)
	if err != nil {
		return 0, err
	}
	n, _ := types.NumericInt(bucket) // it is below count
	return n, nil
}

func thresholdBucket(c fn.Call, a []types.Value) (types.Value, error) {
	t, thresholds := c.ArgTypes[0], a[1].Array()
	switch {
	case len(thresholds.Dims) > 1:
		return types.Null, pgerr.New(pgerrcode.ArraySubscriptError, "thresholds must be one-dimensional array")
	case slices.ContainsFunc(thresholds.Values, types.Value.IsNull):
		return types.Null, pgerr.New(pgerrcode.NullValueNotAllowedDataException, "thresholds array must not contain NULLs")
	case !t.Comparable():
		return types.Null, t.NoOrderError()
	}
	n := sort.Search(len(thresholds.Values), func(i int) bool { return t.Compare(a[0], thresholds.Values[i]) < 0 })
	return types.NewInt(int64(n)), nil
}
