package optimize

import (
	"slices"

	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/types"
)

// loop says that a tree runs many times, for different values of some columns.
// A nil loop runs once.
type loop struct {
	times   float64
	varying plan.ColumnSet
	outer   *loop
}

func (l *loop) count() float64 {
	if l == nil {
		return 1
	}
	return l.times
}

// nest returns the loop of what runs for each of so many rows inside l.
func (l *loop) nest(rows float64, varying plan.ColumnSet) *loop {
	if rows <= 1 && l != nil {
		return &loop{times: l.times, varying: l.varying.Union(varying), outer: l.outer}
	} else if rows <= 1 {
		return nil
	}
	return &loop{times: l.count() * rows, varying: varying, outer: l}
}

// varies reports whether columns may change from one run to the next.
func (l *loop) varies(columns plan.ColumnSet) bool { return l != nil && columns.Meets(l.varying) }

// goal is what the reader of a tree would like.
type goal struct {
	order []plan.SortKey
	// rows is how many it will take, or 0 for all.
	rows float64
}

// cost returns what it costs to meet the goal with rows that cost so much in all.
func (g goal) cost(total, rows float64, sorted bool) float64 {
	switch {
	case len(g.order) > 0 && !sorted:
		return total + sortCost(rows)
	case g.rows > 0 && total < disabledCost:
		return min(total, seekCost+total*g.rows/rows)
	}
	return total
}

// placed is an optimized tree. sorted says that it has its goal's order.
type placed struct {
	node   plan.Node
	sorted bool
}

func (p placed) rows() float64 { return p.node.Estimate().Rows }

// placeQuery places a whole query, and then the subqueries in it.
func (o *optimizer) placeQuery(n plan.Node, l *loop, g goal) plan.Node {
	return o.placeSubqueries(o.place(n, nil, l, g).node, l.count())
}

func (o *optimizer) placeSubqueries(n plan.Node, times float64) plan.Node {
	o.poll()
	rows := n.Estimate().Rows
	if j, ok := n.(*plan.Join); ok {
		j = new(*j)
		j.Left = o.placeSubqueries(j.Left, times)
		j.Right = o.placeSubqueries(j.Right, times*j.Left.Estimate().Rows)
		n = j
	} else {
		n = plan.MapInputs(n, func(input plan.Node) plan.Node {
			rows = max(rows, input.Estimate().Rows)
			return o.placeSubqueries(input, times)
		})
	}
	return mapSubqueries(n, func(sub *plan.Subquery) {
		var g goal
		if sub.Kind == plan.Exists {
			g.rows = 1
		}
		if free := plan.Free(sub.Plan); !free.IsEmpty() {
			sub.Plan = o.placeQuery(sub.Plan, (*loop)(nil).nest(times*rows, free), g)
			return
		}
		sub.Plan = o.placeQuery(sub.Plan, nil, g)
		if keys, probes := membership(sub); keys != nil {
			sub.Keys, sub.Probes = keys, probes
		}
	})
}

// membership returns the two sides of an IN whose test can be hashed, or nil.
func membership(sub *plan.Subquery) (keys, probes []plan.Expr) {
	if sub.Kind != plan.AnyRow || hasSubquery(sub.Test) && len(sub.Columns) > 1 {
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
	if i := slices.IndexFunc(conds, func(c cond) bool { _, ok := c.expr.(*plan.Const); return ok }); i >= 0 {
		p := o.place(n, slices.Delete(slices.Clone(conds), i, i+1), l, g)
		if conds[i].expr.(*plan.Const).Value.IsTrue() {
			return p
		}
		return placed{over(&plan.Limit{Input: p.node, Count: constant(types.Int8, types.NewInt(0))}), true}
	}
	switch n := n.(type) {
	case *plan.Filter:
		return o.place(n.Input, append(condsOf(n.Cond), conds...), l, g)
	case *plan.Scan:
		if slices.ContainsFunc(conds, o.drivesIndex) {
			return o.placeJoin(n, conds, l, g)
		}
		return o.placeScan(n, conds, l, g)
	case *plan.Project:
		return o.placeProject(n, conds, l, g)
	case *plan.Join:
		if join := reduceFullJoin(n, conds); join.Kind != plan.FullJoin {
			return o.placeJoin(join, conds, l, g)
		}
	}
	// Other nodes are too dear to run again for each outer row, unless they must.
	if l != nil && !l.varies(plan.Free(n)) {
		outer, local := split(conds, func(c cond) bool { return c.volatile || l.varies(c.reads) })
		p := o.place(n, local, l.outer, g)
		if _, cheap := p.node.(*plan.Values); cheap && p.rows() <= 1 {
			return o.filter(p, outer)
		}
		return o.hash(p, outer)
	}
	return o.placeBlock(n, conds, l, g)
}

// hash keeps p's rows, and looks among them for those that meet conds.
func (o *optimizer) hash(p placed, conds []cond) placed {
	h := &plan.Hash{Input: p.node}
	rest := conds
	if o.enabled("enable_hashjoin") {
		h.Keys, h.Probes, rest = equalities(conds, plan.Sets(p.node))
	}
	unused := map[plan.Expr]bool{}
	for _, c := range rest {
		unused[c.expr] = true
	}
	used, _ := split(conds, func(c cond) bool { return !unused[c.expr] })
	h.Rows = o.shrink(p.rows(), used)
	return o.filter(placed{h, p.sorted}, rest)
}

func (o *optimizer) filter(p placed, conds []cond) placed {
	if len(conds) > 0 {
		p.node = &plan.Filter{Estimated: plan.Estimated{Rows: o.shrink(p.rows(), conds)}, Input: p.node, Cond: conjoin(conds)}
	}
	return p
}

// over estimates the rows of a new node whose inputs are placed.
func over(n plan.Node) plan.Node {
	var inputs []float64
	for _, input := range plan.Inputs(n) {
		inputs = append(inputs, input.Estimate().Rows)
	}
	n.Estimate().Rows = rowsFrom(n, inputs)
	return n
}

// above returns a copy of n, which has one input, on a placed one.
func above(n plan.Node, input placed) placed {
	return placed{over(plan.MapInputs(n, func(plan.Node) plan.Node { return input.node })), input.sorted}
}

func (o *optimizer) placeProject(n *plan.Project, conds []cond, l *loop, g goal) placed {
	moved, stuck := substitute(conds, n.Columns, n.Exprs)
	g.order = slices.Clone(g.order)
	for i, key := range g.order {
		through, _ := substitute([]cond{newCond(key.Expr)}, n.Columns, n.Exprs)
		if len(through) == 1 {
			g.order[i].Expr = through[0].expr
		}
	}
	// A join on a column that cannot be computed further down is hashed here.
	outer, local := split(stuck, func(c cond) bool { return l.varies(c.reads) && !c.volatile })
	if len(outer) > 0 && !l.varies(plan.Free(n)) {
		inner, rest := split(moved, func(c cond) bool { return !l.varies(c.reads) })
		volatile, local := split(local, func(c cond) bool { return c.volatile })
		p := o.filter(above(n, o.place(n.Input, inner, l.outer, g)), local)
		return o.hash(p, slices.Concat(rest, outer, volatile))
	}
	return o.filter(above(n, o.place(n.Input, moved, l, g)), stuck)
}
