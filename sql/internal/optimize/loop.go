package optimize

import "github.com/dsql-local/dsql-local/sql/internal/plan"

// loop says that a tree runs many times, for different values of some columns.
// A nil loop is sure to run once at most.
type loop struct {
	times   float64
	varying plan.ColumnSet
	outer   *loop
}

// fewRows stands for an estimate of one row or less where more are possible.
const fewRows = 1.1

func (l *loop) count() float64 {
	if l == nil {
		return 1
	}
	return l.times
}

// nest returns the loop of what runs for each of some rows inside l.
func (l *loop) nest(rows plan.Estimated, varying plan.ColumnSet) *loop {
	switch {
	case !rows.Single:
		return &loop{times: min(max(l.count()*rows.Rows, fewRows), maxRows), varying: varying, outer: l}
	case l != nil:
		return &loop{times: max(l.times*rows.Rows, fewRows), varying: l.varying.Union(varying), outer: l.outer}
	}
	return nil
}

// varies reports whether columns may change from one run to the next.
func (l *loop) varies(columns plan.ColumnSet) bool { return l != nil && columns.Meets(l.varying) }

// rebuilding returns the loop around l for each run of which a Hash that reads some
// outer columns is built again.
func (l *loop) rebuilding(free plan.ColumnSet) *loop {
	outer := l.outer
	for outer != nil && !outer.varies(free) {
		outer = outer.outer
	}
	return outer
}

// goal is what the reader of a tree would like.
type goal struct {
	order []plan.SortKey
	// rows is how many it will take, or 0 for all.
	rows float64
	// grouping says that without the order the rows are hashed, and not sorted.
	grouping bool
}

// forAllRows returns the goal of a tree whose rows are all kept before any is taken.
func (g goal) forAllRows() goal {
	g.rows = 0
	return g
}

// cost returns what it costs to meet the goal in each run of a loop.
func (g goal) cost(e *plan.Estimated, sorted bool, l *loop) float64 {
	switch unsorted := len(g.order) > 0 && !sorted; {
	case unsorted && (g.grouping || g.rows > 0 && g.rows < e.Rows/10):
		return total(e) + l.count()*e.Rows*probeCost
	case unsorted:
		return total(e) + l.count()*sortCost(e.Rows)
	}
	return e.Setup + partOf(e.Cost, l, g.share(e.Rows))
}

// share returns the part of so many rows that will be taken. Rows that meet a condition
// may lie together, so it allows for twice as many as an even spread would need.
func (g goal) share(rows float64) float64 {
	if g.rows == 0 {
		return 1
	}
	return min(2*g.rows/rows, 1)
}
