package types

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// smallDigits is room for the digits of any int64.
const smallDigits = 20

type numericCodec struct{}

func (numericCodec) parseText(s string, _ *Format) (Value, error) { return ParseNumeric(s) }

// ParseNumeric reads a numeric in any of PostgreSQL's spellings.
func ParseNumeric(s string) (Value, error) {
	trimmed := trimInput(s)
	body, negative := cutNumberSign(trimmed)
	var v Value
	var err error
	switch digits, base := cutRadix(body); {
	case strings.EqualFold(trimmed, "nan"):
		v = NumericNaN()
	case strings.EqualFold(body, "inf") || strings.EqualFold(body, "infinity"):
		v = NumericInf(1)
	case base == 10:
		v, err = parseDecimalNumeric(digits)
	default:
		if digits, rest := cutDigitRun(digits, base); digits != "" && rest == "" {
			v, err = numericFromDigits(digits, base, 0)
		}
	}
	switch {
	case err != nil:
		return Null, err
	case v.IsNull():
		return Null, errInputSyntax("numeric", s)
	case negative:
		return NumericNeg(v), nil
	}
	return v, nil
}

// parseDecimalNumeric reads an unsigned number, and returns NULL if s is none.
func parseDecimalNumeric(s string) (Value, error) {
	whole, s := cutDigitRun(s, 10)
	var fraction string
	if rest, ok := strings.CutPrefix(s, "."); ok {
		fraction, s = cutDigitRun(rest, 10)
	}
	if whole == "" && fraction == "" {
		return Null, nil
	}
	scale := len(fraction)
	if s != "" && s[0]|0x20 == 'e' {
		rest, negative := cutNumberSign(s[1:])
		digits, rest := cutDigitRun(rest, 10)
		exponent, err := strconv.Atoi(digits)
		switch {
		case digits == "":
			return Null, nil
		case err != nil || exponent > math.MaxInt32/2:
			return Null, pgerr.ErrNumericOverflow
		case negative:
			exponent = -exponent
		}
		scale, s = scale-exponent, rest
	}
	switch {
	case s != "":
		return Null, nil
	case len(whole)+len(fraction) < len(smallPow10) && scale >= 0 && scale <= maxNumericScale:
		return newPair(accumulateDigits(accumulateDigits(0, whole), fraction), int32(scale)), nil
	}
	return numericFromDigits(whole+fraction, 10, scale)
}

func accumulateDigits(n int64, digits string) int64 {
	for i := range len(digits) {
		n = n*10 + int64(digits[i]-'0')
	}
	return n
}

func numericFromDigits(digits string, base, scale int) (Value, error) {
	// Refuse by length first, because conversion takes quadratic time.
	digits = strings.TrimLeft(digits, "0")
	if float64(len(digits)-1)*math.Log10(float64(base)) > maxNumericDigits+maxNumericScale {
		return Null, pgerr.ErrNumericOverflow
	}
	var c apd.BigInt
	c.SetString("0"+digits, base)
	return makeNumeric(&c, scale)
}

// numericDigits appends to an empty buffer the digits of a finite numeric's
// coefficient, none for zero. The value's magnitude is 0.digits * 10^point.
func numericDigits(buf []byte, v Value) (digits []byte, point int) {
	switch {
	case v.kind != kindPair:
		var c apd.BigInt
		unpackNumeric(v, &c)
		buf = append(buf, c.Abs(&c).String()...)
	case v.num == 0:
		return buf, 0
	default:
		buf = strconv.AppendInt(buf, max(v.num, -v.num), 10)
	}
	return buf, len(buf) - NumericScale(v)
}

// digitAt returns digits[i], as if zeros lay on both sides.
func digitAt(digits []byte, i int) byte {
	if i < 0 || i >= len(digits) {
		return '0'
	}
	return digits[i]
}

// NumericText returns a numeric in the text format.
func NumericText(v Value) string { return string(numericCodec{}.appendText(nil, v, nil)) }

