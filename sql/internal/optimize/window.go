package optimize

import (
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/types"
)

// placeWindow places a Window, whose input must meet conds. If one of the conditions
// above it keeps only its first rows, it gets no others.
func (o *optimizer) placeWindow(n *plan.Window, conds, above []cond, l *loop) placed {
	if count := lastRowNumber(n, above); count != nil && len(conds)+len(n.Partition) == 0 && o.hasStatistics() {
		n = onFirstRows(n, count)
	}
	return placed{node: o.above(n, o.place(n.Input, conds, l, goal{}), l).node}
}

// limitWindow returns the input of a Limit. If that takes the first rows of a Window, in
// no other order, the Window gets only those. Order is that of the Sort between them.
func (o *optimizer) limitWindow(n plan.Node, limit *plan.Limit, order []plan.SortKey) plan.Node {
	switch n := n.(type) {
	case *plan.Sort:
		if order == nil {
			return plan.MapInputs(n, func(input plan.Node) plan.Node { return o.limitWindow(input, limit, n.Keys) })
		}
	case *plan.Project:
		if plan.HasNode(n, func(n plan.Node) bool { _, ok := n.(*plan.Window); return ok }) {
			return plan.MapInputs(n, func(input plan.Node) plan.Node { return o.limitWindow(input, limit, orderBelow(n, order)) })
		}
	case *plan.Window:
		own := n.SortKeys()
		isPrefix := len(order) <= len(own) && slices.EqualFunc(order, own[:len(order)], func(a, b plan.SortKey) bool {
			return plan.Same(a.Expr, b.Expr) && a.Desc == b.Desc && a.NullsFirst == b.NullsFirst
		})
		if count := rowsTaken(limit); count != nil && isPrefix && o.hasStatistics() {
			return onFirstRows(n, count)
		}
	}
	return n
}

// onFirstRows returns a Window that yields at least n's first rows, and reads only those
// and their peers. It returns n if later rows can change them.
func onFirstRows(n *plan.Window, count plan.Expr) *plan.Window {
	looksAhead := func(call *plan.AggregateCall) bool {
		if call.Func.Name == "lag" {
			return len(call.Args) > 1 && !isPositive(call.Args[1])
		}
		if call.Func.Window != nil {
			return !slices.Contains([]string{"row_number", "rank", "dense_rank"}, call.Func.Name)
		}
		return len(n.Order) == 0 || n.Frame.End.Kind > plan.CurrentRow || n.Frame.Start.Kind > plan.CurrentRow
	}
	if slices.ContainsFunc(n.Calls, looksAhead) || plan.NodeVolatility(n) == catalog.Volatile {
		return n
	}
	first, limit := *n, &plan.Limit{Input: n.Input, Count: count}
	if order := n.SortKeys(); len(order) > 0 {
		limit.Input, limit.Ties = &plan.Sort{Input: n.Input, Keys: order}, sortExprs(order)
	}
	first.Input = limit
	return &first
}

func isPositive(integer plan.Expr) bool {
	c, ok := integer.(*plan.Const)
	return ok && !c.Value.IsNull() && c.Value.Int() > 0
}

// lastRowNumber returns a bound that conds set on the row numbers of a Window, or nil.
func lastRowNumber(n *plan.Window, conds []cond) plan.Expr {
	for _, c := range conds {
		left, op, bound := plan.AsComparison(c.expr)
		column, ok := left.(*plan.Column)
		isNumber := ok && slices.ContainsFunc(n.Calls, func(call *plan.AggregateCall) bool {
			return call.Column == column.ID && (call.Func.Name == "row_number" || call.Func.Name == "rank" && len(n.Order) > 0)
		})
		if !isNumber || op != fn.Less && op != fn.LessOrEqual && op != fn.Equal {
			continue
		}
		if value, ok := bound.(*plan.Const); ok && !value.Value.IsNull() {
			return constant(types.Int8, types.NewInt(max(value.Value.Int(), 0)))
		}
		if isParam(bound) {
			return &plan.Form{Kind: plan.Greatest, Args: []plan.Expr{bound, constant(types.Int8, types.NewInt(0))}, T: types.Int8}
		}
	}
	return nil
}
