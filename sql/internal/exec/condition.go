package exec

import (
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// test reports whether a condition is true, and so need not tell false from NULL.
type test func(*run) bool

func (c *compiler) tests(list []plan.Expr) []test {
	return lists.Map(list, c.test)
}

func (c *compiler) test(e plan.Expr) test {
	if f, ok := e.(*plan.Form); ok && (f.Kind == plan.And || f.Kind == plan.Or) {
		tests, decisive := c.tests(f.Args), f.Kind == plan.Or
		return func(r *run) bool {
			for _, holds := range tests {
				if holds(r) == decisive {
					return decisive
				}
			}
			return !decisive
		}
	}
	if left, op, right := plan.AsComparison(e); op != fn.NoComparison {
		return c.comparisonTest(left, op, right)
	}
	value := c.expr(e)
	return func(r *run) bool { return value(r).IsTrue() }
}

func (c *compiler) comparisonTest(left plan.Expr, op fn.Comparison, right plan.Expr) test {
	compare, first, second := left.Type().Comparer(), c.expr(left), c.expr(right)
	column, isColumn := left.(*plan.Column)
	constant, isConstant := right.(*plan.Const)
	if isColumn && isConstant && !constant.Value.IsNull() {
		id, b := column.ID, constant.Value
		return func(r *run) bool {
			a := r.frame[id]
			return !a.IsNull() && op.Holds(compare(a, b))
		}
	}
	return func(r *run) bool {
		a, b := first(r), second(r)
		return !a.IsNull() && !b.IsNull() && op.Holds(compare(a, b))
	}
}

// verdict folds booleans as OR does if decisive is true, and else as AND does.
type verdict struct{ decisive, decided, unknown bool }

// add takes one more boolean, and reports whether the result is now certain.
func (d *verdict) add(v types.Value) bool {
	if v.IsNull() {
		d.unknown = true
	} else if v.IsTrue() == d.decisive {
		d.decided = true
	}
	return d.decided
}

func (d *verdict) result() types.Value {
	if d.unknown && !d.decided {
		return types.Null
	}
	return types.NewBool(d.decided == d.decisive)
}

func not(v types.Value) types.Value {
	if v.IsNull() {
		return v
	}
	return types.NewBool(!v.IsTrue())
}

func (c *compiler) connective(e *plan.Form) expr {
	args, decisive := c.exprs(e.Args), e.Kind == plan.Or
	return func(r *run) types.Value {
		d := verdict{decisive: decisive}
		for _, arg := range args {
			if d.add(arg(r)) {
				break
			}
		}
		return d.result()
	}
}

// predicate compiles the forms that are spelled with IS.
func (c *compiler) predicate(e *plan.Form) expr {
	arg, is := c.expr(e.Args[0]), predicates[e.Kind]
	if e.Args[0].Type().IsComposite() {
		is = rowPredicates[e.Kind]
	}
	return func(r *run) types.Value { return types.NewBool(is(arg(r))) }
}

var predicates = map[plan.FormKind]func(types.Value) bool{
	plan.IsNull:     types.Value.IsNull,
	plan.IsNotNull:  isNotNull,
	plan.IsTrue:     types.Value.IsTrue,
	plan.IsNotTrue:  func(v types.Value) bool { return !v.IsTrue() },
	plan.IsFalse:    isFalse,
	plan.IsNotFalse: func(v types.Value) bool { return !isFalse(v) },
}

var rowPredicates = map[plan.FormKind]func(types.Value) bool{
	plan.IsNull:    func(v types.Value) bool { return v.IsNull() || !slices.ContainsFunc(v.Record().Values, isNotNull) },
	plan.IsNotNull: func(v types.Value) bool { return !v.IsNull() && !hasNull(v.Record().Values) },
}

func isNotNull(v types.Value) bool { return !v.IsNull() }

// rowCompare lets the first pair of fields that is unequal, or else the last, decide.
func (c *compiler) rowCompare(e *plan.Form) expr {
	type field struct {
		call *plan.Call
		args *tuple
	}
	fields := make([]field, len(e.Args))
	for i, arg := range e.Args {
		call := arg.(*plan.Call)
		c.note(call.Func.Volatility)
		fields[i] = field{call, c.tuple(call.Args)}
	}
	return func(r *run) types.Value {
		for i, f := range fields {
			args := f.args.eval(r)
			if hasNull(args) {
				return types.Null
			}
			if i == len(fields)-1 || !equalOperands(r, f.call, args) {
				return r.apply(f.call, args)
			}
		}
		return types.Null
	}
}

// equalOperands reports whether the operands of an ordering operator are equal.
func equalOperands(r *run, order *plan.Call, args []types.Value) bool {
	if left, op, _ := plan.AsComparison(order); op != fn.NoComparison {
		return left.Type().Compare(args[0], args[1]) == 0
	}
	for _, equal := range r.env.Registry.Operators("=") {
		if slices.Equal(equal.Args, order.Func.Args) {
			return pgerr.Must(equal.Eval(fn.Call{Env: r.env, Site: order.Site}, args)).IsTrue()
		}
	}
	panic(pgerr.New(pgerrcode.FeatureNotSupported, "could not determine interpretation of row comparison operator %s", order.Func.Name))
}
