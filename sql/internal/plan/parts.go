package plan

import (
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
)

// Inputs returns the nodes directly below n, but no CTE's or Subquery's Plan.
func Inputs(n Node) (inputs []Node) {
	for _, p := range inputSlots(n) {
		inputs = append(inputs, *p)
	}
	return inputs
}

func inputSlots(n Node) []*Node {
	switch n := n.(type) {
	case *Join:
		return []*Node{&n.Left, &n.Right}
	case *SetOp:
		return []*Node{&n.Left, &n.Right}
	case *Generate:
		return []*Node{&n.Input}
	case *Filter:
		return []*Node{&n.Input}
	case *Project:
		return []*Node{&n.Input}
	case *Hash:
		return []*Node{&n.Input}
	case *Memoize:
		return []*Node{&n.Input}
	case *Sort:
		return []*Node{&n.Input}
	case *Limit:
		return []*Node{&n.Input}
	case *Distinct:
		return []*Node{&n.Input}
	case *Aggregate:
		return []*Node{&n.Input}
	case *Window:
		return []*Node{&n.Input}
	case *Lock:
		return []*Node{&n.Input}
	case *Insert:
		return []*Node{&n.Input}
	case *Update:
		return []*Node{&n.Input}
	case *Delete:
		return []*Node{&n.Input}
	}
	return nil
}

// MapInputs returns a copy of n with f applied to its Inputs.
func MapInputs(n Node, f func(Node) Node) Node {
	n = MapExprs(n, nil)
	for _, p := range inputSlots(n) {
		*p = f(*p)
	}
	return n
}

// EachExpr calls f on the expressions of n itself.
func EachExpr(n Node, f func(Expr)) {
	MapExprs(n, func(e Expr) Expr { f(e); return e })
}

// MapExprs returns a copy of n with f, unless nil, applied to its own expressions.
func MapExprs(n Node, f func(Expr) Expr) Node {
	m := mapper(f)
	switch n := n.(type) {
	case *Scan:
		return changed(n, m.scan)
	case *SystemScan:
		return new(*n)
	case *Feed:
		return new(*n)
	case *WorkScan:
		return new(*n)
	case *CTEScan:
		return new(*n)
	case *SetOp:
		return new(*n)
	case *Lock:
		return new(*n)
	case *Delete:
		return new(*n)
	case *Values:
		return changed(n, func(c *Values) { mapEach(m, &c.Rows, m.row) })
	case *Generate:
		return changed(n, func(c *Generate) { mapEach(m, &c.Sources, func(s *Source) { m.one(&s.Expr) }) })
	case *Filter:
		return changed(n, func(c *Filter) { m.one(&c.Cond) })
	case *Project:
		return changed(n, func(c *Project) { m.list(&c.Exprs) })
	case *Join:
		return changed(n, func(c *Join) { m.one(&c.On) })
	case *Hash:
		return changed(n, func(c *Hash) { m.list(&c.Keys); m.list(&c.Probes) })
	case *Memoize:
		return changed(n, func(c *Memoize) { m.list(&c.Keys) })
	case *Sort:
		return changed(n, func(c *Sort) { m.order(&c.Keys); m.one(&c.Count); m.one(&c.Offset) })
	case *Limit:
		return changed(n, func(c *Limit) { m.one(&c.Count); m.one(&c.Offset); m.list(&c.Ties) })
	case *Distinct:
		return changed(n, func(c *Distinct) { m.list(&c.Keys) })
	case *Aggregate:
		return changed(n, func(c *Aggregate) { m.list(&c.Keys); m.calls(&c.Calls) })
	case *Window:
		return changed(n, m.window)
	case *Insert:
		return changed(n, m.insert)
	case *Update:
		return changed(n, func(c *Update) { m.target(&c.Target); m.assignments(&c.Assignments) })
	}
	panic("plan: unknown node")
}

// mapper replaces expressions where they stand, copying the slices that hold them.
type mapper func(Expr) Expr

func mapEach[T any](m mapper, list *[]T, each func(*T)) {
	if m == nil {
		return
	}
	*list = slices.Clone(*list)
	for i := range *list {
		each(&(*list)[i])
	}
}

func (m mapper) one(e *Expr) {
	if m != nil && *e != nil {
		*e = m(*e)
	}
}

func (m mapper) list(l *[]Expr)     { mapEach(m, l, m.one) }
func (m mapper) order(l *[]SortKey) { mapEach(m, l, func(k *SortKey) { m.one(&k.Expr) }) }
func (m mapper) target(t *Target)   { mapEach(m, &t.Checks, func(c *ViewCheck) { m.one(&c.Cond) }) }

// row is list for one of many rows, most of which stay as they are and need no copy.
func (m mapper) row(row *[]Expr) {
	copied := false
	for i, old := range *row {
		e := old
		m.one(&e)
		if e == old {
			continue
		}
		if !copied {
			*row, copied = slices.Clone(*row), true
		}
		(*row)[i] = e
	}
}

func (m mapper) assignments(a *Assignments) {
	m.list(&a.Subqueries)
	m.list(&a.Set)
}

func (m mapper) calls(l *[]*AggregateCall) {
	mapEach(m, l, func(p **AggregateCall) {
		*p = changed(*p, func(c *AggregateCall) { m.list(&c.Args); m.list(&c.Direct); m.order(&c.Order); m.one(&c.Filter) })
	})
}

// scan leaves IndexCond alone: it is never evaluated.
func (m mapper) scan(s *Scan) {
	mapEach(m, &s.Prefix, func(p *Match) { m.one(&p.Value) })
	m.list(&s.Lower.Values)
	m.list(&s.Upper.Values)
	m.one(&s.Filter)
}

func (m mapper) window(w *Window) {
	m.list(&w.Partition)
	m.order(&w.Order)
	m.calls(&w.Calls)
	for _, b := range []*FrameBound{&w.Frame.Start, &w.Frame.End} {
		m.one(&b.Offset)
		m.one(&b.Key)
		m.one(&b.Edge)
	}
}

func (m mapper) insert(n *Insert) {
	m.target(&n.Target)
	m.list(&n.Values)
	if n.OnConflict != nil {
		n.OnConflict = changed(n.OnConflict, func(c *OnConflict) { m.assignments(&c.Assignments); m.one(&c.Where) })
	}
}

// CallVolatility returns the greatest volatility in what an aggregate or a window function is given.
func CallVolatility(call *AggregateCall) catalog.Volatility {
	return NodeVolatility(&Aggregate{Input: &Values{}, Calls: []*AggregateCall{call}})
}

// NodeVolatility returns the greatest volatility in a tree. Writing or locking
// rows counts as volatile.
func NodeVolatility(n Node) catalog.Volatility {
	switch n.(type) {
	case *Insert, *Update, *Delete, *Lock:
		return catalog.Volatile
	}
	v := catalog.Immutable
	EachExpr(n, func(e Expr) { v = max(v, Volatility(e)) })
	for _, input := range Inputs(n) {
		v = max(v, NodeVolatility(input))
	}
	return v
}
