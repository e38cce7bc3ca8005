package regex

import (
	"slices"
	"unicode/utf8"
)

// closure returns the edges that read the next character after a state, whatever
// the conditions on the way. It also reports whether that way leads to goal, and
// whether it reaches any state twice.
func (a *automaton) closure(state, goal int) (reads []edge, arrives, twice bool) {
	seen := map[int]bool{state: true}
	for pending := []int{state}; len(pending) > 0; pending = pending[1:] {
		for _, e := range a.edges[forward][pending[0]] {
			switch {
			case e.reads:
				reads = append(reads, e)
			case seen[e.to]:
				twice = true
			default:
				seen[e.to], pending = true, append(pending, e.to)
			}
		}
	}
	return reads, seen[goal], twice
}

// findOpeners notes the bytes with which a match may start.
func (a *automaton) findOpeners() {
	reads, matchesEmpty, _ := a.closure(a.whole.entry, a.whole.exit)
	for b := range a.openers {
		a.openers[b] = matchesEmpty || b >= utf8.RuneSelf || slices.ContainsFunc(reads, func(e edge) bool { return e.set.has(rune(b)) })
	}
}

// dividesPlainly reports whether Go's regexp gives each group what PostgreSQL
// does. That holds if each quantifier simply takes all the characters it can, or
// if there is only one way to read any match.
func dividesPlainly(tree *node) bool {
	hasChoices := tree.contains(func(n *node) bool {
		return n.kind == choice || n.kind == repeat && (n.prefers == shortest || n.parts[0].kind != character)
	})
	// Go lets a group inside a repeated one keep what an earlier round gave it.
	keepsStale := tree.contains(func(n *node) bool {
		return n.kind == repeat && n.most != 1 && slices.ContainsFunc(n.parts[0].parts, (*node).needsDividing)
	})
	return !tree.needsDividing() || !hasChoices || !keepsStale && isDeterministic(tree)
}

// isDeterministic reports whether each character leads one way only. It gives up on a large pattern.
func isDeterministic(tree *node) bool {
	const maxAnalyzed = 500
	a := &automaton{}
	whole := a.plain(tree)
	if len(a.edges[forward]) > maxAnalyzed {
		return false
	}
	for state := range a.edges[forward] {
		reads, _, twice := a.closure(state, whole.exit)
		if twice {
			return false
		}
		for i, e := range reads {
			if slices.ContainsFunc(reads[:i], func(other edge) bool { return e.set.overlaps(other.set) }) {
				return false
			}
		}
	}
	return true
}
