package types

import (
	"encoding/binary"
	"math"
	"strconv"

	"github.com/cockroachdb/apd/v3"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// A finite numeric is coefficient / 10^scale. Its scale is never negative, and
// is the number of decimals that it prints, so 1.0 and 1.00 are equal but not
// Identical.
//
// Where the coefficient's magnitude fits an int64, the value is always a pair
// of the two. Any other is a string: a numericClass and, if it is finite, 2
// bytes of scale and the coefficient's magnitude, both big-endian.

// numericClass tells apart the numerics that sort apart, in their order. It is
// stored in rows and keys.
type numericClass byte

const (
	numericMinusInf numericClass = iota + 1
	numericNegative
	numericZero
	numericPositive
	numericPlusInf
	numericNaN
)

// The limits of the numeric type, as in PostgreSQL.
const (
	// maxNumericDigits bounds the digits before the point, and maxNumericScale those after.
	maxNumericDigits = 131072
	maxNumericScale  = 16383
	// maxNumericPrecision bounds a modifier, and the scale of an inexact result.
	maxNumericPrecision = 1000
)

// NumericNaN returns the numeric NaN.
func NumericNaN() Value { return NewString(string(rune(numericNaN))) }

// NumericInf returns Infinity, or -Infinity if sign is negative.
func NumericInf(sign int) Value {
	if sign < 0 {
		return NewString(string(rune(numericMinusInf)))
	}
	return NewString(string(rune(numericPlusInf)))
}

// NumericFromInt returns n as a numeric.
func NumericFromInt(n int64) Value { return NumericFromScaled(n, 0) }

// NumericFromScaled returns coefficient / 10^scale, which prints that many
// decimals. The scale must lie between 0 and maxNumericScale.
func NumericFromScaled(coefficient int64, scale int32) Value {
	if coefficient == math.MinInt64 {
		return packNumeric(apd.NewBigInt(coefficient), int(scale))
	}
	return newPair(coefficient, scale)
}

// NumericFromFloat rounds f to the 15 significant digits that a cast keeps, or
// to 6 if bits is 32.
func NumericFromFloat(f float64, bits int) Value {
	// No float has enough digits to overflow, and NaN and ±Inf parse too.
	v, _ := ParseNumeric(strconv.FormatFloat(f, 'g', floatCodec{bits: bits}.digits(), 64))
	return v
}

// NumericInt rounds a numeric half away from zero, and reports whether the
// result is finite and fits an int64.
func NumericInt(v Value) (int64, bool) {
	v, err := NumericRound(v, 0)
	switch {
	case err != nil || !NumericIsFinite(v):
		return 0, false
	case v.kind == kindPair:
		return v.num, true
	}
	var c apd.BigInt
	unpackNumeric(v, &c)
	return c.Int64(), c.IsInt64()
}

// NumericFloat returns the nearest float64, which past its range is infinite or 0.
func NumericFloat(v Value) float64 {
	if v.kind == kindPair && v.aux <= 22 && max(v.num, -v.num) < 1<<53 {
		return float64(v.num) / math.Pow10(int(v.aux)) // both are exact, so it rounds once
	}
	f, _ := strconv.ParseFloat(NumericText(v), 64)
	return f
}

// NumericIsNaN reports whether a numeric is NaN.
func NumericIsNaN(v Value) bool { return classifyNumeric(v) == numericNaN }

// NumericIsFinite reports whether a numeric is neither NaN nor infinite.
func NumericIsFinite(v Value) bool { return v.kind == kindPair || len(v.Str()) > 1 }

// NumericSign returns -1, 0 or 1. NaN, which sorts last, counts as positive.
func NumericSign(v Value) int { return max(-1, min(1, int(classifyNumeric(v))-int(numericZero))) }

// NumericScale returns how many decimals a numeric prints.
func NumericScale(v Value) int {
	switch {
	case v.kind == kindPair:
		return int(v.aux)
	case !NumericIsFinite(v):
		return 0
	}
	return int(v.Str()[1])<<8 | int(v.Str()[2])
}

func classifyNumeric(v Value) numericClass {
	switch {
	case v.kind != kindPair:
		return numericClass(v.Str()[0])
	case v.num < 0:
		return numericNegative
	case v.num > 0:
		return numericPositive
	}
	return numericZero
}

// unpackNumeric sets c to a finite numeric's coefficient, and returns its scale.
func unpackNumeric(v Value, c *apd.BigInt) (scale int) {
	if v.kind == kindPair {
		c.SetInt64(v.num)
		return NumericScale(v)
	}
	c.SetBytes([]byte(v.Str()[3:]))
	if classifyNumeric(v) == numericNegative {
		c.Neg(c)
	}
	return NumericScale(v)
}

// makeNumeric returns c / 10^scale for any scale, and may change c.
func makeNumeric(c *apd.BigInt, scale int) (Value, error) {
	if c.BitLen() == 0 {
		scale = max(scale, 0)
	}
	if scale > maxNumericScale || !fitsDigits(c, maxNumericDigits+scale) {
		return Null, pgerr.ErrNumericOverflow
	}
	if scale < 0 {
		return packNumeric(c.Mul(c, bigPow10(-scale)), 0), nil
	}
	return packNumeric(c, scale), nil
}

func packNumeric(c *apd.BigInt, scale int) Value {
	if c.BitLen() < 64 {
		return newPair(c.Int64(), int32(scale))
	}
	class := numericPositive
	if c.Sign() < 0 {
		class = numericNegative
	}
	return NewString(string(append(binary.BigEndian.AppendUint16([]byte{byte(class)}, uint16(scale)), c.Bytes()...)))
}

// fitsDigits reports whether c has at most n decimal digits.
func fitsDigits(c *apd.BigInt, n int) bool {
	const fewerBitsThanADigit = 3
	return c.BitLen() == 0 || c.BitLen() <= fewerBitsThanADigit*n || n > 0 && c.CmpAbs(bigPow10(n)) < 0
}

// smallPow10 holds the powers of ten that fit an int64.
var smallPow10 = [...]int64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
}

var cachedPow10 = func() (powers [80]apd.BigInt) {
	powers[0].SetInt64(1)
	for i := 1; i < len(powers); i++ {
		powers[i].Mul(&powers[i-1], apd.NewBigInt(10))
	}
	return powers
}()

// bigPow10 returns 10^n, which the caller must not change.
func bigPow10(n int) *apd.BigInt {
	if n < len(cachedPow10) {
		return &cachedPow10[n]
	}
	return new(apd.BigInt).Exp(&cachedPow10[1], apd.NewBigInt(int64(n)), nil)
}
