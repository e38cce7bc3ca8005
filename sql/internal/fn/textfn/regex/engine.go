package regex

import (
	"sync"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// The bounds on one search by the backtracking library.
const (
	backtrackTimeout = 2 * time.Second
	backtrackSlots   = 4 << 20
)

var errGaveUp = pgerr.New(pgerrcode.InvalidRegularExpression, "regular expression failed: %s", tooComplex)

func newEngine(tree *node) (engine, error) {
	if !tree.needsBacktracking() {
		// Go refuses large counts in nested bounds, which the other library takes.
		if e, err := newLinear(tree); err == nil {
			return e, nil
		}
	}
	re, err := regexp2.Compile(tree.render(true), regexp2.OptionMaxBacktrackingStackSize(backtrackSlots))
	if err != nil {
		return nil, invalid(tooComplex)
	}
	re.MatchTimeout = backtrackTimeout
	return backtracking{re}, nil
}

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
	source := tree.render(false)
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

// backtracking matches with regexp2, which works on runes.
type backtracking struct{ re *regexp2.Regexp }

// maxBacktrackBytes keeps a string's runes and their offsets within the size of a value.
const maxBacktrackBytes = types.MaxValueSize / 8

func (e backtracking) matches(s string, _ Poll) (bool, error) {
	if len(s) > maxBacktrackBytes {
		return false, errGaveUp
	}
	matched, err := e.re.MatchString(s)
	if err != nil {
		return false, errGaveUp
	}
	return matched, nil
}

func (e backtracking) finder(s string, _ Poll) func(int) (Match, error) {
	if len(s) > maxBacktrackBytes {
		return func(int) (Match, error) { return nil, errGaveUp }
	}
	runes := []rune(s)
	offsets := make([]int32, 0, len(runes)+1)
	for offset := range s {
		offsets = append(offsets, int32(offset))
	}
	offsets = append(offsets, int32(len(s)))
	start := 0
	return func(from int) (Match, error) {
		for int(offsets[start]) < from {
			start++
		}
		found, err := e.re.FindRunesMatchStartingAt(runes, start)
		if err != nil {
			return nil, errGaveUp
		}
		if found == nil {
			return nil, nil
		}
		var m Match
		for _, g := range found.Groups() {
			if len(g.Captures) == 0 {
				m = append(m, -1, -1)
			} else {
				m = append(m, int(offsets[g.RuneIndex]), int(offsets[g.RuneIndex+g.RuneLength]))
			}
		}
		return m, nil
	}
}
