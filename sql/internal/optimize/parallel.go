package optimize

import (
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
)

const (
	// An Aggregate runs in parallel if its first table has parallelRows and its input has
	// parallelCost. It must also have costPerGroup, since each worker may find all groups.
	parallelRows = 1000
	parallelCost = 20_000
	costPerGroup = 8
)

// splitsFor returns the keys at which the table that drives a placed Aggregate can be
// split among workers, or nil if it must run alone or would gain nothing.
func (o *optimizer) splitsFor(n *plan.Aggregate) []string {
	if n.Sorted || n.Sets != nil || n.Input.Estimate().Cost < max(parallelCost, costPerGroup*n.Rows) {
		return nil
	}
	driver := drivingScan(n.Input)
	if driver == nil || driver.IndexCond != nil || driver.Reverse || driver.Index != nil && !driver.Index.Primary {
		return nil
	}
	if o.size(driver.Table) < parallelRows || !hasParallelExprs(n) || plan.NodeVolatility(n) == catalog.Volatile {
		return nil
	}
	for _, call := range n.Calls {
		if call.Distinct || len(call.Order) > 0 || call.Func.User != nil {
			return nil
		}
		if _, ok := call.Func.NewAggregate(fn.Call{Env: o.env, Site: call.Site}).(fn.Mergeable); !ok {
			return nil
		}
	}
	return o.sampleOf(driver.Table).splits
}

// drivingScan returns the Scan from which a tree's rows stream, if workers can each
// run the tree for a part of that.
func drivingScan(n plan.Node) *plan.Scan {
	if !hasParallelExprs(n) {
		return nil
	}
	switch n := n.(type) {
	case *plan.Scan:
		return n
	case *plan.Filter, *plan.Project:
		return drivingScan(plan.Inputs(n)[0])
	case *plan.Join:
		// Workers share a hash table, which the statement itself builds.
		h, isHash := n.Right.(*plan.Hash)
		isShared := isHash && plan.Free(h.Input).IsEmpty() && hasParallelExprs(h)
		if n.Kind != plan.FullJoin && (isShared || isParallelLookup(n.Right)) {
			return drivingScan(n.Left)
		}
	}
	return nil
}

// isParallelLookup reports whether each worker can run a tree for itself, holding few rows.
func isParallelLookup(n plan.Node) bool {
	return !plan.HasNode(n, func(n plan.Node) bool {
		switch n.(type) {
		case *plan.Scan, *plan.Filter, *plan.Project, *plan.Join, *plan.Limit, *plan.Aggregate:
			return !hasParallelExprs(n)
		}
		return true
	})
}

// hasParallelExprs reports whether n's own expressions need nothing of the connection.
func hasParallelExprs(n plan.Node) bool {
	var exprs []plan.Expr
	plan.EachExpr(n, func(e plan.Expr) { exprs = append(exprs, e) })
	return !slices.ContainsFunc(exprs, func(e plan.Expr) bool {
		return plan.Contains(e, func(e plan.Expr) bool {
			if sub, ok := e.(*plan.Subquery); ok {
				return plan.Free(sub.Plan).IsEmpty() || !isParallelLookup(sub.Plan)
			}
			return !isParam(e) && mustWait(e)
		})
	})
}
