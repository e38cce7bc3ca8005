package attr

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
)

// A number has up to maxDigits significant digits, and the first of them stands
// for a power of ten in this range.
const (
	maxDigits                = 38
	minExponent, maxExponent = -130, 125
)

// decimal is ±0.digits × 10^point. The digits neither start nor end with a zero,
// and zero has none.
type decimal struct {
	negative bool
	digits   string
	point    int
}

// split takes apart a number without an exponent.
func split(text string) decimal {
	text, negative := strings.CutPrefix(text, "-")
	whole, fraction, _ := strings.Cut(text, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	return decimal{negative, strings.TrimRight(digits, "0"), len(digits) - len(fraction)}
}

func (d decimal) String() string {
	var text string
	switch {
	case d.digits == "":
		return "0"
	case d.point <= 0:
		text = "0." + strings.Repeat("0", -d.point) + d.digits
	case d.point >= len(d.digits):
		text = d.digits + strings.Repeat("0", d.point-len(d.digits))
	default:
		text = d.digits[:d.point] + "." + d.digits[d.point:]
	}
	if d.negative {
		return "-" + text
	}
	return text
}

// parseNumber checks and normalises a number, in time linear in its length.
func parseNumber(text string) (Value, error) {
	mantissa, exponent := text, int64(0)
	var err error
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		mantissa = text[:i]
		// An exponent out of range comes back clamped, and is refused below.
		exponent, err = strconv.ParseInt(text[i+1:], 10, 30)
		if errors.Is(err, strconv.ErrRange) {
			err = nil
		}
	}
	unsigned, negative := strings.CutPrefix(mantissa, "-")
	if !negative {
		unsigned = strings.TrimPrefix(mantissa, "+")
	}
	whole, fraction, _ := strings.Cut(unsigned, ".")
	switch {
	case text == "":
		return Value{}, fault.Invalid("The parameter cannot be converted to a numeric value")
	case err != nil || len(whole)+len(fraction) == 0 || !allDigits(whole) || !allDigits(fraction):
		return Value{}, fault.Invalid("The parameter cannot be converted to a numeric value: %.200s", text)
	}
	d := split(unsigned)
	d.negative, d.point = negative, d.point+int(exponent)
	switch {
	case d.digits == "":
	case d.point-1 > maxExponent:
		return Value{}, fault.Invalid("Number overflow. Attempting to store a number with magnitude larger than supported range")
	case d.point-1 < minExponent:
		return Value{}, fault.Invalid("Number underflow. Attempting to store a number with magnitude smaller than supported range")
	case len(d.digits) > maxDigits:
		return Value{}, fault.Invalid("Attempting to store more than %d significant digits in a Number", maxDigits)
	}
	return Value{N, d.String()}, nil
}

func allDigits(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r < '0' || r > '9' })
}

// Add returns a+b, or a-b. It never rounds: a result that needs it is an error.
func Add(a, b Value, subtract bool) (Value, error) {
	x, _, errA := apd.NewFromString(a.Data)
	y, _, errB := apd.NewFromString(b.Data)
	if err := errors.Join(errA, errB); err != nil {
		return Value{}, err
	}
	if subtract {
		y.Neg(y)
	}
	if _, err := apd.BaseContext.Add(x, x, y); err != nil {
		return Value{}, err
	}
	return parseNumber(x.Text('f'))
}

func compareNumbers(a, b string) int {
	switch aNegative, bNegative := a[0] == '-', b[0] == '-'; {
	case aNegative && bNegative:
		a, b = b[1:], a[1:]
	case aNegative:
		return -1
	case bNegative:
		return 1
	}
	aWhole, _, _ := strings.Cut(a, ".")
	bWhole, _, _ := strings.Cut(b, ".")
	return cmp.Or(cmp.Compare(len(aWhole), len(bWhole)), strings.Compare(a, b))
}

// numberSize counts a byte for each two significant digits on either side of the
// point, one for the exponent, and one for a minus.
func numberSize(text string) int {
	d := split(text)
	whole := min(max(d.point, 0), len(d.digits))
	size := 1 + (whole+1)/2 + (len(d.digits)-whole+1)/2
	if d.negative {
		size++
	}
	return size
}
