package optimize

import (
	"math"

	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
)

// guessedRows is the size of a result about which nothing is known.
const guessedRows = 100

// Costs are counted in rows read by a scan.
const (
	callCost     = 0.3
	buildCost    = 4
	probeCost    = 1.5
	disabledCost = 1e15
	// quadraticRisk weighs the cost of a join that is quadratic if an estimate is too low.
	quadraticRisk = 10
	// maxRows keeps the estimate of a wide join from reaching infinity.
	maxRows = 1e12
	// maxHashBytes is the size from which a hash table is avoided, because the query's
	// tables together might not fit in DSQL's memory quota.
	maxHashBytes = 64 << 20
)

// seekCost is the cost of finding one key among so many.
func seekCost(size float64) float64 { return max(math.Log2(size)/2, 2) }

func sortCost(rows float64) float64 { return rows * (2 + math.Log2(max(rows, 2))/2) }

// testCost is the cost of testing one row. It leaves out what subqueries read.
func testCost(conds []cond) (cost float64) {
	for _, c := range conds {
		cost += callCost * min(evalCost(c.expr), 20)
	}
	return cost
}

func total(e *plan.Estimated) float64 { return e.Setup + e.Cost }

// hashed estimates a Hash of some columns of its input, of which a loop takes the rows that meet conds.
func (o *optimizer) hashed(input *plan.Estimated, columns plan.ColumnSet, conds []cond, l, builds *loop) plan.Estimated {
	build := buildCost * input.Rows * builds.count()
	if input.Rows > 10_000 && input.Rows*o.rowBytes(columns) > maxHashBytes {
		build *= 100
	}
	rows := input.Rows * o.selectivity(conds, input.Rows)
	return plan.Estimated{Rows: rows, Single: input.Single, Setup: total(input) + build, Cost: l.count() * (probeCost + rows/2)}
}

// guess estimates the rows of a tree that is not placed, with little effort.
func (o *optimizer) guess(n plan.Node) float64 {
	inputs := lists.Map(plan.Inputs(n), o.guess)
	switch n := n.(type) {
	case *plan.Scan:
		return o.size(n.Table)
	case *plan.Filter:
		return max(inputs[0]*o.selectivity(condsOf(n.Cond), inputs[0]), 1)
	case *plan.Join:
		return max(inputs[0], inputs[1])
	}
	return o.rowsFrom(n, inputs)
}

// over estimates a new node whose inputs are placed, and which runs in a loop.
func (o *optimizer) over(n plan.Node, l *loop) plan.Node {
	var e plan.Estimated
	var inputs []float64
	read := 0.0
	for _, input := range plan.Inputs(n) {
		from := input.Estimate()
		inputs, read = append(inputs, from.Rows), read+from.Rows
		e.Setup, e.Cost, e.Single = e.Setup+from.Setup, e.Cost+from.Cost, from.Single && len(inputs) == 1
	}
	e.Rows = o.rowsFrom(n, inputs)
	switch n := n.(type) {
	case *plan.Project:
	case *plan.Sort, *plan.Window:
		e.Setup, e.Cost = total(&e)+l.count()*sortCost(read), 0
	case *plan.Aggregate:
		e.Cost += l.count() * read
		e.Single = len(n.Keys) == 0 && n.Sets == nil
		if !n.Sorted {
			e.Setup, e.Cost = total(&e)+l.count()*buildCost*e.Rows, 0
		}
	case *plan.Limit:
		if n.Count != nil {
			e.Cost = partOf(e.Cost, l, (rowCount(n.Count)+rowCount(n.Offset))/read)
		}
		_, isConstant := n.Count.(*plan.Const)
		e.Single = e.Single || isConstant && !isNull(n.Count) && n.Ties == nil && rowCount(n.Count) <= 1
	case *plan.Values:
		e.Cost, e.Single = l.count()*e.Rows, len(n.Rows) <= 1
	case *plan.Generate:
		e.Cost, e.Single = e.Cost+l.count()*e.Rows, false
	default:
		e.Cost += l.count() * probeCost * max(read, e.Rows)
	}
	*n.Estimate() = e
	return n
}

// partOf returns what is left of a loop's cost if each run stops after a share of its rows.
func partOf(cost float64, l *loop, share float64) float64 {
	const start = 5
	if cost >= disabledCost || !(share < 1) {
		return cost
	}
	return min(cost, l.count()*start+cost*share)
}

// rowsFrom estimates a node's rows from those of its inputs.
func (o *optimizer) rowsFrom(n plan.Node, inputs []float64) float64 {
	switch n := n.(type) {
	case *plan.Values:
		return float64(max(len(n.Rows), 1))
	case *plan.CTEScan:
		return n.CTE.Plan.Estimate().Rows
	case *plan.WorkScan:
		return 10
	case *plan.Generate:
		return min(inputs[0]*guessedRows, maxRows)
	case *plan.SetOp:
		if n.Work != 0 {
			return inputs[0] + inputs[1]*guessedRows
		}
		return inputs[0] + inputs[1]
	case *plan.Distinct:
		return o.groups(n.Keys, inputs[0])
	case *plan.Aggregate:
		if len(n.Keys) == 0 && n.Sets == nil {
			return 1
		}
		return o.groups(n.Keys, inputs[0]) * float64(max(len(n.Sets), 1))
	case *plan.Limit:
		if n.Count != nil && !isNull(n.Count) && n.Ties == nil {
			return min(inputs[0], max(rowCount(n.Count), 1))
		}
	}
	if len(inputs) == 0 {
		return guessedRows
	}
	return inputs[0]
}

// groups estimates the distinct values of keys among so many rows.
func (o *optimizer) groups(keys []plan.Expr, rows float64) float64 {
	var scans []*plan.Scan
	columns := map[*plan.Scan]plan.ColumnSet{}
	for _, id := range plan.Reads(keys...).List() {
		scan := o.origins[id].scan
		if columns[scan] == nil {
			scans = append(scans, scan)
		}
		columns[scan] = columns[scan].Union(plan.SetOf(id))
	}
	distinct := 1.0
	for _, scan := range scans {
		if s, known := o.spreadOf(columns[scan]); known {
			distinct *= s.distinct
		} else {
			distinct *= max(rows/10, 2)
		}
	}
	return min(distinct, rows)
}
