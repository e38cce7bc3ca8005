package arrayfn

import (
	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

func registerShape(r *fn.Registry) {
	array, withDim := fn.Args(types.AnyArray), fn.Args(types.AnyArray, types.Int4)
	r.Scalar("cardinality", array, types.Int4, func(_ fn.Call, args []types.Value) (types.Value, error) {
		return types.NewInt(int64(len(args[0].Array().Values))), nil
	})
	r.Scalar("array_ndims", array, types.Int4, unlessEmpty(func(a *types.Array) types.Value { return types.NewInt(int64(len(a.Dims))) }))
	r.Scalar("array_dims", array, types.Text, unlessEmpty(func(a *types.Array) types.Value { return types.NewString(string(a.AppendBounds(nil))) }))
	r.Scalar("array_length", withDim, types.Int4, ofDimension(func(d types.Dim) int32 { return d.Len }))
	r.Scalar("array_lower", withDim, types.Int4, ofDimension(func(d types.Dim) int32 { return d.Lower }))
	r.Scalar("array_upper", withDim, types.Int4, ofDimension(types.Dim.Upper))
	r.Scalar("array_to_string", fn.Args(types.AnyArray, types.Text), types.Text, toString).Volatility = catalog.Stable
	nonStrict(r, "array_to_string", fn.Args(types.AnyArray, types.Text, types.Text), types.Text, toString).Volatility = catalog.Stable
	r.Add(fn.Func{Name: "unnest", Args: array, Result: types.AnyElement, Rows: Unnest})
	r.Add(fn.Func{Name: "generate_subscripts", Args: withDim, Result: types.Int4, Rows: subscripts})
	r.Add(fn.Func{Name: "generate_subscripts", Args: fn.Args(types.AnyArray, types.Int4, types.Bool), Result: types.Int4, Rows: subscripts})
}

func unlessEmpty(describe func(*types.Array) types.Value) fn.Eval {
	return func(_ fn.Call, args []types.Value) (types.Value, error) {
		if a := args[0].Array(); len(a.Values) > 0 {
			return describe(a), nil
		}
		return types.Null, nil
	}
}

// dimension returns the dimension of args[0] whose number is args[1].
func dimension(args []types.Value) (types.Dim, bool) {
	dims, n := args[0].Array().Dims, args[1].Int()
	if n < 1 || n > int64(len(dims)) {
		return types.Dim{}, false
	}
	return dims[n-1], true
}

func ofDimension(part func(types.Dim) int32) fn.Eval {
	return func(_ fn.Call, args []types.Value) (types.Value, error) {
		if d, ok := dimension(args); ok {
			return types.NewInt(int64(part(d))), nil
		}
		return types.Null, nil
	}
}

func toString(c fn.Call, args []types.Value) (types.Value, error) {
	if args[0].IsNull() || args[1].IsNull() {
		return types.Null, nil
	}
	var out []byte
	a, separator := args[0].Array(), ""
	for _, e := range a.Values {
		switch {
		case !e.IsNull():
			out = a.Elem.AppendText(append(out, separator...), e, c.Format)
		case len(args) > 2 && !args[2].IsNull():
			out = append(append(out, separator...), args[2].Str()...)
		default:
			continue
		}
		separator = args[1].Str()
		if len(out) > types.MaxValueSize {
			return types.Null, pgerr.New(pgerrcode.ProgramLimitExceeded, "out of memory")
		}
	}
	return types.NewString(string(out)), nil
}

// Unnest yields the elements of an array, or of a value that is held as one.
func Unnest(_ fn.Call, args []types.Value, yield func([]types.Value) error) error {
	row := make([]types.Value, 1)
	for _, row[0] = range args[0].Array().Values {
		if err := yield(row); err != nil {
			return err
		}
	}
	return nil
}

func subscripts(_ fn.Call, args []types.Value, yield func([]types.Value) error) error {
	d, ok := dimension(args)
	switch {
	case !ok:
		return nil
	case len(args) > 2 && args[2].Bool():
		return count(int64(d.Upper()), int64(d.Lower), -1, yield)
	}
	return count(int64(d.Lower), int64(d.Upper()), 1, yield)
}
