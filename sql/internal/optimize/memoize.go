package optimize

import (
	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
)

const (
	// A tree's rows are remembered if a run of it has minMemoizedCost and at most
	// maxMemoizedRows, and each value of its outer columns is expected minRepeats times.
	minMemoizedCost = 30
	maxMemoizedRows = 1000
	minRepeats      = 4
)

// memoize returns a placed tree that runs in a loop, perhaps under a Memoize.
func (o *optimizer) memoize(n plan.Node, l *loop) plan.Node {
	e := *n.Estimate()
	if l.count() < minRows || total(&e) < minMemoizedCost*l.count() || e.Rows > maxMemoizedRows || !o.hasStatistics() {
		return n
	}
	free := plan.Free(n)
	var keys []plan.Expr
	for _, id := range free.List() {
		key := o.column(id)
		if o.origins[id].scan == nil || !key.T.Comparable() || !equalMeansSame(key.T) {
			return n
		}
		keys = append(keys, key)
	}
	runs := o.groups(keys, l.count())
	if !l.varies(free) || minRepeats*runs > l.count() || plan.NodeVolatility(n) == catalog.Volatile {
		return n
	}
	e.Setup, e.Cost = total(&e)*runs/l.count(), l.count()*(probeCost+e.Rows/2)
	return &plan.Memoize{Estimated: e, Input: n, Keys: keys}
}
