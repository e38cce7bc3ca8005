package formatfn

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

func numberToChar(c fn.Call, args []types.Value) (types.Value, error) {
	t, err := fn.Cached(c.Site, args[1].Str(), parseNumberTemplate)
	if err != nil {
		return types.Null, err
	}
	n := number{args[0], c.ArgTypes[0]}
	if t.scientific {
		return types.NewString(n.scientific(t)), nil
	}
	var digits string
	fraction := t.fraction
	if t.romanNumerals {
		digits, err = n.roman(c.Env)
	} else {
		digits, fraction, err = n.fixed(t)
	}
	if err != nil {
		return types.Null, err
	}
	text, err := layOut(t, digits, fraction)
	return types.NewString(text), err
}

// number is a value of any numeric type.
type number struct {
	value types.Value
	typ   *types.Type
}

func (n number) isFloat() bool { return n.typ == types.Float4 || n.typ == types.Float8 }

func (n number) numeric() types.Value {
	if n.typ == types.Numeric {
		return n.value
	}
	return types.NumericFromInt(n.value.Int())
}

// roman gives a row of # for what Roman numerals cannot express.
func (n number) roman(env *fn.Env) (string, error) {
	var whole float64
	if n.isFloat() {
		whole = math.RoundToEven(n.value.Float())
	} else {
		rounded, err := env.Registry.Cast(types.Numeric, types.Int4).Convert(env, n.numeric())
		if err != nil {
			return "", err
		}
		whole = float64(rounded.Int())
	}
	if !(1 <= whole && whole <= 3999) {
		return strings.Repeat("#", romanWidth), nil
	}
	return roman(int(whole)), nil
}

// fixed writes the number with the template's decimals, or with fewer where a
// float has no more significant digits.
func (n number) fixed(t *numberTemplate) (digits string, decimals int, err error) {
	if n.isFloat() {
		f, significant := n.value.Float()*math.Pow10(t.shift), 15
		if n.typ == types.Float4 {
			f, significant = float64(float32(n.value.Float())*float32(math.Pow10(t.shift))), 6
		}
		decimals = min(t.fraction, max(significant-len(floatText(math.Abs(f), 0)), 0))
		return floatText(f, decimals), decimals, nil
	}
	v := n.numeric()
	if t.shift > 0 {
		v, err = timesPowerOfTen(v, "1e"+strconv.Itoa(t.shift))
		if err != nil {
			return "", 0, err
		}
		if _, fits := types.NumericInt(v); !fits && n.typ == types.Int8 {
			return "", 0, types.Int8.RangeError()
		}
	}
	v, err = types.NumericRound(v, t.fraction)
	if err != nil {
		return "", 0, err
	}
	return types.NumericText(v), t.fraction, nil
}

func timesPowerOfTen(v types.Value, power string) (types.Value, error) {
	factor, err := types.ParseNumeric(power)
	if err != nil {
		return types.Null, err
	}
	return types.NumericMul(v, factor)
}

func floatText(f float64, decimals int) string {
	if math.IsInf(f, 0) {
		return types.ShortFloat(f)
	}
	return strconv.FormatFloat(f, 'f', decimals, 64)
}

// scientific leaves a space where a minus sign would be.
func (n number) scientific(t *numberTemplate) string {
	var text string
	switch {
	case n.typ == types.Int4:
		text = strconv.FormatFloat(float64(n.value.Int()), 'e', t.fraction, 64)
	case n.isFloat() && !math.IsNaN(n.value.Float()) && !math.IsInf(n.value.Float(), 0):
		text = strconv.FormatFloat(n.value.Float(), 'e', t.fraction, 64)
	case !n.isFloat() && types.NumericIsFinite(n.numeric()):
		text = decimalScientific(types.NumericText(n.numeric()), t.fraction)
	default:
		return " " + strings.Repeat("#", t.whole) + "." + strings.Repeat("#", t.fraction+4)
	}
	if text[0] != '-' {
		return " " + text
	}
	return text
}

// decimalScientific rounds halves away from zero. As in PostgreSQL, the exponent
// is fixed first, so 9.99 may become 10.0e+00.
func decimalScientific(text string, decimals int) string {
	magnitude := strings.TrimPrefix(text, "-")
	whole, fraction, _ := strings.Cut(magnitude, ".")
	significant, exponent := strings.TrimLeft(whole+fraction, "0"), 0
	if significant != "" {
		exponent = len(significant) - len(fraction) - 1
	}
	digits := []byte("0" + significant + strings.Repeat("0", decimals+2))
	kept := digits[:decimals+2]
	for i, carry := len(kept)-1, digits[len(kept)] >= '5'; carry; i-- {
		carry = kept[i] == '9'
		if carry {
			kept[i] = '0'
		} else {
			kept[i]++
		}
	}
	mantissa := strings.TrimSuffix(strings.TrimPrefix(string(kept[:2]), "0")+"."+string(kept[2:]), ".")
	return fmt.Sprintf("%s%se%+03d", text[:len(text)-len(magnitude)], mantissa, exponent)
}
