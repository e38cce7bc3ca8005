package regex

import (
	"slices"

	"github.com/dsql-local/dsql-local/internal/ascii"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// divide shares the text from start to end, which the piece's stretch matches,
// among its groups. It reports false if a back-reference then does not hold.
func (m *matcher) divide(p *piece, start, end int) bool {
	m.step()
	switch n := p.node; n.kind {
	case group:
		if n.isCapture() {
			m.captures[2*n.number], m.captures[2*n.number+1] = start, end
		}
		return m.divide(p.parts[0], start, end)
	case choice:
		for _, branch := range p.parts {
			if slices.Contains(m.reach(branch.stretch, forward, start, end), end) && m.attempt(branch, start, end) {
				return true
			}
		}
		return false
	case sequence:
		return m.divideSequence(p.parts, start, end)
	case repeat:
		return m.divideRounds(p, start, end)
	case backReference:
		return m.repeatsGroup(n, m.text[start:end])
	}
	return true
}

// attempt is divide, but leaves no group set if it fails.
func (m *matcher) attempt(p *piece, start, end int) bool {
	if m.divide(p, start, end) {
		return true
	}
	m.forget(p)
	return false
}

func (m *matcher) forget(p *piece) {
	if n := p.node; n.isCapture() {
		m.captures[2*n.number], m.captures[2*n.number+1] = -1, -1
	}
	for _, part := range p.parts {
		m.forget(part)
	}
}

func (m *matcher) repeatsGroup(reference *node, text string) bool {
	start, end, set := m.captures.Group(reference.number)
	if reference.ignoreCase {
		return set && ascii.Lower(text) == ascii.Lower(m.text[start:end])
	}
	return set && text == m.text[start:end]
}

// endsOf lists the places at which a piece can end, in the order of its preference.
func (m *matcher) endsOf(p *piece, start, limit int) []int {
	ends := m.reach(p.stretch, forward, start, limit)
	if !p.shortest {
		slices.Reverse(ends)
	}
	return ends
}

// divideSequence lets the first piece choose among the ends that suit the others.
func (m *matcher) divideSequence(parts []*piece, start, end int) bool {
	first, rest := parts[0], parts[1:]
	if len(rest) == 0 {
		return m.attempt(first, start, end)
	}
	restStarts := m.reach(stretch{rest[0].entry, rest[len(rest)-1].exit}, backward, end, start)
	slices.Reverse(restStarts)
	middles := slices.DeleteFunc(m.endsOf(first, start, end), func(middle int) bool {
		_, suits := slices.BinarySearch(restStarts, middle)
		return !suits
	})
	if m.limit == 0 { // Without back-references the first is right, so let the others' memory go.
		middles = []int{middles[0]}
	}
	for _, middle := range middles {
		if m.divide(first, start, middle) && m.divideSequence(rest, middle, end) {
			return true
		}
		m.forget(first)
	}
	return false
}

// nextEnd is for one at a time what endsOf is. It returns the end that follows
// previous, or the first if that is -1, or -1 if there is no more.
func (m *matcher) nextEnd(p *piece, start, limit, previous int) int {
	r, longest := m.begin(p.stretch, forward, start), -1
	defer r.end()
	for ; p.shortest || r.at != previous; r.advance() {
		if r.arrival >= 0 && !p.shortest {
			longest = r.at
		} else if r.arrival >= 0 && r.at > previous {
			return r.at
		}
		if r.at == limit || len(r.threads) == 0 {
			break
		}
	}
	return longest
}

// round is a place at which a repeat's operand starts once more, after count times.
type round struct{ at, count int }

// divideRounds finds where each round of a repeat ends. The groups keep what the last one gives them.
func (m *matcher) divideRounds(p *piece, start, end int) bool {
	n, operand := p.node, p.parts[0]
	if operand.node.kind == backReference && m.captures[2*operand.node.number] < 0 {
		return false
	}
	if start == end { // One empty round is better than none, as it sets the groups.
		once := !(operand.shortest && n.least == 0) && len(m.endsOf(operand, start, end)) > 0 && m.attempt(operand, start, end)
		return once || n.least == 0
	}
	if end-start > maxDividedBytes {
		pgerr.Raise(errGaveUp)
	}
	type choicePoint struct {
		round
		end int
	}
	tried := map[round]bool{}
	for stack := []choicePoint{{round{start, 0}, -1}}; len(stack) > 0; {
		top := &stack[len(stack)-1]
		top.end = m.nextEnd(operand, top.at, end, top.end)
		if top.end < 0 {
			stack = stack[:len(stack)-1]
			continue
		}
		next := round{top.end, top.count + 1}
		if n.most < 0 {
			next.count = min(next.count, n.least)
		}
		needless := next.at == top.at && (top.count >= n.least || next.at < end)
		if needless || tried[next] || next.at < end && next.count == n.most {
			continue
		}
		m.forget(operand)
		switch {
		case !m.attempt(operand, top.at, next.at):
		case next.at == end && next.count >= n.least:
			return true
		default:
			tried[next] = true
			stack = append(stack, choicePoint{next, -1})
		}
	}
	return false
}
