package jsonfn

import (
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/jsondoc"
)

func registerCasts(r *fn.Registry) {
	r.AddCast(types.JSON, types.JSONB, fn.Assignment, func(_ *fn.Env, v types.Value) (types.Value, error) {
		return jsonbResult(jsondoc.Parse(v.Str()))
	})
	r.AddCast(types.JSONB, types.JSON, fn.Assignment, func(_ *fn.Env, v types.Value) (types.Value, error) {
		return types.NewString(v.JSONB().String()), nil
	})
	r.AddCast(types.JSONB, types.Bool, fn.Explicit, func(_ *fn.Env, v types.Value) (types.Value, error) {
		if n := v.JSONB(); n.Kind() != jsondoc.KindBool {
			return types.Null, errCannotCast(n, types.Bool)
		}
		return types.NewBool(v.JSONB() == jsondoc.True), nil
	})
	for _, to := range fn.Args(types.Numeric, types.Int2, types.Int4, types.Int8, types.Float4, types.Float8) {
		r.AddCast(types.JSONB, to, fn.Explicit, func(env *fn.Env, v types.Value) (types.Value, error) {
			return castNumber(env, v.JSONB(), to)
		})
	}
}

func castNumber(env *fn.Env, n jsondoc.Node, to *types.Type) (types.Value, error) {
	if n.Kind() != jsondoc.KindNumber {
		return types.Null, errCannotCast(n, to)
	}
	v := types.NumericFromJSON(n)
	if to == types.Numeric {
		return v, nil
	}
	return env.Registry.Cast(types.Numeric, to).Convert(env, v)
}

func errCannotCast(n jsondoc.Node, to *types.Type) error {
	kind := n.Kind().String()
	if n.Kind() == jsondoc.KindNumber {
		kind = "numeric"
	}
	return pgerr.InvalidParameter("cannot cast jsonb %s to type %s", kind, to)
}
