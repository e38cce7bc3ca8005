package arrayfn

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

var (
	errNotAList     = pgerr.New(pgerrcode.DataException, "argument must be empty or one-dimensional array")
	errIncompatible = pgerr.New(pgerrcode.ArraySubscriptError, "cannot concatenate incompatible arrays")
)

func registerBuild(r *fn.Registry) {
	array, elem, ints := types.AnyCompatibleArray, types.AnyCompatible, types.Int4.ArrayOf()
	r.OperatorFor("||", nonStrict(r, "array_append", fn.Args(array, elem), array, appendElement))
	r.OperatorFor("||", nonStrict(r, "array_prepend", fn.Args(elem, array), array, prependElement))
	r.OperatorFor("||", nonStrict(r, "array_cat", fn.Args(array, array), array, concatenate))
	nonStrict(r, "array_fill", fn.Args(types.AnyElement, ints), types.AnyArray, fill)
	nonStrict(r, "array_fill", fn.Args(types.AnyElement, ints, ints), types.AnyArray, fill)
	r.Scalar("trim_array", fn.Args(types.AnyArray, types.Int4), types.AnyArray, trim)
	r.Scalar("array_sample", fn.Args(types.AnyArray, types.Int4), types.AnyArray, sample).Volatility = catalog.Volatile
	r.Scalar("array_shuffle", fn.Args(types.AnyArray), types.AnyArray, shuffle).Volatility = catalog.Volatile
}

// Stack returns ARRAY[a, b, ...] for arrays of elem: an array with one dimension more.
func Stack(elem *types.Type, arrays []types.Value) (types.Value, error) {
	var inner []types.Dim
	parts := make([][]types.Value, len(arrays))
	for i, v := range arrays {
		a := content(v)
		if i > 0 && !slices.Equal(a.Dims, inner) {
			return types.Null, pgerr.New(pgerrcode.ArraySubscriptError, "multidimensional arrays must have array expressions with matching dimensions")
		}
		inner, parts[i] = a.Dims, a.Values
	}
	return join(elem, append([]types.Dim{{Lower: 1, Len: int32(len(arrays))}}, inner...), parts...)
}

// join returns an array of a shape that it checks before it copies the parts.
func join(elem *types.Type, dims []types.Dim, parts ...[]types.Value) (types.Value, error) {
	if _, err := types.CountElements(dims); err != nil {
		return types.Null, err
	}
	return types.NewShapedArray(elem, dims, slices.Concat(parts...)), nil
}

// lengthened returns the dimension of a list that gains one element.
func lengthened(a *types.Array) (types.Dim, error) {
	if len(a.Dims) > 1 {
		return types.Dim{}, errNotAList
	}
	dim := types.Dim{Lower: 1, Len: int32(len(a.Values)) + 1}
	if len(a.Dims) == 1 {
		dim.Lower = a.Dims[0].Lower
	}
	_, err := types.CountElements([]types.Dim{dim})
	return dim, err
}

func appendElement(c fn.Call, args []types.Value) (types.Value, error) {
	dim, err := lengthened(content(args[0]))
	switch {
	case err != nil:
		return types.Null, err
	case dim.Len == 1:
		return types.NewList(c.ResultType.Elem, []types.Value{args[1]}), nil
	}
	return types.Append(args[0], dim, args[1]), nil
}

func prependElement(c fn.Call, args []types.Value) (types.Value, error) {
	dim, err := lengthened(content(args[1]))
	switch {
	case err != nil:
		return types.Null, err
	case dim.Lower == math.MinInt32:
		return types.Null, types.Int4.RangeError()
	case dim.Len == 1:
		return types.NewList(c.ResultType.Elem, []types.Value{args[0]}), nil
	}
	return types.Prepend(args[1], dim, args[0]), nil
}

