package regex

import (
	"sync"
	"unicode/utf8"
)

// linear matches with Go's regexp. That cannot start or stop in the middle of
// a string and still see the characters around, so variants of the pattern
// consume one such character of context themselves.
type linear struct {
	plain    *program
	shortest bool
	// needsContext is false if a match never depends on the characters around it.
	needsContext bool
	// later skips one character, and then searches.
	later variant
	// atStart and atSecond match only there, and only if a character follows.
	atStart, atSecond variant
}

// variant is a pattern, compiled on first use, whose first group is the match.
type variant func() (*program, error)

func newLinear(tree *node) (*linear, error) {
	source := tree.render()
	e := &linear{shortest: tree.preference() == shortest, needsContext: tree.has(constraint)}
	compile := func(source string) (*program, error) { return newProgram(source, !e.shortest) }
	wrap := func(before, after string) variant {
		return sync.OnceValues(func() (*program, error) { return compile(before + "(" + source + ")" + after) })
	}
	e.later, e.atStart, e.atSecond = wrap(anyChar, ""), wrap(`\A`, anyChar), wrap(`\A`+anyChar, anyChar)
	var err error
	e.plain, err = compile(source)
	return e, err
}

func (e *linear) matches(s string, poll Poll) (bool, error) { return e.plain.matches(s, poll) }

func (e *linear) finder(s string, poll Poll) func(int) (Match, error) {
	return func(from int) (m Match, err error) {
		if from == 0 || !e.needsContext {
			m, err = e.plain.find(s, from, poll)
		} else {
			m, err = e.later.find(s, previousChar(s, from), poll)
		}
		if m == nil || !e.shortest {
			return m, err
		}
		return e.shorten(s, m, poll)
	}
}

// shorten returns the shortest match that starts where m does, by bisection.
// The first probe asks for any shorter one, because mostly there is none.
func (e *linear) shorten(s string, m Match, poll Poll) (Match, error) {
	probe, from := e.atStart, 0
	if m[0] > 0 {
		probe, from = e.atSecond, previousChar(s, m[0])
	}
	// No match ends before low, and each probe asks for one that ends before limit.
	for low, limit := m[0], m[1]; low < m[1]; {
		shorter, err := probe.find(s[:limit], from, poll)
		switch {
		case err != nil:
			return nil, err
		case shorter != nil:
			m = shorter
		default:
			low = limit
		}
		for limit = (low + m[1] + 1) / 2; limit < m[1] && !utf8.RuneStart(s[limit]); {
			limit++
		}
	}
	return m, nil
}

func (v variant) find(s string, from int, poll Poll) (Match, error) {
	re, err := v()
	if err != nil {
		return nil, errGaveUp
	}
	m, err := re.find(s, from, poll)
	if m == nil {
		return nil, err
	}
	return m[2:], nil
}

func previousChar(s string, offset int) int {
	_, size := utf8.DecodeLastRuneInString(s[:offset])
	return offset - size
}

func shift(m Match, by int) Match {
	for i, offset := range m {
		if offset >= 0 {
			m[i] += by
		}
	}
	return m
}
