package exec

import (
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

func (c *compiler) call(e *plan.Call) expr {
	if e.Func.Eval == nil {
		pgerr.Raise(pgerr.New(pgerrcode.FeatureNotSupported, "set-valued function called in context that cannot accept a set"))
	}
	c.note(e.Func.Volatility)
	switch e.Mode {
	case plan.AnyOf, plan.AllOf:
		return c.quantified(e)
	case plan.IsDistinct:
		return c.isDistinct(e)
	case plan.NullIf:
		return c.nullIf(e)
	}
	switch {
	case e.Spread:
		return c.spreadCall(e)
	case len(e.Args) == 2 && !e.Func.CalledOnNull:
		return c.binaryCall(e)
	}
	args := c.tuple(e.Args)
	return func(r *run) types.Value { return r.apply(e, args.eval(r)) }
}

// apply calls a function, unless it is strict and an argument is NULL.
func (r *run) apply(e *plan.Call, args []types.Value) types.Value {
	if !e.Func.CalledOnNull && hasNull(args) {
		return types.Null
	}
	call := fn.Call{Env: r.env, Site: e.Site}
	if slices.ContainsFunc(args, fn.IsLarge) {
		return r.computed(r.env.WithScratch(fn.StringBytes(args...), func() (types.Value, error) { return e.Func.Eval(call, args) }))
	}
	return r.computed(e.Func.Eval(call, args))
}

// binaryCall compiles a strict call with two arguments, as most operators are.
func (c *compiler) binaryCall(e *plan.Call) expr {
	left, right, at := c.expr(e.Args[0]), c.expr(e.Args[1]), c.scratch(2)
	eval, site := e.Func.Eval, e.Site
	return func(r *run) types.Value {
		a, b := left(r), right(r)
		if a.IsNull() || b.IsNull() {
			return types.Null
		}
		args := at.in(r)
		args[0], args[1] = a, b
		if fn.IsLarge(a) || fn.IsLarge(b) {
			return r.apply(e, args)
		}
		return r.computed(eval(fn.Call{Env: r.env, Site: site}, args))
	}
}

func (c *compiler) spreadCall(e *plan.Call) expr {
	args := c.tuple(e.Args)
	return func(r *run) types.Value {
		values := args.eval(r)
		last := len(values) - 1
		if values[last].IsNull() && e.Func.SpreadsNull {
			values[last] = types.NewList(args.types[last].Elem, nil)
		}
		if values[last].IsNull() || !e.Func.CalledOnNull && hasNull(values) {
			return types.Null
		}
		array := values[last].Array()
		site := &fn.Site{
			ArgTypes:   slices.Concat(args.types[:last], slices.Repeat([]*types.Type{array.Elem}, len(array.Values))),
			ResultType: e.Site.ResultType,
		}
		return r.computed(e.Func.Eval(fn.Call{Env: r.env, Site: site}, slices.Concat(values[:last], array.Values)))
	}
}

func (c *compiler) isDistinct(e *plan.Call) expr {
	args := c.tuple(e.Args)
	return func(r *run) types.Value {
		values := args.eval(r)
		if hasNull(values) {
			return types.NewBool(values[0].IsNull() != values[1].IsNull())
		}
		return not(r.apply(e, values))
	}
}

func (c *compiler) nullIf(e *plan.Call) expr {
	args := c.tuple(e.Args)
	return func(r *run) types.Value {
		values := args.eval(r)
		if first := values[0]; hasNull(values) || !r.apply(e, values).IsTrue() {
			return first
		}
		return types.Null
	}
}

// minHashedArray is the length from which hashing an array beats searching it.
const minHashedArray = 9

// arraySet holds the elements of an array that was searched twice in a row.
type arraySet struct {
	array *types.Array
	built bool
	set   valueSet
}

// quantified compiles op ANY (array) and op ALL (array).
func (c *compiler) quantified(e *plan.Call) expr {
	args, isAny := c.tuple(e.Args), e.Mode == plan.AnyOf
	left, elem := args.types[0], args.types[1].Elem
	hashable := (isAny && e.Func.Compares == fn.Equal || !isAny && e.Func.Compares == fn.NotEqual) &&
		elem != nil && types.SameKeys(left, elem) && left.Comparable()
	place := newState[arraySet](c)
	var compare func(a, b types.Value) int
	if hashable {
		compare = left.Comparer()
	}
	return func(r *run) types.Value {
		values := args.eval(r)
		if values[1].IsNull() {
			return types.Null
		}
		array := values[1].Array()
		if hashable && len(array.Values) >= minHashedArray {
			if s := place.in(r); s.holds(r, args.types[:1], array) {
				if isAny {
					return s.set.contains(r, args.types[:1], values[:1])
				}
				return not(s.set.contains(r, args.types[:1], values[:1]))
			}
		}
		d := verdict{decisive: isAny}
		for _, values[1] = range array.Values {
			r.tick()
			var holds types.Value
			if compare != nil && !hasNull(values) {
				holds = types.NewBool(e.Func.Compares.Holds(compare(values[0], values[1])))
			} else {
				holds = r.apply(e, values)
			}
			if d.add(holds) {
				break
			}
		}
		return d.result()
	}
}

// holds reports whether the set has the array's elements, which it does from
// the second time that it is asked. Its memory is not counted: it is less than
// the array's, and a stored expression keeps it beyond any statement.
func (s *arraySet) holds(r *run, of []*types.Type, array *types.Array) bool {
	if s.array != array {
		*s = arraySet{array: array}
		return false
	}
	if !s.built {
		uncounted := &run{env: &fn.Env{Context: r.env.Context}}
		for i := range array.Values {
			s.set.insert(uncounted, of, array.Values[i:i+1])
		}
		s.built = true
	}
	return true
}
