package optimize

import (
	"math"
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/types"
)

// smallTable is the size up to which a table is never read whole if an index fits.
// Tests have few rows, and expect the plan that many would get.
const smallTable = 3000

// access is one way to read the rows of a table that meet some conditions.
type access struct {
	plan.Estimated
	sorted bool
	scan   plan.Scan
	// index is nil if the table has no primary key, and is read whole.
	index *index
	// served are the conditions that the index's bounds stand for. rest are left
	// to test, and include those that the bounds only narrow.
	served, rest []cond
	// union, unless nil, replaces the scan by one for each branch of an OR.
	union []access
	// hashed says that the table is read once, into a Hash.
	hashed bool
}

func (a *access) isBounded() bool {
	return len(a.served) > 0 || a.union != nil || a.scan.Index != nil && a.scan.Index.Predicate != nil
}

// seeks reports whether the access looks up other keys in each run of a loop.
func (a *access) seeks(l *loop) bool {
	return slices.ContainsFunc(a.scan.Prefix, func(m plan.Match) bool { return l.varies(plan.Reads(m.Value)) }) ||
		slices.ContainsFunc(a.union, func(branch access) bool { return branch.seeks(l) })
}

func (o *optimizer) placeScan(s *plan.Scan, conds []cond, l *loop, g goal) placed {
	if guards := guardsOf(s, conds); len(guards) > 0 {
		return o.placeGated(guards, o.placeScan(s, without(conds, guards), l, g), l)
	}
	a := o.chooseAccess(s, conds, l, g)
	if a.hashed {
		outer, local, builds := splitByLoop(conds, l)
		return o.hash(o.placeScan(s, local, builds, g.forAllRows()), outer, l, builds)
	}
	o.noteParameters(s, conds, &a, g)
	if a.union != nil {
		return o.placeUnion(s, a, l)
	}
	return placed{a.node(), a.sorted}
}

// guardsOf returns the conditions that read nothing of a table, if another compares it
// with a value that could fail to compute. That value may become a key to look up, and
// the guards must come before it, as in kind = 'int' AND t.id = value::int.
func guardsOf(s plan.Node, conds []cond) []cond {
	if len(conds) < 2 {
		return nil
	}
	own := plan.NodeSets(s)
	guards, rest := split(conds, func(c cond) bool { return !c.volatile && !c.reads.Meets(own) })
	mayFail := func(value plan.Expr) bool { return !isPlainValue(value) && !plan.Reads(value).Meets(own) }
	if len(guards) == 0 || !slices.ContainsFunc(rest, func(c cond) bool { return slices.ContainsFunc(plan.Children(c.expr), mayFail) }) {
		return nil
	}
	return guards
}

func (a *access) node() *plan.Scan {
	scan := a.scan
	scan.Estimated, scan.IndexCond, scan.Filter = a.Estimated, plan.Conjoin(exprsOf(a.served)), conjoin(a.rest)
	return &scan
}

// splitByLoop returns the conditions that change in each run of a loop, the others, and
// the loop in which those change.
func splitByLoop(conds []cond, l *loop) (outer, local []cond, builds *loop) {
	outer, local = split(conds, func(c cond) bool { return c.volatile || l.varies(c.reads) })
	return outer, local, l.rebuilding(readsOf(local))
}

// chooseAccess weighs reading the table anew on each run of the loop against
// reading it once, into a hash table.
func (o *optimizer) chooseAccess(s *plan.Scan, conds []cond, l *loop, g goal) access {
	best := o.bestAccess(s, conds, g)
	best.Cost *= l.count()
	if l == nil {
		return best
	}
	outer, local, builds := splitByLoop(conds, l)
	keys, _, rest := equalities(outer, plan.NodeSets(s))
	if !o.enabled("enable_hashjoin") {
		keys, rest = nil, outer
	}
	if len(keys) == 0 {
		// Keeping the rows then saves only the tests that do not change, and decoding them in a long loop.
		isWorthIt := len(without(best.rest, outer)) > 0 || l.count() > minRows
		saves := isWorthIt && !best.seeks(l) && !l.varies(readsOf(best.served))
		if !saves || !o.hasStatistics() || !o.enabled("enable_material") {
			return best
		}
	}
	once := o.chooseAccess(s, local, builds, g.forAllRows())
	hashed := access{hashed: true, sorted: once.sorted}
	hashed.Estimated = o.filtered(o.hashed(&once.Estimated, plan.NodeSets(s), without(outer, rest), l, builds), rest, l)
	hashed.Rows = best.Rows
	switch {
	case len(keys) > 0 && !o.enabled("enable_nestloop"):
		return hashed
	case !best.seeks(l) && !best.Single && (len(keys) > 0 || once.Rows < 10_000):
		return hashed // Without an index on the join's keys, only this is safe from wrong estimates.
	case !o.hasStatistics() || o.size(s.Table) <= minRows && l.count() <= smallTable:
		return best
	}
	each := g.cost(&best.Estimated, best.sorted, l)
	// An index that serves only some of the keys reads many rows in vain on each run.
	if unserved, _, _ := equalities(without(outer, best.served), plan.NodeSets(s)); len(unserved) > 0 && best.Cost > minRows*l.count() {
		each *= quadraticRisk
	}
	if g.cost(&hashed.Estimated, hashed.sorted, l) < each {
		return hashed
	}
	return best
}

