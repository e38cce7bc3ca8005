package optimize

import (
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// placeBlock places the nodes that end one query block and start another: those
// that group, sort, limit, combine or write rows.
func (o *optimizer) placeBlock(n plan.Node, conds []cond, l *loop, g goal) placed {
	var p placed
	var passing []cond
	switch n := n.(type) {
	case *plan.Sort:
		passing, conds = split(conds, func(c cond) bool { return !c.volatile })
		p = o.placeSort(n, passing, l, g.rows)
	case *plan.Limit:
		if n.Barrier {
			passing, conds = split(conds, func(c cond) bool { return !c.volatile && isLeakproof(c.expr) })
			p = o.place(n.Input, passing, l, g)
		} else {
			p = o.placeLimit(n, l)
		}
	case *plan.Distinct:
		passing, conds = onlyReading(conds, n, n.Keys)
		p = above(n, o.place(n.Input, passing, l, goal{order: g.order}))
	case *plan.Window:
		passing, conds = onlyReading(conds, n, n.Partition)
		p = placed{node: above(n, o.place(n.Input, passing, l, goal{})).node}
	case *plan.Aggregate:
		if len(n.Keys) > 0 && n.Sets == nil {
			passing, conds = onlyReading(conds, n, n.Keys)
		}
		p = placed{node: above(n, o.placeAggregated(n, passing, l)).node}
	case *plan.Generate:
		own := plan.NodeSets(n)
		passing, conds = split(conds, func(c cond) bool { return !c.volatile && !c.reads.Meets(own) })
		p = above(n, o.place(n.Input, passing, l, g))
	case *plan.SetOp:
		p, conds = o.placeSetOp(n, conds, l)
	case *plan.Join:
		p = o.placeFullJoin(n, l)
	default:
		p.node = over(plan.MapInputs(n, func(input plan.Node) plan.Node { return o.place(input, nil, l, goal{}).node }))
	}
	return o.filter(p, conds)
}

// isLeakproof reports whether e can neither fail for some row nor pass a row's
// values to a user's function. It may compare them, and combine the outcomes.
func isLeakproof(e plan.Expr) bool {
	if plan.Reads(e).IsEmpty() && !hasSubquery(e) {
		return true
	}
	var safe bool
	switch e := e.(type) {
	case *plan.Column:
		safe = true
	case *plan.Call:
		safe = e.Func.Compares != fn.NoComparison && !e.Args[0].Type().IsComposite() && e.Args[0].Type().Elem == nil
	case *plan.Cast:
		safe = e.Convert == nil
	case *plan.Form:
		safe = slices.Contains([]plan.FormKind{plan.And, plan.Or, plan.Not, plan.IsNull, plan.IsNotNull, plan.RowCompare}, e.Kind)
	}
	return safe && !slices.ContainsFunc(plan.Children(e), func(arg plan.Expr) bool { return !isLeakproof(arg) })
}

// onlyReading picks the conditions that read nothing of n but those of keys that
// are plain columns. They keep or drop whole groups, and so can go below it.
func onlyReading(conds []cond, n plan.Node, keys []plan.Expr) (passing, rest []cond) {
	if len(conds) == 0 {
		return nil, nil
	}
	others := plan.Sets(n)
	for _, key := range keys {
		if c, ok := key.(*plan.Column); ok && equalMeansSame(c.T) {
			others = others.Minus(plan.SetOf(c.ID))
		}
	}
	return split(conds, func(c cond) bool { return !c.volatile && !c.reads.Meets(others) })
}

// equalMeansSame reports whether no condition can tell equal values of t apart,
// as one can 1.0 from 1.00.
func equalMeansSame(t *types.Type) bool {
	switch t {
	case types.Numeric, types.Float4, types.Float8, types.Interval, types.JSONB, types.Bpchar:
		return false
	}
	return t.Elem == nil && !t.IsComposite()
}

func (o *optimizer) placeSort(n *plan.Sort, conds []cond, l *loop, rows float64) placed {
	input := o.place(n.Input, conds, l, goal{order: n.Keys, rows: rows})
	if !input.sorted {
		input = above(n, input)
	}
	return placed{node: input.node}
}

func (o *optimizer) placeLimit(n *plan.Limit, l *loop) placed {
	var g goal
	if n.Count != nil && !isNull(n.Count) {
		g.rows = max(rowCount(n.Count)+rowCount(n.Offset), 1)
	}
	input := o.place(n.Input, nil, l, g)
	repeatable := plan.Volatility(n.Count) != catalog.Volatile && plan.Volatility(n.Offset) != catalog.Volatile
	if sort, ok := input.node.(*plan.Sort); ok && n.Ties == nil && repeatable && sort.Count == nil {
		sort.Count, sort.Offset = n.Count, n.Offset
	}
	return placed{node: above(n, input).node}
}

func rowCount(e plan.Expr) float64 {
	if e == nil {
		return 0
	}
	if c, ok := e.(*plan.Const); ok && !c.Value.IsNull() {
		return float64(c.Value.Int())
	}
	return 10
}

// placeAggregated places an Aggregate's input. A lone min or max reads one row if
// an index has the order.
func (o *optimizer) placeAggregated(n *plan.Aggregate, conds []cond, l *loop) placed {
	if len(n.Keys) == 0 && len(n.Calls) == 1 && isTableRead(n.Input) {
		call := n.Calls[0]
		if name := call.Func.Name; (name == "min" || name == "max") && call.Filter == nil && plan.Volatility(call.Args[0]) == catalog.Immutable {
			known := newCond(&plan.Form{Kind: plan.IsNotNull, Args: call.Args, T: types.Bool})
			order := []plan.SortKey{{Expr: call.Args[0], Desc: name == "max", NullsFirst: name == "max"}}
			if p := o.place(n.Input, []cond{known}, l, goal{order, 1}); p.sorted {
				return placed{node: over(&plan.Limit{Input: p.node, Count: constant(types.Int8, types.NewInt(1))})}
			}
		}
	}
	return o.place(n.Input, conds, l, goal{})
}

func isTableRead(n plan.Node) bool {
	if f, ok := n.(*plan.Filter); ok && !hasSubquery(f.Cond) {
		n = f.Input
	}
	_, ok := n.(*plan.Scan)
	return ok
}

func (o *optimizer) placeSetOp(n *plan.SetOp, conds []cond, l *loop) (placed, []cond) {
	node := new(*n)
	if n.Work != 0 {
		node.Left = o.place(n.Left, nil, l, goal{}).node
		node.Right = o.place(n.Right, nil, l.nest(guessedRows, plan.SetOf(n.Work)), goal{}).node
		return placed{node: over(node)}, conds
	}
	var passing []cond
	if n.Kind == plan.Union && n.All {
		passing, conds = conds, nil
	} else {
		keys := make([]plan.Expr, len(n.Columns))
		for i, c := range n.Columns {
			keys[i] = c
		}
		passing, conds = onlyReading(conds, n, keys)
	}
	branch := func(input plan.Node, columns []plan.ColumnID) (plan.Node, []cond) {
		exprs := make([]plan.Expr, len(columns))
		for i, id := range columns {
			exprs[i] = &plan.Column{ID: id, T: n.Columns[i].T, Typmod: types.NoTypmod}
		}
		moved, stuck := substitute(passing, plan.IDs(n.Columns), exprs)
		return o.place(input, moved, l, goal{}).node, stuck
	}
	var stuck []cond
	node.Left, _ = branch(n.Left, n.LeftColumns)
	node.Right, stuck = branch(n.Right, n.RightColumns)
	return placed{node: over(node)}, append(conds, stuck...)
}

// reduceFullJoin returns a left join in place of a full one, if conds would drop
// all the rows that only one of its sides has.
func reduceFullJoin(n *plan.Join, conds []cond) *plan.Join {
	isRequired := func(side plan.Node) bool {
		sets := plan.Sets(side)
		return slices.ContainsFunc(conds, func(c cond) bool { return rejectsNulls(c.expr, sets) })
	}
	switch {
	case n.Kind != plan.FullJoin || plan.Volatility(n.On) == catalog.Volatile:
	case isRequired(n.Left):
		return &plan.Join{Kind: plan.LeftJoin, Left: n.Left, Right: n.Right, On: n.On}
	case isRequired(n.Right):
		return &plan.Join{Kind: plan.LeftJoin, Left: n.Right, Right: n.Left, On: n.On}
	}
	return n
}

// equatesSides reports whether c is an equality between the two sides of a join.
// PostgreSQL can merge by it, even if its operands have different key encodings.
func equatesSides(c cond, left, right plan.ColumnSet) bool {
	call, ok := c.expr.(*plan.Call)
	if !ok || call.Mode != plan.Operator || call.Func.Name != "=" || c.volatile {
		return false
	}
	a, b := plan.Reads(call.Args[0]), plan.Reads(call.Args[1])
	if a.Meets(right) {
		a, b = b, a
	}
	return a.Meets(left) && !a.Meets(right) && b.Meets(right) && !b.Meets(left)
}

func (o *optimizer) placeFullJoin(n *plan.Join, l *loop) placed {
	left := o.place(n.Left, nil, l, goal{})
	right := &plan.Hash{Input: o.place(n.Right, nil, l, goal{}).node}
	var rest []cond
	right.Keys, right.Probes, rest = equalities(condsOf(n.On), plan.Sets(n.Right))
	mergeable := slices.ContainsFunc(rest, func(c cond) bool { return equatesSides(c, plan.Sets(n.Left), plan.Sets(n.Right)) })
	if len(right.Keys) == 0 && !mergeable && slices.ContainsFunc(rest, func(c cond) bool { _, ok := c.expr.(*plan.Const); return !ok }) {
		pgerr.Check(pgerr.New(pgerrcode.FeatureNotSupported, "FULL JOIN is only supported with merge-joinable or hash-joinable join conditions"))
	}
	rows := plan.Estimated{Rows: left.rows() + over(right).Estimate().Rows}
	return placed{node: &plan.Join{Estimated: rows, Kind: plan.FullJoin, Left: left.node, Right: right, On: conjoin(rest)}}
}
