package textfn

import (
	"cmp"
	"strings"

	"github.com/dsql-local/dsql-local/internal/ascii"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/regex"
)

func registerRegexps(r *fn.Registry) {
	for _, t := range fn.Args(text, types.Name, types.Bpchar) {
		args := fn.Args(t, text)
		r.Operator("~", args, types.Bool, matching("", true))
		r.Operator("!~", args, types.Bool, matching("", false))
		r.Operator("~*", args, types.Bool, matching("i", true))
		r.Operator("!~*", args, types.Bool, matching("i", false))
	}
	r.Scalar("substring", fn.Args(text, text), text, substringByRegexp)

	three := fn.Args(text, text, text)
	for _, f := range []fn.Func{
		{Name: "regexp_like", Args: three, Result: types.Bool, Eval: regexpLike},
		{Name: "regexp_match", Args: three, Result: textArray, Eval: regexpMatch},
		{Name: "regexp_matches", Args: three, Result: textArray, Rows: asRows(regexpMatches)},
		{Name: "regexp_count", Args: fn.Args(text, text, int4, text), Result: int4, Eval: regexpCount},
		{Name: "regexp_instr", Args: fn.Args(text, text, int4, int4, int4, text, int4), Result: int4, Eval: regexpInstr},
		{Name: "regexp_substr", Args: fn.Args(text, text, int4, int4, text, int4), Result: text, Eval: regexpSubstr},
		{Name: "regexp_split_to_array", Args: three, Result: textArray, Eval: asArray(splitting("regexp_split_to_array"))},
		{Name: "regexp_split_to_table", Args: three, Result: text, Rows: asRows(splitting("regexp_split_to_table"))},
	} {
		addOptional(r, f, 2)
	}
	addOptional(r, fn.Func{Name: "regexp_replace", Args: fn.Args(text, text, text, text), Result: text, Eval: regexpReplace}, 3)
	addOptional(r, fn.Func{
		Name: "regexp_replace", Args: fn.Args(text, text, text, int4, int4, text), Result: text, Eval: regexpReplaceNth,
	}, 4)
}

// compile returns the pattern, the second argument of every function here. The
// call site keeps the last one, so that a constant pattern costs no lookup.
func compile(c fn.Call, a []types.Value, flags string) (*regex.Regexp, error) {
	source := regex.Source{Pattern: a[1].Str(), Flags: flags}
	if re, ok := c.Cache.Load().(*regex.Regexp); ok && re.Source == source {
		return re, nil
	}
	re, err := regex.Compile(source)
	if err == nil {
		c.Cache.Store(re)
	}
	return re, err
}

// compileSingle is compile for a function that refuses the flag g.
func compileSingle(c fn.Call, a []types.Value, name string, flagsAt int) (*regex.Regexp, error) {
	re, err := compile(c, a, optionalStr(a, flagsAt, ""))
	if err != nil || !re.Global {
		return re, err
	}
	e := pgerr.InvalidParameter(`%s() does not support the "global" option`, name)
	if name == "regexp_match" {
		e.Hint = "Use the regexp_matches function instead."
	}
	return nil, e
}

// eachMatch visits the matches that start at or after a character, counted
// from 1, until visit returns false.
func eachMatch(c fn.Call, re *regex.Regexp, s string, start int, visit func(regex.Match) bool) error {
	if start > 1 && start-1 > inChars.count(s) {
		return nil
	}
	search := re.Search(s, inChars.offset(s, start-1), c.Interrupted)
	for {
		m, err := search.Next()
		if m == nil || !visit(m) {
			return err
		}
		if err := c.Interrupted(); err != nil {
			return err
		}
	}
}

// nthMatch returns the nth match from a start, or nil.
func nthMatch(c fn.Call, re *regex.Regexp, s string, start, n int) (found regex.Match, err error) {
	err = eachMatch(c, re, s, start, func(m regex.Match) bool {
		n--
		if n == 0 {
			found = m
		}
		return n > 0
	})
	return found, err
}

// parameters reads optional integer arguments, and keeps the first complaint.
type parameters struct {
	args []types.Value
	err  error
}