func concatenate(_ fn.Call, args []types.Value) (types.Value, error) {
	a, b := content(args[0]), content(args[1])
	switch {
	case len(a.Dims) == 0 && !args[1].IsNull():
		return args[1], nil
	case len(b.Dims) == 0:
		return args[0], nil
	}
	high, low := a.Dims, b.Dims
	if len(high) < len(low) {
		high, low = low, high
	}
	dims := slices.Clone(high)
	switch {
	case len(high) > len(low)+1:
		return types.Null, errIncompatible.WithDetail("Arrays of %d and %d dimensions are not compatible for concatenation.", len(a.Dims), len(b.Dims))
	case len(high) > len(low) && !slices.Equal(high[1:], low):
		return types.Null, errIncompatible.WithDetail("Arrays with differing dimensions are not compatible for concatenation.")
	case len(high) > len(low):
		dims[0].Len++
	case !slices.Equal(high[1:], low[1:]):
		return types.Null, errIncompatible.WithDetail("Arrays with differing element dimensions are not compatible for concatenation.")
	default:
		dims[0].Len += low[0].Len
	}
	switch _, err := types.CountElements(dims); {
	case err != nil || len(dims) > 1:
		return join(a.Elem, dims, a.Values, b.Values)
	case len(a.Values) < len(b.Values):
		return types.Prepend(args[1], dims[0], a.Values...), nil
	}
	return types.Append(args[0], dims[0], b.Values...), nil
}

func fill(c fn.Call, args []types.Value) (types.Value, error) {
	dims, err := readShape(args[1:])
	if err != nil {
		return types.Null, err
	}
	n, err := types.CountElements(dims)
	if err != nil {
		return types.Null, err
	}
	if err := c.Env.Expect(n * types.Null.Size()); err != nil {
		return types.Null, err
	}
	return types.NewShapedArray(c.ResultType.Elem, dims, slices.Repeat(args[:1], n)), nil
}

// readShape reads an array of lengths and, if there is one, an array of lower bounds.
func readShape(args []types.Value) ([]types.Dim, error) {
	if slices.ContainsFunc(args, types.Value.IsNull) {
		return nil, pgerr.New(pgerrcode.NullValueNotAllowedDataException, "dimension array or low bound array cannot be null")
	}
	lengths := args[0].Array().Values
	for _, v := range args {
		switch a := v.Array(); {
		case len(a.Dims) > 1:
			return nil, types.ErrSubscriptCount.WithDetail("Dimension array must be one dimensional.")
		case slices.ContainsFunc(a.Values, types.Value.IsNull):
			return nil, pgerr.New(pgerrcode.NullValueNotAllowedDataException, "dimension values cannot be null")
		case len(a.Values) != len(lengths):
			return nil, types.ErrSubscriptCount.WithDetail("Low bound array has different size than dimensions array.")
		}
	}
	dims := make([]types.Dim, len(lengths))
	for i, n := range lengths {
		dims[i] = types.Dim{Lower: 1, Len: int32(n.Int())}
		if len(args) > 1 {
			dims[i].Lower = int32(args[1].Array().Values[i].Int())
		}
	}
	return dims, nil
}

// outerLen returns the length of the first dimension.
func outerLen(a *types.Array) int64 {
	if len(a.Dims) == 0 {
		return 0
	}
	return int64(a.Dims[0].Len)
}

func trim(_ fn.Call, args []types.Value) (types.Value, error) {
	a, n := args[0].Array(), args[1].Int()
	switch {
	case n < 0 || n > outerLen(a):
		return types.Null, pgerr.New(pgerrcode.ArraySubscriptError, "number of elements to trim must be between 0 and %d", outerLen(a))
	case len(a.Dims) == 0:
		return args[0], nil
	}
	return Slice(args[0], []types.Value{types.NewInt(math.MinInt32), types.NewInt(int64(a.Dims[0].Upper()) - n)}), nil
}

func sample(_ fn.Call, args []types.Value) (types.Value, error) {
	a, n := args[0].Array(), args[1].Int()
	switch {
	case n < 0 || n > outerLen(a):
		return types.Null, pgerr.InvalidParameter("sample size must be between 0 and %d", outerLen(a))
	case n == 0:
		return types.NewList(a.Elem, nil), nil
	}
	return draw(a, types.Dim{Lower: 1, Len: int32(n)})
}

func shuffle(_ fn.Call, args []types.Value) (types.Value, error) {
	if a := args[0].Array(); len(a.Dims) > 0 {
		return draw(a, a.Dims[0])
	}
	return args[0], nil
}

// draw fills a new first dimension with random items of a's, without repeating one.
func draw(a *types.Array, outer types.Dim) (types.Value, error) {
	items := slices.Collect(slices.Chunk(a.Values, len(a.Values)/int(outerLen(a))))
	rand.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return join(a.Elem, append([]types.Dim{outer}, a.Dims[1:]...), items[:outer.Len]...)
}
