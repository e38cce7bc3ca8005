package optimize

import (
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/types"
)

// positive brings out the comparisons that a condition spells in other ways, such as
// NOT (a > b) and (a = b) = true. They can then drive a join or an index.
func (o *optimizer) positive(e plan.Expr) plan.Expr { return o.withSign(e, false) }

// withSign returns a condition that has the value of e, or if negated that of NOT e.
func (o *optimizer) withSign(e plan.Expr, negated bool) plan.Expr {
	switch e := e.(type) {
	case *plan.Form:
		if e.Kind == plan.Not {
			return o.withSign(e.Args[0], !negated)
		}
		if e.Kind == plan.And && !negated || e.Kind == plan.Or && negated {
			parts := make([]plan.Expr, len(e.Args))
			for i, arg := range e.Args {
				parts[i] = o.withSign(arg, negated)
			}
			return plan.Conjoin(parts)
		}
	case *plan.Call:
		if e.Mode != plan.Operator || e.Func.Compares == fn.NoComparison {
			break
		}
		wanted := e.Func.Compares
		if negated {
			wanted = wanted.Negation()
		}
		for i, arg := range e.Args {
			if c, ok := arg.(*plan.Const); ok && c.T == types.Bool && !c.Value.IsNull() && (wanted == fn.Equal || wanted == fn.NotEqual) {
				return o.withSign(e.Args[1-i], c.Value.Bool() != (wanted == fn.Equal))
			}
		}
		if !negated || wanted == fn.NotEqual {
			break
		}
		if operator := o.env.Registry.ExactOperator(wanted.String(), e.Func.Args...); operator != nil {
			opposite := *e
			opposite.Func = operator
			return &opposite
		}
	}
	if negated {
		return &plan.Form{Kind: plan.Not, Args: []plan.Expr{e}, T: types.Bool}
	}
	return e
}
