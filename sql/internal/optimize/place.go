package optimize

import (
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/types"
)

// placed is an optimized tree. sorted says that it has its goal's order.
type placed struct {
	node   plan.Node
	sorted bool
}

func (p placed) estimate() *plan.Estimated { return p.node.Estimate() }

// placeQuery places a whole query, and then the subqueries in it.
func (o *optimizer) placeQuery(n plan.Node, l *loop, g goal) plan.Node {
	p := o.place(n, nil, l, g)
	o.cost += g.cost(p.estimate(), true, l)
	return o.placeSubqueries(p.node, l, g.share(p.estimate().Rows))
}

// placeSubqueries places the subqueries of a tree, whose reader takes a share of its rows.
func (o *optimizer) placeSubqueries(n plan.Node, l *loop, share float64) plan.Node {
	o.poll()
	share = shareRead(n, share)
	tested, inputs := *n.Estimate(), l
	if h, ok := n.(*plan.Hash); ok && plan.Free(h.Input).IsEmpty() {
		inputs = nil // It is built once.
	}
	if j, ok := n.(*plan.Join); ok {
		j = new(*j)
		j.Left = o.placeSubqueries(j.Left, l, share)
		left := *j.Left.Estimate()
		left.Rows *= share
		j.Right = o.placeSubqueries(j.Right, l.nest(left, nil), 1)
		n = j
	} else {
		n = plan.MapInputs(n, func(input plan.Node) plan.Node {
			from := input.Estimate()
			tested.Rows, tested.Single = max(tested.Rows, from.Rows), tested.Single && from.Single
			return o.placeSubqueries(input, inputs, share)
		})
	}
	tested.Rows *= share
	n = mapSubqueries(n, func(sub *plan.Subquery) {
		runs, g := subqueryRuns(sub, l.nest(tested, nil))
		if plan.Free(sub.Plan).IsEmpty() {
			sub.Keys, sub.Probes = membership(sub)
		}
		sub.Plan = o.placeQuery(sub.Plan, runs, g)
		if sub.Kind == plan.Scalar || sub.Kind == plan.ArrayOfRows {
			sub.Plan = o.memoize(sub.Plan, runs)
		}
	})
	if grouped, ok := n.(*plan.Aggregate); ok && l == nil {
		grouped.Splits = o.splitsFor(grouped)
	}
	return n
}

// subqueryRuns returns the loop and the goal of a subquery that is evaluated in l.
func subqueryRuns(sub *plan.Subquery, l *loop) (runs *loop, g goal) {
	if sub.Kind == plan.Exists {
		g.rows = 1
	}
	if free := plan.Free(sub.Plan); l != nil && !free.IsEmpty() {
		runs = &loop{times: l.times, varying: free}
	}
	return runs, g
}

// membership returns the two sides of an IN whose test can be hashed, or nil.
func membership(sub *plan.Subquery) (keys, probes []plan.Expr) {
	if sub.Kind != plan.AnyRow || plan.HasSubquery(sub.Test) && len(sub.Columns) > 1 {
		return nil, nil
	}
	keys, probes, rest := equalities(condsOf(sub.Test), plan.SetOf(plan.IDs(sub.Columns)...))
	if len(rest) > 0 {
		return nil, nil
	}
	return keys, probes
}

