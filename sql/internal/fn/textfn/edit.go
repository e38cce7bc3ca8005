package textfn

import (
	"strings"
	"unicode/utf8"

	"github.com/dsql-local/dsql-local/internal/ascii"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

func registerEditing(r *fn.Registry) {
	r.Scalar("lower", fn.Args(text), text, mapping(ascii.Lower))
	r.Scalar("upper", fn.Args(text), text, mapping(ascii.Upper))
	r.Scalar("initcap", fn.Args(text), text, mapping(initcap))
	r.Scalar("reverse", fn.Args(text), text, mapping(reverse))
	r.Scalar("repeat", fn.Args(text, int4), text, repeat)
	r.Scalar("replace", fn.Args(text, text, text), text, replace)
	r.Scalar("translate", fn.Args(text, text, text), text, translate)
	addOptional(r, fn.Func{Name: "lpad", Args: fn.Args(text, int4, text), Result: text, Eval: padding(true)}, 2)
	addOptional(r, fn.Func{Name: "rpad", Args: fn.Args(text, int4, text), Result: text, Eval: padding(false)}, 2)
}

func initcap(s string) string {
	b := []byte(ascii.Lower(s))
	for i, c := range b {
		if ascii.IsLetter(c) && (i == 0 || !ascii.IsAlnum(b[i-1])) {
			b[i] ^= ascii.CaseBit
		}
	}
	return string(b)
}

func reverse(s string) string {
	b := make([]byte, len(s))
	for s != "" {
		size := inChars.first(s)
		copy(b[len(s)-size:], s[:size])
		s = s[size:]
	}
	return string(b)
}

func repeat(c fn.Call, a []types.Value) (types.Value, error) {
	s, count := a[0].Str(), max(int(a[1].Int()), 0)
	if err := expect(c, len(s)*count); err != nil {
		return types.Null, err
	}
	return types.NewString(strings.Repeat(s, count)), nil
}

func replace(c fn.Call, a []types.Value) (types.Value, error) {
	s, from, to := a[0].Str(), a[1].Str(), a[2].Str()
	if from == "" {
		return a[0], nil
	}
	if growth := len(to) - len(from); growth > 0 {
		if err := expect(c, len(s)+growth*strings.Count(s, from)); err != nil {
			return types.Null, err
		}
	}
	return types.NewString(strings.ReplaceAll(s, from, to)), nil
}

func translate(_ fn.Call, a []types.Value) (types.Value, error) {
	// Each character of from maps to its partner, or to nothing once to runs out.
	partners, to := map[rune]string{}, a[2].Str()
	for _, c := range a[1].Str() {
		partner := types.FirstChar(to)
		to = to[len(partner):]
		if _, seen := partners[c]; !seen {
			partners[c] = partner
		}
	}
	var b builder
	for _, c := range a[0].Str() {
		if partner, ok := partners[c]; ok {
			b.add(partner)
		} else {
			b.addRune(c)
		}
	}
	return b.value()
}

func padding(before bool) fn.Eval {
	return func(c fn.Call, a []types.Value) (types.Value, error) {
		s, length, fill := a[0].Str(), int(a[1].Int()), optionalStr(a, 2, " ")
		missing, step := length-utf8.RuneCountInString(s), utf8.RuneCountInString(fill)
		if missing <= 0 || step == 0 {
			return types.NewString(s[:inChars.offset(s, length)]), nil
		}
		if err := expect(c, len(s)+missing/step*len(fill)); err != nil {
			return types.Null, err
		}
		var b builder
		if !before {
			b.add(s)
		}
		b.repeat(fill, missing/step)
		b.add(fill[:inChars.offset(fill, missing%step)])
		if before {
			b.add(s)
		}
		return b.value()
	}
}
