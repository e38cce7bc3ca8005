package optimize

import (
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/types"
)

// maxSubqueryMembers bounds the conditions of one join that become members of it.
const maxSubqueryMembers = 16

// addSubqueries makes members of the conditions that run a subquery for each row.
//
// An IN, or an EXISTS that is linked by equalities alone, can also be joined: the
// distinct keys of its subquery each match a row at most once. The subquery can then
// come first, and have its keys looked up in an index.
func (g *graph) addSubqueries() {
	tables, own, conds := g.members, g.sets, g.conds
	room := min(maxSubqueryMembers, maxMembers-len(tables))
	g.conds = nil
	for _, c := range conds {
		if room == 0 || !plan.HasSubquery(c.expr) || !c.reads.Meets(own) {
			g.conds = append(g.conds, c)
			continue
		}
		source, links := g.semiJoin(c.expr, own)
		switch {
		case source != nil && !g.hasStatistics() && g.drivesIndex(c):
			g.add(source)
		case g.hasStatistics() && (source != nil || isOnlyTested(c, tables, own)):
			m := g.add(source)
			m.tests, m.tested = []cond{c}, c.reads.Intersect(own)
			if sub, ok := c.expr.(*plan.Subquery); ok && sub.Kind == plan.AnyRow && source != nil && !g.callsVolatile(sub.Plan) {
				m.tests = append(m.tests, newCond(asExists(sub)))
			}
		default:
			g.conds = append(g.conds, c)
			continue
		}
		g.conds = append(g.conds, links...)
		room--
	}
}

// runOnce keeps the rows of a condition's subquery in a CTE without a name, if the subquery is
// volatile or locks rows, and reads no outer column. The condition may then be moved and copied
// like any other, so that an index serves WHERE id = (SELECT ... LIMIT 1 FOR UPDATE).
func (o *optimizer) runOnce(sub *plan.Subquery) {
	if sub.Kind == plan.Exists || plan.NodeVolatility(sub.Plan) != catalog.Volatile || !plan.Free(sub.Plan).IsEmpty() {
		return
	}
	kept := &plan.CTE{Plan: sub.Plan, Columns: plan.IDs(sub.Columns), Materialized: true}
	columns := lists.Map(sub.Columns, o.copyOf)
	sub.Test = plan.Replace(sub.Test, func(e plan.Expr) plan.Expr {
		if c, ok := e.(*plan.Column); ok && slices.Contains(kept.Columns, c.ID) {
			return columns[slices.Index(kept.Columns, c.ID)]
		}
		return nil
	})
	sub.Plan, sub.Columns = &plan.CTEScan{CTE: kept, Columns: plan.IDs(columns)}, columns
}

// copyOf adds a column like c to the statement.
func (o *optimizer) copyOf(c *plan.Column) *plan.Column {
	o.stmt.Columns = append(o.stmt.Columns, o.stmt.Columns[c.ID])
	return &plan.Column{ID: plan.ColumnID(len(o.stmt.Columns) - 1), T: c.T, Typmod: c.Typmod}
}

// drivesIndex reports whether c is an IN whose rows could be looked up in an index.
func (o *optimizer) drivesIndex(c cond) bool {
	_, probes := membership(c.expr.(*plan.Subquery))
	return slices.ContainsFunc(probes, o.isIndexed)
}

// isOnlyTested reports whether a condition runs a subquery for each row of some tables,
// and can be no index's bound and no hash table's key.
func isOnlyTested(c cond, tables []*member, own plan.ColumnSet) bool {
	isCorrelated := func(e plan.Expr) bool {
		sub, ok := e.(*plan.Subquery)
		return ok && plan.Reads(sub).Meets(own)
	}
	if left, _, _ := plan.AsComparison(c.expr); left == nil {
		array, _ := plan.AsMembership(c.expr)
		return array == nil && plan.Contains(c.expr, isCorrelated)
	}
	reads := c.reads.Intersect(own)
	return plan.Contains(c.expr, isCorrelated) && slices.ContainsFunc(tables, func(m *member) bool { return reads.Within(m.sets) })
}

