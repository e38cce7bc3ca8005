package textfn

import (
	"math"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

func registerCasts(r *fn.Registry) {
	for _, t := range fn.Args(text, types.Varchar) {
		r.AddCast(t, types.Bpchar, fn.Implicit, nil)
		r.AddCast(types.Bpchar, t, fn.Implicit, unpad)
		r.AddCast(t, types.Name, fn.Implicit, toName)
	}
	r.AddCast(text, types.Varchar, fn.Implicit, nil)
	r.AddCast(types.Varchar, text, fn.Implicit, nil)
	r.AddCast(types.NodeTree, text, fn.Implicit, nil)
	r.AddCast(types.Bpchar, types.Name, fn.Implicit, paddedToName)
	for _, t := range fn.Args(text, types.Varchar, types.Bpchar) {
		context := fn.Assignment
		if t == text {
			context = fn.Implicit
		}
		r.AddCast(types.Name, t, context, nil)
		r.AddCast(types.Char, t, context, charToText)
		r.AddCast(t, types.Char, fn.Assignment, textToChar)
	}
	r.AddCast(types.Char, int4, fn.Explicit, charToInt)
	r.AddCast(int4, types.Char, fn.Explicit, intToChar)
}

func unpad(_ *fn.Env, v types.Value) (types.Value, error) {
	return types.NewString(types.Unpad(v.Str())), nil
}

func toName(_ *fn.Env, v types.Value) (types.Value, error) { return types.NewName(v.Str()), nil }

func paddedToName(env *fn.Env, v types.Value) (types.Value, error) {
	return unpad(env, types.NewName(v.Str()))
}

func charToText(_ *fn.Env, v types.Value) (types.Value, error) {
	return types.NewString(types.Char.Text(v, nil)), nil
}

func textToChar(_ *fn.Env, v types.Value) (types.Value, error) {
	return types.Char.ParseText(v.Str(), nil)
}

func charToInt(_ *fn.Env, v types.Value) (types.Value, error) {
	return types.NewInt(int64(int8(types.Char.AppendBinary(nil, v)[0]))), nil
}

func intToChar(_ *fn.Env, v types.Value) (types.Value, error) {
	if v.Int() < math.MinInt8 || v.Int() > math.MaxInt8 {
		return types.Null, types.Char.RangeError()
	}
	return types.NewChar(byte(v.Int())), nil
}
