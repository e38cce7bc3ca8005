package optimize

import (
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/types"
)

func (o *optimizer) placeLimit(n *plan.Limit, l *loop) placed {
	g := goalOf(n)
	below, postponed := o.limitWindow(n.Input, n, nil), &plan.Project{}
	if g.rows > 0 && o.hasStatistics() && !o.callsVolatile(below) {
		below = limitSortedUnion(postpone(below, plan.Reads(n.Ties...), postponed), rowsTaken(n))
	}
	input := o.place(below, nil, l, g)
	o.dependsOnValues = o.dependsOnValues || sortsByParameters(input.node, n)
	repeatable := plan.Volatility(n.Count) != catalog.Volatile && plan.Volatility(n.Offset) != catalog.Volatile
	if sort, ok := input.node.(*plan.Sort); ok && n.Ties == nil && repeatable && sort.Count == nil {
		sort.Count, sort.Offset = n.Count, n.Offset
	}
	limited := placed{node: o.above(n, input, l).node}
	if len(postponed.Columns) == 0 {
		return limited
	}
	return o.above(postponed, limited, l)
}

// sortsByParameters reports whether the values of parameters might spare a Limit the sort below it.
// A key such as CASE WHEN $1 may become an indexed column, and an OFFSET a known number of rows.
func sortsByParameters(input plan.Node, limit *plan.Limit) bool {
	sort, ok := input.(*plan.Sort)
	if !ok {
		return false
	}
	keys := sort.Keys
	if p, ok := sort.Input.(*plan.Project); ok {
		keys = orderBelow(p, keys)
	}
	return slices.ContainsFunc(append(sortExprs(keys), limit.Offset), func(e plan.Expr) bool { return plan.Contains(e, isParam) })
}

// goalOf returns what a Limit wants of its input.
func goalOf(n *plan.Limit) goal {
	if n.Count == nil || isNull(n.Count) {
		return goal{}
	}
	return goal{rows: max(rowCount(n.Count)+rowCount(n.Offset), 1)}
}

// shareRead returns the share of its input that a placed node reads, to give a share of its rows.
func shareRead(n plan.Node, given float64) float64 {
	switch n := n.(type) {
	case *plan.Limit:
		return goalOf(n).share(n.Input.Estimate().Rows)
	case *plan.Scan, *plan.Filter, *plan.Project, *plan.Join, *plan.Distinct, *plan.Lock:
		return given
	}
	return 1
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

// rowsTaken returns how many rows a Limit reads, or nil if that is not simple to say.
func rowsTaken(n *plan.Limit) plan.Expr {
	if n.Count == nil || n.Ties != nil || n.Barrier || plan.Volatility(n.Count) != catalog.Immutable {
		return nil
	}
	if n.Offset == nil {
		return n.Count
	}
	values, ok := constants([]plan.Expr{n.Count, n.Offset})
	if !ok || slices.ContainsFunc(values, func(v types.Value) bool { return v.IsNull() || v.Int() < 0 || v.Int() > maxRows }) {
		return nil
	}
	return constant(types.Int8, types.NewInt(values[0].Int()+values[1].Int()))
}

// postpone returns the input of a Limit without the costly columns that only its reader needs,
// such as a view's subqueries. It moves those to a Project that is to run above the Limit.
// read has the columns that are read on the way there.
func postpone(n plan.Node, read plan.ColumnSet, to *plan.Project) plan.Node {
	read = read.Union(plan.NodeReads(n))
	switch n := n.(type) {
	case *plan.Sort, *plan.Filter:
		return plan.MapInputs(n, func(input plan.Node) plan.Node { return postpone(input, read, to) })
	case *plan.Join:
		// A column of a side that may have no match must be computed before it is set to NULL.
		join := *n
		if n.Kind == plan.InnerJoin {
			join.Right = postpone(n.Right, read, to)
		}
		if n.Kind != plan.FullJoin {
			join.Left = postpone(n.Left, read.Union(plan.Free(n.Right)), to)
		}
		return &join
	case *plan.Project:
		kept := &plan.Project{Input: postpone(n.Input, read, to)}
		for i, id := range n.Columns {
			p := kept
			if !read.Has(id) && evalCost(n.Exprs[i]) >= catalog.DefaultCost {
				p = to
			}
			p.Columns, p.Exprs = append(p.Columns, id), append(p.Exprs, n.Exprs[i])
		}
		if len(kept.Columns) == 0 {
			return kept.Input
		}
		return kept
	}
	return n
}

// firstRows says that a reader takes count of the rows that meet conds, in some order.
type firstRows struct {
	count plan.Expr
	conds []cond
	order []plan.SortKey
}

// limitSortedUnion returns the input of a Limit that reads count rows. If that sorts a UNION ALL,
// each branch gives only its own first rows, which an index may have in order.
func limitSortedUnion(n plan.Node, count plan.Expr) plan.Node {
	sort, ok := n.(*plan.Sort)
	if !ok || count == nil {
		return n
	}
	union := firstRows{count: count, order: sort.Keys}.ofUnion(sort.Input)
	if union == nil {
		return n
	}
	return plan.MapInputs(sort, func(plan.Node) plan.Node { return union })
}

// ofUnion returns a UNION ALL, perhaps filtered and projected, with a Limit on each branch.
// It returns nil for any other tree.
func (f firstRows) ofUnion(n plan.Node) plan.Node {
	var input plan.Node
	switch n := n.(type) {
	case *plan.Filter:
		f.conds = append(condsOf(n.Cond), f.conds...)
		input = f.ofUnion(n.Input)
	case *plan.Project:
		if below, ok := f.below(n); ok {
			input = below.ofUnion(n.Input)
		}
	case *plan.SetOp:
		left, ok := f.below(branchOf(n, n.LeftColumns))
		if !ok || n.Kind != plan.Union || !n.All || n.Work != 0 {
			return nil
		}
		right, _ := f.below(branchOf(n, n.RightColumns))
		union := *n
		union.Left, union.Right = left.of(n.Left), right.of(n.Right)
		return &union
	}
	if input == nil {
		return nil
	}
	return plan.MapInputs(n, func(plan.Node) plan.Node { return input })
}

// of returns a tree that has the first rows of n, and few others.
func (f firstRows) of(n plan.Node) plan.Node {
	if union := f.ofUnion(n); union != nil {
		return union
	}
	if len(f.conds) > 0 {
		n = &plan.Filter{Input: n, Cond: conjoin(f.conds)}
	}
	return &plan.Limit{Input: &plan.Sort{Input: n, Keys: f.order}, Count: f.count}
}

// below restates f in the columns that a Project reads, and reports whether that is possible.
func (f firstRows) below(p *plan.Project) (firstRows, bool) {
	moved, stuck := substitute(f.conds, p.Columns, p.Exprs)
	f.conds, f.order = moved, orderBelow(p, f.order)
	keys := sortExprs(f.order)
	return f, len(stuck) == 0 && !plan.Reads(keys...).Meets(plan.NodeSets(p)) && !slices.ContainsFunc(keys, plan.HasSubquery)
}
