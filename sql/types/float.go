package types

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// quietNaN is the NaN that PostgreSQL sends; Go's own has another payload.
const quietNaN = 0x7ff8 << 48

type floatCodec struct{ bits int }

func (c floatCodec) name() string {
	if c.bits == 32 {
		return "real"
	}
	return "double precision"
}

// digits returns how many decimal digits always survive a trip through the type.
func (c floatCodec) digits() int {
	if c.bits == 32 {
		return 6
	}
	return 15
}

func (c floatCodec) parseText(s string, _ *Format) (Value, error) {
	number := trimInput(s)
	unsigned, _ := cutNumberSign(number)
	if strings.EqualFold(unsigned, "nan") {
		return NewFloat(math.NaN()), nil
	}
	mantissa, base := cutRadix(unsigned)
	exponentMark := "eE"
	if base == 16 {
		exponentMark = "pP"
	}
	spelled := number
	if i := strings.IndexAny(mantissa, exponentMark); i >= 0 {
		mantissa = mantissa[:i]
	} else if base == 16 {
		spelled += "p0"
	}
	f, err := strconv.ParseFloat(spelled, c.bits)
	if errors.Is(err, strconv.ErrSyntax) || strings.Contains(number, "_") {
		return Null, errInputSyntax(c.name(), s)
	}
	if err != nil || f == 0 && strings.Trim(mantissa, "0.") != "" {
		return Null, pgerr.New(pgerrcode.NumericValueOutOfRange, `"%s" is out of range for type %s`, number, c.name())
	}
	return NewFloat(f), nil
}

func (c floatCodec) appendText(dst []byte, v Value, format *Format) []byte {
	f := v.Float()
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case format != nil && format.ExtraFloatDigits <= 0:
		return strconv.AppendFloat(dst, f, 'g', max(c.digits()+format.ExtraFloatDigits, 1), 64)
	case size >= math.Pow10(c.digits()):
		return c.appendLarge(dst, f)
	case size == 0 || size >= 1e-4 || c.bits == 32 && float32(size) == 1e-4:
		return strconv.AppendFloat(dst, f, 'f', -1, c.bits)
	}
	return strconv.AppendFloat(dst, f, 'e', -1, c.bits)
}

// ShortFloat prints six significant digits of f, as PostgreSQL's messages do.
func ShortFloat(f float64) string { return Float4.Text(NewFloat(f), &Format{ExtraFloatDigits: 0}) }

// appendLarge appends the fewest digits that lie strictly nearer to f than to
// its neighbours. Go's shortest form may lie exactly halfway, as 1e23 does, and
// rely on the reader's rounding; PostgreSQL's never does.
func (c floatCodec) appendLarge(dst []byte, f float64) []byte {
	out := strconv.AppendFloat(dst, f, 'e', -1, c.bits)
	for c.isHalfway(string(out[len(dst):]), f) {
		mantissa, _, _ := bytes.Cut(out[len(dst):], []byte("e"))
		_, decimals, _ := bytes.Cut(mantissa, []byte("."))
		out = strconv.AppendFloat(dst, f, 'e', len(decimals)+1, c.bits)
	}
	return out
}

func (c floatCodec) isHalfway(text string, f float64) bool {
	precision := uint(53)
	if c.bits == 32 {
		precision = 24
	}
	if math.Abs(f) < float64(uint64(1)<<precision) {
		return false
	}
	// A halfway point needs exactly one more bit than the type has.
	exact, _, err := big.ParseFloat(text, 10, 1100, big.ToNearestEven)
	return err == nil && exact.MinPrec() == precision+1
}

func (c floatCodec) parseBinary(b []byte) (Value, error) {
	if err := checkBinaryLen(b, c.bits/8); err != nil {
		return Null, err
	}
	if c.bits == 32 {
		return NewFloat(float64(math.Float32frombits(binary.BigEndian.Uint32(b)))), nil
	}
	return NewFloat(math.Float64frombits(binary.BigEndian.Uint64(b))), nil
}

func (c floatCodec) appendBinary(dst []byte, v Value) []byte {
	f := v.Float()
	if math.IsNaN(f) {
		f = math.Float64frombits(quietNaN)
	}
	if c.bits == 32 {
		return binary.BigEndian.AppendUint32(dst, math.Float32bits(float32(f)))
	}
	return binary.BigEndian.AppendUint64(dst, math.Float64bits(f))
}

// compare puts NaN above everything else, where cmp.Compare puts it below.
func (floatCodec) compare(a, b Value) int { return cmp.Compare(-b.Float(), -a.Float()) }

func (floatCodec) appendKey(dst []byte, v Value) []byte {
	f := v.Float()
	bits := math.Float64bits(f)
	switch {
	case math.IsNaN(f):
		bits = math.MaxUint64
	case f < 0:
		bits = ^bits
	default: // which gives both zeros one key
		bits |= 1 << 63
	}
	return binary.BigEndian.AppendUint64(dst, bits)
}
