package arrayfn

import (
	"slices"

	"github.com/dsql-local/dsql-local/sql/types"
)

// Element returns array[s1][s2]..., for subscripts of type int4. It is NULL if
// any argument is, or if there is no such element.
func Element(array types.Value, subscripts []types.Value) types.Value {
	if offset, ok := offsetOf(content(array), subscripts); ok {
		return array.Array().Values[offset]
	}
	return types.Null
}

// offsetOf returns where an element lies among an array's values, if there is one.
func offsetOf(a *types.Array, subscripts []types.Value) (offset int, ok bool) {
	if len(subscripts) != len(a.Dims) {
		return 0, false
	}
	for i, d := range a.Dims {
		s := subscripts[i]
		if s.IsNull() || s.Int() < int64(d.Lower) || s.Int() > int64(d.Upper()) {
			return 0, false
		}
		offset = offset*int(d.Len) + int(s.Int()) - int(d.Lower)
	}
	return offset, true
}

// Slice returns array[l1:u1][l2:u2]..., given the int4 bounds l1, u1, l2, u2
// and so on. It is NULL if any argument is.
func Slice(array types.Value, bounds []types.Value) types.Value {
	if array.IsNull() || slices.ContainsFunc(bounds, types.Value.IsNull) {
		return types.Null
	}
	a := array.Array()
	if len(bounds) > 2*len(a.Dims) {
		return types.NewList(a.Elem, nil)
	}
	dims, skip := make([]types.Dim, len(a.Dims)), make([]int, len(a.Dims))
	for i, d := range a.Dims {
		from, to := int64(d.Lower), int64(d.Upper())
		if 2*i < len(bounds) {
			from, to = max(from, bounds[2*i].Int()), min(to, bounds[2*i+1].Int())
		}
		if from > to {
			return types.NewList(a.Elem, nil)
		}
		dims[i], skip[i] = types.Dim{Lower: 1, Len: int32(to - from + 1)}, int(from)-int(d.Lower)
	}
	return types.NewShapedArray(a.Elem, dims, appendBlock(nil, a.Values, a.Dims, dims, skip))
}

// appendBlock appends the block of a shape that starts skip positions into each dimension.
func appendBlock(dst, values []types.Value, dims, shape []types.Dim, skip []int) []types.Value {
	first, end := skip[0], skip[0]+int(shape[0].Len)
	if len(dims) == 1 {
		return append(dst, values[first:end]...)
	}
	stride := len(values) / int(dims[0].Len)
	for i := first; i < end; i++ {
		dst = appendBlock(dst, values[i*stride:(i+1)*stride], dims[1:], shape[1:], skip[1:])
	}
	return dst
}
