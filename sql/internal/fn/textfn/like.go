package textfn

import (
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/ascii"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

var (
	errEscapeString = pgerr.New(pgerrcode.InvalidEscapeSequence, "invalid escape string").
			WithHint("Escape string must be empty or one character.")
	errTrailingEscape = pgerr.New(pgerrcode.InvalidEscapeSequence, "LIKE pattern must not end with escape character")
)

func registerLike(r *fn.Registry) {
	for _, t := range fn.Args(text, types.Name, types.Bpchar) {
		args := fn.Args(t, text)
		r.Operator("~~", args, types.Bool, inChars.like(true))
		r.Operator("!~~", args, types.Bool, inChars.like(false))
		r.Operator("~~*", args, types.Bool, ilike(true))
		r.Operator("!~~*", args, types.Bool, ilike(false))
	}
	r.Operator("~~", fn.Args(bytea, bytea), types.Bool, inBytes.like(true))
	r.Operator("!~~", fn.Args(bytea, bytea), types.Bool, inBytes.like(false))
	for _, t := range fn.Args(text, bytea) {
		r.Scalar("like", fn.Args(t, t), types.Bool, unitOf(t).like(true))
		r.Scalar("notlike", fn.Args(t, t), types.Bool, unitOf(t).like(false))
		r.Scalar("like_escape", fn.Args(t, t), t, unitOf(t).likeEscape)
	}
}

func (u unit) like(want bool) fn.Eval {
	return func(c fn.Call, a []types.Value) (types.Value, error) {
		matched, err := u.matchLike(c.Env, a[0].Str(), a[1].Str())
		return types.NewBool(matched == want), err
	}
}

func ilike(want bool) fn.Eval {
	return func(c fn.Call, a []types.Value) (types.Value, error) {
		matched, err := inChars.matchLike(c.Env, ascii.Lower(a[0].Str()), ascii.Lower(a[1].Str()))
		return types.NewBool(matched == want), err
	}
}

// matchLike matches the pieces between % signs in turn, each at the first place
// where it fits. No later place could help the pieces after it, so nothing is
// tried twice and the time is at worst the product of the lengths.
func (u unit) matchLike(env *fn.Env, s, pattern string) (bool, error) {
	s, pattern, ok, err := u.matchPiece(s, pattern)
	for ok && pattern != "" {
		pattern = strings.TrimLeft(pattern, "%")
		if pattern == "" {
			return true, nil
		}
		s, pattern, ok, err = u.findPiece(env, s, pattern)
	}
	return ok, err
}

// matchPiece matches the start of s against the pattern up to its next %, and
// returns what is left of both. The last piece must reach the end of s.
func (u unit) matchPiece(s, pattern string) (restS, restPattern string, ok bool, err error) {
	for ; pattern != "" && pattern[0] != '%'; pattern = pattern[1:] {
		if s == "" {
			return "", "", false, nil
		}
		switch pattern[0] {
		case '_':
			s = s[u.first(s):]
			continue
		case '\\':
			pattern = pattern[1:]
			if pattern == "" {
				return "", "", false, errTrailingEscape
			}
		}
		if s[0] != pattern[0] {
			return "", "", false, nil
		}
		s = s[1:]
	}
	return s, pattern, pattern != "" || s == "", nil
}

// findPiece is matchPiece at the first place in s where that succeeds.
func (u unit) findPiece(env *fn.Env, s, pattern string) (restS, restPattern string, ok bool, err error) {
	literal := pattern
	if end := strings.IndexAny(pattern, `%_\`); end >= 0 {
		literal = pattern[:end]
	} else {
		return "", "", strings.HasSuffix(s, literal), nil
	}
	for {
		start := strings.Index(s, literal)
		if start < 0 || s == "" {
			return "", "", false, nil
		}
		s = s[start:]
		restS, restPattern, ok, err = u.matchPiece(s, pattern)
		if ok || err != nil {
			return restS, restPattern, ok, err
		}
		if err := env.Interrupted(); err != nil {
			return "", "", false, err
		}
		s = s[u.first(s):]
	}
}

// likeEscape rewrites a pattern so that its escape character is the backslash.
func (u unit) likeEscape(_ fn.Call, a []types.Value) (types.Value, error) {
	pattern, escape := a[0].Str(), a[1].Str()
	if u.count(escape) > 1 {
		return types.Null, errEscapeString
	}
	if escape == `\` {
		return a[0], nil
	}
	var b builder
	for escaped := false; pattern != ""; {
		char := pattern[:u.first(pattern)]
		pattern = pattern[len(char):]
		switch {
		case escaped:
			escaped = false
		case char == escape:
			char, escaped = `\`, true
		case char == `\`:
			char = `\\`
		}
		b.add(char)
	}
	return b.value()
}