func (numericCodec) appendText(dst []byte, v Value, _ *Format) []byte {
	if NumericSign(v) < 0 {
		dst = append(dst, '-')
	}
	switch {
	case NumericIsNaN(v):
		return append(dst, "NaN"...)
	case !NumericIsFinite(v):
		return append(dst, "Infinity"...)
	}
	var buf [smallDigits]byte
	digits, point := numericDigits(buf[:0], v)
	if point > 0 {
		dst = append(dst, digits[:point]...)
	} else {
		dst = append(dst, '0')
	}
	scale := NumericScale(v)
	if scale > 0 {
		dst = append(dst, '.')
	}
	for i := range scale {
		dst = append(dst, digitAt(digits, point+i))
	}
	return dst
}

func (numericCodec) compare(a, b Value) int {
	if x, y, _, ok := alignSmall(a, b); ok {
		return cmp.Compare(x, y)
	}
	if order := cmp.Compare(classifyNumeric(a), classifyNumeric(b)); order != 0 || !NumericIsFinite(a) {
		return order
	}
	var x, y apd.BigInt
	alignBig(a, b, &x, &y)
	return x.Cmp(&y)
}

// appendKey writes the class and, for a finite value other than zero, the
// point's place in 3 bytes, the significant digits two to a byte, and a 0.
// All but the class is inverted for a negative value.
func (numericCodec) appendKey(dst []byte, v Value) []byte {
	class := classifyNumeric(v)
	dst = append(dst, byte(class))
	if class != numericPositive && class != numericNegative {
		return dst
	}
	var flip byte
	if class == numericNegative {
		flip = 0xff
	}
	var buf [smallDigits]byte
	digits, point := numericDigits(buf[:0], v)
	digits, point = bytes.TrimRight(digits, "0"), point+1<<23
	dst = append(dst, byte(point>>16)^flip, byte(point>>8)^flip, byte(point)^flip)
	for i := 0; i < len(digits); i += 2 {
		dst = append(dst, (1+(digits[i]-'0')*10+digitAt(digits, i+1)-'0')^flip)
	}
	return append(dst, flip)
}

// The modifier holds the precision above bit 16, and the scale in 11 signed bits.
const numericScaleBits = 11

// numericModifier returns the precision and scale of numeric(precision, scale).
func numericModifier(m Typmod) (precision, scale int) {
	m -= lengthBias
	return int(m >> 16), int(m << (32 - numericScaleBits) >> (32 - numericScaleBits))
}

func (numericCodec) typmod(args []int32) (Typmod, error) {
	const limit = maxNumericPrecision
	if len(args) != 1 && len(args) != 2 {
		return NoTypmod, pgerr.InvalidParameter("invalid NUMERIC type modifier")
	}
	precision, scale := args[0], int32(0)
	if len(args) == 2 {
		scale = args[1]
	}
	switch {
	case precision < 1 || precision > limit:
		return NoTypmod, pgerr.InvalidParameter("NUMERIC precision %d must be between 1 and %d", precision, limit)
	case scale < -limit || scale > limit:
		return NoTypmod, pgerr.InvalidParameter("NUMERIC scale %d must be between %d and %d", scale, -limit, limit)
	}
	return Typmod(precision<<16|scale&(1<<numericScaleBits-1)) + lengthBias, nil
}

func (numericCodec) formatName(m Typmod) string {
	precision, scale := numericModifier(m)
	return fmt.Sprintf("numeric(%d,%d)", precision, scale)
}

func (numericCodec) applyTypmod(v Value, m Typmod, _ bool) (Value, error) {
	precision, scale := numericModifier(m)
	v, err := NumericRound(v, scale)
	if err != nil || NumericIsNaN(v) || NumericIsFinite(v) && coefficientFits(v, precision-min(scale, 0)) {
		return v, err
	}
	problem := "cannot hold an infinite value"
	if NumericIsFinite(v) {
		problem = "must round to an absolute value less than 1"
		if precision != scale {
			problem += fmt.Sprintf("0^%d", precision-scale)
		}
	}
	return Null, pgerr.New(pgerrcode.NumericValueOutOfRange, "numeric field overflow").
		WithDetail("A field with precision %d, scale %d %s.", precision, scale, problem)
}

