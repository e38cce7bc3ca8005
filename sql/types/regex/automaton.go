package regex

import (
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// maxStates bounds an automaton, in which a bound such as {100} copies its operand.
const maxStates = 200_000

// automaton is a pattern as a nondeterministic automaton that can run in either
// direction. Each part of the pattern has a stretch of it, which can run alone.
type automaton struct {
	// edges has, for each direction, the edges that leave each state.
	edges [2][][]edge
	whole *piece
	// groups has the capturing groups, from number 1.
	groups []*node
	// openers marks the bytes with which a match may start.
	openers [256]bool
}

type direction int

const (
	forward direction = iota
	backward
)

// edge reads a character of a set, or else nothing if its condition holds or is nil.
type edge struct {
	to        int
	set       charSet
	reads     bool
	condition condition
}

// condition tests a place in the text.
type condition func(m *matcher, at int) bool

// stretch is entered only at entry, and left only from exit.
type stretch struct{ entry, exit int }

// piece is a part of the pattern with its stretch. Only one that has groups or
// back-references in it has parts, since no other needs to be divided.
type piece struct {
	stretch
	node  *node
	parts []*piece
	// shortest is set if the piece takes as little as it can from those after it.
	shortest bool
}

// newAutomaton raises an error if the automaton would be too large.
func newAutomaton(tree *node) *automaton {
	a := &automaton{}
	tree.walk(func(n *node) {
		if n.isCapture() {
			a.groups = append(a.groups, n)
		}
	})
	a.whole = a.piece(tree)
	a.findOpeners()
	return a
}

func (a *automaton) newState() int {
	if len(a.edges[forward]) == maxStates {
		pgerr.Raise(invalid(tooComplex))
	}
	a.edges[forward], a.edges[backward] = append(a.edges[forward], nil), append(a.edges[backward], nil)
	return len(a.edges[forward]) - 1
}

func (a *automaton) connect(from int, e edge) {
	back := e
	back.to = from
	a.edges[forward][from], a.edges[backward][e.to] = append(a.edges[forward][from], e), append(a.edges[backward][e.to], back)
}

func (a *automaton) link(from, to int) { a.connect(from, edge{to: to}) }

// chain joins stretches end to end, between the two ends of whole.
func (a *automaton) chain(whole stretch, parts ...*piece) {
	at := whole.entry
	for _, part := range parts {
		a.link(at, part.entry)
		at = part.exit
	}
	a.link(at, whole.exit)
}

// plain makes a piece that is never divided.
func (a *automaton) plain(n *node) *piece {
	s := stretch{a.newState(), a.newState()}
	a.link(a.build(n, s.entry, true), s.exit)
	return &piece{stretch: s, node: &node{}, shortest: n.preference() == shortest}
}

// build adds the states for n after from, and returns the last. A back-reference
// becomes its group without the conditions, which matches at least as much.
func (a *automaton) build(n *node, from int, conditions bool) int {
	if n.kind == sequence || n.kind == group {
		for _, part := range n.parts {
			from = a.build(part, from, conditions)
		}
		return from
	}
	to := a.newState()
	switch n.kind {
	case character:
		a.connect(from, edge{to: to, set: n.set, reads: true})
	case constraint, lookaround:
		e := edge{to: to}
		if conditions {
			e.condition = a.condition(n)
		}
		a.connect(from, e)
	case backReference:
		a.link(a.build(a.groups[n.number-1], from, false), to)
	case choice:
		for _, part := range n.parts {
			a.link(a.build(part, from, conditions), to)
		}
	case repeat:
		a.buildRepeat(n, stretch{from, to}, conditions)
	}
	return to
}

func (a *automaton) buildRepeat(n *node, s stretch, conditions bool) {
	at := s.entry
	for count := range max(n.least, n.most) {
		if count >= n.least {
			a.link(at, s.exit)
		}
		at = a.build(n.parts[0], at, conditions)
	}
	if n.most < 0 {
		loop := a.newState()
		a.link(at, loop)
		a.link(a.build(n.parts[0], loop, conditions), loop)
		at = loop
	}
	a.link(at, s.exit)
}

func (a *automaton) condition(n *node) condition {
	if n.parts == nil {
		return constraints[n.text]
	}
	inner, wanted, way := a.plain(n.parts[0]), !n.negated(), forward
	if n.looksBehind() {
		way = backward
	}
	return func(m *matcher, at int) bool { return m.reachesAny(inner.stretch, way, at) == wanted }
}

// piece splits n as PostgreSQL does, which decides what each group gets.
func (a *automaton) piece(n *node) *piece {
	if !n.needsDividing() || n.kind == repeat && n.most == 0 {
		return a.plain(n)
	}
	if n.kind == backReference || n.kind == repeat && (n.least == 0 || n.has(backReference)) {
		p := a.plain(n)
		p.node = n
		if n.kind == repeat {
			p.parts = []*piece{a.piece(n.parts[0])}
		}
		return p
	}
	p := &piece{stretch: stretch{a.newState(), a.newState()}, node: n, shortest: n.preference() == shortest}
	switch n.kind {
	case choice, group:
		for _, part := range n.parts {
			p.parts = append(p.parts, a.piece(part))
			a.chain(p.stretch, p.parts[len(p.parts)-1])
		}
		return p
	case repeat: // Only its last round captures.
		earlier := *n
		earlier.least, earlier.most = n.least-1, max(n.most-1, -1)
		p.node, p.parts = &node{kind: sequence, parts: n.parts}, []*piece{a.plain(&earlier), a.piece(n.parts[0])}
	default:
		p.parts = a.split(n.parts)
	}
	a.chain(p.stretch, p.parts...)
	return p
}

// split makes one piece of each run of atoms that capture nothing and agree in their preference.
func (a *automaton) split(atoms []*node) (pieces []*piece) {
	run := &node{kind: sequence}
	var preferences preferenceSet
	for _, atom := range atoms {
		preferences |= atom.preferences()
		if !atom.needsDividing() && preferences != mixed {
			run.parts = append(run.parts, atom)
			continue
		}
		if run.parts != nil {
			pieces = append(pieces, a.plain(run))
		}
		pieces = append(pieces, a.piece(atom))
		run, preferences = &node{kind: sequence}, 0
	}
	if run.parts != nil {
		pieces = append(pieces, a.plain(run))
	}
	return pieces
}

var constraints = map[string]condition{
	textStart: func(_ *matcher, at int) bool { return at == 0 },
	textEnd:   func(m *matcher, at int) bool { return at == len(m.text) },
	lineStart: func(m *matcher, at int) bool { return at == 0 || m.text[at-1] == '\n' },
	lineEnd:   func(m *matcher, at int) bool { return at == len(m.text) || m.text[at] == '\n' },
	wordStart: func(m *matcher, at int) bool { return !m.isWord(at-1) && m.isWord(at) },
	wordEnd:   func(m *matcher, at int) bool { return m.isWord(at-1) && !m.isWord(at) },
	wordEdge:  func(m *matcher, at int) bool { return m.isWord(at-1) != m.isWord(at) },
	noEdge:    func(m *matcher, at int) bool { return m.isWord(at-1) == m.isWord(at) },
}