// place returns the best way to get the rows of n that meet conds.
func (o *optimizer) place(n plan.Node, conds []cond, l *loop, g goal) placed {
	o.poll()
	o.effort++
	if i := slices.IndexFunc(conds, func(c cond) bool { _, ok := c.expr.(*plan.Const); return ok }); i >= 0 {
		p := o.place(n, slices.Delete(slices.Clone(conds), i, i+1), l, g)
		if conds[i].expr.(*plan.Const).Value.IsTrue() {
			return p
		}
		return placed{o.over(&plan.Limit{Input: p.node, Count: constant(types.Int8, types.NewInt(0))}, l), true}
	}
	if slices.ContainsFunc(conds, isGate) && o.hasStatistics() {
		gates, rest := split(conds, isGate)
		return o.placeGated(gates, o.place(n, rest, l, g), l)
	}
	switch n := n.(type) {
	case *plan.Filter:
		return o.place(n.Input, append(condsOf(n.Cond), conds...), l, g)
	case *plan.Scan:
		if slices.ContainsFunc(conds, func(c cond) bool { return plan.HasSubquery(c.expr) }) {
			return o.placeJoin(n, conds, l, g)
		}
		return o.placeScan(n, conds, l, g)
	case *plan.SystemScan:
		if guards := guardsOf(n, conds); len(guards) > 0 {
			return o.placeGated(guards, o.place(n, without(conds, guards), l, g), l)
		}
		if n.LookupBy(conjoin(conds)) != nil && l.count() < guessedRows {
			return o.placeLookup(n, conds, l)
		}
	case *plan.Project:
		return o.placeProject(n, conds, l, g)
	case *plan.Join:
		if opened := o.openLateral(n); opened != nil {
			return o.place(opened, append(condsOf(n.On), conds...), l, g)
		}
		if join := reduceFullJoin(n, conds); join.Kind != plan.FullJoin {
			return o.placeJoinInLoop(join, conds, l, g)
		}
	}
	if l != nil && !l.varies(plan.Free(n)) && !o.mustRunAgain(n) {
		return o.placeRepeated(n, conds, l, g)
	}
	return o.placeBlock(n, conds, l, g)
}

// placeLookup places a system table whose few rows are looked up in each run of a loop. A tool
// that reads the catalog after each of its DDL statements would otherwise take quadratic time.
func (o *optimizer) placeLookup(n *plan.SystemScan, conds []cond, l *loop) placed {
	scan := new(*n)
	scan.Estimated = plan.Estimated{Rows: fewRows, Cost: l.count() * probeCost}
	return placed{node: &plan.Filter{Estimated: scan.Estimated, Input: scan, Cond: conjoin(conds)}}
}

// mustRunAgain reports whether a tree must give new rows in each run of a correlated
// subquery. As in PostgreSQL a volatile one must, unless it is a function in FROM.
func (o *optimizer) mustRunAgain(n plan.Node) bool {
	if g, ok := n.(*plan.Generate); ok && g.Alias != "" {
		return false
	}
	return o.callsVolatile(n)
}

// isGate reports whether a condition holds for all rows or for none, and has a
// subquery. Such a condition often guards a whole query.
func isGate(c cond) bool { return !c.volatile && c.reads.IsEmpty() && plan.HasSubquery(c.expr) }

// placeGated tests gates once, and runs p only if they hold.
func (o *optimizer) placeGated(gates []cond, p placed, l *loop) placed {
	gate := o.filter(placed{node: o.over(&plan.Values{Rows: [][]plan.Expr{nil}}, l)}, gates, l)
	gate.estimate().Rows = 1
	return placed{&plan.Join{Estimated: *p.estimate(), Left: gate.node, Right: p.node}, p.sorted}
}

// placeJoinInLoop places a join to run anew in each run of a loop, unless it is cheaper
// to compute all its rows once.
func (o *optimizer) placeJoinInLoop(n *plan.Join, conds []cond, l *loop, g goal) placed {
	each := o.placeJoin(n, conds, l, g)
	cost := g.cost(each.estimate(), each.sorted, l)
	if l == nil || cost < dearJoin || !o.canExplore() || l.varies(plan.Free(n)) || plan.NodeVolatility(n) == catalog.Volatile {
		return each
	}
	if kept := o.placeOnce(n, conds, l, g); g.cost(kept.estimate(), kept.sorted, l) < cost {
		return kept
	}
	return each
}