// get returns an argument between least and most, whose default is least.
func (p *parameters) get(i int, name string, least, most int) int {
	n := optionalInt(p.args, i, least)
	if p.err == nil && (n < least || n > most) {
		p.err = pgerr.InvalidParameter(`invalid value for parameter "%s": %d`, name, n)
	}
	return n
}

func (p *parameters) atLeast(i int, name string, least int) int { return p.get(i, name, least, 1<<31) }

func group(s string, m regex.Match, n int) types.Value {
	start, end, ok := m.Group(n)
	if !ok {
		return types.Null
	}
	return types.NewString(s[start:end])
}

// captures returns a match's groups as an array, or the whole match if it has none.
func captures(s string, m regex.Match) types.Value {
	values := make([]types.Value, max(m.Groups(), 1))
	for i := range values {
		values[i] = group(s, m, min(i+1, m.Groups()))
	}
	return types.NewList(text, values)
}

func matching(flags string, want bool) fn.Eval {
	return func(c fn.Call, a []types.Value) (types.Value, error) {
		re, err := compile(c, a, flags)
		if err != nil {
			return types.Null, err
		}
		matched, err := re.Matches(a[0].Str(), c.Interrupted)
		return types.NewBool(matched == want), err
	}
}

func regexpLike(c fn.Call, a []types.Value) (types.Value, error) {
	re, err := compileSingle(c, a, "regexp_like", 2)
	if err != nil {
		return types.Null, err
	}
	matched, err := re.Matches(a[0].Str(), c.Interrupted)
	return types.NewBool(matched), err
}

func substringByRegexp(c fn.Call, a []types.Value) (types.Value, error) {
	re, err := compile(c, a, "")
	if err != nil {
		return types.Null, err
	}
	m, err := nthMatch(c, re, a[0].Str(), 1, 1)
	return group(a[0].Str(), m, min(m.Groups(), 1)), err
}

func regexpMatch(c fn.Call, a []types.Value) (types.Value, error) {
	re, err := compileSingle(c, a, "regexp_match", 2)
	if err != nil {
		return types.Null, err
	}
	m, err := nthMatch(c, re, a[0].Str(), 1, 1)
	if m == nil {
		return types.Null, err
	}
	return captures(a[0].Str(), m), nil
}

func regexpMatches(c fn.Call, a []types.Value, yield func(types.Value) error) error {
	re, err := compile(c, a, optionalStr(a, 2, ""))
	if err != nil {
		return err
	}
	s := a[0].Str()
	var yieldErr error
	err = eachMatch(c, re, s, 1, func(m regex.Match) bool {
		yieldErr = yield(captures(s, m))
		return yieldErr == nil && re.Global
	})
	return cmp.Or(err, yieldErr)
}

func regexpCount(c fn.Call, a []types.Value) (types.Value, error) {
	p := parameters{args: a}
	start := p.atLeast(2, "start", 1)
	re, err := compileSingle(c, a, "regexp_count", 3)
	err = cmp.Or(p.err, err)
	if err != nil {
		return types.Null, err
	}
	count := 0
	err = eachMatch(c, re, a[0].Str(), start, func(regex.Match) bool {
		count++
		return true
	})
	return newInt(count), err
}

// chosenGroup resolves a subexpr argument: without groups, 1 is the whole match.
func chosenGroup(m regex.Match, subexpr int) int {
	if subexpr == 1 && m.Groups() == 0 {
		return 0
	}
	return subexpr
}

func regexpInstr(c fn.Call, a []types.Value) (types.Value, error) {
	p := parameters{args: a}
	start, n := p.atLeast(2, "start", 1), p.atLeast(3, "n", 1)
	wantEnd, subexpr := p.get(4, "endoption", 0, 1) == 1, p.atLeast(6, "subexpr", 0)
	re, err := compileSingle(c, a, "regexp_instr", 5)
	err = cmp.Or(p.err, err)
	if err != nil {
		return types.Null, err
	}
	m, err := nthMatch(c, re, a[0].Str(), start, n)
	offset, end, ok := m.Group(chosenGroup(m, subexpr))
	switch {
	case !ok:
		return newInt(0), err
	case wantEnd:
		offset = end
	}
	return newInt(inChars.count(a[0].Str()[:offset]) + 1), nil
}

