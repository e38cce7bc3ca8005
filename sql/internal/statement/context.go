// Package statement takes one statement from its text to its result. A [Compiler]
// parses it, holds it to DSQL's rules and has it bound and planned, which gives a
// [Program]. That runs in a [Context], which belongs to the [Session] of a
// connection or of a job.
package statement

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/activity"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/exec"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/internal/settings"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Context is the state of one running statement: its view of the data, its
// memory and its settings. Each call of a user's function gets one of its own.
type Context struct {
	*Session
	Env fn.Env
	// Evaluator computes the scalars of procedural code.
	Evaluator exec.Evaluator
	// Locator is set by a function's body.
	Locator Locator
	// MayCommit says that a procedure which is called here can end the transaction.
	MayCommit bool
	// Replanned is the plan that was made for the statement's arguments, if any.
	Replanned *activity.Plan

	format types.Format
	// state is the settings that Env reflects.
	state *settings.State
	// top is the context of the client's statement, and caller is nil in that one.
	top, caller *Context
	// function is the one that the statement is in, or nil.
	function *catalog.Function
	sqlPlace sqlPlace
	// scalarRow is the result of a SQL function that only computes one value.
	scalarRow [1]types.Value
	// result is the row that keepResult has taken from a function called here.
	result     []types.Value
	keepResult RowFunc
	// running is the program that is under way, or nil.
	running *Program
	// weight stands for the stack that a function call takes.
	weight int
	steps  uint

	// The remaining fields are used in the top context alone.
	meter    fn.Meter
	reserved int // bytes of the statement's memory quota
	// calls holds the contexts of the function calls that are under way. Those
	// beyond its length are used again.
	calls      []*Context
	callWeight int
}

// Open returns the context of a new statement. Outside a transaction it sees the
// newest catalog.
func (s *Session) Open(ctx context.Context) *Context {
	c := s.spare
	s.spare = nil
	if c == nil {
		c = &Context{Session: s}
		c.top, c.Env = c, fn.Env{Format: &c.format, Registry: cmp.Or(s.Registry, s.DB.Registry()), Session: c, Trusted: s.Trusted}
		c.Env.Meter, c.meter.Budget, c.meter.Unlimited = &c.meter, s.DB.Data.Budget(), s.Unlimited
	}
	c.Reset(ctx)
	return c
}

// Reset makes the context that of the next statement.
func (c *Context) Reset(ctx context.Context) {
	c.Env.View, c.Replanned, c.reserved = nil, nil, 0
	c.meter.Reset()
	c.Resume(ctx)
}

// Close gives the context back to its session.
func (c *Context) Close() {
	c.Evaluator.Release()
	c.meter.Reset()
	if c.bodiesBytes > cacheLimit(c.meter.Budget)/4 {
		clear(c.bodies)
		c.bodiesBytes = 0
	}
	c.spare = c
}

// Resume lets a statement go on under another of the client's requests.
func (c *Context) Resume(ctx context.Context) {
	c.Env.Context = ctx
	c.Refresh()
	for _, call := range c.calls {
		call.Env.Context = ctx
	}
}

// Refresh brings Env up to the session's transaction and settings.
func (c *Context) Refresh() {
	state := c.Settings.Current()
	cat, now := c.catalogAndTime()
	if c.state != state {
		c.format = state.Format
		c.format.Names = resolve.Names(&c.Env)
	}
	if c.state != state || c.Env.Catalog != cat {
		c.state, c.Env.Catalog, c.Env.SearchPath, c.Env.User = state, cat, state.Schemas(cat), state.Role
	}
	c.format.Now = now
}

func (s *Session) catalogAndTime() (*catalog.Catalog, time.Time) {
	if s.Txn != nil {
		return s.Txn.Catalog(), s.Began
	}
	return s.DB.Data.Catalog(), s.Received
}

// Of returns the context in which a function is evaluated.
func Of(env *fn.Env) *Context { return env.Session.(*Context) }

// InFunction reports whether the statement runs inside a user's function.
func (c *Context) InFunction() bool { return c.caller != nil }

// Run runs a program in the session's transaction.
func (c *Context) Run(p *Program, args []types.Value, yield RowFunc) (Tag, error) {
	if err := c.Env.Interrupted(); err != nil {
		return Tag{}, err
	}
	if f := c.function; f != nil && f.Volatility != catalog.Volatile && (p.Command != "SELECT" || p.Effect != Reads || p.utility != "") {
		return Tag{}, pgerr.New(pgerrcode.FeatureNotSupported, "%s is not allowed in a non-volatile function", cmp.Or(p.utility, p.Command))
	}
	if c.Settings.ReadOnly && p.Effect != Reads {
		return Tag{}, readOnlyError(p.Command)
	}
	if c.Conn != nil {
		if err := c.Conn.Admit(p, c.InFunction()); err != nil {
			return Tag{}, err
		}
	}
	c.running = p
	defer func() { c.running = nil }()
	return p.run(c, args, yield)
}

// Evaluate computes a program's Scalar, or raises its error.
func (c *Context) Evaluate(p *Program, args []types.Value) types.Value {
	if len(p.Schemas) > 0 && c.Conn != nil {
		pgerr.Check(c.Conn.Admit(p, c.InFunction()))
	}
	return c.Evaluator.Eval(p.Scalar, &c.Env, args)
}

func readOnlyError(command string) error {
	return pgerr.New(pgerrcode.ReadOnlySQLTransaction, "cannot execute %s in a read-only transaction", command)
}

// SetSetting implements fn.Session. It differs from SET in one thing: outside a
// block, DSQL lets it set a parameter of the client's own.
func (c *Context) SetSetting(name, value string, local bool) error {
	defer c.Refresh()
	if settings.IsCustom(name) && !local && (c.Conn == nil || !c.Conn.AfterBegin()) {
		return c.Settings.Store(name, value, false)
	}
	return c.Settings.Set(&c.Env, name, value, local, c.inBlock())
}

// Reserve implements fn.Session.
func (c *Context) Reserve(bytes int) error {
	c.top.reserved += bytes
	if bytes > 0 && c.top.reserved > rules.MaxQueryMemory && !c.Unlimited {
		return rules.QueryMemory.Err()
	}
	return nil
}

// Reserved returns how many bytes of its memory quota the statement holds.
func (c *Context) Reserved() int { return c.top.reserved }

// HeldRows keeps rows for later, at the expense of a statement's memory quota.
type HeldRows struct {
	Context *Context
	Rows    [][]types.Value
	bytes   int
}

// Add keeps a copy of a row.
func (h *HeldRows) Add(row []types.Value) error {
	size := types.Null.Size() // stands for the slice's header
	for _, v := range row {
		size += v.Size()
	}
	h.Rows, h.bytes = append(h.Rows, slices.Clone(row)), h.bytes+size
	return h.reserve(size)
}

func (h *HeldRows) reserve(bytes int) error {
	return cmp.Or(h.Context.Reserve(bytes), h.Context.Env.Hold(bytes))
}

// Replay yields the rows, and then gives their memory back.
func (h *HeldRows) Replay(yield RowFunc) error {
	defer h.reserve(-h.bytes) //nolint:errcheck // Giving back never fails.
	for _, row := range h.Rows {
		if err := yield(row); err != nil {
			return err
		}
	}
	return nil
}