// placeRepeated places a block whose rows are the same in each run of a loop. They are
// computed once and kept, unless the loop clearly needs only a few of them.
func (o *optimizer) placeRepeated(n plan.Node, conds []cond, l *loop, g goal) placed {
	const margin = 4
	kept := o.placeOnce(n, conds, l, g)
	if !l.varies(readsOf(conds)) || !o.canExplore() || plan.NodeVolatility(n) == catalog.Volatile {
		return kept
	}
	if each := o.placeBlock(n, conds, l, g); margin*total(each.estimate()) < total(kept.estimate()) {
		return each
	}
	return kept
}

// placeOnce computes the rows of n outside a loop, which looks among them for its own.
func (o *optimizer) placeOnce(n plan.Node, conds []cond, l *loop, g goal) placed {
	outer, local := split(conds, func(c cond) bool { return c.volatile || l.varies(c.reads) })
	builds := l.rebuilding(readsOf(local).Union(plan.Free(n)))
	once := o.place(n, local, builds, g.forAllRows())
	if _, cheap := once.node.(*plan.Values); cheap && once.estimate().Single && !o.callsVolatile(n) {
		return o.filter(once, outer, l)
	}
	return o.hash(once, outer, l, builds)
}

// hash keeps p's rows, and looks among them for those that meet conds.
func (o *optimizer) hash(p placed, conds []cond, l, builds *loop) placed {
	h, columns := &plan.Hash{Input: p.node}, plan.Sets(p.node)
	rest := conds
	if o.enabled("enable_hashjoin") {
		h.Keys, h.Probes, rest = equalities(conds, columns)
	}
	h.Estimated = o.hashed(p.estimate(), columns, without(conds, rest), l, builds)
	return o.filter(placed{h, p.sorted}, rest, l)
}

func (o *optimizer) filter(p placed, conds []cond, l *loop) placed {
	if len(conds) > 0 {
		p.node = &plan.Filter{Estimated: o.filtered(*p.estimate(), conds, l), Input: p.node, Cond: conjoin(conds)}
	}
	return p
}

func (o *optimizer) filtered(e plan.Estimated, conds []cond, l *loop) plan.Estimated {
	e.Cost += l.count() * e.Rows * testCost(conds)
	e.Rows *= o.selectivity(conds, e.Rows)
	return e
}

// above returns a copy of n, which has one input, on a placed one.
func (o *optimizer) above(n plan.Node, input placed, l *loop) placed {
	return placed{o.over(plan.MapInputs(n, func(plan.Node) plan.Node { return input.node }), l), input.sorted}
}

// orderBelow restates an order in the columns of a Project's input, as far as it can.
func orderBelow(n *plan.Project, order []plan.SortKey) []plan.SortKey {
	order = slices.Clone(order)
	for i, key := range order {
		through, _ := substitute([]cond{newCond(key.Expr)}, n.Columns, n.Exprs)
		if len(through) == 1 {
			order[i].Expr = through[0].expr
		}
	}
	return order
}

func (o *optimizer) placeProject(n *plan.Project, conds []cond, l *loop, g goal) placed {
	moved, stuck := substitute(conds, n.Columns, n.Exprs)
	g.order = orderBelow(n, g.order)
	// A join on a column that cannot be computed further down is hashed here.
	outer, local := split(stuck, func(c cond) bool { return l.varies(c.reads) && !c.volatile })
	if len(outer) > 0 && !l.varies(plan.Free(n)) && !o.mustRunAgain(n) {
		inner, rest := split(moved, func(c cond) bool { return !l.varies(c.reads) })
		volatile, local := split(local, func(c cond) bool { return c.volatile })
		p := o.filter(o.above(n, o.place(n.Input, inner, l.outer, g.forAllRows()), l.outer), local, l.outer)
		return o.hash(p, slices.Concat(rest, outer, volatile), l, l.outer)
	}
	return o.filter(o.above(n, o.place(n.Input, moved, l, g), l), stuck, l)
}
