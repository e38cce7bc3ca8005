package textfn

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"
	"golang.org/x/text/unicode/norm"

	"github.com/dsql-local/dsql-local/internal/ascii"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

var (
	normalForms = map[string]norm.Form{"NFC": norm.NFC, "NFD": norm.NFD, "NFKC": norm.NFKC, "NFKD": norm.NFKD}

	errSurrogate = pgerr.New(pgerrcode.SyntaxError, "invalid Unicode surrogate pair")
)

func registerUnicode(r *fn.Registry) {
	r.Scalar("ascii", fn.Args(text), int4, measuring(firstCodePoint))
	r.Scalar("chr", fn.Args(int4), text, chr)
	r.Scalar("unistr", fn.Args(text), text, unistr)
	nfc := []types.Value{types.NewString("NFC")}
	r.Scalar("normalize", fn.Args(text, text), text, normalize).Defaults = nfc
	r.Scalar("is_normalized", fn.Args(text, text), types.Bool, isNormalized).Defaults = nfc
}

func firstCodePoint(s string) int {
	if s == "" {
		return 0
	}
	r, _ := utf8.DecodeRuneInString(s)
	return int(r)
}

func chr(_ fn.Call, a []types.Value) (types.Value, error) {
	const code = pgerrcode.ProgramLimitExceeded
	switch r := rune(a[0].Int()); {
	case r < 0:
		return types.Null, pgerr.InvalidParameter("character number must be positive")
	case r == 0:
		return types.Null, pgerr.New(code, "null character not permitted")
	case r > unicode.MaxRune:
		return types.Null, pgerr.New(code, "requested character too large for encoding: %d", r)
	case !utf8.ValidRune(r):
		return types.Null, pgerr.New(code, "requested character not valid for encoding: %d", r)
	default:
		return types.NewString(string(r)), nil
	}
}

func normalForm(name string) (norm.Form, error) {
	form, ok := normalForms[ascii.Upper(name)]
	if !ok {
		return form, pgerr.InvalidParameter("invalid normalization form: %s", name)
	}
	return form, nil
}

func normalize(_ fn.Call, a []types.Value) (types.Value, error) {
	form, err := normalForm(a[1].Str())
	if err != nil || form.IsNormalString(a[0].Str()) {
		return a[0], err
	}
	var b builder
	var segments norm.Iter
	for segments.InitString(form, a[0].Str()); !segments.Done() && !b.full; {
		b.add(string(segments.Next()))
	}
	return b.value()
}

func isNormalized(_ fn.Call, a []types.Value) (types.Value, error) {
	form, err := normalForm(a[1].Str())
	return types.NewBool(form.IsNormalString(a[0].Str())), err
}

func unistr(_ fn.Call, a []types.Value) (types.Value, error) {
	var b builder
	for s := a[0].Str(); ; {
		plain, rest, found := strings.Cut(s, `\`)
		b.add(plain)
		if !found {
			return b.value()
		}
		r, rest, err := cutEscapedChar(rest)
		if err != nil {
			return types.Null, err
		}
		b.addRune(r)
		s = rest
	}
}

// cutEscapedChar reads what follows a backslash: one escape, or two that make a surrogate pair.
func cutEscapedChar(s string) (rune, string, error) {
	first, s, err := cutCodePoint(s)
	if err != nil || !utf16.IsSurrogate(first) {
		return first, s, err
	}
	if !strings.HasPrefix(s, `\`) {
		return 0, "", errSurrogate
	}
	second, s, err := cutCodePoint(s[1:])
	r := utf16.DecodeRune(first, second)
	if err == nil && r == unicode.ReplacementChar {
		err = errSurrogate
	}
	return r, s, err
}

func cutCodePoint(s string) (rune, string, error) {
	digits := 4
	switch types.FirstChar(s) {
	case `\`:
		return '\\', s[1:], nil
	case "u":
		s = s[1:]
	case "+":
		s, digits = s[1:], 6
	case "U":
		s, digits = s[1:], 8
	}
	n, err := strconv.ParseUint(s[:min(digits, len(s))], 16, 32)
	switch {
	case err != nil || len(s) < digits:
		return 0, "", pgerr.New(pgerrcode.SyntaxError, "invalid Unicode escape").
			WithHint(`Unicode escapes must be \XXXX, \+XXXXXX, \uXXXX, or \UXXXXXXXX.`)
	case n == 0 || n > unicode.MaxRune:
		return 0, "", pgerr.InvalidParameter("invalid Unicode code point: %04X", n)
	}
	return rune(n), s[digits:], nil
}
