package optimize

import (
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// prune returns n without the columns that neither it nor its reader needs, and
// with the lists of columns that the executor wants filled in.
func (o *optimizer) prune(n plan.Node, needed plan.ColumnSet) plan.Node {
	o.poll()
	if p, ok := n.(*plan.Project); ok {
		kept := &plan.Project{Estimated: p.Estimated, Input: p.Input}
		for i, id := range p.Columns {
			if needed.Has(id) || plan.Volatility(p.Exprs[i]) == catalog.Volatile {
				pgerr.Check(o.foldErrors[id])
				kept.Columns, kept.Exprs = append(kept.Columns, id), append(kept.Exprs, p.Exprs[i])
			} else if outer := o.correlation(p, p.Exprs[i]); outer != nil {
				kept.Columns, kept.Exprs = append(kept.Columns, id), append(kept.Exprs, outer)
			}
		}
		n = kept
		if len(kept.Columns) == 0 {
			return o.prune(p.Input, needed)
		}
	}
	if join, ok := n.(*plan.Join); ok && o.changesNoRow(join, needed) {
		return o.prune(join.Left, needed)
	}
	n = withoutUnneeded(n, needed)
	if w, ok := n.(*plan.Window); ok && len(w.Calls) == 0 {
		return o.prune(w.Input, needed)
	}
	// From here on n is a copy of our own.
	n = mapSubqueries(n, func(sub *plan.Subquery) {
		sub.Plan = o.prune(sub.Plan, plan.SetOf(plan.IDs(sub.Columns)...))
		sub.Free = plan.Free(sub.Plan).List()
	})
	below := needed.Union(plan.NodeReads(n))
	switch n := n.(type) {
	case *plan.Scan:
		n.Columns = onlyNeeded(n.Columns, below)
		if !below.Has(n.Key) {
			n.Key = 0
		}
	case *plan.SystemScan:
		n.Columns = onlyNeeded(n.Columns, below)
	case *plan.Join:
		n.Right = o.prune(n.Right, below)
		n.Left = o.prune(n.Left, below.Union(plan.Free(n.Right)))
		if n.Kind != plan.InnerJoin {
			n.LeftColumns, n.RightColumns = carried(n.Left, needed), carried(n.Right, needed)
		}
	case *plan.Hash:
		n.Input = o.prune(n.Input, below)
		n.Carry = carried(n.Input, needed)
		n.Free = plan.Free(n.Input).Union(plan.Reads(n.Keys...).Minus(plan.Sets(n.Input))).List()
	case *plan.Memoize:
		n.Input = o.prune(n.Input, below)
		n.Carry = carried(n.Input, needed)
	case *plan.Sort:
		n.Input = o.prune(n.Input, below)
		n.Carry = carried(n.Input, needed)
	case *plan.Window:
		n.Input = o.prune(n.Input, below)
		n.Carry = carried(n.Input, below)
	case *plan.Aggregate:
		n.Input = o.prune(n.Input, plan.NodeReads(n))
	default:
		return plan.MapInputs(n, func(input plan.Node) plan.Node { return o.prune(input, below) })
	}
	return n
}

// correlation returns what must stay of an unneeded expression of p, or nil. A volatile
// query that reads an outer column runs again for each outer row, and must go on doing so.
func (o *optimizer) correlation(p *plan.Project, e plan.Expr) plan.Expr {
	if !o.stmt.Volatile {
		return nil
	}
	outer := plan.Reads(e).Minus(plan.Sets(p.Input))
	if outer.IsEmpty() || !o.callsVolatile(p) {
		return nil
	}
	return o.column(slices.Max(outer.List()))
}

// changesNoRow reports whether n is a left join by a unique key to a table of which
// nothing is needed, as views and ORMs often have.
func (o *optimizer) changesNoRow(n *plan.Join, needed plan.ColumnSet) bool {
	scan, ok := n.Right.(*plan.Scan)
	if !ok || n.Kind != plan.LeftJoin || needed.Meets(plan.NodeSets(scan)) || plan.Volatility(n.On) == catalog.Volatile {
		return false
	}
	keys, _, _ := equalities(condsOf(n.On), plan.NodeSets(scan))
	var positions []int
	for _, key := range keys {
		if from := o.originOf(key); from.scan != nil {
			positions = append(positions, from.position)
		}
	}
	return o.isUnique(scan.Table, positions)
}

// withoutUnneeded drops the aggregates, window functions and columns of UNION ALL
// that nothing reads, and with them any error that computing them would raise.
func withoutUnneeded(n plan.Node, needed plan.ColumnSet) plan.Node {
	isNeeded := func(call *plan.AggregateCall) bool {
		return needed.Has(call.Column) || plan.CallVolatility(call) == catalog.Volatile
	}
	switch n := n.(type) {
	case *plan.Aggregate:
		kept := *n
		kept.Calls = lists.Filter(n.Calls, isNeeded)
		return &kept
	case *plan.Window:
		kept := *n
		kept.Calls = lists.Filter(n.Calls, isNeeded)
		return &kept
	case *plan.SetOp:
		if n.Kind != plan.Union || !n.All || n.Work != 0 {
			break
		}
		kept := *n
		kept.Columns, kept.LeftColumns, kept.RightColumns = nil, nil, nil
		for i, c := range n.Columns {
			if needed.Has(c.ID) {
				kept.Columns = append(kept.Columns, c)
				kept.LeftColumns, kept.RightColumns = append(kept.LeftColumns, n.LeftColumns[i]), append(kept.RightColumns, n.RightColumns[i])
			}
		}
		return &kept
	}
	return n
}

func carried(input plan.Node, needed plan.ColumnSet) []plan.ColumnID {
	return plan.Sets(input).Intersect(needed).List()
}

// onlyNeeded blanks the columns that are not needed, and cuts off those at the end.
func onlyNeeded(columns []plan.ColumnID, needed plan.ColumnSet) []plan.ColumnID {
	kept, end := make([]plan.ColumnID, len(columns)), 0
	for i, id := range columns {
		if needed.Has(id) {
			kept[i], end = id, i+1
		}
	}
	return kept[:end]
}
