package deparse

import "github.com/dsql-local/dsql-local/sql/internal/plan"

// Outside the Pretty style, an operator writes its own parentheses. In that
// style its parent does, where it must.

func (w *writer) open() {
	if w.Style != Pretty {
		w.write("(")
	}
}

func (w *writer) close() {
	if w.Style != Pretty {
		w.write(")")
	}
}

// operand prints a child of an operator or a cast.
func (w *writer) operand(e, parent plan.Expr, showCast bool) {
	if w.Style != Pretty || w.standsAlone(e, parent) {
		w.expr(e, showCast)
		return
	}
	w.write("(")
	w.expr(e, showCast)
	w.write(")")
}

// standsAlone reports whether PostgreSQL leaves e bare below parent. It knows
// only the precedence of arithmetic and of logic.
func (w *writer) standsAlone(e, parent plan.Expr) bool {
	switch e := e.(type) {
	case *plan.Call:
		return callStandsAlone(e, parent)
	case *plan.Form:
		return formStandsAlone(e, parent)
	case *plan.Domain:
		return w.standsAlone(e.Arg, e)
	case *plan.Cast:
		return w.callsFunction(e) || w.standsAlone(e.Arg, e)
	}
	return true
}

// callsFunction tells a cast that pg_cast gives a function from one that only
// relabels its value or goes through text.
func (w *writer) callsFunction(e *plan.Cast) bool {
	c := w.Env.Registry.Cast(e.Arg.Type(), e.T)
	return e.Typmod >= 0 || c != nil && c.Convert != nil
}

func callStandsAlone(e *plan.Call, parent plan.Expr) bool {
	switch e.Mode {
	case plan.Function, plan.NullIf:
		return true
	case plan.AnyOf, plan.AllOf:
		return false
	}
	if outer, ok := parent.(*plan.Call); ok {
		own, other := arithmeticRank(e), arithmeticRank(outer)
		return own > 0 && other > 0 && (own > other || own == other && outer.Args[0] == e)
	}
	return isForm(parent, plan.And, plan.Or, plan.Not)
}

func arithmeticRank(e *plan.Call) int {
	if e.Mode != plan.Operator || len(e.Args) != 2 {
		return 0
	}
	switch e.Func.Name {
	case "+", "-":
		return 1
	case "*", "/", "%":
		return 2
	}
	return 0
}

func formStandsAlone(e *plan.Form, parent plan.Expr) bool {
	switch e.Kind {
	case plan.And, plan.Not:
		return isForm(parent, plan.And, plan.Or)
	case plan.Or:
		return isForm(parent, plan.Or)
	case plan.RowCompare:
		return false
	}
	return tests[e.Kind] == "" || isForm(parent, plan.And, plan.Or, plan.Not)
}

func isForm(e plan.Expr, kinds ...plan.FormKind) bool {
	if f, ok := e.(*plan.Form); ok {
		for _, kind := range kinds {
			if f.Kind == kind {
				return true
			}
		}
	}
	return false
}
