package optimize

import (
	"math"
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// index is a valid index, with its expressions over one Scan's columns.
type index struct {
	*catalog.Index
	keys []indexKey
	// order is keys, and then the primary key's columns, by which equal entries sort.
	order     []indexKey
	predicate plan.Expr
	covering  bool
}

type indexKey struct {
	expr                plan.Expr
	nullsFirst, notNull bool
}

// indexesOf returns the indexes that a query may use: the valid ones.
func (o *optimizer) indexesOf(s *plan.Scan) []*index {
	if list, ok := o.indexes[s]; ok {
		return list
	}
	var list []*index
	for _, desc := range o.env.Catalog.Indexes(s.Table.ID) {
		if desc.Valid {
			list = append(list, o.bindIndex(s, desc))
			o.stmt.NeedsLiterals = o.stmt.NeedsLiterals || desc.Predicate != nil
		}
	}
	o.indexes[s] = list
	return list
}

func (o *optimizer) bindIndex(s *plan.Scan, desc *catalog.Index) *index {
	x := &index{Index: desc, predicate: o.stored(s, desc.Predicate, bind.IndexPredicate), covering: true}
	plain := func(position int, nullsFirst bool) indexKey {
		return indexKey{scanColumn(s, position), nullsFirst, s.Table.Columns[position].NotNull}
	}
	held := slices.Concat(desc.Include, s.Table.PrimaryKey)
	for _, k := range desc.Keys {
		if k.Expr != nil {
			x.keys = append(x.keys, indexKey{expr: bare(o.stored(s, k.Expr, bind.IndexKey)), nullsFirst: k.NullsFirst})
		} else {
			x.keys, held = append(x.keys, plain(k.Column, k.NullsFirst)), append(held, k.Column)
		}
	}
	x.order = slices.Clip(x.keys)
	if !desc.Primary {
		for _, position := range s.Table.PrimaryKey {
			x.order = append(x.order, plain(position, false))
		}
		for position, id := range s.Columns {
			x.covering = x.covering && (id == 0 || slices.Contains(held, position))
		}
		x.covering = x.covering && o.enabled("enable_indexonlyscan")
	}
	return x
}

// scanColumn returns a table's column as a Scan sets it. If the Scan does not,
// its ID is 0, which no condition reads.
func scanColumn(s *plan.Scan, position int) *plan.Column {
	c := &plan.Column{T: s.Table.Columns[position].Type.Type()}
	if position < len(s.Columns) {
		c.ID = s.Columns[position]
	}
	return c
}

func (o *optimizer) stored(s *plan.Scan, text *catalog.Expr, clause bind.Clause) plan.Expr {
	if text == nil {
		return nil
	}
	e := pgerr.Must(bind.Stored(o.env, text, bind.Place{Clause: clause, Table: s.Table}))
	// A constant that cannot be folded is the index's trouble, not this query's.
	_ = pgerr.Try(func() { e = o.fold(e) })
	return plan.Replace(e, func(e plan.Expr) plan.Expr {
		if c, ok := e.(*plan.Column); ok {
			return scanColumn(s, int(c.ID)-1)
		}
		return nil
	})
}

// access is one way to read the rows of a table that meet some conditions.
type access struct {
	step
	scan plan.Scan
	// served are the conditions that the index's bounds stand for. rest are left
	// to test, and include those that the bounds only narrow.
	served, rest []cond
	// hashed are the conditions for a Hash above the scan, if there is one.
	hashed []cond
}

func (o *optimizer) placeScan(s *plan.Scan, conds []cond, l *loop, g goal) placed {
	a := o.chooseAccess(s, conds, l, g)
	if a.hashed != nil {
		local, _ := split(conds, func(c cond) bool { return !plan.Among(exprsOf(a.hashed), c.expr) })
		return o.hash(o.placeScan(s, local, l.outer, g), a.hashed)
	}
	scan := a.scan
	scan.Rows, scan.IndexCond, scan.Filter = a.rows, plan.Conjoin(exprsOf(a.served)), conjoin(a.rest)
	return placed{&scan, a.sorted}
}

// chooseAccess weighs reading the table anew on each run of the loop against
// reading it once, into a hash table.
func (o *optimizer) chooseAccess(s *plan.Scan, conds []cond, l *loop, g goal) access {
	best := o.bestIndex(s, conds, g)
	each := g.cost(best.cost, best.rows, best.sorted || len(g.order) == 0)
	best.cost *= l.count()
	if l == nil {
		return best
	}
	outer, local := split(conds, func(c cond) bool { return c.volatile || l.varies(c.reads) })
	if keys, _, _ := equalities(outer, plan.NodeSets(s)); len(keys) == 0 || !o.enabled("enable_hashjoin") {
		return best
	}
	once := o.chooseAccess(s, local, l.outer, g)
	seeks := slices.ContainsFunc(best.scan.Prefix, func(m plan.Match) bool { return l.varies(plan.Reads(m.Value)) })
	hashed := access{hashed: outer, step: step{rows: min(best.rows, o.shrink(once.rows, outer)), sorted: once.sorted}}
	hashed.cost = once.cost + hashCost*once.rows*l.outer.count() + l.count()*hashed.rows
	// Without an index on the join's keys, only hashing is safe from wrong estimates.
	if !seeks && best.rows > 1 || !o.enabled("enable_nestloop") || hashed.cost < each*l.count() && once.rows <= maxHashRows && once.rows > minRows {
		return hashed
	}
	return best
}

func (o *optimizer) bestIndex(s *plan.Scan, conds []cond, g goal) (best access) {
	size := o.size(s.Table)
	least := math.Inf(1)
	consider := func(a access, setting string) {
		if !o.enabled(setting) {
			a.cost += disabledCost
		}
		if cost := g.cost(a.cost, a.rows, a.sorted); cost < least {
			best, least = a, cost
		}
	}
	if len(s.Table.PrimaryKey) == 0 {
		consider(access{step: step{cost: size, rows: o.shrink(size, conds)}, scan: *s, rest: conds}, "enable_seqscan")
	}
	rows := o.shrink(size, conds)
	for _, x := range o.indexesOf(s) {
		if x.predicate != nil && !plan.Implies(exprsOf(conds), x.predicate) {
			continue
		}
		a := o.throughIndex(s, x, conds, g.order)
		if a.rows > 1 {
			a.rows = rows
		}
		switch bounded := len(a.served) > 0 || x.predicate != nil; {
		case !bounded && x.Primary && !a.sorted:
			consider(a, "enable_seqscan")
		case bounded || a.sorted:
			consider(a, "enable_indexscan")
		}
		if x.Primary && (len(a.served) > 0 || a.sorted) && !o.enabled("enable_indexscan") {
			consider(o.wholeTable(s, x, conds), "enable_seqscan")
		}
	}
	return best
}

func (o *optimizer) wholeTable(s *plan.Scan, primary *index, conds []cond) access {
	a := o.throughIndex(s, primary, nil, nil)
	a.rows, a.rest = o.shrink(a.rows, conds), conds
	return a
}

// throughIndex bounds a scan of x as closely as conds allow. Its rows are those
// that it reads.
func (o *optimizer) throughIndex(s *plan.Scan, x *index, conds []cond, order []plan.SortKey) access {
	a := access{scan: *s, rest: slices.Clone(conds)}
	a.scan.Index, a.scan.IndexOnly = x.Index, x.covering
	m := matcher{&a, plan.NodeSets(s), o.env.Registry}
	size, seeks := o.size(s.Table), 1.0
	for len(a.scan.Prefix) < len(x.keys) && m.fix(x.keys[len(a.scan.Prefix)].expr) {
		if match := a.scan.Prefix[len(a.scan.Prefix)-1]; match.Any {
			seeks *= arrayLength(match.Value)
		}
	}
	unique := x.Unique && len(a.scan.Prefix) == len(x.keys) && !slices.ContainsFunc(a.scan.Prefix, func(m plan.Match) bool { return m.Value == nil })
	if len(a.scan.Prefix) < len(x.keys) {
		m.bound(x.keys[len(a.scan.Prefix):])
	}
	if x.predicate != nil {
		size *= rangeSelectivity
		a.rest, _ = split(a.rest, func(c cond) bool { return !plan.Among(plan.Conjuncts(x.predicate), c.expr) })
	}
	// The raw product keeps an index with more matching keys ahead in small tables.
	read := size
	for _, c := range a.served {
		read *= o.selectivity(c.expr, size)
	}
	single := unique && !slices.ContainsFunc(a.scan.Prefix, func(m plan.Match) bool { return m.Any })
	a.rows = max(read, 1.1)
	if single {
		a.rows = 1
	}
	if unique {
		read = 0
	}
	a.cost = min(seeks*seekCost, size/2) + read
	if !x.covering {
		a.cost += fetchCost * max(read, 0.1)
	}
	// One row has any order of its own columns, but none of those joined to it later.
	foreign := slices.ContainsFunc(order, func(k plan.SortKey) bool {
		return !plan.Reads(k.Expr).Within(m.own) || plan.Volatility(k.Expr) == catalog.Volatile
	})
	a.sorted = len(order) > 0 && (single && !foreign || a.follow(x.order, order))
	return a
}

// follow sets the scan's direction, and reports whether its rows then have an order.
func (a *access) follow(keys []indexKey, order []plan.SortKey) bool {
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
	wanted, _ := split(order, func(k plan.SortKey) bool { return !plan.Among(fixed, bare(k.Expr)) })
	if len(wanted) > len(varying) {
		return false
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
