package textfn

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// unit is what a function counts in: characters for text, bytes for bytea.
type unit bool

const (
	inChars unit = false
	inBytes unit = true
)

var errNegativeLength = pgerr.New(pgerrcode.SubstringError, "negative substring length not allowed")

func unitOf(t *types.Type) unit { return t == bytea }

func (u unit) count(s string) int {
	if u == inBytes {
		return len(s)
	}
	return utf8.RuneCountInString(s)
}

// offset returns where the first n units of s end. Any n is allowed.
func (u unit) offset(s string, n int) int {
	if u == inBytes {
		return max(min(n, len(s)), 0)
	}
	return types.CharOffset(s, n)
}

// first returns the length in bytes of the first unit of s, which is not empty.
func (u unit) first(s string) int {
	if u == inBytes || s[0] < utf8.RuneSelf {
		return 1
	}
	_, size := utf8.DecodeRuneInString(s)
	return size
}

func registerSlicing(r *fn.Registry) {
	for _, t := range fn.Args(text, bytea) {
		u := unitOf(t)
		r.Scalar("length", fn.Args(t), int4, measuring(u.count))
		r.Scalar("octet_length", fn.Args(t), int4, measuring(inBytes.count))
		r.Scalar("bit_length", fn.Args(t), int4, measuring(func(s string) int { return 8 * len(s) }))
		r.Scalar("position", fn.Args(t, t), int4, u.position)
		addOptional(r, fn.Func{Name: "substring", Args: fn.Args(t, int4, int4), Result: t, Eval: u.substring}, 2)
		addOptional(r, fn.Func{Name: "substr", Args: fn.Args(t, int4, int4), Result: t, Eval: u.substring}, 2)
		addOptional(r, fn.Func{Name: "overlay", Args: fn.Args(t, t, int4, int4), Result: t, Eval: u.overlay}, 3)
	}
	// A bit string is held as its text, one byte for each bit.
	bit := types.Bit
	r.Scalar("position", fn.Args(bit, bit), int4, func(c fn.Call, a []types.Value) (types.Value, error) {
		if a[0].Str() == "" {
			return newInt(0), nil
		}
		return inBytes.position(c, a)
	})
	addOptional(r, fn.Func{Name: "substring", Args: fn.Args(bit, int4, int4), Result: bit, Eval: inBytes.substring}, 2)
	addOptional(r, fn.Func{Name: "overlay", Args: fn.Args(bit, bit, int4, int4), Result: bit, Eval: inBytes.overlay}, 3)
	for _, name := range []string{"char_length", "character_length"} {
		r.Scalar(name, fn.Args(text), int4, measuring(inChars.count))
	}
	for _, name := range []string{"length", "char_length", "character_length"} {
		r.Scalar(name, fn.Args(types.Bpchar), int4, measuring(func(s string) int { return inChars.count(types.Unpad(s)) }))
	}
	r.Scalar("octet_length", fn.Args(types.Bpchar), int4, measuring(inBytes.count))
	r.Scalar("strpos", fn.Args(text, text), int4, inChars.position)
	r.Scalar("left", fn.Args(text, int4), text, left)
	r.Scalar("right", fn.Args(text, int4), text, right)
	r.Scalar("starts_with", fn.Args(text, text), types.Bool, startsWith)
	r.Operator("^@", fn.Args(text, text), types.Bool, startsWith)
	addTrim(r, "btrim", true, true)
	addTrim(r, "ltrim", true, false)
	addTrim(r, "rtrim", false, true)
}

func (u unit) position(_ fn.Call, a []types.Value) (types.Value, error) {
	before, _, found := strings.Cut(a[0].Str(), a[1].Str())
	if !found {
		return newInt(0), nil
	}
	return newInt(u.count(before) + 1), nil
}

func (u unit) substring(_ fn.Call, a []types.Value) (types.Value, error) {
	s, skip := a[0].Str(), int(a[1].Int())-1
	s = s[u.offset(s, skip):]
	if len(a) == 2 {
		return types.NewString(s), nil
	}
	length := int(a[2].Int())
	if length < 0 {
		return types.Null, errNegativeLength
	}
	return types.NewString(s[:u.offset(s, length+min(skip, 0))]), nil
}

func (u unit) overlay(_ fn.Call, a []types.Value) (types.Value, error) {
	s, inserted, start := a[0].Str(), a[1].Str(), int(a[2].Int())
	end := start + optionalInt(a, 3, u.count(inserted))
	switch {
	case start <= 0:
		return types.Null, errNegativeLength
	case end > math.MaxInt32:
		return types.Null, types.Int4.RangeError()
	}
	return join(s[:u.offset(s, start-1)], inserted, s[u.offset(s, end-1):])
}

func left(_ fn.Call, a []types.Value) (types.Value, error) {
	s, n := a[0].Str(), int(a[1].Int())
	if n < 0 {
		n += inChars.count(s)
	}
	return types.NewString(s[:inChars.offset(s, n)]), nil
}

func right(_ fn.Call, a []types.Value) (types.Value, error) {
	s, skip := a[0].Str(), -int(a[1].Int())
	if skip <= 0 {
		skip += inChars.count(s)
	}
	return types.NewString(s[inChars.offset(s, skip):]), nil
}

func startsWith(_ fn.Call, a []types.Value) (types.Value, error) {
	return types.NewBool(strings.HasPrefix(a[0].Str(), a[1].Str())), nil
}

func addTrim(r *fn.Registry, name string, leading, trailing bool) {
	trimChars := func(_ fn.Call, a []types.Value) (types.Value, error) {
		s, inSet := a[0].Str(), charSet(optionalStr(a, 1, " "))
		if leading {
			s = strings.TrimLeftFunc(s, inSet)
		}
		if trailing {
			s = strings.TrimRightFunc(s, inSet)
		}
		return types.NewString(s), nil
	}
	addOptional(r, fn.Func{Name: name, Args: fn.Args(text, text), Result: text, Eval: trimChars}, 1)
	r.Scalar(name, fn.Args(bytea, bytea), bytea, func(_ fn.Call, a []types.Value) (types.Value, error) {
		var inSet [256]bool
		for _, b := range []byte(a[1].Str()) {
			inSet[b] = true
		}
		s := a[0].Str()
		for leading && s != "" && inSet[s[0]] {
			s = s[1:]
		}
		for trailing && s != "" && inSet[s[len(s)-1]] {
			s = s[:len(s)-1]
		}
		return types.NewString(s), nil
	})
}

// charSet returns a test for the characters of s, whose time does not grow with s.
func charSet(s string) func(rune) bool {
	if len(s) <= 64 {
		return func(r rune) bool { return strings.ContainsRune(s, r) }
	}
	set := map[rune]bool{}
	for _, r := range s {
		set[r] = true
	}
	return func(r rune) bool { return set[r] }
}
