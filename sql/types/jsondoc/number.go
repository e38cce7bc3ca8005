package jsondoc

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// The range of numeric, which bounds the numbers of jsonb.
const (
	maxWholeDigits    = 131072
	maxFractionDigits = 16383
	maxExponent       = 1 << 30
)

// NewNumber returns the number that text spells in JSON's syntax.
func NewNumber(text string) (Node, error) {
	mantissa, exponent := text, 0
	if at := strings.IndexAny(text, "eE"); at >= 0 {
		var err error
		mantissa = text[:at]
		exponent, err = strconv.Atoi(text[at+1:])
		if err != nil || exponent >= maxExponent || exponent <= -maxExponent {
			return "", pgerr.ErrNumericOverflow
		}
	}
	mantissa, negative := strings.CutPrefix(mantissa, "-")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	scale := len(fraction) - exponent
	if digits == "" {
		negative, scale = false, max(scale, 0)
	}
	if scale > maxFractionDigits || len(digits)-scale > maxWholeDigits {
		return "", pgerr.ErrNumericOverflow
	}
	prefix := string(rune(KindNumber))
	if negative {
		prefix = string(rune(KindNumber)) + "-"
	}
	if scale < 0 {
		return Node(prefix + digits + strings.Repeat("0", -scale)), nil
	}
	digits = strings.Repeat("0", max(scale+1-len(digits), 0)) + digits
	if point := len(digits) - scale; scale > 0 {
		return Node(prefix + digits[:point] + "." + digits[point:]), nil
	}
	return Node(prefix + digits), nil
}

// trimNumber drops a fraction's trailing zeros, so that equal numbers read alike.
func trimNumber(s string) string {
	if !strings.Contains(s, ".") {
		return s
	}
	return strings.TrimSuffix(strings.TrimRight(s, "0"), ".")
}

func compareNumbers(a, b string) int {
	switch {
	case a[0] == '-' && b[0] == '-':
		return compareNumbers(b[1:], a[1:])
	case a[0] == '-':
		return -1
	case b[0] == '-':
		return 1
	}
	aWhole, aFraction, _ := strings.Cut(trimNumber(a), ".")
	bWhole, bFraction, _ := strings.Cut(trimNumber(b), ".")
	return cmp.Or(compareKeys(aWhole, bWhole), strings.Compare(aFraction, bFraction))
}
