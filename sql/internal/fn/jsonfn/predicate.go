package jsonfn

import (
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/jsondoc"
)

func registerPredicates(r *fn.Registry) {
	add := func(operator, name string, right *types.Type, holds func(fn.Call, jsondoc.Node, types.Value) bool) {
		r.OperatorFor(operator, r.Scalar(name, fn.Args(types.JSONB, right), types.Bool, func(c fn.Call, args []types.Value) (types.Value, error) {
			return types.NewBool(holds(c, args[0].JSONB(), args[1])), c.Interrupted()
		}))
	}
	add("@>", "jsonb_contains", types.JSONB, func(c fn.Call, n jsondoc.Node, v types.Value) bool {
		return jsondoc.Contains(n, v.JSONB(), c.Interrupted)
	})
	add("<@", "jsonb_contained", types.JSONB, func(c fn.Call, n jsondoc.Node, v types.Value) bool {
		return jsondoc.Contains(v.JSONB(), n, c.Interrupted)
	})
	add("?", "jsonb_exists", types.Text, exists)
	add("?|", "jsonb_exists_any", textArray, func(c fn.Call, n jsondoc.Node, keys types.Value) bool { return someKey(c, n, keys, true) })
	add("?&", "jsonb_exists_all", textArray, func(c fn.Call, n jsondoc.Node, keys types.Value) bool { return !someKey(c, n, keys, false) })
	r.Scalar("pg_is_json", fn.Args(types.Text, types.Text, types.Bool), types.Bool, isJSON)
}

// exists reports whether key is a key of an object, a string in an array, or n itself.
func exists(c fn.Call, n jsondoc.Node, key types.Value) bool {
	if n.Kind() == jsondoc.KindObject {
		_, found := n.Field(key.Str())
		return found
	}
	return jsondoc.Contains(n, jsondoc.NewString(key.Str()), c.Interrupted)
}

// someKey reports whether one of keys is present in n, or else absent from it.
func someKey(c fn.Call, n jsondoc.Node, keys types.Value, present bool) bool {
	for _, key := range keys.Array().Values {
		if !key.IsNull() && exists(c, n, key) == present {
			return true
		}
	}
	return false
}

// isJSON is IS JSON, given the text, the kind that it must have (any, object,
// array or scalar), and whether its keys must be unique.
func isJSON(_ fn.Call, args []types.Value) (types.Value, error) {
	text, want, unique := args[0].Str(), args[1].Str(), args[2].Bool()
	if unique && !jsondoc.HasUniqueKeys(text) || !unique && jsondoc.Validate(text) != nil {
		return types.NewBool(false), nil
	}
	kind := jsondoc.Trim(text).Kind()
	return types.NewBool(want == "any" || want == kind.String() || want == "scalar" && kind.IsScalar()), nil
}