// bestAccess returns the best way to read the table once.
func (o *optimizer) bestAccess(s *plan.Scan, conds []cond, g goal) access {
	o.effort++
	options := o.accesses(s, conds, g.order)
	if i := slices.IndexFunc(options, func(a access) bool { return a.Single }); i >= 0 && o.enabled("enable_indexscan") {
		return o.pointAccess(s, options[i], conds)
	}
	if !o.enabled("enable_indexscan") {
		options = append(options, o.wholeTable(s, conds))
	}
	size := o.size(s.Table)
	rows := size * o.selectivity(conds, size)
	for i := range options {
		o.price(&options[i], size)
	}
	options = append(options, o.unions(s, conds)...)
	mustUseIndex := size <= smallTable && slices.ContainsFunc(options, func(a access) bool { return a.isBounded() && a.Cost < disabledCost })
	for _, a := range options {
		rows = min(rows, a.Rows)
	}
	var best access
	least := math.Inf(1)
	for _, a := range options {
		a.Rows = rows
		if mustUseIndex && !a.isBounded() && (!a.sorted || g.rows == 0) {
			continue
		}
		if cost := g.cost(&a.Estimated, a.sorted, nil); cost < least || best.scan.Table == nil {
			best, least = a, cost
		}
	}
	return best
}

// pointAccess estimates a read of one row by a unique key. Alone in its statement, it
// needs no statistics.
func (o *optimizer) pointAccess(s *plan.Scan, a access, conds []cond) access {
	a.Rows, a.Cost = 1, seekCost(minRows)
	if o.scans > 1 {
		size := o.size(s.Table)
		a.Rows, a.Cost = min(size*o.selectivity(conds, size), 1), seekCost(size)
	}
	if !a.scan.IndexOnly {
		a.Cost *= 2
	}
	return a
}

// accesses returns the scans that are worth an estimate.
func (o *optimizer) accesses(s *plan.Scan, conds []cond, order []plan.SortKey) (options []access) {
	if len(s.Table.PrimaryKey) == 0 {
		options = append(options, access{scan: *s, rest: conds})
	}
	for _, x := range o.indexesOf(s) {
		if x.predicate != nil && !plan.Implies(exprsOf(conds), x.predicate) {
			continue
		}
		a := o.throughIndex(s, x, conds, order)
		if a.Single && a.scan.IndexOnly {
			return []access{a} // Nothing reads less.
		}
		if x.Primary || a.sorted || a.isBounded() {
			options = append(options, a)
		}
	}
	return options
}

func (o *optimizer) wholeTable(s *plan.Scan, conds []cond) access {
	a := o.accesses(s, nil, nil)[0]
	a.rest = conds
	return a
}

// throughIndex bounds a scan of x as closely as conds allow.
func (o *optimizer) throughIndex(s *plan.Scan, x *index, conds []cond, order []plan.SortKey) access {
	a := access{scan: *s, rest: slices.Clone(conds), index: x}
	a.scan.Index, a.scan.IndexOnly = x.Index, x.covering
	m := matcher{o, &a, plan.NodeSets(s)}
	for _, key := range x.keys {
		if !m.fix(key.expr) {
			m.bound(x.keys[len(a.scan.Prefix):])
			break
		}
	}
	if x.predicate != nil {
		a.rest = lists.Filter(a.rest, func(c cond) bool { return !plan.Among(plan.Conjuncts(x.predicate), c.expr) })
	}
	a.Single = a.isUnique() && !slices.ContainsFunc(a.scan.Prefix, func(m plan.Match) bool { return m.Any })
	// One row has any order of its own columns, but none of those joined to it later.
	a.sorted = len(order) > 0 && (a.Single && a.determines(order) || a.follow(x.order, order, len(s.Table.PrimaryKey) > 0))
	return a
}

// isUnique reports whether each seek finds one row at most.
func (a *access) isUnique() bool {
	return a.index != nil && a.index.Unique && len(a.scan.Prefix) == len(a.index.keys) &&
		!slices.ContainsFunc(a.scan.Prefix, func(m plan.Match) bool { return m.Value == nil })
}

