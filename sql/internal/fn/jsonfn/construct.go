package jsonfn

import (
	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

var errNullKey = pgerr.New(pgerrcode.NullValueNotAllowedDataException, "null value not allowed for object key")

// registerConstructors adds those of json or jsonb. The SQL standard's
// JSON_ARRAY and JSON_OBJECT are pg_json_array and pg_json_object, whose first
// two arguments say ABSENT ON NULL and WITH UNIQUE KEYS.
func registerConstructors(r *fn.Registry, t *types.Type) {
	add := func(name string, fixed []*types.Type, eval fn.Eval) {
		f := fn.Func{Name: name, Args: fixed, Result: t, CalledOnNull: true, Eval: eval}
		addStable(r, f)
		f.Args, f.Variadic = append(fixed, types.Any), true
		addStable(r, f)
	}
	for _, kind := range []string{"array", "object"} {
		object := kind == "object"
		add(t.Name+"_build_"+kind, nil, func(c fn.Call, args []types.Value) (types.Value, error) {
			return build(newBuilder(t, layout{object: object}, c.Format), c.ArgTypes, args)
		})
		add("pg_"+t.Name+"_"+kind, fn.Args(types.Bool, types.Bool), func(c fn.Call, args []types.Value) (types.Value, error) {
			l := layout{object: object, skipNulls: args[0].IsTrue(), unique: args[1].IsTrue()}
			return build(newBuilder(t, l, c.Format), c.ArgTypes[2:], args[2:])
		})
	}
	r.Scalar(t.Name+"_object", fn.Args(textArray), t, objectOfPairs)
	r.Scalar(t.Name+"_object", fn.Args(textArray, textArray), t, objectOfLists)
}

func build(b builder, argTypes []*types.Type, args []types.Value) (types.Value, error) {
	if b.object && len(args)%2 != 0 {
		name := "json_build_object"
		if b.binary {
			name = "jsonb_build_object"
		}
		return types.Null, pgerr.InvalidParameter("argument list must have even number of elements").
			WithHint("The arguments of %s() must consist of alternating keys and values.", name)
	}
	for i := 0; i < len(args); i++ {
		var err error
		switch {
		case !b.object:
			err = b.add("", argTypes[i], args[i])
		case args[i].IsNull() && b.binary:
			err = pgerr.InvalidParameter("argument %d: key must not be null", i+1)
		case args[i].IsNull():
			err = errNullKey
		default:
			err = b.addMember(argTypes[i], args[i], argTypes[i+1], args[i+1])
			i++
		}
		if err != nil {
			return types.Null, err
		}
	}
	return b.result()
}

func objectOfPairs(c fn.Call, args []types.Value) (types.Value, error) {
	a := args[0].Array()
	switch {
	case len(a.Dims) > 2:
		return types.Null, types.ErrSubscriptCount
	case len(a.Dims) == 2 && a.Dims[1].Len != 2:
		return types.Null, pgerr.New(pgerrcode.ArraySubscriptError, "array must have two columns")
	case len(a.Values)%2 != 0:
		return types.Null, pgerr.New(pgerrcode.ArraySubscriptError, "array must have even number of elements")
	}
	return objectOfTexts(c, len(a.Values)/2, func(i int) (key, value types.Value) { return a.Values[2*i], a.Values[2*i+1] })
}

func objectOfLists(c fn.Call, args []types.Value) (types.Value, error) {
	keys, values := args[0].Array(), args[1].Array()
	switch {
	case len(keys.Dims) > 1 || len(keys.Dims) != len(values.Dims):
		return types.Null, types.ErrSubscriptCount
	case len(keys.Values) != len(values.Values):
		return types.Null, pgerr.New(pgerrcode.ArraySubscriptError, "mismatched array dimensions")
	}
	return objectOfTexts(c, len(keys.Values), func(i int) (key, value types.Value) { return keys.Values[i], values.Values[i] })
}

func objectOfTexts(c fn.Call, n int, member func(int) (key, value types.Value)) (types.Value, error) {
	b := newBuilder(c.ResultType, layout{object: true}, c.Format)
	for i := range n {
		key, value := member(i)
		if key.IsNull() {
			return types.Null, errNullKey
		}
		if err := b.add(key.Str(), types.Text, value); err != nil {
			return types.Null, err
		}
	}
	return b.result()
}