// asExists restates an IN so that its test can use an index. In a condition NULL is as
// good as false, so the two are the same there.
func asExists(in *plan.Subquery) plan.Expr {
	return &plan.Subquery{Kind: plan.Exists, T: types.Bool, Plan: &plan.Filter{Input: in.Plan, Cond: in.Test}}
}

// semiJoin returns a tree and some equalities with the outer columns, such that joining
// the tree by them is the same as testing e. It returns nil if there are none.
func (o *optimizer) semiJoin(e plan.Expr, outer plan.ColumnSet) (source plan.Node, links []cond) {
	sub, ok := e.(*plan.Subquery)
	if !ok || sub.Kind != plan.Exists && sub.Kind != plan.AnyRow {
		return nil, nil
	}
	if plan.Free(sub.Plan).Meets(outer) && o.callsVolatile(sub.Plan) {
		return nil, nil // It must run for each outer row.
	}
	source, conds := sub.Plan, condsOf(sub.Test)
	for f, ok := source.(*plan.Filter); ok; f, ok = source.(*plan.Filter) {
		source, conds = f.Input, append(condsOf(f.Cond), conds...)
	}
	links, local := split(conds, func(c cond) bool { return c.reads.Meets(outer) })
	keys, _, rest := equalities(links, plan.Sets(source))
	if len(keys) == 0 || len(rest) > 0 || plan.Free(source).Meets(outer) || slices.ContainsFunc(exprsOf(links), plan.HasSubquery) {
		return nil, nil
	}
	if len(local) > 0 {
		source = &plan.Filter{Input: source, Cond: plan.Conjoin(exprsOf(local))}
	}
	return &plan.Distinct{Input: source, Keys: keys}, links
}

// estimateTest estimates one of a member's tests in a loop. Its rows are the share of
// runs in which the test holds.
func (g *graph) estimateTest(m *member, c cond, l *loop) plan.Estimated {
	e := g.runTest(m, c, l)
	// If there are two, the last is an EXISTS, which tells more than an IN.
	e.Rows = g.runTest(m, m.tests[len(m.tests)-1], l).Rows
	return e
}

func (g *graph) runTest(m *member, c cond, l *loop) plan.Estimated {
	return m.recall([]cond{c}, l, func() plan.Estimated {
		e := plan.Estimated{Rows: otherSelectivity, Single: true, Cost: l.count() * probeCost}
		plan.Contains(c.expr, func(part plan.Expr) bool {
			if sub, ok := part.(*plan.Subquery); ok {
				g.addSubqueryCost(&e, sub, c.expr, l)
			}
			return false
		})
		return e
	})
}

// addSubqueryCost adds to the estimate of a condition one subquery of it.
func (o *optimizer) addSubqueryCost(e *plan.Estimated, sub *plan.Subquery, cond plan.Expr, l *loop) {
	runs, want := subqueryRuns(sub, l)
	if !o.canExplore() {
		e.Cost += runs.count() * guessedRows
		return
	}
	inner := o.place(sub.Plan, nil, runs, want).estimate()
	if runs == nil {
		e.Setup += want.cost(inner, true, nil)
	} else {
		e.Setup, e.Cost = e.Setup+inner.Setup, e.Cost+partOf(inner.Cost, runs, want.share(inner.Rows))
	}
	not, _ := cond.(*plan.Form)
	switch {
	case sub.Kind == plan.AnyRow:
		e.Setup += buildCost * inner.Rows
	case sub.Kind != plan.Exists:
	case cond == sub:
		e.Rows = min(inner.Rows, 1)
	case not != nil && not.Kind == plan.Not && not.Args[0] == sub:
		e.Rows = max(1-inner.Rows, 0.1)
	}
}
