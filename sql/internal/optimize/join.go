package optimize

import (
	"cmp"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

const (
	// maxStarts is how many members are tried as the first of a join order.
	maxStarts = 6
	// A join of more than wideJoin members tries one start, and at each step only
	// that many members, the connected ones first.
	wideJoin   = 32
	maxMembers = 1000
)

var errTooManyMembers = pgerr.New(pgerrcode.StatementTooComplex, "statement is too complex: it joins more than %d tables", maxMembers)

// member is one input of a join, once inner and left joins are flattened.
type member struct {
	node plan.Node
	sets plan.ColumnSet
	// requires are the columns of other members that must be joined before it.
	requires plan.ColumnSet
	// optional marks the right side of a left join, whose condition is on.
	optional bool
	on       []cond
	size     float64
	// touching are those of the graph's conditions that read it.
	touching []cond
}

// graph is a flattened join.
type graph struct {
	*optimizer
	members []*member
	conds   []cond
	sets    plan.ColumnSet
}

// flatten adds n's members. Inner joins commute freely. A left join's right side
// stays whole, and can be joined at any point after the columns that its
// condition reads, because conditions that read it wait until it is joined.
func (g *graph) flatten(n plan.Node) {
	switch n := n.(type) {
	case *plan.Filter:
		if plan.Volatility(n.Cond) != catalog.Volatile {
			g.conds = append(condsOf(n.Cond), g.conds...)
			g.flatten(n.Input)
			return
		}
	case *plan.Join:
		if n.Kind == plan.FullJoin {
			break
		}
		sets := plan.Sets(n.Right)
		if n.Kind == plan.InnerJoin || slices.ContainsFunc(g.conds, func(c cond) bool { return rejectsNulls(c.expr, sets) }) {
			g.conds = append(condsOf(n.On), g.conds...)
			g.flatten(n.Left)
			g.flatten(n.Right)
			return
		}
		g.flatten(n.Left)
		m := g.add(n.Right)
		m.optional, m.on = true, condsOf(n.On)
		m.requires = m.requires.Union(plan.Reads(n.On).Minus(sets))
		return
	}
	g.add(n)
}

func (g *graph) add(n plan.Node) *member {
	g.poll()
	if len(g.members) == maxMembers {
		pgerr.Check(errTooManyMembers)
	}
	m := &member{node: n, sets: plan.Sets(n), requires: plan.Free(n), size: g.guess(n)}
	g.members, g.sets = append(g.members, m), g.sets.Union(m.sets)
	return m
}

// drivesIndex reports whether c is an uncorrelated IN whose rows could be looked
// up in an index, which is worth turning into a join.
func (o *optimizer) drivesIndex(c cond) bool {
	sub, ok := c.expr.(*plan.Subquery)
	if !ok || c.volatile || !plan.Free(sub.Plan).IsEmpty() {
		return false
	}
	_, probes := membership(sub)
	return slices.ContainsFunc(probes, func(e plan.Expr) bool { return o.originOf(e).indexed })
}

func (o *optimizer) placeJoin(n plan.Node, conds []cond, l *loop, want goal) placed {
	g := &graph{optimizer: o, conds: slices.Clone(conds)}
	g.flatten(n)
	var subqueries []cond
	subqueries, g.conds = split(g.conds, o.drivesIndex)
	for _, c := range subqueries {
		sub := c.expr.(*plan.Subquery)
		keys, _ := membership(sub)
		g.add(&plan.Distinct{Input: sub.Plan, Keys: keys}).size = o.guess(sub.Plan)
		g.conds = append(g.conds, condsOf(sub.Test)...)
	}
	for _, m := range g.members {
		m.requires = m.requires.Intersect(g.sets)
	}
	var volatile []cond
	volatile, g.conds = split(g.conds, func(c cond) bool { return c.volatile })
	for _, m := range g.members {
		o.poll()
		for _, c := range g.conds {
			if c.reads.Meets(m.sets) {
				m.touching = append(m.touching, c)
			}
		}
	}
	return o.filter(g.build(g.bestOrder(l, want), l, want), volatile)
}

// ready returns the conditions that can be tested once m has joined those before it.
func (g *graph) ready(m *member, before plan.ColumnSet, first bool) (conds []cond) {
	missing := g.sets.Minus(before).Minus(m.sets)
	all := m.touching
	if first {
		all = g.conds
	}
	for _, c := range all {
		if !c.reads.Meets(missing) {
			conds = append(conds, c)
		}
	}
	return conds
}

// step is the estimated outcome of running one member.
type step struct {
	// cost covers all runs of the loop; rows is for one.
	cost, rows float64
	sorted     bool
}

func (g *graph) estimate(m *member, conds []cond, l *loop, want goal) step {
	g.poll()
	if scan, ok := m.node.(*plan.Scan); ok {
		return g.chooseAccess(scan, conds, l, want).step
	}
	outer, local := split(conds, func(c cond) bool { return l.varies(c.reads) })
	rows := g.shrink(m.size, local)
	s := step{cost: l.count() * m.size, rows: g.shrink(rows, outer)}
	if keys, _, _ := equalities(outer, m.sets); len(keys) > 0 && !l.varies(m.requires) {
		s.cost = m.size + hashCost*rows + l.count()*s.rows
	}
	return s
}

// bestOrder completes a few promising starts greedily, and returns the cheapest.
func (g *graph) bestOrder(l *loop, want goal) (best []*member) {
	type start struct {
		*member
		step
	}
	var starts []start
	for _, m := range g.members {
		if !m.optional && m.requires.IsEmpty() {
			starts = append(starts, start{m, g.estimate(m, g.ready(m, nil, true), l, want)})
		}
	}
	slices.SortStableFunc(starts, func(a, b start) int {
		return cmp.Compare(want.cost(a.rows, a.rows, a.sorted), want.cost(b.rows, b.rows, b.sorted))
	})
	least, tries := 0.0, maxStarts
	if len(g.members) > wideJoin {
		tries = 1
	}
	for _, s := range starts[:min(len(starts), tries)] {
		order, total := g.complete(s.member, s.step, l)
		// A later start must be clearly better, so that ties keep the written order.
		if cost := want.cost(total.cost, total.rows*l.count(), s.sorted); best == nil || cost < 0.99*least {
			best, least = order, cost
		}
	}
	return best
}

// complete adds, again and again, the member that costs least and leaves the fewest rows.
func (g *graph) complete(first *member, total step, l *loop) ([]*member, step) {
	order, joined := []*member{first}, first.sets
	waiting := slices.DeleteFunc(slices.Clone(g.members), func(m *member) bool { return m == first })
	for len(waiting) > 0 {
		var next *member
		var chosen step
		least := 0.0
		inner := l.nest(total.rows, joined)
		for _, m := range candidates(waiting, joined) {
			conds := g.ready(m, joined, false)
			if m.optional {
				conds = m.on
			}
			s := g.estimate(m, conds, inner, goal{})
			if m.optional {
				s.rows = max(s.rows, 1)
			}
			if score := s.cost + seekCost*inner.count()*s.rows; next == nil || score < least {
				next, chosen, least = m, s, score
			}
		}
		order, joined = append(order, next), joined.Union(next.sets)
		waiting = slices.DeleteFunc(waiting, func(m *member) bool { return m == next })
		total.cost, total.rows = total.cost+chosen.cost, joinRows(total.rows, chosen.rows)
	}
	return order, total
}

// candidates returns the members that are worth trying after those joined.
func candidates(waiting []*member, joined plan.ColumnSet) []*member {
	able := slices.DeleteFunc(slices.Clone(waiting), func(m *member) bool { return !m.requires.Within(joined) })
	if len(able) <= wideJoin {
		return able
	}
	connected, apart := split(able, func(m *member) bool {
		return m.optional || slices.ContainsFunc(m.touching, func(c cond) bool { return c.reads.Meets(joined) })
	})
	return append(connected, apart...)[:wideJoin]
}

func joinRows(outer, inner float64) float64 {
	if outer <= 1 && inner <= 1 {
		return 1
	}
	return min(max(outer*inner, 1.1), disabledCost)
}

func (g *graph) build(order []*member, l *loop, want goal) placed {
	first := order[0]
	result, joined := g.placeMember(first, g.ready(first, nil, true), l, want), first.sets
	for _, m := range order[1:] {
		join := &plan.Join{Left: result.node}
		conds, after := g.ready(m, joined, false), []cond(nil)
		if m.optional {
			join.Kind, conds, after = plan.LeftJoin, m.on, conds
		}
		right := g.placeMember(m, conds, l.nest(result.rows(), joined), goal{})
		join.Right = right.node
		if m.optional {
			join.Rows = joinRows(result.rows(), max(right.rows(), 1))
		} else {
			join.Rows = joinRows(result.rows(), right.rows())
		}
		if f, ok := join.Right.(*plan.Filter); ok {
			join.Right, join.On = f.Input, f.Cond
		}
		result, joined = g.filter(placed{join, result.sorted}, after), joined.Union(m.sets)
	}
	return result
}

func (g *graph) placeMember(m *member, conds []cond, l *loop, want goal) placed {
	if scan, ok := m.node.(*plan.Scan); ok {
		return g.placeScan(scan, conds, l, want)
	}
	if f, ok := m.node.(*plan.Filter); ok && plan.Volatility(f.Cond) == catalog.Volatile && l != nil && !l.varies(m.requires) {
		// Its rows must not change from one outer row to the next.
		return g.hash(g.place(f, nil, l.outer, want), conds)
	}
	return g.place(m.node, conds, l, want)
}
