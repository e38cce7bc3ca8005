// Package textfn registers the functions and casts of strings and binary
// strings, and pattern matching. The locale is C: only ASCII letters have a
// case, and only ASCII characters belong to a class such as [:alpha:].
package textfn

import (
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Short names keep each signature on one line.
var (
	text      = types.Text
	bytea     = types.Bytea
	int4      = types.Int4
	textArray = types.Text.ArrayOf()
)

var errTooLarge = pgerr.New(pgerrcode.ProgramLimitExceeded, "requested length too large")

// Register adds the package's operators, functions and casts.
func Register(r *fn.Registry) {
	registerCasts(r)
	registerSlicing(r)
	registerEditing(r)
	registerSplitting(r)
	registerFormatting(r)
	registerUnicode(r)
	registerBinary(r)
	registerEncodings(r)
	registerLike(r)
	registerSimilar(r)
	registerRegexps(r)
}

// addOptional registers a function once for each number of arguments from
// required up, as PostgreSQL does in place of defaults.
func addOptional(r *fn.Registry, f fn.Func, required int) {
	for all := f.Args; required <= len(all); required++ {
		f.Args = all[:required]
		r.Add(f)
	}
}

func optionalInt(a []types.Value, i, otherwise int) int {
	if i < len(a) {
		return int(a[i].Int())
	}
	return otherwise
}

func optionalStr(a []types.Value, i int, otherwise string) string {
	if i < len(a) {
		return a[i].Str()
	}
	return otherwise
}

func newInt(n int) types.Value { return types.NewInt(int64(n)) }

func mapping(f func(string) string) fn.Eval {
	return func(_ fn.Call, a []types.Value) (types.Value, error) { return types.NewString(f(a[0].Str())), nil }
}

func measuring(f func(string) int) fn.Eval {
	return func(_ fn.Call, a []types.Value) (types.Value, error) { return newInt(f(a[0].Str())), nil }
}

// expect makes room for a result of that size, or fails if there is none.
func expect(c fn.Call, size int) error {
	if size > types.MaxValueSize {
		return errTooLarge
	}
	return c.Env.Expect(size)
}

// builder builds a result, and stops growing at types.MaxValueSize.
type builder struct {
	buf  strings.Builder
	full bool
}

func (b *builder) fits(n int) bool {
	b.full = b.full || n > types.MaxValueSize-b.buf.Len()
	return !b.full
}

func (b *builder) add(s string) {
	if b.fits(len(s)) {
		b.buf.WriteString(s)
	}
}

func (b *builder) addRune(r rune) {
	if b.fits(utf8.RuneLen(r)) {
		b.buf.WriteRune(r)
	}
}

func (b *builder) repeat(s string, count int) {
	if count > 0 && b.fits(len(s)*count) {
		b.buf.WriteString(strings.Repeat(s, count))
	}
}

func (b *builder) value() (types.Value, error) {
	if b.full {
		return types.Null, errTooLarge
	}
	return types.NewString(b.buf.String()), nil
}

// join concatenates in one allocation.
func join(parts ...string) (types.Value, error) {
	size := 0
	for _, p := range parts {
		size += len(p)
	}
	if size > types.MaxValueSize {
		return types.Null, errTooLarge
	}
	return types.NewString(strings.Join(parts, "")), nil
}