func regexpSubstr(c fn.Call, a []types.Value) (types.Value, error) {
	p := parameters{args: a}
	start, n, subexpr := p.atLeast(2, "start", 1), p.atLeast(3, "n", 1), p.atLeast(5, "subexpr", 0)
	re, err := compileSingle(c, a, "regexp_substr", 4)
	err = cmp.Or(p.err, err)
	if err != nil {
		return types.Null, err
	}
	m, err := nthMatch(c, re, a[0].Str(), start, n)
	return group(a[0].Str(), m, chosenGroup(m, subexpr)), err
}

// splitting ignores an empty match at either end, or just after another match.
func splitting(name string) splitter {
	return func(c fn.Call, a []types.Value, yield func(types.Value) error) error {
		re, err := compileSingle(c, a, name, 2)
		if err != nil {
			return err
		}
		s, done := a[0].Str(), 0
		var yieldErr error
		err = eachMatch(c, re, s, 1, func(m regex.Match) bool {
			if start, end, _ := m.Group(0); start < len(s) && end > done {
				yieldErr, done = yield(types.NewString(s[done:start])), end
			}
			return yieldErr == nil
		})
		err = cmp.Or(err, yieldErr)
		if err != nil {
			return err
		}
		return yield(types.NewString(s[done:]))
	}
}

func regexpReplace(c fn.Call, a []types.Value) (types.Value, error) {
	flags := optionalStr(a, 3, "")
	if flags != "" && ascii.IsDigit(flags[0]) {
		return types.Null, pgerr.InvalidParameter(`invalid regular expression option: "%c"`, flags[0]).
			WithHint("If you meant to use regexp_replace() with a start parameter, cast the fourth argument to integer explicitly.")
	}
	if strings.Contains(flags, "g") {
		return replaceMatches(c, a, flags, 1, 0)
	}
	return replaceMatches(c, a, flags, 1, 1)
}

func regexpReplaceNth(c fn.Call, a []types.Value) (types.Value, error) {
	p := parameters{args: a}
	start, n := p.atLeast(3, "start", 1), p.atLeast(4, "n", 0)
	if p.err != nil {
		return types.Null, p.err
	}
	if len(a) <= 4 {
		n = 1
	}
	return replaceMatches(c, a, optionalStr(a, 5, ""), start, n)
}

// replaceMatches replaces the nth match from a start, or all if n is 0.
func replaceMatches(c fn.Call, a []types.Value, flags string, start, n int) (types.Value, error) {
	re, err := compile(c, a, flags)
	if err != nil {
		return types.Null, err
	}
	var b builder
	var shortage error
	s, done, seen := a[0].Str(), 0, 0
	err = eachMatch(c, re, s, start, func(m regex.Match) bool {
		seen++
		if seen >= n {
			from, to, _ := m.Group(0)
			b.add(s[done:from])
			expand(&b, a[2].Str(), s, m)
			done, shortage = to, c.Env.Expect(fn.Growing*b.buf.Len())
		}
		return seen != n && !b.full && shortage == nil
	})
	if err := cmp.Or(err, shortage); err != nil {
		return types.Null, err
	}
	b.add(s[done:])
	return b.value()
}

// expand writes a replacement, in which \1 to \9 are groups and \& is the match.
func expand(b *builder, replacement, s string, m regex.Match) {
	for {
		plain, rest, found := strings.Cut(replacement, `\`)
		b.add(plain)
		if !found {
			return
		}
		if n := strings.Index("&123456789", types.FirstChar(rest)); rest != "" && n >= 0 {
			if start, end, ok := m.Group(n); ok {
				b.add(s[start:end])
			}
			replacement = rest[1:]
		} else {
			b.add(`\`)
			replacement = strings.TrimPrefix(rest, `\`)
		}
	}
}
