package optimize

import (
	"slices"

	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/types"
)

// matcher turns an access's conditions into the bounds of its index.
type matcher struct {
	*optimizer
	*access
	// own are the columns of the table, which a bound cannot read.
	own plan.ColumnSet
}

func (m matcher) isKnown(e plan.Expr) bool { return !plan.Reads(e).Meets(m.own) }

// take offers each condition to use, until it returns true. If it also says that
// the bounds stand for the condition exactly, that is no longer tested.
func (m matcher) take(use func(e plan.Expr) (used, exact bool)) bool {
	for i, c := range m.rest {
		if c.volatile {
			continue
		}
		if used, exact := use(c.expr); used {
			if !plan.Among(exprsOf(m.served), c.expr) {
				m.served = append(m.served, c)
			}
			if exact {
				m.rest = slices.Delete(m.rest, i, i+1)
			}
			return true
		}
	}
	return false
}

// compares reads e as key op value.
func (m matcher) compares(e, key plan.Expr) (fn.Comparison, plan.Expr) {
	left, op, right := plan.AsComparison(m.widened(e))
	switch {
	case op == fn.NoComparison:
	case plan.Same(bare(left), key) && m.isKnown(right):
		return op, right
	case plan.Same(bare(right), key) && m.isKnown(left):
		return op.Mirror(), left
	}
	return fn.NoComparison, nil
}

// fix adds a Match for the next key, if some condition gives one.
func (m matcher) fix(key plan.Expr) bool {
	for _, find := range []func(e, key plan.Expr) (match *plan.Match, exact bool){m.equal, m.oneOf} {
		if m.take(func(e plan.Expr) (bool, bool) {
			match, exact := find(e, key)
			if match != nil {
				m.scan.Prefix = append(m.scan.Prefix, *match)
			}
			return match != nil, exact
		}) {
			return true
		}
	}
	return false
}

func (m matcher) equal(e, key plan.Expr) (*plan.Match, bool) {
	if op, value := m.compares(e, key); op == fn.Equal {
		return &plan.Match{Value: value}, true
	}
	f, _ := e.(*plan.Form)
	switch {
	case plan.Same(e, key):
		return &plan.Match{Value: constant(types.Bool, types.NewBool(true))}, true
	case f == nil || len(f.Args) != 1 || !plan.Same(bare(f.Args[0]), key):
	case f.Kind == plan.IsNull:
		return &plan.Match{}, true
	case f.Kind == plan.Not:
		return &plan.Match{Value: constant(types.Bool, types.NewBool(false))}, true
	}
	return nil, false
}

// oneOf matches IN, ANY, and an OR each of whose branches fixes the key. Only one
// key of an index is matched so: several lists would multiply.
func (m matcher) oneOf(e, key plan.Expr) (*plan.Match, bool) {
	if slices.ContainsFunc(m.scan.Prefix, func(p plan.Match) bool { return p.Any }) {
		return nil, false
	}
	if left, array := plan.AsMembership(e); left != nil && plan.Same(bare(left), key) && m.isKnown(array) {
		return &plan.Match{Value: array, Any: true}, true
	}
	or, ok := e.(*plan.Form)
	if !ok || or.Kind != plan.Or {
		return nil, false
	}
	values := m.branchValues(or.Args, key, fn.Equal)
	if values == nil {
		return nil, false
	}
	return &plan.Match{Value: &plan.Form{Kind: plan.MakeArray, Args: values, T: key.Type().ArrayOf()}, Any: true}, false
}

// branchValues returns the first plain value with which each branch of an OR compares
// a key in one of some ways. It returns nil if some branch has none.
func (m matcher) branchValues(branches []plan.Expr, key plan.Expr, ways ...fn.Comparison) (values []plan.Expr) {
	for i, branch := range branches {
		for _, part := range plan.Conjuncts(branch) {
			if op, value := m.compares(part, key); slices.Contains(ways, op) && isPlainValue(value) {
				values = append(values, value)
				break
			}
		}
		if len(values) == i {
			return nil
		}
	}
	return values
}

// isPlainValue reports whether e can be evaluated early without risk of an error.
func isPlainValue(e plan.Expr) bool { return len(plan.Children(bare(e))) == 0 && !plan.HasSubquery(e) }

// bound sets the range of the keys that follow the prefix.
func (m matcher) bound(keys []indexKey) {
	var implied []cond
	for _, c := range m.rest {
		for _, e := range m.impliedBounds(c.expr, keys[0].expr) {
			implied = append(implied, newCond(e))
		}
	}
	m.rest = append(m.rest, implied...)
	m.boundEnd(&m.scan.Lower, keys, fn.Greater, fn.GreaterOrEqual, plan.Greatest)
	m.boundEnd(&m.scan.Upper, keys, fn.Less, fn.LessOrEqual, plan.Least)
	m.rest = without(m.rest, implied)
}

func (m matcher) boundEnd(end *plan.Bound, keys []indexKey, strict, inclusive fn.Comparison, tightest plan.FormKind) {
	var values []plan.Expr
	bounding := lists.Filter(m.rest, func(c cond) bool {
		op, value := m.compares(c.expr, keys[0].expr)
		isBound := (op == strict || op == inclusive) && !c.volatile && !plan.HasSubquery(value)
		if isBound {
			values = append(values, value)
		}
		return isBound
	})
	// Of several bounds the tightest limits the scan, and all are still tested.
	if len(values) > 1 {
		*end = plan.Bound{Values: []plan.Expr{&plan.Form{Kind: tightest, Args: values, T: values[0].Type()}}, Inclusive: true}
		m.served = append(m.served, bounding...)
		return
	}
	m.take(func(e plan.Expr) (used, exact bool) {
		fields := []plan.Expr{e}
		// DSQL tests a row comparison on every row, and EXPLAIN must show what that reads.
		if f, ok := e.(*plan.Form); ok && f.Kind == plan.RowCompare && !m.Explain {
			fields = f.Args
		}
		for i, field := range fields[:min(len(fields), len(keys))] {
			op, value := m.compares(field, keys[i].expr)
			if op != strict && op != inclusive {
				break
			}
			*end = plan.Bound{Values: append(end.Values, value), Inclusive: op == inclusive || len(fields) > 1}
		}
		return len(end.Values) > 0, len(fields) == 1
	})
}
