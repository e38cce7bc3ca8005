package plan

import (
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Children returns the expressions directly below e, but none of a Subquery's Plan.
func Children(e Expr) []Expr {
	switch e := e.(type) {
	case *Call:
		return e.Args
	case *Form:
		return e.Args
	case *Cast:
		return []Expr{e.Arg}
	case *Domain:
		return []Expr{e.Arg}
	case *Subquery:
		if e.Test != nil {
			return []Expr{e.Test}
		}
	}
	return nil
}

// WithChildren returns a copy of e with others in place of its Children.
func WithChildren(e Expr, children []Expr) Expr {
	switch e := e.(type) {
	case *Call:
		return changed(e, func(c *Call) { c.Args = children })
	case *Form:
		return changed(e, func(c *Form) { c.Args = children })
	case *Cast:
		return changed(e, func(c *Cast) { c.Arg = children[0] })
	case *Domain:
		return changed(e, func(c *Domain) { c.Arg = children[0] })
	case *Subquery:
		return changed(e, func(c *Subquery) { c.Test = children[0] })
	}
	return e
}

func changed[T any](p *T, change func(*T)) *T {
	c := *p
	change(&c)
	return &c
}

// MapChildren returns e with f applied to its Children; e itself if none changes.
func MapChildren(e Expr, f func(Expr) Expr) Expr {
	children := Children(e)
	var mapped []Expr
	for i, child := range children {
		if m := f(child); m != child {
			if mapped == nil {
				mapped = slices.Clone(children)
			}
			mapped[i] = m
		}
	}
	if mapped == nil {
		return e
	}
	return WithChildren(e, mapped)
}

// Replace substitutes what f returns for each outermost part of e for which it
// does not return nil.
func Replace(e Expr, f func(Expr) Expr) Expr {
	if e == nil {
		return nil
	}
	if r := f(e); r != nil {
		return r
	}
	return MapChildren(e, func(child Expr) Expr { return Replace(child, f) })
}

// Contains reports whether f holds for e or for anything among its descendants.
func Contains(e Expr, f func(Expr) bool) bool {
	return e != nil && (f(e) || slices.ContainsFunc(Children(e), func(c Expr) bool { return Contains(c, f) }))
}

// Same reports whether a and b are the same expression.
func Same(a, b Expr) bool {
	if a == b || a == nil || b == nil {
		return a == b
	}
	return a.Type().OID == b.Type().OID && sameNode(a, b) && slices.EqualFunc(Children(a), Children(b), Same)
}

// Index returns the position of the first of list that is the Same as e, or -1.
func Index(list []Expr, e Expr) int {
	return slices.IndexFunc(list, func(o Expr) bool { return Same(o, e) })
}

// Among reports whether one of list is the Same as e.
func Among(list []Expr, e Expr) bool { return Index(list, e) >= 0 }

func sameNode(a, b Expr) bool {
	switch a := a.(type) {
	case *Const:
		b, ok := b.(*Const)
		return ok && types.Identical(a.Value, b.Value)
	case *Param:
		b, ok := b.(*Param)
		return ok && a.Index == b.Index
	case *Column:
		b, ok := b.(*Column)
		return ok && a.ID == b.ID
	case *Operand:
		_, ok := b.(*Operand)
		return ok
	case *Call:
		b, ok := b.(*Call)
		return ok && a.Func.ID == b.Func.ID && a.Mode == b.Mode && a.Spread == b.Spread
	case *Cast:
		b, ok := b.(*Cast)
		return ok && a.Typmod == b.Typmod
	case *Domain:
		b, ok := b.(*Domain)
		return ok && a.Domain.ID == b.Domain.ID && a.Field == b.Field
	case *Form:
		b, ok := b.(*Form)
		return ok && a.Kind == b.Kind && a.Index == b.Index
	case *Subquery:
		b, ok := b.(*Subquery)
		return ok && a.Kind == b.Kind && a.Plan == b.Plan
	}
	return false
}

// Volatility returns the greatest volatility in e, its subqueries included.
func Volatility(e Expr) catalog.Volatility {
	v := catalog.Immutable
	Contains(e, func(e Expr) bool {
		switch e := e.(type) {
		case *Call:
			if !e.Immutable {
				v = max(v, e.Func.Volatility)
			}
		case *Cast:
			v = max(v, e.Volatility)
		case *Subquery:
			v = max(v, catalog.Stable, NodeVolatility(e.Plan))
		}
		return false
	})
	return v
}

// TypmodOf returns the modifier that all of e's values are known to fit.
func TypmodOf(e Expr) types.Typmod {
	switch e := e.(type) {
	case *Column:
		return e.Typmod
	case *Const:
		if e.FoldedCast != nil {
			return e.FoldedCast.Typmod
		}
	case *Cast:
		return e.Typmod
	case *Domain:
		return TypmodOf(e.Arg)
	case *Call:
		if e.Mode == NullIf {
			return TypmodOf(e.Args[0])
		}
	case *Subquery:
		if e.Kind == ArrayOfRows || e.Kind == Scalar && len(e.Columns) == 1 {
			return e.Columns[0].Typmod
		}
	case *Form:
		if e.Kind == FieldOf {
			return e.Args[0].Type().Fields[e.Index].Typmod
		}
		return CommonTypmod(Alternatives(e))
	}
	return types.NoTypmod
}

// Alternatives returns the arguments of which a form's value is one, or is made
// or taken unchanged. It returns none for a form that computes a new value.
func Alternatives(e *Form) []Expr {
	switch e.Kind {
	case Coalesce, Greatest, Least, MakeArray:
		return e.Args
	case Element, Slice:
		return e.Args[:1]
	case Case, SimpleCase:
		results := []Expr{e.Args[len(e.Args)-1]}
		for i := len(e.Args) - 2; i > 0; i -= 2 {
			results = append(results, e.Args[i])
		}
		return results
	}
	return nil
}

// CommonTypmod returns the modifier that all of exprs have, or none.
func CommonTypmod(exprs []Expr) types.Typmod {
	m := types.NoTypmod
	for i, e := range exprs {
		if next := TypmodOf(e); i == 0 {
			m = next
		} else if next != m {
			return types.NoTypmod
		}
	}
	return m
}

// Conjuncts splits a condition at its ANDs. A nil condition has none.
func Conjuncts(e Expr) (parts []Expr) {
	if f, ok := e.(*Form); ok && f.Kind == And {
		for _, arg := range f.Args {
			parts = append(parts, Conjuncts(arg)...)
		}
	} else if e != nil {
		parts = []Expr{e}
	}
	return parts
}

// Conjoin is the inverse of Conjuncts.
func Conjoin(parts []Expr) Expr {
	switch len(parts) {
	case 0:
		return nil
	case 1:
		return parts[0]
	}
	return &Form{Kind: And, Args: parts, T: types.Bool}
}

// HasSubquery reports whether any part of an expression is a subquery.
func HasSubquery(e Expr) bool {
	return Contains(e, func(e Expr) bool { _, ok := e.(*Subquery); return ok })
}

// AsComparison takes apart a comparison whose sides share their key encoding.
func AsComparison(e Expr) (left Expr, op fn.Comparison, right Expr) {
	c, ok := e.(*Call)
	if !ok || c.Mode != Operator || c.Func.Compares == fn.NoComparison {
		return nil, fn.NoComparison, nil
	}
	l, r := c.Args[0].Type(), c.Args[1].Type()
	if !types.SameKeys(l, r) || !l.Comparable() {
		return nil, fn.NoComparison, nil
	}
	return c.Args[0], c.Func.Compares, c.Args[1]
}
