package optimize

import (
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// The body of a function in LANGUAGE sql takes the place of its call, under PostgreSQL's
// conditions. An index or a hash table can then serve what the body compares.

const (
	// Bodies that each call the next one twice double a statement at each level. So calls
	// stay calls once maxInlined expressions of bodies are bound, or maxInliningDepth are open.
	maxInlined       = 10_000
	maxInliningDepth = 8
	// maxRepeatedSteps is the size of an argument that a body may compute more than once.
	maxRepeatedSteps = 10
)

// inlineValue returns what a call computes, if its function's body is one expression. Otherwise
// it returns the call, whose arguments have been folded.
func (o *optimizer) inlineValue(call *plan.Call) plan.Expr {
	f := call.Func.User
	if call.Type().IsComposite() || slices.ContainsFunc(call.Args, isRooted) {
		return call
	}
	body := o.bodyOf(f)
	if body == nil {
		return call
	}
	value := body.OnlyValue()
	if value == nil || value.Type() != call.Type() || plan.Volatility(value) > f.Volatility || f.Strict && !isStrict(value) {
		return call
	}
	for i, arg := range call.Args {
		uses := count(value, func(e plan.Expr) bool { p, ok := e.(*plan.Param); return ok && p.Index == i })
		if uses == 0 && f.Strict || uses > 1 && !isRepeatable(arg) {
			return call
		}
	}
	if plan.TypmodOf(value) != types.NoTypmod { // A function's result has no modifier.
		value = &plan.Cast{Arg: value, T: value.Type(), Typmod: types.NoTypmod, Volatility: catalog.Immutable}
	}
	defer o.enterBody(f, body)()
	return o.fold(substitution{args: call.Args}.expr(value))
}

// inlineRows returns the simplified query that stands for a function in FROM, or nil.
func (o *optimizer) inlineRows(n *plan.Generate) plan.Node {
	source := n.Sources[0]
	call, isCall := source.Expr.(*plan.Call)
	if !isCall || call.Func.User == nil || len(n.Sources) > 1 || n.Ordinality != 0 || !plan.IsOneRow(n.Input) {
		return nil
	}
	f := call.Func.User
	declaresFields := f.Result.RowOf != 0 || len(call.Func.Columns) > 1
	if !f.ReturnsSet || f.Strict || f.Volatility == catalog.Volatile || call.Type().IsComposite() && (!source.Expand || !declaresFields) {
		return nil
	}
	if slices.ContainsFunc(call.Args, isRooted) {
		return nil
	}
	args := lists.Map(call.Args, o.fold)
	if slices.ContainsFunc(args, func(arg plan.Expr) bool { return !isRepeatable(arg) }) {
		return nil
	}
	body := o.bodyOf(f)
	if body == nil || body.Volatile || len(body.Output) != len(source.Columns) {
		return nil
	}
	outputs := make([]plan.Expr, len(body.Output))
	for i, out := range body.Output {
		if out.Type != o.stmt.Columns[source.Columns[i]].Type {
			return nil
		}
		outputs[i] = &plan.Column{ID: out.Column, T: out.Type, Typmod: types.NoTypmod}
	}
	o.stmt.Columns = body.Columns
	defer o.enterBody(f, body)()
	query := substitution{args, map[*plan.CTE]*plan.CTE{}}.node(body.Root)
	return o.simplify(&plan.Project{Input: query, Columns: source.Columns, Exprs: outputs})
}

// bodyOf binds the body of a user's function. It returns nil if the call must stay a call.
func (o *optimizer) bodyOf(f *catalog.Function) *plan.Statement {
	if f.Language != catalog.SQL || f.SecurityDefiner || len(f.Settings) > 0 {
		return nil
	}
	if o.inlined > maxInlined || len(o.inlining) == maxInliningDepth || slices.Contains(o.inlining, f.ID) {
		return nil
	}
	body := pgerr.Must(bind.InlinedBody(o.env, f, o.stmt.Columns))
	if body == nil {
		return nil
	}
	o.inlined += body.Expressions
	// A literal such as 'now' is read anew for each query, and a plan may serve many.
	if o.inlined > maxInlined || body.Writes || body.Locks || body.Private {
		return nil
	}
	return body
}

// isRooted reports whether an argument cannot move into a body. A subquery would be planned
// twice, and a CASE of the body would take an operand for its own.
func isRooted(arg plan.Expr) bool {
	return plan.HasSubquery(arg) || plan.Contains(arg, func(e plan.Expr) bool { _, ok := e.(*plan.Operand); return ok })
}

// enterBody makes a body part of the statement, which then needs its privileges too.
func (o *optimizer) enterBody(f *catalog.Function, body *plan.Statement) (leave func()) {
	o.stmt.Access = append(o.stmt.Access, body.Access...)
	o.stmt.Expressions += body.Expressions
	o.inlining = append(o.inlining, f.ID)
	return func() { o.inlining = o.inlining[:len(o.inlining)-1] }
}

// isStrict reports whether e is NULL whenever one of its parameters is.
func isStrict(e plan.Expr) bool {
	return !plan.Contains(e, func(e plan.Expr) bool {
		switch e := e.(type) {
		case *plan.Const, *plan.Param, *plan.Cast:
			return false
		case *plan.Call:
			return e.Func.CalledOnNull || e.Spread || e.Mode != plan.Function && e.Mode != plan.Operator
		case *plan.Form:
			return e.Kind != plan.Not && e.Kind != plan.FieldOf
		}
		return true
	})
}

// isRepeatable reports whether computing an argument again gives the same value, and soon.
func isRepeatable(arg plan.Expr) bool {
	callsUser := plan.Contains(arg, func(e plan.Expr) bool { c, ok := e.(*plan.Call); return ok && c.Func.User != nil })
	steps := count(arg, func(e plan.Expr) bool { return len(plan.Children(e)) > 0 })
	return !callsUser && steps <= maxRepeatedSteps && plan.Volatility(arg) != catalog.Volatile
}

// substitution puts a call's arguments in the place of a body's parameters.
type substitution struct {
	args []plan.Expr
	ctes map[*plan.CTE]*plan.CTE
}

func (s substitution) expr(e plan.Expr) plan.Expr {
	switch e := e.(type) {
	case *plan.Param:
		return s.args[e.Index]
	case *plan.Subquery:
		sub := *e
		sub.Plan = s.node(e.Plan)
		return plan.MapChildren(&sub, s.expr)
	}
	return plan.MapChildren(e, s.expr)
}

func (s substitution) node(n plan.Node) plan.Node {
	n = plan.MapInputs(plan.MapExprs(n, s.expr), s.node)
	scan, ok := n.(*plan.CTEScan)
	if !ok {
		return n
	}
	if s.ctes[scan.CTE] == nil {
		cte := *scan.CTE
		cte.Plan = s.node(cte.Plan)
		cte.Free = plan.Free(cte.Plan).List()
		s.ctes[scan.CTE] = &cte
	}
	scan.CTE = s.ctes[scan.CTE]
	return scan
}
