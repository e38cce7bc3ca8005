package mathfn

import (
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

var (
	oneNumeric  = fn.Args(types.Numeric)
	twoNumerics = fn.Args(types.Numeric, types.Numeric)
)

func registerNumerics(r *fn.Registry) {
	operator := func(name string, f func(a, b types.Value) (types.Value, error)) {
		r.Operator(name, twoNumerics, types.Numeric, binary(f))
	}
	operator("+", types.NumericAdd)
	operator("-", types.NumericSub)
	operator("*", types.NumericMul)
	operator("/", types.NumericDiv)
	operator("%", types.NumericMod)
	operator("^", types.NumericPower)
	r.Operator("+", oneNumeric, types.Numeric, identity)
	r.Operator("-", oneNumeric, types.Numeric, exact(types.NumericNeg))
	r.Operator("@", oneNumeric, types.Numeric, exact(types.NumericAbs))

	ofTwo := func(name string, f func(a, b types.Value) (types.Value, error)) {
		r.Scalar(name, twoNumerics, types.Numeric, binary(f))
	}
	ofTwo("div", types.NumericQuo)
	ofTwo("mod", types.NumericMod)
	ofTwo("pow", types.NumericPower)
	ofTwo("power", types.NumericPower)
	ofTwo("log", types.NumericLog)
	ofTwo("gcd", types.NumericGCD)
	ofTwo("lcm", numericLCM)

	ofOne := func(name string, eval fn.Eval) { r.Scalar(name, oneNumeric, types.Numeric, eval) }
	ofOne("abs", exact(types.NumericAbs))
	ofOne("sign", exact(numericSign))
	ofOne("ceil", unary(types.NumericCeil))
	ofOne("ceiling", unary(types.NumericCeil))
	ofOne("floor", unary(types.NumericFloor))
	ofOne("sqrt", unary(types.NumericSqrt))
	ofOne("exp", unary(types.NumericExp))
	ofOne("ln", unary(types.NumericLn))
	ofOne("log", unary(numericLog10))
	ofOne("log10", unary(numericLog10))
	ofOne("trim_scale", unary(trimScale))

	addRounding(r, "round", types.NumericRound)
	addRounding(r, "trunc", types.NumericTrunc)
	r.Scalar("scale", oneNumeric, types.Int4, measure(types.NumericScale))
	r.Scalar("min_scale", oneNumeric, types.Int4, measure(types.NumericMinScale))
	r.Scalar("factorial", fn.Args(types.Int8), types.Numeric, unary(types.NumericFactorial))
}

func exact(f func(types.Value) types.Value) fn.Eval {
	return func(_ fn.Call, a []types.Value) (types.Value, error) { return f(a[0]), nil }
}

func unary(f func(types.Value) (types.Value, error)) fn.Eval {
	return func(_ fn.Call, a []types.Value) (types.Value, error) { return f(a[0]) }
}

func binary(f func(a, b types.Value) (types.Value, error)) fn.Eval {
	return func(_ fn.Call, a []types.Value) (types.Value, error) { return f(a[0], a[1]) }
}

// measure adapts a property that only finite numerics have.
func measure(f func(types.Value) int) fn.Eval {
	return func(_ fn.Call, a []types.Value) (types.Value, error) {
		if !types.NumericIsFinite(a[0]) {
			return types.Null, nil
		}
		return types.NewInt(int64(f(a[0]))), nil
	}
}

func addRounding(r *fn.Registry, name string, round func(types.Value, int) (types.Value, error)) {
	r.Scalar(name, oneNumeric, types.Numeric, func(_ fn.Call, a []types.Value) (types.Value, error) {
		return round(a[0], 0)
	})
	r.Scalar(name, fn.Args(types.Numeric, types.Int4), types.Numeric, func(_ fn.Call, a []types.Value) (types.Value, error) {
		return round(a[0], int(a[1].Int()))
	})
}

func numericSign(v types.Value) types.Value {
	if types.NumericIsNaN(v) {
		return v
	}
	return types.NumericFromInt(int64(types.NumericSign(v)))
}

func numericLog10(v types.Value) (types.Value, error) {
	return types.NumericLog(types.NumericFromInt(10), v)
}

func trimScale(v types.Value) (types.Value, error) {
	if !types.NumericIsFinite(v) {
		return v, nil
	}
	return types.NumericTrunc(v, types.NumericMinScale(v))
}

func numericLCM(a, b types.Value) (types.Value, error) {
	gcd, err := types.NumericGCD(a, b)
	if err != nil || types.NumericSign(gcd) == 0 {
		return gcd, err
	}
	times, err := types.NumericQuo(a, gcd)
	if err != nil {
		return types.Null, err
	}
	lcm, err := types.NumericMul(times, b)
	if err != nil {
		return types.Null, err
	}
	return types.NumericRound(types.NumericAbs(lcm), types.NumericScale(gcd))
}
