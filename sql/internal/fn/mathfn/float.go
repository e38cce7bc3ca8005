package mathfn

import (
	"math"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

var (
	errUnderflow = outOfRange("value out of range: underflow")

	oneFloat  = fn.Args(types.Float8)
	twoFloats = fn.Args(types.Float8, types.Float8)
)

// checkFloat returns f, unless it is an infinity or a zero that the operands do not explain.
func checkFloat(f float64, mayBeInfinite, mayBeZero bool) (types.Value, error) {
	switch {
	case isInf(f) && !mayBeInfinite:
		return types.Null, types.ErrFloatOverflow
	case f == 0 && !mayBeZero:
		return types.Null, errUnderflow
	}
	return types.NewFloat(f), nil
}

func isInf(f float64) bool { return math.IsInf(f, 0) }

// precision does the arithmetic of one float type. A float4 result is computed
// as a float8 and rounded, which for these four operators loses nothing.
type precision struct{ single bool }

func registerFloatOperators(r *fn.Registry) {
	floats := fn.Args(types.Float4, types.Float8)
	for i, left := range floats {
		for j, right := range floats {
			result, args := floats[max(i, j)], fn.Args(left, right)
			p := precision{single: result == types.Float4}
			r.Operator("+", args, result, p.add)
			r.Operator("-", args, result, p.subtract)
			r.Operator("*", args, result, p.multiply)
			r.Operator("/", args, result, p.divide)
		}
		r.Operator("+", fn.Args(left), left, identity)
		r.Operator("-", fn.Args(left), left, total(func(x float64) float64 { return -x }))
		r.Operator("@", fn.Args(left), left, total(math.Abs))
		r.Scalar("abs", fn.Args(left), left, total(math.Abs))
	}
	r.Operator("^", twoFloats, types.Float8, floatPower)
	r.Operator("|/", oneFloat, types.Float8, floatSqrt)
	r.Operator("||/", oneFloat, types.Float8, total(cbrt))
}

func (p precision) round(f float64) float64 {
	if p.single {
		return float64(float32(f))
	}
	return f
}

func (p precision) add(_ fn.Call, a []types.Value) (types.Value, error) {
	x, y := a[0].Float(), a[1].Float()
	return checkFloat(p.round(x+y), isInf(x) || isInf(y), true)
}

func (p precision) subtract(_ fn.Call, a []types.Value) (types.Value, error) {
	x, y := a[0].Float(), a[1].Float()
	return checkFloat(p.round(x-y), isInf(x) || isInf(y), true)
}

func (p precision) multiply(_ fn.Call, a []types.Value) (types.Value, error) {
	x, y := a[0].Float(), a[1].Float()
	return checkFloat(p.round(x*y), isInf(x) || isInf(y), x == 0 || y == 0)
}

func (p precision) divide(_ fn.Call, a []types.Value) (types.Value, error) {
	x, y := a[0].Float(), a[1].Float()
	if y == 0 && !math.IsNaN(x) {
		return types.Null, pgerr.ErrDivisionByZero
	}
	return checkFloat(p.round(x/y), isInf(x), x == 0 || isInf(y))
}

func registerFloatFunctions(r *fn.Registry) {
	add := func(name string, eval fn.Eval) { r.Scalar(name, oneFloat, types.Float8, eval) }
	add("ceil", total(math.Ceil))
	add("ceiling", total(math.Ceil))
	add("floor", total(math.Floor))
	add("round", total(math.RoundToEven))
	add("trunc", total(math.Trunc))
	add("sign", total(floatSign))
	add("sqrt", floatSqrt)
	add("cbrt", total(cbrt))
	add("exp", floatExp)
	add("ln", logarithm(ln))
	add("log", logarithm(log10))
	add("log10", logarithm(log10))
	add("erf", total(erf))
	add("erfc", total(erfc))
	r.Scalar("pow", twoFloats, types.Float8, floatPower)
	r.Scalar("power", twoFloats, types.Float8, floatPower)
}

// total adapts a function that cannot fail.
func total(f func(float64) float64) fn.Eval {
	return func(_ fn.Call, a []types.Value) (types.Value, error) { return types.NewFloat(f(a[0].Float())), nil }
}

func floatSign(x float64) float64 {
	if x == 0 || math.IsNaN(x) {
		return 0
	}
	return math.Copysign(1, x)
}

func floatSqrt(_ fn.Call, a []types.Value) (types.Value, error) {
	if a[0].Float() < 0 {
		return types.Null, types.ErrSqrtOfNegative
	}
	return types.NewFloat(math.Sqrt(a[0].Float())), nil
}

func floatExp(_ fn.Call, a []types.Value) (types.Value, error) {
	x := a[0].Float()
	return checkFloat(exp(x), isInf(x), isInf(x))
}

func logarithm(log func(float64) float64) fn.Eval {
	return func(_ fn.Call, a []types.Value) (types.Value, error) {
		switch x := a[0].Float(); {
		case x == 0:
			return types.Null, types.ErrLogOfZero
		case x < 0:
			return types.Null, types.ErrLogOfNegative
		default:
			return types.NewFloat(log(x)), nil
		}
	}
}

func floatPower(_ fn.Call, a []types.Value) (types.Value, error) {
	x, y := a[0].Float(), a[1].Float()
	switch {
	case x == 0 && y < 0:
		return types.Null, types.ErrZeroToNegative
	case x < 0 && math.Floor(y) < y:
		return types.Null, types.ErrComplexPower
	}
	infinite := isInf(x) || isInf(y)
	return checkFloat(pow(x, y), infinite, infinite || x == 0)
}
