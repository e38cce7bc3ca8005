package deparse

import (
	"slices"

	"github.com/dsql-local/dsql-local/sql/internal/pgcatalog"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
)

// Outside the Pretty style, an operator writes its own parentheses. In that
// style its parent does, where it must.

func (w *writer) open() { w.writeIf(w.Style != Pretty, "(") }

func (w *writer) close() { w.writeIf(w.Style != Pretty, ")") }

// operand prints a child of an operator or a cast.
func (w *writer) operand(e, parent plan.Expr, showCast bool) {
	enclose := w.Style == Pretty && !w.standsAlone(e, parent)
	w.writeIf(enclose, "(")
	w.expr(e, showCast)
	w.writeIf(enclose, ")")
}

// standsAlone reports whether PostgreSQL leaves e bare below parent. It knows
// only the precedence of arithmetic and of logic.
func (w *writer) standsAlone(e, parent plan.Expr) bool {
	if node := w.source.Syntax[e]; node != nil && !w.source.looksLikeCall(e) && node.GetGroupingFunc() == nil {
		return node.GetCollateClause() == nil && isForm(parent, plan.And, plan.Or, plan.Not)
	}
	if !w.source.isPlain(e) {
		return true
	}
	switch e := e.(type) {
	case *plan.Call:
		return callStandsAlone(e, parent)
	case *plan.Form:
		return formStandsAlone(e, parent)
	case *plan.Domain:
		return w.standsAlone(e.Arg, e)
	case *plan.Cast:
		return callsFunction(e) || w.standsAlone(e.Arg, e)
	}
	return true
}

// callsFunction tells a cast that pg_cast gives a function from one that only
// relabels its value or goes through text.
func callsFunction(e *plan.Cast) bool {
	return e.Typmod >= 0 || e.Arg.Type() != e.T && pgcatalog.CastIsFunction(e.Arg.Type().OID, e.T.OID)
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

// chains reports whether left needs no parentheses as the left operand of e,
// because the two operators group from the left at the same precedence.
func chains(left, e *plan.Call) bool {
	if left.Mode != plan.Operator || e.Mode != plan.Operator || len(left.Args) != 2 || len(e.Args) != 2 {
		return false
	}
	return arithmeticRank(e) > 0 && arithmeticRank(left) == arithmeticRank(e) || e.Func.Name == "||" && left.Func.Name == "||"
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
	f, ok := e.(*plan.Form)
	return ok && slices.Contains(kinds, f.Kind)
}
