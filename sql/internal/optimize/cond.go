package optimize

import (
	"cmp"
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/types"
)

// cond is one conjunct of a condition on its way down the tree.
type cond struct {
	expr  plan.Expr
	reads plan.ColumnSet
	// volatile conditions are evaluated where they were written.
	volatile bool
	// share, unless 0, is its selectivity.
	share float64
}

func newCond(e plan.Expr) cond {
	return cond{expr: e, reads: plan.Reads(e), volatile: plan.Volatility(e) == catalog.Volatile}
}

func condsOf(e plan.Expr) (conds []cond) {
	for _, part := range plan.Conjuncts(e) {
		if c, ok := part.(*plan.Const); ok && c.Value.IsTrue() {
			continue
		}
		if sub, ok := part.(*plan.Subquery); ok && sub.Kind == plan.AnyRow && !plan.Free(sub.Plan).IsEmpty() &&
			plan.Volatility(sub.Test) != catalog.Volatile {
			part = asExists(sub)
		}
		conds = append(conds, newCond(part))
	}
	return conds
}

func exprsOf(conds []cond) []plan.Expr {
	exprs := make([]plan.Expr, len(conds))
	for i, c := range conds {
		exprs[i] = c.expr
	}
	return exprs
}

func readsOf(conds []cond) (reads plan.ColumnSet) {
	for _, c := range conds {
		reads = reads.Union(c.reads)
	}
	return reads
}

// without returns the conditions that are not among those dropped.
func without(conds, dropped []cond) []cond {
	if len(dropped) == 0 {
		return conds
	}
	isDropped := make(map[plan.Expr]bool, len(dropped))
	for _, c := range dropped {
		isDropped[c.expr] = true
	}
	return lists.Filter(conds, func(c cond) bool { return !isDropped[c.expr] })
}

// conjoin puts conditions together, the cheapest first. PostgreSQL does the same,
// and queries rely on it: a cheap test often guards a cast that would fail.
func conjoin(conds []cond) plan.Expr {
	exprs := exprsOf(conds)
	slices.SortStableFunc(exprs, func(a, b plan.Expr) int { return cmp.Compare(evalCost(a), evalCost(b)) })
	return plan.Conjoin(exprs)
}

// evalCost counts the calls that evaluating e takes for each row, as PostgreSQL does.
func evalCost(e plan.Expr) (calls float64) {
	plan.Contains(e, func(e plan.Expr) bool {
		switch e := e.(type) {
		case *plan.Subquery:
			// One that gives a value and reads no outer column runs only once.
			if e.Test != nil || !plan.Free(e.Plan).IsEmpty() {
				calls += 1000
			}
		case *plan.Call:
			if e.Mode == plan.AnyOf || e.Mode == plan.AllOf {
				calls += min(arrayLength(e.Args[1])/2, 4)
			} else {
				calls += cmp.Or(e.Func.Cost, 1)
			}
		case *plan.Cast:
			if e.Convert != nil {
				calls++
			}
			// A cast to or from text calls an output and an input function.
			if e.Convert != nil && (e.T.Category == types.CategoryString) != (e.Arg.Type().Category == types.CategoryString) {
				calls++
			}
		}
		return false
	})
	return calls
}

// maxSubstituted bounds a rewritten condition, which could otherwise double in
// size with each subquery that it passes.
const maxSubstituted = 1000

func size(e plan.Expr) int { return count(e, func(plan.Expr) bool { return true }) }

// count returns for how many of e and its descendants f holds.
func count(e plan.Expr, f func(plan.Expr) bool) (n int) {
	plan.Contains(e, func(e plan.Expr) bool {
		if f(e) {
			n++
		}
		return false
	})
	return n
}

// substitute rewrites conditions to read exprs in place of columns. It returns
// as they are those for which that would change how often something runs.
func substitute(conds []cond, columns []plan.ColumnID, exprs []plan.Expr) (moved, stuck []cond) {
	own := plan.SetOf(columns...)
	for _, c := range conds {
		room := max(maxSubstituted-size(c.expr), 1)
		e := plan.Replace(c.expr, func(e plan.Expr) plan.Expr {
			if column, ok := e.(*plan.Column); ok && own.Has(column.ID) {
				if by := exprs[slices.Index(columns, column.ID)]; !plan.HasSubquery(by) && size(by) <= room {
					room -= size(by) - 1
					return by
				}
			}
			return nil
		})
		rewritten := c
		if e != c.expr {
			rewritten = newCond(e)
		}
		if rewritten.volatile || rewritten.reads.Meets(own) {
			stuck = append(stuck, c)
		} else {
			moved = append(moved, rewritten)
		}
	}
	return moved, stuck
}

// equalities finds the conditions key = probe, where only the key reads inner.
func equalities(conds []cond, inner plan.ColumnSet) (keys, probes []plan.Expr, rest []cond) {
	for _, c := range conds {
		key, op, probe := plan.AsComparison(c.expr)
		if narrow, how, wide, f := asMixed(c.expr); how == fn.Equal {
			key, op, probe = converted(narrow, wide.Type(), f.Mixed.Widen, f), how, wide
		}
		if op == fn.Equal && plan.Reads(probe).Meets(inner) {
			key, probe = probe, key
		}
		if op != fn.Equal || c.volatile || plan.Reads(probe).Meets(inner) || plan.Reads(key).IsEmpty() || !plan.Reads(key).Within(inner) {
			rest = append(rest, c)
			continue
		}
		keys, probes = append(keys, key), append(probes, probe)
	}
	return keys, probes, rest
}

// rejectsNulls reports whether a condition fails when all of columns are NULL.
func rejectsNulls(e plan.Expr, columns plan.ColumnSet) bool {
	switch e := e.(type) {
	case *plan.Form:
		if e.Kind == plan.IsTrue || e.Kind == plan.IsNotNull {
			return nullWith(e.Args[0], columns)
		}
	case *plan.Call:
		if e.Mode == plan.AnyOf && !e.Func.CalledOnNull {
			return nullWith(e.Args[0], columns)
		}
	}
	return nullWith(e, columns)
}

func nullWith(e plan.Expr, columns plan.ColumnSet) bool {
	return plan.NullWhen(e, func(e plan.Expr) bool {
		c, ok := e.(*plan.Column)
		return ok && columns.Has(c.ID)
	})
}

// bare strips the casts that leave a value and its key as they are.
func bare(e plan.Expr) plan.Expr {
	for {
		c, ok := e.(*plan.Cast)
		if !ok || c.Convert != nil || !types.SameKeys(c.T, c.Arg.Type()) {
			return e
		}
		e = c.Arg
	}
}
