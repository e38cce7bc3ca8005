package statement

import (
	"errors"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Body is a user's function, compiled for one session.
type Body interface {
	// Run runs the function in a context of its own. Each row that it yields has a
	// value for each output parameter, or else one value.
	Run(c *Context, args []types.Value, yield RowFunc) error
}

// Language compiles a function. For one that returns record, result is the type
// that a column definition list gives it, or nil.
type Language func(env *fn.Env, f *catalog.Function, result *types.Type) (Body, error)

// Locator says where a running function has got to, as an error's CONTEXT does.
type Locator interface{ Where() string }

const (
	// Calls of users' functions may nest to a total weight of maxCallWeight. A call
	// weighs more the larger its body is, because that takes stack too.
	maxCallWeight = 2000
	// maxBodies bounds a session's compiled bodies. A polymorphic function has
	// one for each plan that calls it.
	maxBodies = 1000
	// maxWhere is the length at which an error's CONTEXT stops growing.
	maxWhere = 32 << 10
)

type bodyKey struct {
	function *catalog.Function
	result   *types.Type
	// settings tells apart the bodies for the settings under which a function is called.
	// One statement may call it under several, by way of SET clauses.
	settings string
}

// CallFunction implements fn.Session.
func (c *Context) CallFunction(f *catalog.Function, call fn.Call, args []types.Value) (result types.Value, err error) {
	if f.Procedure {
		args = inputsOf(f, args)
	}
	if c.keepResult == nil {
		c.keepResult = func(row []types.Value) error {
			c.result = append(c.result[:0], row...)
			return nil
		}
	}
	err = c.RunFunction(f, call, args, c.keepResult)
	if len(c.result) == 1 {
		result = c.result[0]
	} else if len(c.result) > 1 {
		result = types.NewRecord(call.ResultType, slices.Clone(c.result))
	}
	clear(c.result)
	c.result = c.result[:0]
	return result, err
}

// inputsOf drops the arguments that a CALL gives for output parameters.
func inputsOf(procedure *catalog.Function, args []types.Value) (inputs []types.Value) {
	for i, p := range procedure.Params {
		if p.IsInput() {
			inputs = append(inputs, args[i])
		}
	}
	return inputs
}

// RunFunction implements fn.Session.
func (c *Context) RunFunction(f *catalog.Function, call fn.Call, args []types.Value, yield RowFunc) error {
	key := bodyKey{function: f}
	if f.Result.RowOf == 0 && call.ResultType.Fields != nil && !slices.ContainsFunc(f.Params, catalog.Param.IsOutput) {
		key.result = call.ResultType
	}
	if !f.SecurityDefiner && len(f.Settings) == 0 {
		return c.call(key, nil, args, yield)
	}
	// The rows are held until the caller's settings are back in force.
	held := HeldRows{Context: c}
	leave, err := c.enter(f)
	if err == nil {
		err = c.call(key, nil, args, held.Add)
	}
	leave()
	if err != nil {
		return err
	}
	return held.Replay(yield)
}

// enter puts a function's role and settings in force. Leave must be called even after an error.
func (c *Context) enter(f *catalog.Function) (leave func(), err error) {
	restore, err := c.Settings.Enter(f)
	c.Refresh()
	return func() {
		restore()
		c.Refresh()
	}, err
}

// ActAs implements fn.Session.
func (c *Context) ActAs(role catalog.OID) (leave func(), err error) {
	return c.enter(&catalog.Function{Meta: catalog.Meta{Owner: role}, SecurityDefiner: true})
}

// call runs a function in a context of its own. Its body is looked up if it is nil.
func (c *Context) call(key bodyKey, body Body, args []types.Value, yield RowFunc) (err error) {
	if c.top.callWeight > maxCallWeight {
		return pgerr.ErrStackDepth
	}
	if err := c.Poll(); err != nil {
		return err
	}
	f, callee := key.function, c.push()
	defer callee.pop()
	callee.function = f
	callee.MayCommit = c.MayCommit && f.Procedure && f.Language == catalog.PLpgSQL && !f.SecurityDefiner && len(f.Settings) == 0
	// Only a volatile function sees what its caller's statement has written.
	if f.Volatility == catalog.Volatile {
		callee.Env.View = nil
	}
	if body == nil {
		body, err = callee.compiledBody(key)
	}
	if err == nil {
		err = body.Run(callee, args, yield)
	}
	if err == nil {
		return nil
	}
	e, ok := errors.AsType[*pgerr.Error](err)
	if !ok {
		return err
	}
	e = e.At(-1) // A position in the body means nothing in the client's text.
	if callee.Locator != nil && len(e.Where) < maxWhere {
		e.Where = strings.TrimPrefix(e.Where+"\n"+callee.Locator.Where(), "\n")
	}
	return e
}

func (c *Context) compiledBody(key bodyKey) (body Body, err error) {
	if c.bodiesCatalog != c.Env.Catalog || len(c.bodies) >= maxBodies {
		c.bodies, c.bodiesCatalog = map[bodyKey]Body{}, c.Env.Catalog
	}
	key.settings = c.state.PlanKey
	if key.function.Language == catalog.PLpgSQL {
		key.settings = c.state.NameKey // Its literals keep their values in another time zone.
	}
	if body := c.bodies[key]; body != nil {
		return body, nil
	}
	body = &sqlBody{bodyKey: key}
	if key.function.Language == catalog.PLpgSQL {
		body, err = c.DB.PLpgSQL(&c.Env, key.function, key.result)
	}
	if err == nil {
		c.bodies[key] = body
	}
	return body, err
}

// push returns the context of a call, which starts as its caller's is.
func (c *Context) push() *Context {
	top, depth := c.top, len(c.top.calls)
	top.calls = slices.Grow(top.calls, 1)[:depth+1]
	callee := top.calls[depth]
	if callee == nil {
		callee = &Context{Session: c.Session, top: top}
		top.calls[depth] = callee
	}
	callee.Env, callee.format, callee.state = c.Env, c.format, c.state
	callee.Env.Session, callee.Env.Format, callee.format.Names = callee, &callee.format, resolve.Names(&callee.Env)
	callee.caller, callee.function, callee.Locator, callee.MayCommit, callee.weight = c, c.function, nil, false, 0
	callee.Refresh()
	callee.AddWeight(1)
	return callee
}

// AddWeight counts the stack that a function's body takes. Even a large body may
// still call a small one.
func (c *Context) AddWeight(weight int) {
	weight = min(weight, maxCallWeight/2)
	c.weight += weight
	c.top.callWeight += weight
}

// pop ends a call. The caller then sees what it did to the settings and the catalog.
func (c *Context) pop() {
	c.Evaluator.Release()
	c.top.callWeight -= c.weight
	c.top.calls = c.top.calls[:len(c.top.calls)-1]
	c.caller.Refresh()
}

// RunApart is Run in a context of its own, so that yield can run other statements in c.
func (c *Context) RunApart(p *Program, args []types.Value, yield RowFunc) (Tag, error) {
	apart := c.push()
	defer apart.pop()
	return apart.Run(p, args, yield)
}

// CallStack says where each running function has got to, innermost first.
func (c *Context) CallStack() string {
	var stack strings.Builder
	for ; c != nil && stack.Len() < maxWhere; c = c.caller {
		if c.Locator != nil {
			stack.WriteString(c.Locator.Where() + "\n")
		}
	}
	return strings.TrimSuffix(stack.String(), "\n")
}

// stepsPerPoll is how many calls and turns of a loop pass between checks.
const stepsPerPoll = 64

// Poll counts a step of procedural code. It soon fails once the statement is
// cancelled, or its transaction is too old.
func (c *Context) Poll() error {
	c.steps++
	if c.steps%stepsPerPoll != 0 {
		return nil
	}
	return c.checkLimits()
}

func (c *Context) checkLimits() error {
	if err := c.Env.Interrupted(); err != nil || c.Conn == nil {
		return err
	}
	return c.Conn.CheckAge()
}
