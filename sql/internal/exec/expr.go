package exec

import (
	"fmt"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// expr computes a value, or raises an error.
type expr func(*run) types.Value

func (c *compiler) exprs(list []plan.Expr) []expr {
	return lists.Map(list, c.expr)
}

// expr compiles e, and nil to nil.
func (c *compiler) expr(e plan.Expr) expr {
	switch e := e.(type) {
	case nil:
		return nil
	case *plan.Const:
		return func(*run) types.Value { return e.Value }
	case *plan.Param:
		return func(r *run) types.Value { return r.params[e.Index] }
	case *plan.Column:
		return c.read(int(e.ID))
	case *plan.Operand:
		return c.read(c.operand)
	}
	before := c.varying
	compiled := c.compound(e)
	if c.varying == before && !c.oneShot {
		return c.once(compiled)
	}
	return compiled
}

func (c *compiler) read(slot int) expr {
	c.varying++
	return func(r *run) types.Value { return r.frame[slot] }
}

// once keeps the value of an expression that is the same throughout a run. It
// is computed on first use, so a branch that is not taken raises nothing.
func (c *compiler) once(e expr) expr {
	slot := c.scratch(1).start
	return func(r *run) types.Value {
		if r.frame[slot].IsNull() {
			r.frame[slot] = e(r)
		}
		return r.frame[slot]
	}
}

func (c *compiler) note(v catalog.Volatility) {
	if v != catalog.Immutable {
		c.varying++
	}
}

func (c *compiler) compound(e plan.Expr) expr {
	switch e := e.(type) {
	case *plan.Call:
		// IMMUTABLE is only its author's promise, and the function may read tables.
		if c.stored && e.Func.User != nil {
			c.varying++
		}
		return c.call(e)
	case *plan.Cast:
		return c.cast(e)
	case *plan.Domain:
		return c.domain(e)
	case *plan.Form:
		return c.form(e)
	case *plan.Subquery:
		c.varying++
		return c.subquery(e)
	}
	panic(fmt.Sprintf("exec: unknown expression %T", e))
}

func (c *compiler) cast(e *plan.Cast) expr {
	c.note(e.Volatility)
	arg, convert := c.expr(e.Arg), e.Convert
	if convert == nil {
		return arg
	}
	return func(r *run) types.Value {
		v := arg(r)
		if v.IsNull() {
			return v
		}
		if fn.IsLarge(v) {
			return r.computed(r.env.WithScratch(fn.StringBytes(v), func() (types.Value, error) { return convert(r.env, v) }))
		}
		return r.computed(convert(r.env, v))
	}
}

// withOperand compiles expressions whose Operand is in the slot that it returns.
func (c *compiler) withOperand(compile func()) int {
	outer, slot := c.operand, c.scratch(1).start
	c.operand = slot
	compile()
	c.operand = outer
	return slot
}

func (c *compiler) domain(e *plan.Domain) expr {
	arg := c.expr(e.Arg)
	var checks []expr
	slot := c.withOperand(func() { checks = c.exprs(e.Checks) })
	verify := func(r *run, v types.Value) {
		if e.NotNull && v.IsNull() {
			pgerr.Raise(domainError(r.env, e.Domain, ""))
		}
		r.frame[slot] = v
		for i, check := range checks {
			if isFalse(check(r)) {
				pgerr.Raise(domainError(r.env, e.Domain, e.Names[i]))
			}
		}
	}
	if e.Elements {
		verify = forElements(verify)
	}
	if e.Field > 0 {
		verify = forField(e.Field-1, verify)
		if e.Type().Elem != nil {
			verify = forElements(verify)
		}
	}
	return func(r *run) types.Value {
		v := arg(r)
		verify(r, v)
		return v
	}
}

// verifier raises an error if a value is not in a domain.
type verifier = func(*run, types.Value)

func forElements(verify verifier) verifier {
	return func(r *run, array types.Value) {
		if array.IsNull() {
			return
		}
		for _, element := range array.Array().Values {
			r.tick()
			verify(r, element)
		}
	}
}

func forField(index int, verify verifier) verifier {
	return func(r *run, record types.Value) {
		if !record.IsNull() {
			verify(r, record.Record().Values[index])
		}
	}
}

// domainError reports a value that fails a constraint, or NOT NULL if it has no name.
func domainError(env *fn.Env, d *catalog.Domain, constraint string) error {
	name := resolve.ShortName(env, d)
	err := pgerr.New(pgerrcode.NotNullViolation, "domain %s does not allow null values", name)
	if constraint != "" {
		err = pgerr.New(pgerrcode.CheckViolation, `value for domain %s violates check constraint "%s"`, name, constraint)
	}
	err.Schema, err.DataType, err.Constraint = env.Catalog.SchemaName(d), d.Name, constraint
	return err
}

func isFalse(v types.Value) bool { return !v.IsNull() && !v.IsTrue() }
