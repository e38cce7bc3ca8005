package optimize

import (
	"math/bits"
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/exec"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/types"
)

// These are the shares of rows that a condition is taken to keep if no sample can tell.
const (
	equalSelectivity = 0.01
	// betweenSelectivity is for a lower and an upper bound together.
	betweenSelectivity = 0.005
	rangeSelectivity   = 0.3
	otherSelectivity   = 0.5
)

// selectivity estimates the share of so many rows that meet all of conds. Those that
// can be tested on one table's sample are taken together, and so are the equalities
// between two tables, because columns often depend on each other.
func (o *optimizer) selectivity(conds []cond, rows float64) float64 {
	share := 1.0
	var sampled []matches
	var equated []equation
	var bounded []plan.Expr
	for _, c := range conds {
		if c.share > 0 {
			share *= c.share
			continue
		}
		if m := o.matchesOf(c); m != nil {
			sampled = m.addTo(sampled)
			continue
		}
		switch left, op, right := plan.AsComparison(c.expr); {
		case op == fn.Equal:
			equated = o.addEquality(equated, left, right)
		case op == fn.NoComparison || op == fn.NotEqual:
			share *= o.guessSelectivity(c.expr, rows)
		case plan.Among(bounded, left):
			share *= betweenSelectivity / rangeSelectivity
		default:
			share, bounded = share*rangeSelectivity, append(bounded, left)
		}
	}
	for _, m := range sampled {
		share *= m.share()
	}
	for _, e := range equated {
		share *= o.equalShare(e, rows)
	}
	return share
}

// guessSelectivity is for a condition that is no comparison, and fits no sample.
func (o *optimizer) guessSelectivity(e plan.Expr, rows float64) float64 {
	if left, array := plan.AsMembership(e); left != nil {
		each := o.equalShare(o.addEquality(nil, left, array)[0], rows)
		return min(arrayLength(array)*each, otherSelectivity)
	}
	if branches := branchesOf(e); branches != nil {
		missed := 1.0
		for _, branch := range branches {
			missed *= 1 - o.selectivity(condsOf(branch), rows)
		}
		return 1 - missed
	}
	return otherSelectivity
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

// equation is the equalities between the columns of two Scans. A side that is a
// value, or does not come from one table, has no Scan.
type equation struct {
	scans      [2]*plan.Scan
	columns    [2]plan.ColumnSet
	equalities int
}

func (o *optimizer) addEquality(list []equation, left, right plan.Expr) []equation {
	a, b := plan.Reads(left), plan.Reads(right)
	scanA, _ := o.sourceOf(a)
	scanB, _ := o.sourceOf(b)
	for i := range list {
		e := &list[i]
		if e.scans == [2]*plan.Scan{scanB, scanA} {
			a, b = b, a
		} else if e.scans != [2]*plan.Scan{scanA, scanB} {
			continue
		}
		e.columns = [2]plan.ColumnSet{e.columns[0].Union(a), e.columns[1].Union(b)}
		e.equalities++
		return list
	}
	return append(list, equation{[2]*plan.Scan{scanA, scanB}, [2]plan.ColumnSet{a, b}, 1})
}

// equalShare assumes that the side with fewer values has none that the other lacks.
func (o *optimizer) equalShare(e equation, rows float64) float64 {
	a, knowsA := o.spreadOf(e.columns[0])
	b, knowsB := o.spreadOf(e.columns[1])
	switch {
	case knowsA && knowsB:
		return min(a.share, b.share)
	case knowsA:
		return 1 / a.distinct
	case knowsB:
		return 1 / b.distinct
	}
	share := 1.0
	for range min(e.equalities, 8) {
		share *= equalSelectivity
	}
	if !e.columns[0].IsEmpty() && !e.columns[1].IsEmpty() {
		return min(share, 3/rows) // A join is taken to find a few rows for each key.
	}
	return share
}

// matches is the rows of a Scan's sample that meet some conditions.
type matches struct {
	scan    *plan.Scan
	rows    [sampleRows / 64]uint64
	sampled float64
	// apart is their share if the conditions are independent.
	apart float64
}

func (m *matches) count() (n float64) {
	for _, word := range m.rows {
		n += float64(bits.OnesCount64(word))
	}
	return n
}

// share goes by the conditions' own shares where too few rows match to tell.
func (m *matches) share() float64 {
	if n := m.count(); n > 1 {
		return n / m.sampled
	}
	return min(m.apart, max(m.count(), 0.5)/m.sampled)
}

// addTo narrows the matches of the same Scan in a list, or else appends m.
func (m *matches) addTo(list []matches) []matches {
	i := slices.IndexFunc(list, func(other matches) bool { return other.scan == m.scan })
	if i < 0 {
		return append(list, *m)
	}
	for j, word := range m.rows {
		list[i].rows[j] &= word
	}
	list[i].apart *= m.apart
	return list
}

// matchesOf tests a condition on the sample of the table that it reads. It returns
// nil if that cannot be done.
func (o *optimizer) matchesOf(c cond) *matches {
	m, known := o.matched[c.expr]
	if known || !o.hasStatistics() {
		return m
	}
	if o.matched == nil {
		o.matched = map[plan.Expr]*matches{}
	}
	m = o.testSample(c)
	o.matched[c.expr] = m
	return m
}

func (o *optimizer) testSample(c cond) *matches {
	scan, positions := o.sourceOf(c.reads)
	ids := c.reads.List()
	if scan == nil || len(ids) > len(positions) || o.effort > maxEffort || plan.Contains(c.expr, mustWait) {
		return nil
	}
	s := o.sampleOf(scan.Table)
	if !s.knows(positions) {
		return nil
	}
	columns := make([]plan.ColumnID, slices.Max(positions)+1)
	for _, id := range ids {
		columns[o.origins[id].position] = id
	}
	rows := s.rows
	if o.scans == 1 {
		rows = s.few
	}
	o.effort += len(rows) / 100
	m := &matches{scan: scan, sampled: float64(len(rows))}
	// The query may never test the row that fails here, so an error only spoils the estimate.
	if err := exec.Matches(o.env, c.expr, columns, rows, func(i int) { m.rows[i/64] |= 1 << (i % 64) }); err != nil {
		return nil
	}
	m.apart = max(m.count(), 0.5) / m.sampled
	if _, op, _ := plan.AsComparison(c.expr); m.count() <= 1 && op == fn.Equal {
		m.apart = min(m.apart, 1/s.spreadOf(positions).distinct)
	} else if left, _ := plan.AsMembership(c.expr); m.count() <= 1 && left != nil {
		m.apart = min(m.apart, o.guessSelectivity(c.expr, m.sampled))
	}
	return m
}

// mustWait reports whether e itself cannot be evaluated before the statement runs. Of
// the functions that are not immutable, only those of dates and times can.
func mustWait(e plan.Expr) bool {
	switch e := e.(type) {
	case *plan.Param, *plan.Subquery, *plan.Domain:
		return true
	case *plan.Cast:
		return e.Volatility != catalog.Immutable && !isDateTime(e)
	case *plan.Call:
		ofTime := e.Func.Volatility == catalog.Stable && (isDateTime(e) || slices.ContainsFunc(e.Args, isDateTime))
		return e.Func.User != nil || e.Func.Volatility != catalog.Immutable && !ofTime
	}
	return false
}

func isDateTime(e plan.Expr) bool { return e.Type().Category == types.CategoryDateTime }
