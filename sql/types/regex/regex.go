// Package regex runs PostgreSQL's regular expressions, in which a whole pattern
// prefers the longest or the shortest match, as its first quantifier does, and
// each part in turn then takes as much or as little of that match as it can.
//
// Go's regexp finds most matches. It lacks back-references and look-around, and
// favours earlier alternatives over longer ones when it divides a match among
// groups. An automaton of our own does those jobs.
package regex

import (
	"strings"
	"unicode/utf8"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

const (
	maxPatternBytes = 128 << 10
	maxNesting      = 300
	// A search keeps the place of every group for each way that the match may go on.
	maxGroups = 500
	// Up to cacheEntries patterns of at most maxCachedBytes stay compiled.
	cacheEntries   = 64
	maxCachedBytes = 1 << 10
)

// Source is a pattern with the flags of the regexp functions.
type Source struct{ Pattern, Flags string }

// Regexp is a compiled pattern, safe for concurrent use.
type Regexp struct {
	Source Source
	// Global tells whether the flags hold g.
	Global bool
	engine engine
}

// Poll is called now and then in a long search, which its error ends.
type Poll = func() error

type engine interface {
	matches(s string, poll Poll) (bool, error)
	// finder returns a function that finds the first match in s at or after an
	// offset. The offsets that it is given never decrease.
	finder(s string, poll Poll) func(from int) (Match, error)
}

// Match holds the byte offsets of a match and then of each group, in pairs.
type Match []int

// Groups returns how many groups the pattern has.
func (m Match) Groups() int { return max(len(m)/2-1, 0) }

// Group returns where group n matched, if it did. Group 0 is the whole match.
func (m Match) Group(n int) (start, end int, ok bool) {
	if 2*n >= len(m) || m[2*n] < 0 {
		return 0, 0, false
	}
	return m[2*n], m[2*n+1], true
}

var cache, _ = lru.New[Source, *Regexp](cacheEntries) // fails only for a size below 1

// Compile returns the compiled pattern, or PostgreSQL's error.
func Compile(source Source) (*Regexp, error) {
	if re, ok := cache.Get(source); ok {
		return re, nil
	}
	var o options
	for _, flag := range source.Flags {
		if flag != 'g' && !o.set(flag) {
			return nil, pgerr.InvalidParameter(`invalid regular expression option: "%c"`, flag)
		}
	}
	// The strings may be slices of a large row, which the cache must not keep alive.
	source = Source{strings.Clone(source.Pattern), strings.Clone(source.Flags)}
	tree, err := parse(source.Pattern, o)
	if err != nil {
		return nil, err
	}
	re := &Regexp{Source: source, Global: strings.Contains(source.Flags, "g")}
	re.engine, err = newEngine(tree)
	if err != nil {
		return nil, err
	}
	if len(source.Pattern)+len(source.Flags) <= maxCachedBytes {
		cache.Add(source, re)
	}
	return re, nil
}

// Matches reports whether the pattern matches anywhere in s.
func (re *Regexp) Matches(s string, poll Poll) (bool, error) { return re.engine.matches(s, poll) }

// Search steps through the matches in one string.
type Search struct {
	text string
	from int
	find func(from int) (Match, error)
}

// Search starts at a byte offset. Constraints such as ^ still see all of s.
func (re *Regexp) Search(s string, from int, poll Poll) Search {
	return Search{text: s, from: from, find: re.engine.finder(s, poll)}
}

// Next returns the next match, or nil. An empty match may directly follow one
// that is not empty.
func (s *Search) Next() (Match, error) {
	if s.from > len(s.text) {
		return nil, nil
	}
	m, err := s.find(s.from)
	if m == nil {
		return nil, err
	}
	s.from = m[1]
	if m[0] == m[1] {
		_, size := utf8.DecodeRuneInString(s.text[s.from:])
		s.from += max(size, 1)
	}
	return m, nil
}

func invalid(problem string) error {
	return pgerr.New(pgerrcode.InvalidRegularExpression, "invalid regular expression: %s", problem)
}