func coefficientFits(v Value, digits int) bool {
	if v.kind == kindPair {
		return digits >= len(smallPow10) || max(v.num, -v.num) < smallPow10[digits]
	}
	var c apd.BigInt
	unpackNumeric(v, &c)
	return fitsDigits(&c, digits)
}

// The binary format is four 16-bit fields (count, weight, sign, scale) and then
// count groups of four decimal digits, the first worth 10000^weight.
const (
	groupDigits       = 4
	numericHeaderSize = 8

	wirePositive = 0x0000
	wireNegative = 0x4000
	wireNaN      = 0xc000
	wirePlusInf  = 0xd000
	wireMinusInf = 0xf000
)

var wireSigns = [...]uint16{
	numericMinusInf: wireMinusInf, numericNegative: wireNegative, numericZero: wirePositive,
	numericPositive: wirePositive, numericPlusInf: wirePlusInf, numericNaN: wireNaN,
}

// firstGroup returns the weight of the group that holds a number's first digit,
// and the index, never positive, at which that group starts.
func firstGroup(point int) (weight, start int) {
	weight = (point - 1) >> 2
	return weight, point - (weight+1)*groupDigits
}

func groupAt(digits []byte, start int) (group int) {
	for i := range groupDigits {
		group = group*10 + int(digitAt(digits, start+i)-'0')
	}
	return group
}

// leadingGroup returns the weight and value of a finite numeric's first group.
func leadingGroup(v Value) (weight, group int) {
	if NumericSign(v) == 0 {
		return 0, 0
	}
	var buf [smallDigits]byte
	digits, point := numericDigits(buf[:0], v)
	weight, start := firstGroup(point)
	return weight, groupAt(digits, start)
}

func (numericCodec) appendBinary(dst []byte, v Value) []byte {
	var buf [smallDigits]byte
	var digits []byte
	var weight, start int
	if NumericIsFinite(v) && NumericSign(v) != 0 {
		all, point := numericDigits(buf[:0], v)
		digits = bytes.TrimRight(all, "0")
		weight, start = firstGroup(point)
	}
	count := (len(digits) - start + groupDigits - 1) / groupDigits
	for _, field := range [...]int{count, weight, int(wireSigns[classifyNumeric(v)]), NumericScale(v)} {
		dst = binary.BigEndian.AppendUint16(dst, uint16(field))
	}
	for ; start < len(digits); start += groupDigits {
		dst = binary.BigEndian.AppendUint16(dst, uint16(groupAt(digits, start)))
	}
	return dst
}

func (numericCodec) parseBinary(b []byte) (Value, error) {
	if len(b) < numericHeaderSize {
		return Null, checkBinaryLen(b, numericHeaderSize)
	}
	field := func(i int) int { return int(binary.BigEndian.Uint16(b[2*i:])) }
	count, weight, sign, scale := field(0), int(int16(field(1))), field(2), field(3)
	if err := checkBinaryLen(b, numericHeaderSize+2*count); err != nil {
		return Null, err
	}
	switch {
	case sign == wireNaN:
		return NumericNaN(), nil
	case sign == wirePlusInf:
		return NumericInf(1), nil
	case sign == wireMinusInf:
		return NumericInf(-1), nil
	case sign != wirePositive && sign != wireNegative:
		return Null, errNumericField("sign")
	case scale > maxNumericScale:
		return Null, errNumericField("scale")
	}
	var c, group apd.BigInt
	for i := range count {
		n := field(numericHeaderSize/2 + i)
		if int64(n) >= smallPow10[groupDigits] {
			return Null, errNumericField("digit")
		}
		c.Add(c.Mul(&c, bigPow10(groupDigits)), group.SetInt64(int64(n)))
	}
	if sign == wireNegative {
		c.Neg(&c)
	}
	return rescaleBig(&c, (count-1-weight)*groupDigits, scale, towardZero)
}

func errNumericField(field string) error {
	return pgerr.New(pgerrcode.InvalidBinaryRepresentation, `invalid %s in external "numeric" value`, field)
}
