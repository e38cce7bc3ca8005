package regex

import (
	"unicode/utf8"

	"github.com/dsql-local/dsql-local/internal/ascii"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

const (
	// pollInterval is the number of steps between calls of a search's Poll.
	pollInterval = 1 << 14
	// maxRetrySteps bounds a search with back-references, which may take exponential time.
	maxRetrySteps = 100 << 20
	// maxDividedBytes bounds a match whose division takes memory for each of its places.
	maxDividedBytes = 4 << 20
)

// matcher runs an automaton over one text. Its methods raise their errors.
type matcher struct {
	*automaton
	text string
	poll Poll
	// steps counts the states visited, and a search fails once that passes limit, unless that is 0.
	steps, limit int
	// spare has the runs that have ended, for their memory.
	spare    []*run
	captures Match
}

func (m *matcher) isWord(at int) bool {
	return 0 <= at && at < len(m.text) && (ascii.IsAlnum(m.text[at]) || m.text[at] == '_')
}

func (m *matcher) step() {
	m.steps++
	if m.steps%pollInterval != 0 {
		return
	}
	pgerr.Check(m.poll())
	if m.limit > 0 && m.steps > m.limit {
		pgerr.Raise(errGaveUp)
	}
}

// run follows every path through a stretch at once.
type run struct {
	*matcher
	way         direction
	first, goal int
	at          int
	// threads are the states that have been reached at this place, those of earlier origins first.
	threads, previous []thread
	// seen has for each state the last generation that reached it. Each place is one.
	seen       []int
	generation int
	// arrival is the earliest origin from which the goal is reached at this place, or -1.
	arrival int
}

// thread is a state, with the place from which it was reached.
type thread struct{ state, origin int }

// begin starts a run at a place. The caller must end it.
func (m *matcher) begin(s stretch, way direction, at int) *run {
	var r *run
	if last := len(m.spare) - 1; last >= 0 {
		r, m.spare = m.spare[last], m.spare[:last]
	} else {
		r = &run{matcher: m, seen: make([]int, len(m.edges[forward]))}
	}
	r.way, r.first, r.goal, r.at = way, s.entry, s.exit, at
	if way == backward {
		r.first, r.goal = s.exit, s.entry
	}
	r.threads, r.generation, r.arrival = r.threads[:0], r.generation+1, -1
	r.enter(thread{r.first, at})
	return r
}

func (r *run) end() { r.spare = append(r.spare, r) }

// enter adds a thread, and all that it leads to without reading.
func (r *run) enter(t thread) {
	next := len(r.threads)
	r.add(t)
	for ; next < len(r.threads); next++ {
		for _, e := range r.edges[r.way][r.threads[next].state] {
			if !e.reads && (e.condition == nil || e.condition(r.matcher, r.at)) {
				r.add(thread{e.to, t.origin})
			}
		}
	}
}

func (r *run) add(t thread) {
	r.step()
	switch {
	case r.seen[t.state] == r.generation:
	case t.state == r.goal:
		r.arrival = t.origin
	default:
		r.threads = append(r.threads, t)
	}
	r.seen[t.state] = r.generation
}

// advance reads one character, which must be there.
func (r *run) advance() {
	c, size := utf8.DecodeRuneInString(r.text[r.at:])
	if r.way == backward {
		c, size = utf8.DecodeLastRuneInString(r.text[:r.at])
		size = -size
	}
	r.at, r.generation, r.arrival = r.at+size, r.generation+1, -1
	r.previous, r.threads = r.threads, r.previous[:0]
	for _, t := range r.previous {
		for _, e := range r.edges[r.way][t.state] {
			if e.reads && e.set.has(c) {
				r.enter(thread{e.to, t.origin})
			}
		}
	}
}

// reach lists the places up to limit at which a stretch can end if it starts at
// from, or going backward can start if it ends there. The nearest comes first.
func (m *matcher) reach(s stretch, way direction, from, limit int) (places []int) {
	r := m.begin(s, way, from)
	defer r.end()
	for ; ; r.advance() {
		if r.arrival >= 0 {
			places = append(places, r.at)
		}
		if len(places) > maxDividedBytes {
			pgerr.Raise(errGaveUp)
		}
		if r.at == limit || len(r.threads) == 0 {
			return places
		}
	}
}

// reachesAny reports whether reach would find a place in the whole text.
func (m *matcher) reachesAny(s stretch, way direction, from int) bool {
	r, limit := m.begin(s, way, from), len(m.text)
	defer r.end()
	if way == backward {
		limit = 0
	}
	for r.arrival < 0 && r.at != limit && len(r.threads) > 0 {
		r.advance()
	}
	return r.arrival >= 0
}

// leftmost finds the first place from which the automaton matches, and its
// shortest or longest end. It returns -1 if there is none.
func (m *matcher) leftmost(from int) (start, end int) {
	r := m.begin(m.whole.stretch, forward, from)
	defer r.end()
	for start = -1; ; {
		if r.arrival >= 0 {
			start, end = r.arrival, r.at
			// Only a thread of an earlier origin, or for a longer match the same, can do better.
			for n := len(r.threads); n > 0 && (r.threads[n-1].origin > start || r.threads[n-1].origin == start && m.whole.shortest); n-- {
				r.threads = r.threads[:n-1]
			}
		}
		if r.at == len(m.text) || start >= 0 && len(r.threads) == 0 {
			return start, end
		}
		r.advance()
		for len(r.threads) == 0 && start < 0 && r.arrival < 0 && !m.mayOpen(r.at) {
			r.at, r.generation = r.at+1, r.generation+1 // past a character of one byte
		}
		if start < 0 && m.mayOpen(r.at) {
			r.enter(thread{r.first, r.at})
		}
	}
}

func (m *matcher) mayOpen(at int) bool { return at == len(m.text) || m.openers[m.text[at]] }
