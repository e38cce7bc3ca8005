package types

import (
	"bytes"
	"math"
	"math/bits"

	"github.com/cockroachdb/apd/v3"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// numericSignificance is the least number of significant digits in an inexact result.
const numericSignificance = 16

// mulSmall multiplies two small coefficients, and reports whether the product is one.
func mulSmall(a, b int64) (int64, bool) {
	high, low := bits.Mul64(uint64(max(a, -a)), uint64(max(b, -b)))
	return a * b, high == 0 && low <= math.MaxInt64
}

// alignSmall returns the coefficients of a and b at the larger of their scales,
// if both are small there.
func alignSmall(a, b Value) (x, y int64, scale int32, ok bool) {
	if a.kind != kindPair || b.kind != kindPair {
		return 0, 0, 0, false
	}
	x, y = a.num, b.num
	switch shift := int(a.aux - b.aux); {
	case shift == 0:
		ok = true
	case shift > 0 && shift < len(smallPow10):
		y, ok = mulSmall(y, smallPow10[shift])
	case shift < 0 && -shift < len(smallPow10):
		x, ok = mulSmall(x, smallPow10[-shift])
	}
	return x, y, max(a.aux, b.aux), ok
}

// alignBig sets x and y to the coefficients of a and b at the larger of their scales.
func alignBig(a, b Value, x, y *apd.BigInt) (scale int) {
	sa, sb := unpackNumeric(a, x), unpackNumeric(b, y)
	shiftRatio(x, y, sb-sa)
	return max(sa, sb)
}

// shiftRatio multiplies the ratio x/y by 10^n.
func shiftRatio(x, y *apd.BigInt, n int) {
	if n > 0 {
		x.Mul(x, bigPow10(n))
	} else if n < 0 {
		y.Mul(y, bigPow10(-n))
	}
}

// standIn reduces a numeric to a float of the same class. Where an operand is
// not finite, IEEE 754 arithmetic on stand-ins gives the class of the result.
func standIn(v Value) float64 {
	if NumericIsFinite(v) {
		return float64(NumericSign(v))
	}
	return NumericFloat(v)
}

func fromStandIn(f float64) Value { return NumericFromFloat(f, 64) }

func bothFinite(a, b Value) bool { return NumericIsFinite(a) && NumericIsFinite(b) }

// NumericNeg returns -v.
func NumericNeg(v Value) Value {
	switch {
	case v.kind == kindPair:
		return newPair(-v.num, v.aux)
	case NumericIsNaN(v):
		return v
	}
	return NewString(string(rune(2*numericZero-classifyNumeric(v))) + v.Str()[1:])
}

// NumericAbs returns the magnitude of v.
func NumericAbs(v Value) Value {
	if NumericSign(v) < 0 {
		return NumericNeg(v)
	}
	return v
}

// NumericAdd returns a + b, at the larger of their scales.
func NumericAdd(a, b Value) (Value, error) {
	if x, y, scale, ok := alignSmall(a, b); ok {
		if sum := x + y; (sum > x) == (y > 0) {
			return NumericFromScaled(sum, scale), nil
		}
	}
	if !bothFinite(a, b) {
		return fromStandIn(standIn(a) + standIn(b)), nil
	}
	var x, y apd.BigInt
	scale := alignBig(a, b, &x, &y)
	return makeNumeric(x.Add(&x, &y), scale)
}

// NumericSub returns a - b, at the larger of their scales.
func NumericSub(a, b Value) (Value, error) { return NumericAdd(a, NumericNeg(b)) }

// NumericMul returns a * b, at the sum of their scales.
func NumericMul(a, b Value) (Value, error) {
	if a.kind == kindPair && b.kind == kindPair && a.aux+b.aux <= maxNumericScale {
		if product, ok := mulSmall(a.num, b.num); ok {
			return newPair(product, a.aux+b.aux), nil
		}
	}
	if !bothFinite(a, b) {
		return fromStandIn(standIn(a) * standIn(b)), nil
	}
	var x, y apd.BigInt
	scale := unpackNumeric(a, &x) + unpackNumeric(b, &y)
	return rescaleBig(x.Mul(&x, &y), scale, min(scale, maxNumericScale), halfAway)
}

// NumericDiv returns a / b, at the scale that numericDivScale gives.
func NumericDiv(a, b Value) (Value, error) {
	return divideNumeric(a, b, numericDivScale(a, b), halfAway)
}

// NumericQuo returns the integer part of a / b.
func NumericQuo(a, b Value) (Value, error) { return divideNumeric(a, b, 0, towardZero) }

// numericDivScale returns the scale of a / b: enough for 16 significant digits,
// and no less than either operand's. PostgreSQL judges the quotient's size from
// the operands' leading base-10000 digits, so the scale moves in steps of four.
func numericDivScale(a, b Value) int {
	if !bothFinite(a, b) {
		return 0
	}
	weightA, leadA := leadingGroup(a)
	weightB, leadB := leadingGroup(b)
	weight := weightA - weightB
	if leadA <= leadB {
		weight--
	}
	return inexactScale(numericSignificance-weight*groupDigits, a, b)
}

// inexactScale raises a scale to those of the operands, within bounds.
func inexactScale(scale int, a, b Value) int {
	return min(max(scale, NumericScale(a), NumericScale(b)), maxNumericPrecision)
}

func divideNumeric(a, b Value, scale int, mode numericRounding) (Value, error) {
	if NumericSign(b) == 0 && !NumericIsNaN(a) {
		return Null, pgerr.ErrDivisionByZero
	}
	if !bothFinite(a, b) {
		return fromStandIn(standIn(a) / standIn(b)), nil
	}
	if quotient, ok := divideSmall(a, b, scale, mode); ok {
		return newPair(quotient, int32(scale)), nil
	}
	var x, y apd.BigInt
	shift := scale - unpackNumeric(a, &x) + unpackNumeric(b, &y)
	shiftRatio(&x, &y, shift)
	return makeNumeric(mode.divide(&x, &y), scale)
}

// divideSmall divides in 128 bits, if the operands and the quotient are small.
func divideSmall(a, b Value, scale int, mode numericRounding) (int64, bool) {
	shift := scale - int(a.aux) + int(b.aux)
	if a.kind != kindPair || b.kind != kindPair || shift < 0 || shift >= len(smallPow10) {
		return 0, false
	}
	divisor := uint64(max(b.num, -b.num))
	high, low := bits.Mul64(uint64(max(a.num, -a.num)), uint64(smallPow10[shift]))
	if high >= divisor {
		return 0, false
	}
	q, r := bits.Div64(high, low, divisor)
	return mode.finish(int64(q), r, divisor, (a.num < 0) != (b.num < 0)), q < math.MaxInt64
}

// NumericMod returns the remainder of a / b, which has the sign of a.
func NumericMod(a, b Value) (Value, error) {
	switch {
	case NumericSign(b) == 0 && !NumericIsNaN(a):
		return Null, pgerr.ErrDivisionByZero
	case !NumericIsFinite(a) || NumericIsNaN(b):
		return NumericNaN(), nil
	case !NumericIsFinite(b):
		return a, nil
	}
	if x, y, scale, ok := alignSmall(a, b); ok {
		return newPair(x%y, scale), nil
	}
	var x, y apd.BigInt
	scale := alignBig(a, b, &x, &y)
	return makeNumeric(x.Rem(&x, &y), scale)
}

// NumericGCD returns the greatest common divisor, at the larger of the two scales.
func NumericGCD(a, b Value) (Value, error) {
	if !bothFinite(a, b) {
		return NumericNaN(), nil
	}
	var x, y, gcd apd.BigInt
	scale := alignBig(a, b, &x, &y)
	return makeNumeric(gcd.GCD(nil, nil, &x, &y), scale)
}

// numericRounding says which way an inexact quotient goes.
type numericRounding uint8

const (
	halfAway numericRounding = iota
	towardZero
	towardPlusInf
	towardMinusInf
)

// grows reports whether an inexact quotient's magnitude goes up by one.
func (m numericRounding) grows(negative, halfOrMore bool) bool {
	return m == halfAway && halfOrMore || m == towardPlusInf && !negative || m == towardMinusInf && negative
}

// finish rounds and signs the magnitude of a small quotient.
func (m numericRounding) finish(q int64, remainder, divisor uint64, negative bool) int64 {
	if remainder != 0 && m.grows(negative, 2*remainder >= divisor) {
		q++
	}
	if negative {
		return -q
	}
	return q
}

// divide sets x to x / y, rounded, and returns it.
func (m numericRounding) divide(x, y *apd.BigInt) *apd.BigInt {
	var r apd.BigInt
	sign := x.Sign() * y.Sign()
	x.QuoRem(x, y, &r)
	if r.BitLen() != 0 && m.grows(sign < 0, r.Lsh(&r, 1).CmpAbs(y) >= 0) {
		x.Add(x, r.SetInt64(int64(sign)))
	}
	return x
}

// NumericRound rounds half away from zero to a scale, which may be negative.
func NumericRound(v Value, scale int) (Value, error) { return rescaleNumeric(v, scale, halfAway) }

// NumericTrunc rounds toward zero to a scale, which may be negative.
func NumericTrunc(v Value, scale int) (Value, error) { return rescaleNumeric(v, scale, towardZero) }

// NumericCeil returns the least integer that is not below v.
func NumericCeil(v Value) (Value, error) { return rescaleNumeric(v, 0, towardPlusInf) }

// NumericFloor returns the greatest integer that is not above v.
func NumericFloor(v Value) (Value, error) { return rescaleNumeric(v, 0, towardMinusInf) }

func rescaleNumeric(v Value, scale int, mode numericRounding) (Value, error) {
	scale = max(min(scale, maxNumericScale), -maxNumericDigits-1)
	drop := NumericScale(v) - scale
	switch small := v.kind == kindPair && scale >= 0; {
	case drop == 0 || !NumericIsFinite(v):
		return v, nil
	case small && drop > 0 && drop < len(smallPow10):
		size, unit := max(v.num, -v.num), smallPow10[drop]
		return newPair(mode.finish(size/unit, uint64(size%unit), uint64(unit), v.num < 0), int32(scale)), nil
	case small && drop < 0 && -drop < len(smallPow10):
		if c, ok := mulSmall(v.num, smallPow10[-drop]); ok {
			return newPair(c, int32(scale)), nil
		}
	}
	var c apd.BigInt
	return rescaleBig(&c, unpackNumeric(v, &c), scale, mode)
}

// rescaleBig returns c / 10^from at another scale, and may change c.
func rescaleBig(c *apd.BigInt, from, to int, mode numericRounding) (Value, error) {
	if to > from {
		c.Mul(c, bigPow10(to-from))
	} else if to < from {
		mode.divide(c, bigPow10(from-to))
	}
	return makeNumeric(c, to)
}

// NumericMinScale returns the least scale that holds a finite numeric exactly.
func NumericMinScale(v Value) int {
	var buf [smallDigits]byte
	digits, point := numericDigits(buf[:0], v)
	return max(len(bytes.TrimRight(digits, "0"))-point, 0)
}
