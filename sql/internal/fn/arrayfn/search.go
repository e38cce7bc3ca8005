package arrayfn

import (
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// maxPairs is how many pairs of elements are compared before sorting pays.
const maxPairs = 1024

var errSearchInMatrix = pgerr.New(pgerrcode.FeatureNotSupported, "searching for elements in multidimensional arrays is not supported")

func registerSearch(r *fn.Registry) {
	two := fn.Args(types.AnyArray, types.AnyArray)
	r.OperatorFor("@>", r.Scalar("arraycontains", two, types.Bool, func(_ fn.Call, args []types.Value) (types.Value, error) {
		return match(args[0].Array(), args[1].Array(), true)
	}))
	r.OperatorFor("<@", r.Scalar("arraycontained", two, types.Bool, func(_ fn.Call, args []types.Value) (types.Value, error) {
		return match(args[1].Array(), args[0].Array(), true)
	}))
	r.OperatorFor("&&", r.Scalar("arrayoverlap", two, types.Bool, func(_ fn.Call, args []types.Value) (types.Value, error) {
		return match(args[0].Array(), args[1].Array(), false)
	}))
	array, elem := types.AnyCompatibleArray, types.AnyCompatible
	nonStrict(r, "array_position", fn.Args(array, elem), types.Int4, position)
	nonStrict(r, "array_position", fn.Args(array, elem, types.Int4), types.Int4, position)
	nonStrict(r, "array_positions", fn.Args(array, elem), types.Int4.ArrayOf(), positions)
	nonStrict(r, "array_remove", fn.Args(array, elem), array, remove)
	nonStrict(r, "array_replace", fn.Args(array, elem, elem), array, replace)
}

// match reports whether have holds all elements of want, or else any of them.
// NULL matches nothing.
func match(have, want *types.Array, all bool) (types.Value, error) {
	if !have.Elem.Comparable() {
		return types.Null, have.Elem.NoEqualityError()
	}
	compare, values := have.Elem.Comparer(), have.Values
	sorted := len(values)*len(want.Values) > maxPairs && len(want.Values) > 8
	if sorted {
		values = slices.DeleteFunc(slices.Clone(values), types.Value.IsNull)
		slices.SortFunc(values, compare)
	}
	for _, w := range want.Values {
		found := false
		switch {
		case w.IsNull():
		case sorted:
			_, found = slices.BinarySearchFunc(values, w, compare)
		default:
			found = slices.ContainsFunc(values, func(v types.Value) bool { return !v.IsNull() && compare(v, w) == 0 })
		}
		if found != all {
			return types.NewBool(found), nil
		}
	}
	return types.NewBool(all), nil
}

// sameAs returns a test for the elements of a that are not distinct from want.
func sameAs(a *types.Array, want types.Value) (func(types.Value) bool, error) {
	switch {
	case len(a.Values) > 0 && !a.Elem.Comparable():
		return nil, a.Elem.NoEqualityError()
	case want.IsNull():
		return types.Value.IsNull, nil
	}
	return func(v types.Value) bool { return !v.IsNull() && a.Elem.Compare(v, want) == 0 }, nil
}

func position(_ fn.Call, args []types.Value) (types.Value, error) {
	a := content(args[0])
	switch {
	case len(a.Dims) == 0:
		return types.Null, nil
	case len(a.Dims) > 1:
		return types.Null, errSearchInMatrix
	case len(args) > 2 && args[2].IsNull():
		return types.Null, pgerr.New(pgerrcode.NullValueNotAllowedDataException, "initial position must not be null")
	}
	same, err := sameAs(a, args[1])
	if err != nil {
		return types.Null, err
	}
	for i, v := range a.Values {
		if at := int64(a.Dims[0].Lower) + int64(i); (len(args) == 2 || at >= args[2].Int()) && same(v) {
			return types.NewInt(at), nil
		}
	}
	return types.Null, nil
}

func positions(_ fn.Call, args []types.Value) (types.Value, error) {
	if args[0].IsNull() {
		return types.Null, nil
	}
	a := args[0].Array()
	if len(a.Dims) > 1 {
		return types.Null, errSearchInMatrix
	}
	same, err := sameAs(a, args[1])
	if err != nil {
		return types.Null, err
	}
	var found []types.Value
	for i, v := range a.Values {
		if same(v) {
			found = append(found, types.NewInt(int64(a.Dims[0].Lower)+int64(i)))
		}
	}
	return types.NewList(types.Int4, found), nil
}

func remove(_ fn.Call, args []types.Value) (types.Value, error) {
	a := content(args[0])
	switch {
	case len(a.Dims) == 0:
		return args[0], nil
	case len(a.Dims) > 1:
		return types.Null, pgerr.New(pgerrcode.FeatureNotSupported, "removing elements from multidimensional arrays is not supported")
	}
	same, err := sameAs(a, args[1])
	if err != nil {
		return types.Null, err
	}
	kept := slices.DeleteFunc(slices.Clone(a.Values), same)
	return types.NewShapedArray(a.Elem, []types.Dim{{Lower: a.Dims[0].Lower, Len: int32(len(kept))}}, kept), nil
}

func replace(_ fn.Call, args []types.Value) (types.Value, error) {
	if args[0].IsNull() {
		return types.Null, nil
	}
	same, err := sameAs(args[0].Array(), args[1])
	if err != nil {
		return types.Null, err
	}
	return types.MapArray(args[0], args[0].Array().Elem, func(v types.Value) (types.Value, error) {
		if same(v) {
			return args[2], nil
		}
		return v, nil
	})
}
