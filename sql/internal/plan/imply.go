package plan

import (
	"slices"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Implies reports whether every row that meets all of conds meets goal, as far as
// simple reasoning shows. It decides whether a partial index holds a query's rows.
func Implies(conds []Expr, goal Expr) bool {
	if f, ok := goal.(*Form); ok && f.Kind == And {
		return !slices.ContainsFunc(f.Args, func(part Expr) bool { return !Implies(conds, part) })
	} else if ok && f.Kind == Or && slices.ContainsFunc(f.Args, func(part Expr) bool { return Implies(conds, part) }) {
		return true
	}
	return slices.ContainsFunc(conds, func(cond Expr) bool {
		if f, ok := cond.(*Form); ok && f.Kind == Or {
			return !slices.ContainsFunc(f.Args, func(branch Expr) bool { return !Implies(Conjuncts(branch), goal) })
		}
		return impliesAtom(cond, goal)
	})
}

func impliesAtom(cond, goal Expr) bool {
	if Same(cond, goal) {
		return true
	}
	if f, ok := goal.(*Form); ok && f.Kind == IsNotNull && !f.Args[0].Type().IsComposite() {
		return NullWhen(cond, func(e Expr) bool { return Same(e, f.Args[0]) })
	}
	have, want := asRestriction(cond), asRestriction(goal)
	if have.op == fn.NoComparison || want.op == fn.NoComparison || !Same(have.subject, want.subject) {
		return false
	}
	compare := have.subject.Type().Compare
	// Whichever of its values the condition holds for, one of the goal's must follow.
	return !slices.ContainsFunc(have.values, func(a types.Value) bool {
		return !slices.ContainsFunc(want.values, func(b types.Value) bool { return follows(have.op, want.op, compare(a, b)) })
	})
}

// follows reports whether x have a implies x want b, where order compares a with b.
func follows(have, want fn.Comparison, order int) bool {
	switch have {
	case fn.Equal:
		return want.Holds(order)
	case fn.NotEqual:
		return want == fn.NotEqual && order == 0
	case fn.Greater, fn.GreaterOrEqual:
		return follows(have.Mirror(), want.Mirror(), -order)
	}
	if want == fn.LessOrEqual || have == fn.Less && (want == fn.Less || want == fn.NotEqual) {
		return order <= 0
	}
	return (want == fn.Less || want == fn.NotEqual) && order < 0
}

// restriction says that subject op v holds for one of some constants.
type restriction struct {
	subject Expr
	op      fn.Comparison
	values  []types.Value
}

func asRestriction(e Expr) restriction {
	if f, ok := e.(*Form); ok && f.Kind == Not {
		return restriction{f.Args[0], fn.Equal, []types.Value{types.NewBool(false)}}
	} else if c, ok := e.(*Column); ok {
		return restriction{c, fn.Equal, []types.Value{types.NewBool(true)}}
	}
	if left, array := AsMembership(e); left != nil {
		if c, ok := array.(*Const); ok && !c.Value.IsNull() {
			return restriction{left, fn.Equal, slices.DeleteFunc(slices.Clone(c.Value.Array().Values), types.Value.IsNull)}
		}
	}
	left, op, right := AsComparison(e)
	if _, ok := left.(*Const); ok {
		left, op, right = right, op.Mirror(), left
	}
	if c, ok := right.(*Const); ok && !c.Value.IsNull() {
		return restriction{left, op, []types.Value{c.Value}}
	}
	return restriction{}
}

// AsMembership takes apart left = ANY (array), where the two share their key encoding.
func AsMembership(e Expr) (left, array Expr) {
	c, ok := e.(*Call)
	if !ok || c.Mode != AnyOf || c.Func.Compares != fn.Equal || !types.SameKeys(c.Args[0].Type(), c.Args[1].Type().Elem) {
		return nil, nil
	}
	return c.Args[0], c.Args[1]
}

// NullWhen reports whether e is sure to be NULL when the parts that isNull picks are.
func NullWhen(e Expr, isNull func(Expr) bool) bool {
	if isNull(e) {
		return true
	}
	switch e := e.(type) {
	case *Call:
		strict := !e.Func.CalledOnNull && (e.Mode == Function || e.Mode == Operator)
		return strict && slices.ContainsFunc(e.Args, func(arg Expr) bool { return NullWhen(arg, isNull) })
	case *Cast:
		return NullWhen(e.Arg, isNull)
	case *Form:
		return e.Kind == Not && NullWhen(e.Args[0], isNull)
	}
	return false
}
