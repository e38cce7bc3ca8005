package optimize

import (
	"hash/maphash"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

const maxMembers = 1000

var errTooManyMembers = pgerr.New(pgerrcode.StatementTooComplex, "statement is too complex: it joins more than %d tables", maxMembers)

// member is one input of a join, once inner and left joins are flattened. A condition
// with a subquery is a member too, so that its place in the order is chosen by cost.
type member struct {
	// node is nil for a condition that can only be tested.
	node       plan.Node
	sets, free plan.ColumnSet
	// requires are the columns of other members that must be joined before it.
	requires plan.ColumnSet
	// optional marks the right side of a left join, whose condition is on.
	optional bool
	on       []cond
	// tests are the ways to test such a condition once the columns tested are joined.
	tests  []cond
	tested plan.ColumnSet

	// touching are those of the graph's conditions that read it, and classes
	// those that have a column of it. neighbors are the columns that they link it to.
	touching  []cond
	classes   []*class
	neighbors plan.ColumnSet
	// id is a random number, whose sum over some members names their set.
	id        uint64
	estimates []memberEstimate
}

// graph is a flattened join.
type graph struct {
	*optimizer
	members []*member
	conds   []cond
	sets    plan.ColumnSet
	// around is the loop in which the whole join runs.
	around *loop
}

func (o *optimizer) placeJoin(n plan.Node, conds []cond, l *loop, want goal) placed {
	g := &graph{optimizer: o, conds: slices.Clone(conds), around: l}
	g.flatten(n)
	var volatile []cond
	volatile, g.conds = split(g.conds, func(c cond) bool { return c.volatile })
	g.useFixedValues()
	g.addRestrictions()
	g.addClasses()
	g.addSubqueries()
	for _, m := range g.members {
		o.poll()
		m.requires = m.requires.Intersect(g.sets)
		m.touching = lists.Filter(g.conds, func(c cond) bool { return c.reads.Meets(m.sets) })
		m.neighbors = m.neighbors.Union(readsOf(m.touching)).Union(m.requires).Union(m.tested)
	}
	if only, ok := n.(*plan.Scan); ok && len(g.members) == 1 {
		return o.placeScan(only, conds, l, want)
	}
	return o.filter(g.build(g.bestOrder(l, want), l), volatile, l)
}

// openLateral returns an inner join, less its condition, with the columns of a plain LATERAL
// subquery computed above it. The subquery's tables can then come first. It returns nil for any other join.
func (o *optimizer) openLateral(n *plan.Join) plan.Node {
	p, ok := n.Right.(*plan.Project)
	if !ok || n.Kind != plan.InnerJoin || !isTableRead(p) || !plan.Free(p).Meets(plan.Sets(n.Left)) || o.callsVolatile(n) {
		return nil
	}
	return &plan.Project{Input: &plan.Join{Left: n.Left, Right: p.Input}, Columns: p.Columns, Exprs: p.Exprs}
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

// add adds a member, whose node may be nil.
func (g *graph) add(n plan.Node) *member {
	g.poll()
	if len(g.members) == maxMembers {
		pgerr.Check(errTooManyMembers)
	}
	m := &member{node: n, id: maphash.Comparable(hashSeed, len(g.members))}
	if n != nil {
		m.sets, m.free = plan.Sets(n), plan.Free(n)
	}
	m.requires = m.free
	g.members, g.sets = append(g.members, m), g.sets.Union(m.sets)
	return m
}

// ready returns the conditions that can be tested once m has joined those before it.
func (g *graph) ready(m *member, before plan.ColumnSet, first bool) (conds []cond) {
	for _, c := range m.classes {
		conds = c.appendReady(conds, m, before)
	}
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

// build places the members in their order.
func (g *graph) build(last *partial, l *loop) placed {
	m := last.member
	if last.before == nil {
		return g.placeMember(m, g.ready(m, nil, true), l, last.want)
	}
	result := g.build(last.before, l)
	// Only now is it certain whether the members so far can give several rows.
	last.before.Single = result.estimate().Single
	if last.test != nil {
		last.Single = last.before.Single
		return placed{&plan.Filter{Estimated: last.Estimated, Input: result.node, Cond: last.test}, result.sorted}
	}
	join := &plan.Join{Estimated: last.Estimated, Left: result.node}
	conds, after := g.ready(m, last.before.joined, false), []cond(nil)
	if m.optional {
		join.Kind, conds, after = plan.LeftJoin, m.on, conds
	}
	join.Right = g.placeMember(m, conds, last.before.inner(l), goal{}).node
	join.Single = result.estimate().Single && join.Right.Estimate().Single
	// A system table may look its rows up by the condition just above it.
	if f, ok := join.Right.(*plan.Filter); ok && !isSystemScan(f.Input) {
		join.Right, join.On = f.Input, f.Cond
	}
	if len(after) == 0 {
		return placed{join, result.sorted}
	}
	return placed{&plan.Filter{Estimated: join.Estimated, Input: join, Cond: conjoin(after)}, result.sorted}
}

func isSystemScan(n plan.Node) bool {
	_, ok := n.(*plan.SystemScan)
	return ok
}

func (g *graph) placeMember(m *member, conds []cond, l *loop, want goal) placed {
	if scan, ok := m.node.(*plan.Scan); ok {
		return g.placeScan(scan, conds, l, want)
	}
	if l != nil && l != g.around && !l.varies(m.free) && g.callsVolatile(m.node) {
		// Its rows must not change from one row of the members before it to the next.
		return g.placeOnce(m.node, conds, l, want)
	}
	p := g.place(m.node, conds, l, want)
	if l.varies(m.free) {
		p.node = g.memoize(p.node, l)
	}
	return p
}
