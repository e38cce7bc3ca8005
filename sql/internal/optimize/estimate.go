package optimize

import (
	"math"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
)

// There are no statistics, only row counts and guesses. A plan outlives the
// sizes that it was made for, so a table counts as having minRows at least, and
// an estimate of one row is made only where no more are possible.
const (
	minRows     = 100
	guessedRows = 100

	equalSelectivity = 0.01
	rangeSelectivity = 0.3
	otherSelectivity = 0.5
)

// Costs are counted in rows read by a scan.
const (
	seekCost     = 4
	fetchCost    = 1.5
	hashCost     = 2
	disabledCost = 1e12
	// maxHashRows is the size from which an index, if there is one, is preferred to
	// a hash table, which might not fit in DSQL's query memory.
	maxHashRows = 1_000_000
)

// origin is what is known of a table's column.
type origin struct {
	rows float64
	// unique and indexed say that it is the only key of a unique index, or the
	// first key of any.
	unique, indexed bool
}

func (o *optimizer) size(t *catalog.Table) float64 {
	n, known := o.sizes[t.ID]
	if !known {
		n = o.rows(t.ID)
		o.sizes[t.ID] = n
	}
	return float64(max(n, minRows))
}

func (o *optimizer) noteColumns(s *plan.Scan) {
	o.scans++
	for _, id := range s.Columns {
		o.origins[id] = origin{rows: o.size(s.Table)}
	}
	for _, x := range o.env.Catalog.Indexes(s.Table.ID) {
		if first := x.Keys[0]; x.Valid && x.Predicate == nil && first.Expr == nil {
			id := s.Columns[first.Column]
			o.origins[id] = origin{rows: o.size(s.Table), indexed: true, unique: o.origins[id].unique || x.Unique && len(x.Keys) == 1}
		}
	}
}

func (o *optimizer) originOf(e plan.Expr) origin {
	if c, ok := bare(e).(*plan.Column); ok {
		return o.origins[c.ID]
	}
	return origin{}
}

// shrink estimates how many of so many rows meet conds.
func (o *optimizer) shrink(rows float64, conds []cond) float64 {
	left := rows
	for _, c := range conds {
		left *= o.selectivity(c.expr, rows)
	}
	return max(left, min(rows, 1.1))
}

func (o *optimizer) selectivity(e plan.Expr, rows float64) float64 {
	if left, array := plan.AsMembership(e); left != nil {
		return min(arrayLength(array)*o.equalShare(left, array, rows), otherSelectivity)
	}
	switch left, op, right := plan.AsComparison(e); op {
	case fn.Equal:
		return o.equalShare(left, right, rows)
	case fn.NoComparison, fn.NotEqual:
		return otherSelectivity
	}
	return rangeSelectivity
}

func (o *optimizer) equalShare(left, right plan.Expr, rows float64) float64 {
	distinct := 0.0
	for _, side := range []origin{o.originOf(left), o.originOf(right)} {
		if side.unique {
			distinct = max(distinct, side.rows)
		}
	}
	switch {
	case distinct > 0:
		return 1 / distinct
	case !plan.Reads(left).IsEmpty() && !plan.Reads(right).IsEmpty():
		// A join is taken to find a few rows of its larger table for each key,
		// whichever side comes first.
		return min(equalSelectivity, 3/max(rows, o.originOf(left).rows, o.originOf(right).rows))
	}
	return equalSelectivity
}

func arrayLength(array plan.Expr) float64 {
	switch a := array.(type) {
	case *plan.Const:
		if !a.Value.IsNull() {
			return float64(max(len(a.Value.Array().Values), 1))
		}
	case *plan.Form:
		return float64(max(len(a.Args), 1))
	}
	return 10
}

// guess estimates the rows of a tree that is not placed yet.
func (o *optimizer) guess(n plan.Node) float64 {
	var inputs []float64
	for _, input := range plan.Inputs(n) {
		inputs = append(inputs, o.guess(input))
	}
	switch n := n.(type) {
	case *plan.Scan:
		return o.size(n.Table)
	case *plan.Filter:
		return o.shrink(inputs[0], condsOf(n.Cond))
	case *plan.Join:
		return max(inputs[0], inputs[1])
	}
	return rowsFrom(n, inputs)
}

// rowsFrom estimates a node's rows from those of its inputs.
func rowsFrom(n plan.Node, inputs []float64) float64 {
	fewer := func() float64 { return max(inputs[0]/10, min(inputs[0], 2)) }
	switch n := n.(type) {
	case *plan.Values:
		return float64(len(n.Rows))
	case *plan.CTEScan:
		return n.CTE.Plan.Estimate().Rows
	case *plan.WorkScan:
		return 10
	case *plan.Generate:
		return inputs[0] * guessedRows
	case *plan.SetOp:
		if n.Work != 0 {
			return inputs[0] + inputs[1]*guessedRows
		}
		return inputs[0] + inputs[1]
	case *plan.Distinct:
		return fewer()
	case *plan.Aggregate:
		if len(n.Keys) == 0 && n.Sets == nil {
			return 1
		}
		return fewer() * float64(max(len(n.Sets), 1))
	case *plan.Limit:
		if c, ok := n.Count.(*plan.Const); ok && !c.Value.IsNull() && n.Ties == nil {
			return max(min(inputs[0], float64(c.Value.Int())), 1)
		}
	}
	if len(inputs) == 0 {
		return guessedRows
	}
	return inputs[0]
}

func sortCost(rows float64) float64 { return rows * (1 + math.Log2(max(rows, 2))/4) }
