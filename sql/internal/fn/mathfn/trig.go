package mathfn

import (
	"math"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

const degree = math.Pi / 180

var errDomain = outOfRange("input is out of range")

func registerTrigonometry(r *fn.Registry) {
	add := func(name string, f func(float64) float64) { r.Scalar(name, oneFloat, types.Float8, partial(f)) }
	add("sin", sin)
	add("cos", cos)
	add("tan", tan)
	add("cot", func(x float64) float64 { return 1 / tan(x) })
	add("asin", asin)
	add("acos", acos)
	add("atan", atan)
	add("sinh", sinh)
	add("cosh", cosh)
	add("tanh", tanh)
	add("asinh", asinh)
	add("acosh", acosh)
	add("atanh", atanh)
	add("sind", sinDegrees)
	add("cosd", cosDegrees)
	add("tand", func(x float64) float64 { return degreeRatio(sinDegrees, cosDegrees, x) })
	add("cotd", func(x float64) float64 { return degreeRatio(cosDegrees, sinDegrees, x) })
	add("asind", asinDegrees)
	add("acosd", acosDegrees)
	add("atand", func(x float64) float64 { return atan(x) / atan(1) * 45 })

	r.Scalar("atan2", twoFloats, types.Float8, func(_ fn.Call, a []types.Value) (types.Value, error) {
		return types.NewFloat(atan2(a[0].Float(), a[1].Float())), nil
	})
	r.Scalar("atan2d", twoFloats, types.Float8, func(_ fn.Call, a []types.Value) (types.Value, error) {
		return types.NewFloat(atan2(a[0].Float(), a[1].Float()) / atan(1) * 45), nil
	})
	r.Scalar("pi", nil, types.Float8, func(fn.Call, []types.Value) (types.Value, error) {
		return types.NewFloat(math.Pi), nil
	})
	r.Scalar("degrees", oneFloat, types.Float8, func(c fn.Call, a []types.Value) (types.Value, error) {
		return precision{}.divide(c, []types.Value{a[0], types.NewFloat(degree)})
	})
	r.Scalar("radians", oneFloat, types.Float8, func(c fn.Call, a []types.Value) (types.Value, error) {
		return precision{}.multiply(c, []types.Value{a[0], types.NewFloat(degree)})
	})
}

// partial adapts a function that gives NaN outside its domain.
func partial(f func(float64) float64) fn.Eval {
	return func(_ fn.Call, a []types.Value) (types.Value, error) {
		x := a[0].Float()
		y := f(x)
		if math.IsNaN(y) && !math.IsNaN(x) {
			return types.Null, errDomain
		}
		return types.NewFloat(y), nil
	}
}

// The functions in degrees are exact at multiples of 30 and 45. They get there
// by scaling the result in radians against its value at such an angle.

// acuteSin is the sine of an angle between 0 and 90 degrees, which is given
// with its complement so that neither loses digits.
func acuteSin(angle, complement float64) float64 {
	inRadians := func(degrees float64) float64 { return degrees * degree }
	if angle <= 30 {
		return sin(inRadians(angle)) / sin(inRadians(30)) / 2
	}
	return 1 - (1-cos(inRadians(complement)))/(1-cos(inRadians(60)))/2
}

// foldAngle returns the acute angle that x makes with the horizontal axis, and
// the signs of its sine and cosine.
func foldAngle(x float64) (acute, sinSign, cosSign float64) {
	acute, sinSign, cosSign = math.Mod(x, 360), 1, 1
	if acute < 0 {
		acute, sinSign = -acute, -1
	}
	if acute > 180 {
		acute, sinSign = 360-acute, -sinSign
	}
	if acute > 90 {
		acute, cosSign = 180-acute, -1
	}
	return acute, sinSign, cosSign
}

func sinDegrees(x float64) float64 {
	acute, sign, _ := foldAngle(x)
	return sign * acuteSin(acute, 90-acute)
}

func cosDegrees(x float64) float64 {
	acute, _, sign := foldAngle(x)
	return sign * acuteSin(90-acute, acute)
}

func degreeRatio(over, under func(float64) float64, x float64) float64 {
	if ratio := over(x) / under(x) / (over(45) / under(45)); ratio != 0 {
		return ratio
	}
	return 0 // never minus zero
}

func asinDegrees(x float64) float64 {
	if size := math.Abs(x); size > 0.5 {
		return math.Copysign(90-acosDegrees(size), x)
	}
	return asin(x) / asin(0.5) * 30
}

func acosDegrees(x float64) float64 {
	if x > 0.5 {
		return acos(x) / acos(0.5) * 60
	}
	return 90 - asinDegrees(x)
}
