package regex

import (
	"slices"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

var errGaveUp = pgerr.New(pgerrcode.InvalidRegularExpression, "regular expression failed: %s", tooComplex)

// newEngine leaves to Go's regexp as much as that does the way PostgreSQL would.
func newEngine(tree *node) (_ engine, err error) {
	defer pgerr.Catch(&err)
	own := exact{retries: tree.has(backReference)}
	if !own.retries && !tree.has(lookaround) {
		// Go refuses large counts in nested bounds.
		if quick, err := newLinear(tree); err == nil && dividesPlainly(tree) {
			return quick, nil
		} else if err == nil {
			own.quick = quick
		}
	}
	own.automaton = newAutomaton(tree)
	return own, nil
}

// exact matches with our own automaton.
type exact struct {
	*automaton
	// quick, unless it is nil, finds the whole match, which leaves us to divide it.
	quick *linear
	// retries is set if the automaton may match where the back-references do not.
	retries bool
}

func (e exact) matches(s string, poll Poll) (bool, error) {
	if e.quick != nil {
		return e.quick.matches(s, poll)
	}
	m, err := e.finder(s, poll)(0)
	return m != nil, err
}

func (e exact) finder(s string, poll Poll) func(int) (Match, error) {
	m := &matcher{automaton: e.automaton, text: s, poll: poll}
	return func(from int) (_ Match, err error) {
		defer pgerr.Catch(&err)
		m.captures = slices.Repeat(Match{-1}, 2*(1+len(e.groups)))
		if e.retries {
			m.limit = m.steps + maxRetrySteps
			return m.findByTrial(from), nil
		}
		start, end := -1, -1
		if e.quick == nil {
			start, end = m.leftmost(from)
		} else if whole := pgerr.Must(e.quick.finder(s, poll)(from)); whole != nil {
			start, end = whole[0], whole[1]
		}
		if start < 0 {
			return nil, nil
		}
		return m.accept(start, end), nil
	}
}

// accept returns the match from start to end, or nil if a back-reference rules it out.
func (m *matcher) accept(start, end int) Match {
	if !m.attempt(m.whole, start, end) {
		return nil
	}
	m.captures[0], m.captures[1] = start, end
	return m.captures
}

func (m *matcher) findByTrial(from int) Match {
	for from <= len(m.text) {
		start, _ := m.leftmost(from)
		if start < 0 {
			break
		}
		if found := m.findAt(start); found != nil {
			return found
		}
		_, size := utf8.DecodeRuneInString(m.text[start:])
		from = start + max(size, 1)
	}
	return nil
}

// findAt tries each end in turn, which is slow. So it first asks whether any will do.
func (m *matcher) findAt(start int) Match {
	possible := m.whole.node.kind != sequence || m.matchFrom(m.whole.parts, start)
	m.forget(m.whole)
	if !possible {
		return nil
	}
	for _, end := range m.endsOf(m.whole, start, len(m.text)) {
		if found := m.accept(start, end); found != nil {
			return found
		}
	}
	return nil
}

// matchFrom reports whether the pieces match one after another, wherever they end.
func (m *matcher) matchFrom(parts []*piece, start int) bool {
	if len(parts) == 0 {
		return true
	}
	for _, end := range m.endsOf(parts[0], start, len(m.text)) {
		m.forget(parts[0])
		if m.divide(parts[0], start, end) && m.matchFrom(parts[1:], end) {
			return true
		}
	}
	return false
}
