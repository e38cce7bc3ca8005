// Package formatfn holds the functions that print and read values by a
// template: to_char, to_date, to_timestamp and to_number. Their locale is C.
package formatfn

import (
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Register adds the package's functions to r.
func Register(r *fn.Registry) {
	add := func(name string, arg, result *types.Type, eval fn.Eval) {
		r.Scalar(name, fn.Args(arg, types.Text), result, eval).Volatility = catalog.Stable
	}
	for _, t := range fn.Args(types.Timestamp, types.TimestampTZ, types.Interval) {
		add("to_char", t, types.Text, momentToChar)
	}
	for _, t := range fn.Args(types.Int4, types.Int8, types.Float4, types.Float8, types.Numeric) {
		add("to_char", t, types.Text, numberToChar)
	}
	add("to_date", types.Text, types.Date, toDate)
	add("to_timestamp", types.Text, types.TimestampTZ, toTimestamp)
	add("to_number", types.Text, types.Numeric, toNumber)
}

// maxTemplate bounds a template's bytes, since its parsed form is much larger.
const maxTemplate = 1 << 20

var errLongTemplate = pgerr.New(pgerrcode.ProgramLimitExceeded, "format string is longer than %d bytes", maxTemplate)

// cutLiteral takes the literal text that starts s: one character, or all that
// is in double quotes, where a backslash escapes any character.
func cutLiteral(s string) (literal, rest string, quoted bool) {
	if s[0] != '"' {
		if strings.HasPrefix(s, `\"`) {
			s = s[1:]
		}
		rest = skipChars(s, 1)
		return s[:len(s)-len(rest)], rest, false
	}
	var text []byte
	for s = s[1:]; s != "" && s[0] != '"'; s = s[1:] {
		if s[0] == '\\' && len(s) > 1 {
			s = s[1:]
		}
		text = append(text, s[0])
	}
	return string(text), strings.TrimPrefix(s, `"`), true
}

func skipChars(s string, n int) string { return s[types.CharOffset(s, n):] }

// ordinalSuffix returns st, nd, rd or th for a number that ends in a digit.
func ordinalSuffix(number string, upper bool) string {
	suffixes, last := "thstndrd", number[len(number)-1]-'0'
	if upper {
		suffixes = "THSTNDRD"
	}
	if last > 3 || len(number) > 1 && number[len(number)-2] == '1' {
		last = 0
	}
	return suffixes[2*last:][:2]
}

// roman writes a number from 1 to 3999.
func roman(n int) string {
	var out strings.Builder
	values := []int{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1}
	for i, numeral := range []string{"M", "CM", "D", "CD", "C", "XC", "L", "XL", "X", "IX", "V", "IV", "I"} {
		out.WriteString(strings.Repeat(numeral, n/values[i]))
		n %= values[i]
	}
	return out.String()
}