// determines reports whether a row of the table fixes the values of some keys.
func (a *access) determines(keys []plan.SortKey) bool {
	own := plan.NodeSets(&a.scan)
	return !slices.ContainsFunc(keys, func(k plan.SortKey) bool {
		return !plan.Reads(k.Expr).Within(own) || plan.Volatility(k.Expr) == catalog.Volatile
	})
}

// price sets the cost of one scan of a table with so many rows, and the rows that it reads.
func (o *optimizer) price(a *access, size float64) {
	seeks, narrowing := 1.0, a.served
	for _, match := range a.scan.Prefix {
		if match.Any {
			seeks = arrayLength(match.Value)
		}
	}
	if a.index != nil && a.index.predicate != nil {
		narrowing = slices.Concat(narrowing, condsOf(a.index.predicate))
	}
	a.Rows = size * o.selectivity(narrowing, size)
	if a.isUnique() {
		a.Rows = min(a.Rows, seeks)
	}
	perRow := 1 + testCost(a.rest)
	if a.index != nil && !a.scan.IndexOnly {
		perRow += seekCost(size)
	}
	a.Cost = seeks*seekCost(size) + a.Rows*perRow
	setting := "enable_seqscan"
	if a.isBounded() || a.sorted {
		setting = "enable_indexscan"
	}
	if !o.enabled(setting) {
		a.Cost += disabledCost
	}
}

// noteParameters records whether the values of parameters could lead to a better plan.
func (o *optimizer) noteParameters(s *plan.Scan, conds []cond, chosen *access, g goal) {
	if chosen.Single && o.scans == 1 {
		return
	}
	open := lists.Filter(conds, func(c cond) bool { return plan.Contains(c.expr, isParam) })
	isAlternative := func(x *index) bool {
		isSure := x == chosen.index && x.covering && len(without(open, chosen.served)) == 0
		return !isSure && plan.Reads(x.keys[0].expr, x.predicate).Meets(readsOf(open)) || x.awaitsValues(conds, open)
	}
	if len(open) == 0 || o.scans == 1 && !slices.ContainsFunc(o.indexesOf(s), isAlternative) {
		return
	}
	o.dependsOnValues = true
	o.needsValues = o.needsValues || !chosen.Single && slices.ContainsFunc(o.indexesOf(s), func(x *index) bool { return x.awaitsValues(conds, open) })
	// A scan that counts on stopping early may read all, if the values match little.
	if g.rows > 0 && len(without(open, chosen.served)) > 0 {
		o.risked = max(o.risked, chosen.Cost)
	}
}

// awaitsValues reports whether an index could serve conds only once the parameters in
// the open ones are known, because it is partial or they are patterns.
func (x *index) awaitsValues(conds, open []cond) bool {
	if x.predicate != nil && !plan.Implies(exprsOf(conds), x.predicate) {
		return plan.Reads(x.predicate).Meets(readsOf(open))
	}
	return slices.ContainsFunc(open, func(c cond) bool {
		call := asPatternMatch(c.expr)
		return call != nil && slices.ContainsFunc(x.keys, func(k indexKey) bool { return plan.Same(k.expr, bare(call.Args[0])) })
	})
}

func isParam(e plan.Expr) bool { _, ok := e.(*plan.Param); return ok }

// follow sets the scan's direction, and reports whether its rows then have an order.
// If the keys are unique, any order of the table's own columns may come after them.
func (a *access) follow(keys []indexKey, order []plan.SortKey, unique bool) bool {
	var fixed []plan.Expr
	var varying []indexKey
	for i, k := range keys {
		if i < len(a.scan.Prefix) && !a.scan.Prefix[i].Any {
			fixed = append(fixed, k.expr)
			continue
		}
		bounded := i < len(a.scan.Prefix) || i == len(a.scan.Prefix) && len(a.scan.Lower.Values)+len(a.scan.Upper.Values) > 0
		k.notNull = k.notNull || bounded || plan.Among(exprsOf(a.rest), &plan.Form{Kind: plan.IsNotNull, Args: []plan.Expr{k.expr}, T: types.Bool})
		varying = append(varying, k)
	}
	wanted := lists.Filter(order, func(k plan.SortKey) bool { return !plan.Among(fixed, bare(k.Expr)) })
	if len(wanted) > len(varying) {
		if !unique || !a.determines(wanted[len(varying):]) {
			return false
		}
		wanted = wanted[:len(varying)]
	}
	reverse := len(wanted) > 0 && wanted[0].Desc
	for i, want := range wanted {
		k := varying[i]
		if !plan.Same(bare(want.Expr), k.expr) || want.Desc != reverse || !k.notNull && want.NullsFirst != (k.nullsFirst != reverse) {
			return false
		}
	}
	a.scan.Reverse = reverse
	return true
}
