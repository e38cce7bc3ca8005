package arrayfn

import (
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

func subscriptError(message string) error {
	return pgerr.New(pgerrcode.ArraySubscriptError, "%s", message)
}

// SetElement returns what array[s1][s2]... := item leaves. Unless owned is nil, it
// says whether the caller alone refers to the array, which is then changed in place.
func SetElement(array types.Value, elem *types.Type, subscripts []types.Value, item types.Value, owned *bool) (types.Value, error) {
	a := content(array)
	if len(a.Dims) > 0 && len(a.Dims) != len(subscripts) {
		return types.Null, types.ErrSubscriptCount
	}
	if offset, exists := offsetOf(a, subscripts); exists {
		return setRun(array, offset, owned, item), nil
	}
	if len(a.Dims) == 1 {
		return extend(array, subscripts[0].Int(), item)
	}
	subscripts = slices.Clone(subscripts)
	return setBlock(a, elem, subscripts, subscripts, []types.Value{item})
}

// setRun returns an array with other elements from an offset on. A caller that gets a
// copy owns that.
func setRun(array types.Value, offset int, owned *bool, items ...types.Value) types.Value {
	if owned != nil && *owned {
		return types.OverwriteElements(array, offset, items...)
	}
	if owned != nil {
		*owned = true
	}
	return types.ReplaceElements(array, offset, items...)
}

// extend returns a list with items from a subscript on. They lie wholly outside it.
func extend(list types.Value, from int64, items ...types.Value) (types.Value, error) {
	first, last := int64(list.Array().Dims[0].Lower), int64(list.Array().Dims[0].Upper())
	dim := between(min(first, from), max(last, from+int64(len(items))-1))
	if _, err := types.CountElements([]types.Dim{dim}); err != nil {
		return types.Null, err
	}
	if from < first {
		return types.Prepend(list, dim, items...), nil
	}
	return types.Append(list, dim, items...), nil
}

// SetSlice returns what array[l1:u1][l2:u2]... := source leaves. An omitted bound is NULL,
// and owned is as for SetElement.
func SetSlice(array types.Value, elem *types.Type, lower, upper []types.Value, source types.Value, owned *bool) (types.Value, error) {
	a := content(array)
	switch {
	case source.IsNull():
		return types.NewShapedArray(elem, a.Dims, slices.Clone(a.Values)), nil
	case len(a.Dims) > 0 && len(a.Dims) < len(upper):
		return types.Null, types.ErrSubscriptCount
	case len(a.Dims) == 0 && slices.ContainsFunc(slices.Concat(lower, upper), types.Value.IsNull):
		return types.Null, subscriptError("array slice subscript must provide both boundaries")
	}
	items := source.Array().Values
	if len(a.Dims) == 1 {
		first, last := int64(a.Dims[0].Lower), int64(a.Dims[0].Upper())
		switch from, to := boundOr(lower[0], first), boundOr(upper[0], last); {
		case from > to || to-from >= int64(len(items)): // setBlock has the errors.
		case first <= from && to <= last:
			return setRun(array, int(from-first), owned, items[:to-from+1]...), nil
		case to < first || last < from:
			return extend(array, from, items[:to-from+1]...)
		}
	}
	return setBlock(a, elem, lower, upper, items)
}

// setBlock returns a copy of a with new values between two corners. Only an empty
// array or a list can grow to hold them.
func setBlock(a *types.Array, elem *types.Type, lower, upper, source []types.Value) (types.Value, error) {
	if len(upper) > types.MaxDims {
		return types.Null, types.TooManyDimsError(len(upper))
	}
	block := make([]types.Dim, max(len(a.Dims), len(upper)))
	copy(block, a.Dims)
	dims := slices.Clone(block)
	for i := range upper {
		first, last := int64(block[i].Lower), int64(block[i].Upper())
		from, to := boundOr(lower[i], first), boundOr(upper[i], last)
		switch {
		case from > to:
			return types.Null, subscriptError("upper bound cannot be less than lower bound")
		case len(a.Dims) == 0:
			first, last = from, to
		case len(a.Dims) > 1 && (from < first || to > last):
			return types.Null, subscriptError("array subscript out of range")
		}
		block[i], dims[i] = between(from, to), between(min(first, from), max(last, to))
	}
	count, err := types.CountElements(dims)
	if err != nil {
		return types.Null, err
	}
	if needed, _ := types.CountElements(block); len(source) < needed { // The block is no larger than the whole.
		return types.Null, subscriptError("source array too small")
	}
	values := make([]types.Value, count)
	if len(a.Dims) > 0 {
		fillBlock(values, dims, a.Dims, a.Values)
	}
	fillBlock(values, dims, block, source)
	return types.NewShapedArray(elem, dims, values), nil
}

// between returns the dimension with those bounds. A length past the limit only stays past it.
func between(first, last int64) types.Dim {
	return types.Dim{Lower: int32(first), Len: int32(min(last-first, int64(types.MaxArrayLen)) + 1)}
}

func boundOr(bound types.Value, omitted int64) int64 {
	if bound.IsNull() {
		return omitted
	}
	return bound.Int()
}

// fillBlock copies from source into a block of an array, and returns what is left of source.
func fillBlock(values []types.Value, dims, block []types.Dim, source []types.Value) []types.Value {
	first := int(block[0].Lower) - int(dims[0].Lower)
	end := first + int(block[0].Len)
	if len(dims) == 1 {
		return source[copy(values[first:end], source):]
	}
	stride := len(values) / int(dims[0].Len)
	for i := first; i < end; i++ {
		source = fillBlock(values[i*stride:(i+1)*stride], dims[1:], block[1:], source)
	}
	return source
}
