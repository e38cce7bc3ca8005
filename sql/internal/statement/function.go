package statement

import (
	"errors"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Calls of users' functions may nest to a total weight of maxCallWeight. A call
// weighs more the larger its body's plan is, because that takes stack too.
const (
	maxCallWeight  = 2000
	slotsPerWeight = 64
)

// maxBodies bounds a session's compiled bodies. A polymorphic function has
// one for each plan that calls it.
const maxBodies = 1000

// errFirstRow stops a query of which only the first row is wanted.
var errFirstRow = errors.New("the first row is enough")

// RunFunction implements fn.Session.
func (c *Context) RunFunction(f *catalog.Function, _ fn.Call, args []types.Value, yield RowFunc) error {
	if !f.SecurityDefiner && len(f.Settings) == 0 {
		return c.call(f, args, yield)
	}
	// The rows are held until the caller's settings are back in force.
	held := HeldRows{Context: c}
	leave, err := c.Settings.Enter(f)
	if err == nil {
		err = c.call(f, args, held.Add)
	}
	leave()
	c.Refresh()
	if err != nil {
		return err
	}
	return held.Replay(yield)
}

// call runs a function's body in a context of its own.
func (c *Context) call(f *catalog.Function, args []types.Value, yield RowFunc) error {
	if c.top.callWeight > maxCallWeight {
		return pgerr.New(pgerrcode.StatementTooComplex, "stack depth limit exceeded")
	}
	callee := c.push()
	defer callee.pop()
	// Only a volatile function sees what its caller's statement has written.
	if f.Volatility == catalog.Volatile {
		callee.Env.View = nil
	}
	err := callee.runBody(f, args, yield)
	// A position in the body means nothing in the client's text.
	if e, ok := errors.AsType[*pgerr.Error](err); ok && e.Offset != 0 {
		return e.At(-1)
	}
	return err
}

// push returns the context of a function call, which starts as its caller's is.
func (c *Context) push() *Context {
	top, depth := c.top, len(c.top.calls)
	top.calls = slices.Grow(top.calls, 1)[:depth+1]
	if top.calls[depth] == nil {
		top.calls[depth] = new(Context)
	}
	callee := top.calls[depth]
	*callee = Context{Session: c.Session, Env: c.Env, format: c.format, state: c.state, top: top, caller: c}
	callee.Env.Session, callee.Env.Format, callee.format.Names = callee, &callee.format, resolve.Names(&callee.Env)
	callee.Refresh()
	callee.addWeight(1)
	return callee
}

func (c *Context) addWeight(weight int) {
	c.weight += weight
	c.top.callWeight += weight
}

// pop ends a function call. The caller sees what that did to the settings.
func (c *Context) pop() {
	c.top.callWeight -= c.weight
	c.top.calls = c.top.calls[:len(c.top.calls)-1]
	c.caller.Refresh()
}

func (c *Context) runBody(f *catalog.Function, args []types.Value, yield RowFunc) error {
	body, err := c.body(f)
	if err != nil {
		return err
	}
	slots := 0
	for _, p := range body {
		slots = max(slots, p.Slots)
	}
	// A large body may still call a small one.
	c.addWeight(min(slots/slotsPerWeight, maxCallWeight/2))
	for i, p := range body {
		if p.Effect != Reads && f.Volatility != catalog.Volatile {
			return pgerr.New(pgerrcode.FeatureNotSupported, "%s is not allowed in a non-volatile function", p.Command)
		}
		take := yield
		if i < len(body)-1 {
			take = func([]types.Value) error { return nil }
		} else if !f.ReturnsSet {
			take = firstRow(yield, p.Effect == Reads)
		}
		if _, err := c.Run(p, args, take); err != nil && !errors.Is(err, errFirstRow) {
			return err
		}
	}
	return nil
}

// firstRow passes on one row. It then stops the statement, if that may be stopped.
func firstRow(yield RowFunc, stop bool) RowFunc {
	seen := false
	return func(row []types.Value) error {
		if seen {
			return nil
		}
		seen = true
		if err := yield(row); err != nil || !stop {
			return err
		}
		return errFirstRow
	}
}

// body returns the programs of a function's statements.
func (c *Context) body(f *catalog.Function) ([]*Program, error) {
	body, ok := c.bodies[f]
	if ok && !slices.ContainsFunc(body, func(p *Program) bool { return !p.IsValidFor(c) }) {
		return body, nil
	}
	stmts, err := bind.FunctionBody(&c.Env, f)
	if err != nil {
		return nil, err
	}
	body = make([]*Program, len(stmts))
	for i, s := range stmts {
		if body[i], err = c.compileBound(s); err != nil {
			return nil, err
		}
	}
	if c.bodies == nil || len(c.bodies) >= maxBodies {
		c.bodies = map[*catalog.Function][]*Program{}
	}
	c.bodies[f] = body
	return body, nil
}
