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
		g.rows *= rowsPerGroup
		p = o.above(n, o.place(n.Input, passing, l, g), l)
	case *plan.Window:
		passing, conds = onlyReading(conds, n, n.Partition)
		p = o.placeWindow(n, passing, conds, l)
	case *plan.Aggregate:
		if len(n.Keys) > 0 && n.Sets == nil {
			passing, conds = onlyReading(conds, n, n.Keys)
		}
		p = o.placeAggregate(n, passing, l, g)
	case *plan.Generate:
		own := plan.NodeSets(n)
		passing, conds = split(conds, func(c cond) bool { return !c.volatile && !c.reads.Meets(own) })
		p = o.above(n, o.place(n.Input, passing, l, g), l)
	case *plan.Lock:
		// As in PostgreSQL, a plain condition on a locking subquery spares the rows that it drops.
		if _, isLimited := n.Input.(*plan.Limit); !isLimited && len(conds) > 0 {
			own := plan.Sets(n)
			passing, conds = split(conds, func(c cond) bool { return !c.volatile && c.reads.Within(own) && !plan.HasSubquery(c.expr) })
		}
		p = o.above(n, o.place(n.Input, passing, l, goal{rows: g.rows}), l)
	case *plan.SetOp:
		p, conds = o.placeSetOp(n, conds, l)
	case *plan.Join:
		p = o.placeFullJoin(n, l)
	default:
		p.node = o.over(plan.MapInputs(n, func(input plan.Node) plan.Node { return o.place(input, nil, l, goal{}).node }), l)
	}
	return o.filter(p, conds, l)
}

// isLeakproof reports whether e can neither fail for some row nor pass a row's
// values to a user's function. It may compare them, and combine the outcomes.
func isLeakproof(e plan.Expr) bool {
	if plan.Reads(e).IsEmpty() && !plan.HasSubquery(e) {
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
		input = o.sortAbove(n, input, conds, l, rows)
	}
	return placed{node: input.node}
}

// sortAbove sorts a placed input. If only some rows are wanted, another that has the
// order of the first keys may be cheaper, because the sort can then stop early.
func (o *optimizer) sortAbove(n *plan.Sort, input placed, conds []cond, l *loop, rows float64) placed {
	const maxTried = 3
	best := o.above(n, input, l)
	if rows == 0 {
		return best
	}
	all := input.estimate().Rows
	least := goal{order: n.Keys, rows: rows}.cost(input.estimate(), false, l)
	for k := min(len(n.Keys)-1, maxTried); k > 0 && all > 10*rows && o.canExplore(); k-- {
		want := goal{order: n.Keys[:k], rows: rows + all/o.groups(sortExprs(n.Keys[:k]), all)}
		p := o.place(n.Input, conds, l, want)
		if cost := want.cost(p.estimate(), true, l) + l.count()*sortCost(want.rows); p.sorted && cost < least {
			sort := o.above(n, p, l).node.(*plan.Sort)
			sort.Presorted, sort.Setup = k, cost
			return placed{node: sort}
		}
	}
	return best
}

func sortExprs(keys []plan.SortKey) (exprs []plan.Expr) {
	for _, k := range keys {
		exprs = append(exprs, k.Expr)
	}
	return exprs
}

func (o *optimizer) placeSetOp(n *plan.SetOp, conds []cond, l *loop) (placed, []cond) {
	node := new(*n)
	if n.Work != 0 {
		node.Left = o.place(n.Left, nil, l, goal{}).node
		node.Right = o.place(n.Right, nil, l.nest(plan.Estimated{Rows: guessedRows}, plan.SetOf(n.Work)), goal{}).node
		return placed{node: o.over(node, l)}, conds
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
		p := branchOf(n, columns)
		moved, stuck := substitute(passing, p.Columns, p.Exprs)
		return o.place(input, moved, l, goal{}).node, stuck
	}
	var stuck []cond
	node.Left, _ = branch(n.Left, n.LeftColumns)
	node.Right, stuck = branch(n.Right, n.RightColumns)
	return placed{node: o.over(node, l)}, append(conds, stuck...)
}

// branchOf returns a Project, without an input, that gives a SetOp's columns those of one of its sides.
func branchOf(n *plan.SetOp, columns []plan.ColumnID) *plan.Project {
	p := &plan.Project{Columns: plan.IDs(n.Columns)}
	for i, id := range columns {
		p.Exprs = append(p.Exprs, &plan.Column{ID: id, T: n.Columns[i].T, Typmod: types.NoTypmod})
	}
	return p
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
	if c, ok := n.On.(*plan.Const); ok && !c.Value.IsTrue() {
		// A NULL probe finds no row, so no pair is tried.
		right.Keys, right.Probes = []plan.Expr{c}, []plan.Expr{constant(c.T, types.Null)}
	}
	join := o.over(&plan.Join{Kind: plan.FullJoin, Left: left.node, Right: o.over(right, l), On: conjoin(rest)}, l)
	join.Estimate().Rows += right.Rows
	return placed{node: join}
}
