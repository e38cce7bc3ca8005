package optimize

import (
	"cmp"
	"math"
	"slices"

	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
)

const (
	// narrowSearch is how many partial orders of each length a first search keeps. If
	// its best costs more than dearJoin, a second keeps up to wideSearch, which is all
	// that there are for ten members.
	narrowSearch = 4
	wideSearch   = 256
	dearJoin     = 20_000
	// A join of more than wideJoin members keeps one partial order, and at each step
	// tries only that many members.
	wideJoin = 32
)

// partial is an order of some members, with the estimate of their join.
type partial struct {
	plan.Estimated
	// member is the last. If test is set, that stands in for it.
	member *member
	test   plan.Expr
	before *partial

	// want is the goal of the first member, and share the part of its rows that will be read.
	want  goal
	share float64

	id      uint64
	joined  plan.ColumnSet
	waiting []*member
}

// inner returns the loop in which the next member runs.
func (p *partial) inner(l *loop) *loop {
	return l.nest(plan.Estimated{Rows: p.Rows * p.share, Single: p.Single}, p.joined)
}

func (p *partial) cost() float64 { return p.Setup + p.Cost*p.share }

// bestOrder returns the cheapest order for all rows, or else one that can stop early
// or saves a sort.
func (g *graph) bestOrder(l *loop, want goal) *partial {
	best := g.searchTwice(l, goal{}, 1)
	if len(want.order) == 0 && want.share(best.Rows) == 1 {
		return best
	}
	other := g.searchTwice(l, want, want.share(best.Rows))
	if other != nil && want.cost(&other.Estimated, true, l) < want.cost(&best.Estimated, false, l) {
		return other
	}
	return best
}

func (g *graph) searchTwice(l *loop, want goal, share float64) *partial {
	n := len(g.members)
	if n > wideJoin {
		return g.search(1, l, want, share)
	}
	best := g.search(narrowSearch, l, want, share)
	if best == nil || n <= narrowSearch-1 || best.cost() < dearJoin || !g.canExplore() {
		return best
	}
	width := wideSearch
	if n > 10 {
		width = wideSearch * 1000 / (n * n * n)
	}
	return slices.MinFunc([]*partial{best, g.search(width, l, want, share)}, func(a, b *partial) int { return cmp.Compare(a.cost(), b.cost()) })
}

// search finds an order by dynamic programming: it extends the best order of each set
// of members by one more. It returns nil if no first member has the goal's order.
func (g *graph) search(width int, l *loop, want goal, share float64) *partial {
	var level []*partial
	for _, m := range g.members {
		if m.node == nil || m.optional || !m.requires.IsEmpty() {
			continue
		}
		e, sorted := g.estimate(m, g.ready(m, nil, true), l, want)
		if sorted || len(want.order) == 0 {
			level = append(level, &partial{Estimated: e, member: m, want: want, share: share, id: m.id})
		}
	}
	if len(level) == 0 {
		return nil
	}
	for range len(g.members) - 1 {
		var next []*partial
		places := map[uint64]int{}
		for _, p := range g.promising(level, width, l) {
			inner := p.inner(l)
			for _, m := range p.candidates() {
				longer := g.extend(p, m, l, inner)
				// A later order must be clearly better, so that ties keep the written one.
				if i, seen := places[longer.id]; !seen {
					places[longer.id], next = len(next), append(next, longer)
				} else if longer.score(l) < 0.99*next[i].score(l) {
					next[i] = longer
				}
			}
		}
		level = next
	}
	return level[0]
}

// score adds to an order's cost the least that each of its rows will cost later.
func (p *partial) score(l *loop) float64 { return p.cost() + probeCost*l.count()*p.Rows*p.share }

// promising returns the best of some orders, ready to be extended.
func (g *graph) promising(level []*partial, width int, l *loop) []*partial {
	if len(level) > width {
		slices.SortStableFunc(level, func(a, b *partial) int { return cmp.Compare(a.score(l), b.score(l)) })
		level = level[:width]
	}
	for _, p := range level {
		p.joined, p.waiting = p.member.sets, g.members
		if p.before != nil {
			p.joined, p.waiting = p.before.joined.Union(p.joined), p.before.waiting
		}
		p.waiting = lists.Filter(p.waiting, func(m *member) bool { return m != p.member })
	}
	return level
}

