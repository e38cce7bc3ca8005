package exec

import (
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/fn/arrayfn"
	"github.com/dsql-local/dsql-local/sql/internal/fn/jsonfn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

func (c *compiler) form(e *plan.Form) expr {
	switch e.Kind {
	case plan.And, plan.Or:
		return c.connective(e)
	case plan.Not:
		arg := c.expr(e.Args[0])
		return func(r *run) types.Value { return not(arg(r)) }
	case plan.IsNull, plan.IsNotNull, plan.IsTrue, plan.IsNotTrue, plan.IsFalse, plan.IsNotFalse:
		return c.predicate(e)
	case plan.Case:
		return c.branches(e.Args)
	case plan.SimpleCase:
		return c.simpleCase(e)
	case plan.Coalesce:
		return c.coalesce(e)
	case plan.RowCompare:
		return c.rowCompare(e)
	}
	args, combine := c.tuple(e.Args), combiner(e)
	return func(r *run) types.Value { return r.computed(combine(args.eval(r)), nil) }
}

// branches compiles pairs of a condition and a result, and then an ELSE.
func (c *compiler) branches(args []plan.Expr) expr {
	conditions, results := make([]test, len(args)/2), make([]expr, len(args)/2)
	for i := range conditions {
		conditions[i], results[i] = c.test(args[2*i]), c.expr(args[2*i+1])
	}
	otherwise := c.expr(args[len(args)-1])
	return func(r *run) types.Value {
		for i, holds := range conditions {
			if holds(r) {
				return results[i](r)
			}
		}
		return otherwise(r)
	}
}

func (c *compiler) simpleCase(e *plan.Form) expr {
	operand := c.expr(e.Args[0])
	var choose expr
	slot := c.withOperand(func() { choose = c.branches(e.Args[1:]) })
	return func(r *run) types.Value {
		r.frame[slot] = operand(r)
		return choose(r)
	}
}

func (c *compiler) coalesce(e *plan.Form) expr {
	args := c.exprs(e.Args)
	return func(r *run) types.Value {
		for _, arg := range args {
			if v := arg(r); !v.IsNull() {
				return v
			}
		}
		return types.Null
	}
}

// combiner returns the function of a form that evaluates all its arguments.
func combiner(e *plan.Form) func(args []types.Value) types.Value {
	switch e.Kind {
	case plan.Greatest:
		return func(args []types.Value) types.Value { return extreme(e.T, fn.Greater, args) }
	case plan.Least:
		return func(args []types.Value) types.Value { return extreme(e.T, fn.Less, args) }
	case plan.MakeArray:
		if len(e.Args) > 0 && e.Args[0].Type().Elem != nil && e.T.Elem.Elem == nil {
			return func(args []types.Value) types.Value { return pgerr.Must(arrayfn.Stack(e.T.Elem, args)) }
		}
		return func(args []types.Value) types.Value { return types.NewList(e.T.Elem, slices.Clone(args)) }
	case plan.MakeRow:
		return func(args []types.Value) types.Value { return types.NewRecord(e.T, slices.Clone(args)) }
	case plan.FieldOf:
		return func(args []types.Value) types.Value {
			if args[0].IsNull() {
				return types.Null
			}
			return field(args[0].Record(), e)
		}
	case plan.Element:
		if e.Args[0].Type() == types.JSONB {
			return func(args []types.Value) types.Value { return jsonfn.Element(args[0], args[1:]) }
		}
		return func(args []types.Value) types.Value { return arrayfn.Element(args[0], args[1:]) }
	case plan.Slice:
		return func(args []types.Value) types.Value { return arrayfn.Slice(args[0], args[1:]) }
	case plan.SetElement:
		last := len(e.Args) - 1
		return func(args []types.Value) types.Value {
			return pgerr.Must(jsonfn.SetElement(args[0], args[1:last], args[last]))
		}
	}
	panic(fmt.Sprintf("exec: unknown form %d", e.Kind))
}

// extreme returns the first of the values that no other beats, ignoring NULLs.
func extreme(t *types.Type, beats fn.Comparison, values []types.Value) (best types.Value) {
	for _, v := range values {
		if best.IsNull() || !v.IsNull() && beats.Holds(t.Compare(v, best)) {
			best = v
		}
	}
	return best
}

// field reads a field of a record. A function may have altered a table since the
// plan was made, so that its rows have other fields.
func field(r *types.Record, e *plan.Form) types.Value {
	if t := r.Type; t.Category == types.CategoryComposite && (e.Index >= len(t.Fields) || t.Fields[e.Index].Type.OID != e.T.OID) {
		pgerr.Raise(pgerr.New(pgerrcode.DatatypeMismatch, "attribute %d of type %s has wrong type", e.Index+1, t))
	}
	return r.Values[e.Index]
}
