package optimize

import (
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/types"
)

// rowsPerGroup is how many rows a reader that wants a few groups is taken to need for each.
const rowsPerGroup = 10

func (o *optimizer) placeAggregate(n *plan.Aggregate, conds []cond, l *loop, g goal) placed {
	if extremes := o.placeExtremes(n, l); extremes != nil {
		return placed{node: extremes}
	}
	want, keepsOrder := o.groupingGoal(n, g)
	input := o.place(n.Input, conds, l, want)
	grouped := *n
	grouped.Sorted = len(want.order) > 0 && input.sorted
	return placed{o.above(&grouped, input, l).node, grouped.Sorted && keepsOrder}
}

// groupingGoal returns an order of the input in which each group's rows come together,
// and reports whether the groups then have the order of g.
func (o *optimizer) groupingGoal(n *plan.Aggregate, g goal) (want goal, keepsOrder bool) {
	if len(n.Keys) == 0 || n.Sets != nil || !o.hasStatistics() {
		return goal{}, false
	}
	want.grouping, keepsOrder = true, true
	for _, k := range g.order {
		column, ok := k.Expr.(*plan.Column)
		if !ok || !slices.Contains(n.KeyColumns, column.ID) {
			want.order, keepsOrder = nil, false
			break
		}
		k.Expr = n.Keys[slices.Index(n.KeyColumns, column.ID)]
		want.order = append(want.order, k)
	}
	if keepsOrder {
		want.rows = g.rows * rowsPerGroup
	}
	for _, key := range n.Keys {
		if !plan.Among(sortExprs(want.order), key) {
			want.order = append(want.order, plan.SortKey{Expr: key})
		}
	}
	return want, keepsOrder
}

// placeExtremes places an Aggregate of only min and max, if indexes have the orders of
// all their arguments. Each then reads one row. Otherwise it returns nil.
func (o *optimizer) placeExtremes(n *plan.Aggregate, l *loop) plan.Node {
	const maxExtremes = 8
	if len(n.Keys) > 0 || n.Sets != nil || len(n.Calls) == 0 || len(n.Calls) > maxExtremes {
		return nil
	}
	var result plan.Node
	for _, call := range n.Calls {
		name := call.Func.Name
		if name != "min" && name != "max" || call.Filter != nil || plan.Volatility(call.Args[0]) != catalog.Immutable {
			return nil
		}
		known := newCond(&plan.Form{Kind: plan.IsNotNull, Args: call.Args, T: types.Bool})
		order := []plan.SortKey{{Expr: call.Args[0], Desc: name == "max", NullsFirst: name == "max"}}
		first := o.placeFirst(n.Input, firstRows{constant(types.Int8, types.NewInt(1)), []cond{known}, order}, l)
		if first == nil {
			return nil
		}
		extreme := o.over(&plan.Aggregate{Input: first, Calls: []*plan.AggregateCall{call}}, l)
		if result != nil {
			extreme = o.over(&plan.Join{Left: result, Right: extreme}, l)
			extreme.Estimate().Single = true
		}
		result = extreme
	}
	return result
}

// placeFirst places a tree that has the first row of a table, or that of each table of a
// UNION ALL. It returns nil unless indexes have the order.
func (o *optimizer) placeFirst(n plan.Node, f firstRows, l *loop) plan.Node {
	if isTableRead(n) {
		p := o.place(n, f.conds, l, goal{order: f.order, rows: 1})
		if !p.sorted {
			return nil
		}
		return o.over(&plan.Limit{Input: p.node, Count: f.count}, l)
	}
	union := f.ofUnion(n)
	if union == nil || !o.canExplore() || o.callsVolatile(n) {
		return nil
	}
	firsts := o.place(union, nil, l, goal{}).node
	if plan.HasNode(firsts, func(n plan.Node) bool { _, ok := n.(*plan.Sort); return ok }) {
		return nil
	}
	return firsts
}

func isTableRead(n plan.Node) bool {
	if f, ok := n.(*plan.Filter); ok && !plan.HasSubquery(f.Cond) && plan.Volatility(f.Cond) != catalog.Volatile {
		n = f.Input
	}
	if p, ok := n.(*plan.Project); ok && !slices.ContainsFunc(p.Exprs, plan.HasSubquery) && plan.NodeVolatility(p) != catalog.Volatile {
		return isTableRead(p.Input)
	}
	_, ok := n.(*plan.Scan)
	return ok
}