// candidates returns the members that are worth trying next. Unless there are few rows
// so far, those that no condition links to them come last of all.
func (p *partial) candidates() []*member {
	able := lists.Filter(p.waiting, func(m *member) bool {
		return m.node != nil && m.requires.Within(p.joined) || m.tests != nil && m.tested.Within(p.joined)
	})
	linked, apart := split(able, func(m *member) bool { return m.neighbors.Meets(p.joined) })
	if len(linked) == 0 || p.Rows < minRows {
		linked = append(linked, apart...)
	}
	return linked[:min(len(linked), wideJoin)]
}

// extend returns the cheapest way to add m to an order, whose rows make the inner loop.
func (g *graph) extend(p *partial, m *member, l, inner *loop) *partial {
	next := &partial{member: m, before: p, want: p.want, share: p.share, id: p.id + m.id}
	var step plan.Estimated
	var after []cond
	if m.node != nil {
		conds := g.ready(m, p.joined, false)
		if m.optional {
			conds, after = m.on, conds
		}
		step, _ = g.estimate(m, conds, inner, goal{})
		if !p.Single && !m.neighbors.Meets(p.joined) {
			step.Cost *= quadraticRisk
		}
	}
	if m.tests != nil && m.tested.Within(p.joined) {
		for i, c := range m.tests {
			e := g.estimateTest(m, c, inner)
			if m.node == nil && i == 0 || total(&e) < total(&step) {
				step, next.test = e, c.expr
			}
		}
	}
	if m.optional {
		step.Rows = max(step.Rows, 1)
	}
	next.Estimated = plan.Estimated{
		Rows: min(max(p.Rows*step.Rows, 1/maxRows), maxRows), Single: p.Single && step.Single,
		Setup: p.Setup + step.Setup, Cost: p.Cost + step.Cost/p.share,
	}
	if len(after) > 0 {
		// A sample says nothing of the NULLs that stand in for a missing row.
		next.Cost += l.count() * next.Rows * testCost(after)
		next.Rows *= otherSelectivity
	}
	return next
}

// memberEstimate is a member's estimate under some conditions, for so many runs.
type memberEstimate struct {
	plan.Estimated
	conds []plan.Expr
	runs  float64
}

// recall returns an estimate that was made for about as many runs, or else computes one.
func (m *member) recall(conds []cond, l *loop, compute func() plan.Estimated) plan.Estimated {
	for _, known := range m.estimates {
		isClose := math.Ceil(math.Log2(known.runs)) == math.Ceil(math.Log2(l.count()))
		if isClose && slices.EqualFunc(known.conds, conds, func(e plan.Expr, c cond) bool { return e == c.expr }) {
			known.Cost *= l.count() / known.runs
			return known.Estimated
		}
	}
	e := compute()
	const maxKept = 256
	if len(m.estimates) < maxKept {
		m.estimates = append(m.estimates, memberEstimate{e, exprsOf(conds), l.count()})
	}
	return e
}

// estimate estimates a member that runs in a loop, and reports whether it has the goal's order.
func (g *graph) estimate(m *member, conds []cond, l *loop, want goal) (e plan.Estimated, sorted bool) {
	g.poll()
	compute := func() plan.Estimated {
		if scan, ok := m.node.(*plan.Scan); ok {
			a := g.chooseAccess(scan, conds, l, want)
			sorted = a.sorted
			return a.Estimated
		}
		if !g.canExplore() && !isSystemScan(m.node) {
			return g.guessMember(m, conds, l)
		}
		p := g.placeMember(m, conds, l, want)
		sorted = p.sorted
		return *p.estimate()
	}
	if len(want.order) > 0 || want.rows > 0 {
		e = compute()
		return e, sorted
	}
	return m.recall(conds, l, compute), false
}

// guessMember estimates a member without placing it.
func (g *graph) guessMember(m *member, conds []cond, l *loop) plan.Estimated {
	outer, local := split(conds, func(c cond) bool { return l.varies(c.reads) })
	size := g.guess(m.node)
	e := g.filtered(plan.Estimated{Rows: size, Cost: size}, local, nil)
	if keys, _, _ := equalities(outer, m.sets); len(keys) > 0 && !l.varies(m.free) {
		return g.hashed(&e, m.sets, outer, l, nil)
	}
	e.Cost *= l.count()
	return g.filtered(e, outer, l)
}
