package types

import (
	"cmp"
	"math"
	"math/big"
	"strconv"

	"github.com/cockroachdb/apd/v3"
	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// Each function here estimates the size of its result, takes from that the
// scale that PostgreSQL would print, and computes with guard digits beyond it.
// They work on big.Float, because apd's Exp and Ln give up at the few thousand
// digits that a numeric may need.

// Errors that the functions on numerics share with those on floats.
var (
	ErrSqrtOfNegative error = pgerr.New(pgerrcode.InvalidArgumentForPowerFunction,
		"cannot take square root of a negative number")
	ErrZeroToNegative error = pgerr.New(pgerrcode.InvalidArgumentForPowerFunction,
		"zero raised to a negative power is undefined")
	ErrComplexPower error = pgerr.New(pgerrcode.InvalidArgumentForPowerFunction,
		"a negative number raised to a non-integer power yields a complex result")
	ErrLogOfZero error = pgerr.New(pgerrcode.InvalidArgumentForLogarithm,
		"cannot take logarithm of zero")
	ErrLogOfNegative error = pgerr.New(pgerrcode.InvalidArgumentForLogarithm,
		"cannot take logarithm of a negative number")
)

// maxExpArgument is where exp overflows or, negated, gives zero.
const maxExpArgument = 6000

// NumericSqrt returns the square root of v.
func NumericSqrt(v Value) (Value, error) {
	if !NumericIsFinite(v) {
		return NumericSqrtAt(v, 0)
	}
	weight, _ := leadingGroup(v)
	return NumericSqrtAt(v, inexactScale(numericSignificance-weight*groupDigits/2-1, v, v))
}

// NumericSqrtAt returns the square root of v, rounded to the given scale.
func NumericSqrtAt(v Value, scale int) (Value, error) {
	switch {
	case NumericSign(v) < 0:
		return Null, ErrSqrtOfNegative
	case !NumericIsFinite(v):
		return v, nil
	}
	var c apd.BigInt
	from := unpackNumeric(v, &c)
	working := max(scale+1, from)
	c.Mul(&c, bigPow10(2*working-from))
	return rescaleBig(c.SetMathBigInt(new(big.Int).Sqrt(c.MathBigInt())), working, scale, halfAway)
}

// NumericExp returns e to the power v.
func NumericExp(v Value) (Value, error) {
	x := NumericFloat(v)
	switch {
	case !NumericIsFinite(v):
		return fromStandIn(math.Exp(x)), nil
	case x >= maxExpArgument:
		return Null, pgerr.ErrNumericOverflow
	case x <= -maxExpArgument:
		return newPair(0, maxNumericPrecision), nil
	}
	size := int(x * math.Log10E)
	scale := inexactScale(numericSignificance-size, v, v)
	return roundBigFloat(bigExp(toBigFloat(v, scale+size)), scale)
}

// NumericLn returns the natural logarithm of v.
func NumericLn(v Value) (Value, error) {
	if err := checkLogArgument(v); err != nil || !NumericIsFinite(v) {
		return v, err
	}
	scale := inexactScale(numericSignificance-lnSize(v), v, v)
	return roundBigFloat(bigLn(v, scale), scale)
}

// NumericLog returns the logarithm of v to a base.
func NumericLog(base, v Value) (Value, error) {
	if NumericIsNaN(base) || NumericIsNaN(v) {
		return NumericNaN(), nil
	}
	if err := cmp.Or(checkLogArgument(base), checkLogArgument(v)); err != nil {
		return Null, err
	}
	if !bothFinite(base, v) {
		return fromStandIn(standIn(v) / standIn(base)), nil
	}
	if compareWithOne(base) == 0 {
		return Null, pgerr.ErrDivisionByZero
	}
	size := lnSize(v) - lnSize(base)
	scale := inexactScale(numericSignificance-size, base, v)
	decimals := scale + max(size, 0) + max(-lnSize(base), 0)
	quotient := bigLn(v, decimals)
	return roundBigFloat(quotient.Quo(quotient, bigLn(base, decimals)), scale)
}

func checkLogArgument(v Value) error {
	switch NumericSign(v) {
	case -1:
		return ErrLogOfNegative
	case 0:
		return ErrLogOfZero
	}
	return nil
}

// compareWithOne orders the magnitude of v against 1.
func compareWithOne(v Value) int { return numericCodec{}.compare(NumericAbs(v), newPair(1, 0)) }

// roughLog10 estimates the logarithm of a finite numeric's magnitude from its
// leading digits. It is exact for a power of ten, and 0 for zero.
func roughLog10(v Value) float64 {
	digits, point := numericDigits(nil, v)
	if len(digits) == 0 {
		return 0
	}
	lead, _ := strconv.ParseFloat(string(digits[:1])+"."+string(digits[1:min(len(digits), smallDigits)]), 64)
	return float64(point-1) + math.Log10(lead)
}

// lnSize estimates the power of ten of the logarithm of a positive numeric.
func lnSize(v Value) int {
	offset, _ := NumericSub(v, newPair(1, 0)) // too small a step to overflow
	if (numericCodec{}).compare(NumericAbs(offset), newPair(1, 1)) > 0 {
		// PostgreSQL reads only two groups of digits here, which shows in the result's scale.
		weight, _ := leadingGroup(v)
		leading, _ := NumericTrunc(v, (1-weight)*groupDigits)
		return int(math.Log10(math.Abs(roughLog10(leading) * math.Ln10)))
	}
	if digits, point := numericDigits(nil, offset); len(digits) > 0 {
		return point - 1 // near 1, ln(v) is about v-1
	}
	return 0
}

// NumericPower returns base to the power exponent.
func NumericPower(base, exponent Value) (Value, error) {
	whole := !NumericIsFinite(exponent) || NumericMinScale(exponent) == 0
	switch {
	case NumericSign(base) == 0 && NumericSign(exponent) < 0:
		return Null, ErrZeroToNegative
	case NumericSign(base) < 0 && !whole:
		return Null, ErrComplexPower
	case !bothFinite(base, exponent):
		x, y := math.Ldexp(standIn(base), compareWithOne(base)), standIn(exponent)
		if !isOddNumeric(exponent) {
			y *= 2
		}
		return fromStandIn(math.Pow(x, y)), nil
	}
	if n, ok := NumericInt(exponent); whole && ok && n == int64(int32(n)) {
		return integerPower(base, exponent, int(n))
	}
	result, err := realPower(NumericAbs(base), exponent)
	if err == nil && NumericSign(base) < 0 && isOddNumeric(exponent) {
		result = NumericNeg(result)
	}
	return result, err
}

func isOddNumeric(v Value) bool {
	remainder, _ := NumericMod(v, newPair(2, 0))
	return compareWithOne(remainder) == 0
}

func integerPower(base, exponent Value, n int) (Value, error) {
	// Up to this many digits the power is exact, so that a tie rounds rightly.
	const maxExactDigits = 10000
	size := float64(n) * roughLog10(base)
	switch {
	case size > maxNumericDigits:
		return Null, pgerr.ErrNumericOverflow
	case size+1 < -maxNumericPrecision:
		return newPair(0, maxNumericPrecision), nil
	}
	scale := inexactScale(numericSignificance-int(size), base, exponent)
	var c apd.BigInt
	from, times := unpackNumeric(base, &c), max(n, -n)
	if max(c.BitLen()/3, from, 1)*times > maxExactDigits {
		return roundBigFloat(bigIntegerPower(toBigFloat(base, scale+int(size)), n), scale)
	}
	x, y := new(apd.BigInt).SetMathBigInt(new(big.Int).Exp(c.MathBigInt(), big.NewInt(int64(times)), nil)), apd.NewBigInt(1)
	if n < 0 {
		x, y = y, x
	}
	shiftRatio(x, y, scale-from*n)
	return makeNumeric(halfAway.divide(x, y), scale)
}

// realPower raises a base that is not negative to any finite power.
func realPower(base, exponent Value) (Value, error) {
	switch {
	case NumericSign(base) == 0:
		return newPair(0, numericSignificance), nil
	case compareWithOne(base) == 0:
		return NumericRound(base, inexactScale(numericSignificance, base, exponent))
	}
	estimate := roughLnOfPower(base, exponent)
	switch {
	case estimate >= maxExpArgument+1: // the estimate is rough, so the bound is tested again below
		return Null, pgerr.ErrNumericOverflow
	case estimate <= -maxExpArgument:
		return newPair(0, maxNumericPrecision), nil
	}
	size := int(estimate * math.Log10E)
	scale := inexactScale(numericSignificance-size, base, exponent)
	decimals := scale + size + max(int(roughLog10(exponent)), 0)
	ln := bigLn(base, decimals)
	ln.Mul(ln, toBigFloat(exponent, decimals))
	if ln.Cmp(big.NewFloat(maxExpArgument)) >= 0 {
		return Null, pgerr.ErrNumericOverflow
	}
	return roundBigFloat(bigExp(ln), scale)
}

// roughLnOfPower estimates exponent * ln(base). It rounds to eight digits where
// PostgreSQL does, which decides the scale of a result that is a power of ten.
func roughLnOfPower(base, exponent Value) float64 {
	scale := min(max(8-lnSize(base), 0), maxNumericScale)
	// A float holds enough digits, unless the base is near 1.
	rough := new(big.Float).SetPrec(2 * guardBits).SetFloat64(roughLog10(base) * math.Ln10)
	if scale > 10 {
		rough = bigLn(base, scale)
	}
	ln, _ := roundBigFloat(rough, scale) // no logarithm is large enough to overflow
	product, err := NumericMul(ln, exponent)
	if err == nil {
		product, err = NumericRound(product, scale)
	}
	if err != nil {
		return math.Inf(NumericSign(ln) * NumericSign(exponent))
	}
	return NumericFloat(product)
}

// NumericFactorial returns the factorial of an integer.
func NumericFactorial(v Value) (Value, error) {
	const largestThatFits = 32177
	switch n := v.Int(); {
	case n < 0:
		return Null, pgerr.New(pgerrcode.NumericValueOutOfRange, "factorial of a negative number is undefined")
	case n > largestThatFits:
		return Null, pgerr.ErrNumericOverflow
	}
	return makeNumeric(new(apd.BigInt).SetMathBigInt(new(big.Int).MulRange(1, v.Int())), 0)
}

const guardBits = 64

// toBigFloat converts a finite numeric, keeping that many digits and a guard.
func toBigFloat(v Value, digits int) *big.Float {
	var c apd.BigInt
	scale := unpackNumeric(v, &c)
	z := new(big.Float).SetPrec(uint(max(digits, 0)*10/3 + guardBits))
	return z.Quo(exactFloat(&c), exactFloat(bigPow10(scale)))
}

func exactFloat(c *apd.BigInt) *big.Float { return new(big.Float).SetInt(c.MathBigInt()) }

// roundBigFloat rounds x to a numeric, and changes x.
func roundBigFloat(x *big.Float, scale int) (Value, error) {
	x.Mul(x, exactFloat(bigPow10(scale)))
	c, _ := x.Add(x, big.NewFloat(0.5*float64(x.Sign()))).Int(nil)
	return makeNumeric(new(apd.BigInt).SetMathBigInt(c), scale)
}

func bigOne(precision uint) *big.Float { return new(big.Float).SetPrec(precision).SetInt64(1) }

// bigIntegerPower returns x^n at x's precision, and changes x.
func bigIntegerPower(x *big.Float, n int) *big.Float {
	result := bigOne(x.Prec())
	if n < 0 {
		x.Quo(result, x)
	}
	for n = max(n, -n); n > 0; n >>= 1 {
		if n&1 == 1 {
			result.Mul(result, x)
		}
		x.Mul(x, x)
	}
	return result
}

// bigExp sums Taylor's series for a small fraction of x, and squares back up. The
// series runs in fixed point, which is several times as fast as big.Float.
func bigExp(x *big.Float) *big.Float {
	halvings := max(x.MantExp(nil)+int(math.Sqrt(float64(x.Prec()))), 0)
	point := x.Prec() + uint(halvings)
	small, _ := new(big.Float).SetMantExp(x, int(point)-halvings).Int(nil)
	sum := new(big.Int).Lsh(big.NewInt(1), point)
	var term, product, divisor, remainder big.Int
	term.Set(small)
	for k := int64(2); term.Sign() != 0; k++ {
		sum.Add(sum, &term)
		product.Rsh(product.Mul(&term, small), point)
		term.QuoRem(&product, divisor.SetInt64(k), &remainder)
	}
	// The value is sum * 2^exponent, and sum keeps its length.
	exponent := -int(point)
	for range halvings {
		extra := product.Mul(sum, sum).BitLen() - int(point)
		sum.Rsh(&product, uint(extra))
		exponent = 2*exponent + extra
	}
	result := new(big.Float).SetPrec(point).SetInt(sum)
	return result.SetMantExp(result, exponent)
}

// bigLn returns the logarithm of a positive numeric to that many decimals. Each
// step of Halley's method, y += 2(x - e^y)/(x + e^y), triples the good bits.
func bigLn(v Value, decimals int) *big.Float {
	x := toBigFloat(v, decimals)
	rough := roughLog10(v) * math.Ln10
	y := new(big.Float).SetPrec(x.Prec()).SetFloat64(rough)
	_, magnitude := math.Frexp(max(math.Abs(rough), 1))
	for good := uint(48 - magnitude); good < x.Prec()-guardBits/4; good *= 3 {
		power := bigExp(y)
		step := new(big.Float).Sub(x, power)
		step.Quo(step, power.Add(x, power))
		y.Add(y, step.SetMantExp(step, 1))
	}
	return y
}
