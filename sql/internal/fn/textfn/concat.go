package textfn

import (
	"strconv"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

func registerFormatting(r *fn.Registry) {
	for _, t := range fn.Args(text, bytea) {
		r.Operator("||", fn.Args(t, t), t, func(c fn.Call, a []types.Value) (types.Value, error) {
			return concatenate(c, a[0], a[1])
		})
	}
	castsToText := func(f *fn.Func) *fn.Func {
		f.Volatility, f.CastsToText = catalog.Stable, true
		return f
	}
	castsToText(r.Operator("||", fn.Args(text, types.AnyNonArray), text, concatCasts))
	castsToText(r.Operator("||", fn.Args(types.AnyNonArray, text), text, concatCasts))

	addLenient := func(name string, args []*types.Type, eval fn.Eval) *fn.Func {
		return r.Add(fn.Func{
			Name: name, Args: args, Variadic: args[len(args)-1] == types.Any, Result: text,
			Volatility: catalog.Stable, CalledOnNull: true, Eval: eval,
		})
	}
	addLenient("concat", fn.Args(types.Any), concat)
	addLenient("concat_ws", fn.Args(text, types.Any), concatWithSeparator)
	addLenient("format", fn.Args(text), format)
	addLenient("format", fn.Args(text, types.Any), format).SpreadsNull = true

	castsToText(r.Scalar("quote_nullable", fn.Args(types.AnyElement), text, quoteLiteral)).CalledOnNull = true
	r.Scalar("quote_nullable", fn.Args(text), text, quoteLiteral).CalledOnNull = true
	r.Scalar("quote_literal", fn.Args(text), text, quoteLiteral)
	castsToText(r.Scalar("quote_literal", fn.Args(types.AnyElement), text, quoteLiteral))
	r.Scalar("quote_ident", fn.Args(text), text, func(_ fn.Call, a []types.Value) (types.Value, error) {
		return join(parse.QuoteIdent(a[0].Str()))
	})
	r.Scalar("to_hex", fn.Args(int4), text, func(_ fn.Call, a []types.Value) (types.Value, error) {
		return types.NewString(strconv.FormatUint(uint64(uint32(a[0].Int())), 16)), nil
	})
	r.Scalar("to_hex", fn.Args(types.Int8), text, func(_ fn.Call, a []types.Value) (types.Value, error) {
		return types.NewString(strconv.FormatUint(uint64(a[0].Int()), 16)), nil
	})
}

// output returns an argument in its type's text format.
func output(c fn.Call, a []types.Value, i int) string {
	if t := c.ArgTypes[i]; t.Category != types.CategoryString {
		return t.Text(a[i], c.Format)
	}
	return a[i].Str()
}

// castToText returns an argument cast to text. For a few types that is not its
// output: true, for one, prints as t.
func castToText(c fn.Call, a []types.Value, i int) (string, error) {
	if t := c.ArgTypes[i]; t != text {
		if cast := c.Registry.Cast(t, text); cast != nil && cast.Convert != nil {
			v, err := cast.Convert(c.Env, a[i])
			if err != nil {
				return "", err
			}
			return v.Str(), nil
		}
	}
	return output(c, a, i), nil
}

func concatCasts(c fn.Call, a []types.Value) (types.Value, error) {
	parts := [2]types.Value(a)
	for i := range parts {
		if c.ArgTypes[i] == text {
			continue
		}
		s, err := castToText(c, a, i)
		if err != nil {
			return types.Null, err
		}
		parts[i] = types.NewString(s)
	}
	return concatenate(c, parts[0], parts[1])
}

func concatenate(c fn.Call, left, right types.Value) (types.Value, error) {
	if err := expect(c, len(left.Str())+len(right.Str())); err != nil {
		return types.Null, err
	}
	return types.Concat(left, right), nil
}

func concat(c fn.Call, a []types.Value) (types.Value, error) {
	if len(a) == 0 || a[0].IsNull() || c.ArgTypes[0].Category != types.CategoryString {
		return joinOutputs(c, a, 0, "")
	}
	// The first may be a long string that a loop adds to.
	rest, err := joinOutputs(c, a, 1, "")
	if err != nil {
		return types.Null, err
	}
	return concatenate(c, a[0], rest)
}

func concatWithSeparator(c fn.Call, a []types.Value) (types.Value, error) {
	if a[0].IsNull() {
		return types.Null, nil
	}
	return joinOutputs(c, a, 1, a[0].Str())
}

// joinOutputs joins the arguments from first on, skipping NULLs.
func joinOutputs(c fn.Call, a []types.Value, first int, separator string) (types.Value, error) {
	var b builder
	before := ""
	for i := first; i < len(a) && !b.full; i++ {
		if !a[i].IsNull() {
			b.add(before)
			b.add(output(c, a, i))
			before = separator
		}
	}
	return b.value()
}

func quoteLiteral(c fn.Call, a []types.Value) (types.Value, error) {
	if a[0].IsNull() {
		return types.NewString("NULL"), nil
	}
	s, err := castToText(c, a, 0)
	if err != nil {
		return types.Null, err
	}
	return join(parse.QuoteLiteral(s))
}
