package sql

import (
	"errors"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Calls of users' functions may nest to a total weight of maxCallWeight. A call
// weighs more the larger its body's plan is, because that takes stack too.
const (
	maxCallWeight  = 2000
	slotsPerWeight = 64
)

// maxBodies bounds a connection's compiled bodies. A polymorphic function has
// one for each plan that calls it.
const maxBodies = 1000

// errFirstRow stops a query of which only the first row is wanted.
var errFirstRow = errors.New("the first row is enough")

func (s session) RunFunction(f *catalog.Function, _ fn.Call, args []types.Value, yield rowFunc) error {
	c := s.c
	if c.callWeight > maxCallWeight {
		return pgerr.New(pgerrcode.StatementTooComplex, "stack depth limit exceeded")
	}
	defer func(outer int) { c.callWeight = outer }(c.callWeight)
	c.callWeight++
	var err error
	if f.SecurityDefiner || len(f.Settings) > 0 {
		err = c.runWithSettings(f, args, yield)
	} else {
		err = c.runBody(f, args, yield)
	}
	// A position in the body means nothing in the client's text.
	if e, ok := errors.AsType[*pgerr.Error](err); ok && e.Offset != 0 {
		return e.At(-1)
	}
	return err
}

// runWithSettings runs a function under its own settings and role. Its rows are
// held until the caller's are back in force.
func (c *Conn) runWithSettings(f *catalog.Function, args []types.Value, yield rowFunc) error {
	inner, err := c.settings.current.with(func(s *settings) error {
		if f.SecurityDefiner {
			s.role = f.Owner
		}
		return s.assignAll(f.Settings)
	})
	if err != nil {
		return err
	}
	outer := c.settings.current
	c.useSettings(inner)
	var held heldRows
	defer held.release(c)
	err = c.runBody(f, args, func(row []types.Value) error { return held.add(c, row) })
	c.useSettings(outer)
	for i := 0; err == nil && i < len(held.rows); i++ {
		err = yield(held.rows[i])
	}
	return err
}

func (c *Conn) useSettings(s *settings) {
	c.settings.current = s
	c.refreshEnv(c.env.Catalog)
}

func (c *Conn) runBody(f *catalog.Function, args []types.Value, yield rowFunc) error {
	body, err := c.body(f)
	if err != nil {
		return err
	}
	slots := 0
	for _, p := range body {
		slots = max(slots, p.slots)
	}
	// A large body may still call a small one.
	c.callWeight += min(slots/slotsPerWeight, maxCallWeight/2)
	// Only a volatile function sees what its caller's statement has written.
	if f.Volatility == catalog.Volatile {
		callers := c.env.View
		c.env.View = nil
		defer func() { c.env.View = callers }()
	}
	for i, p := range body {
		if p.effect != reads && f.Volatility != catalog.Volatile {
			return pgerr.New(pgerrcode.FeatureNotSupported, "%s is not allowed in a non-volatile function", p.command)
		}
		take := yield
		if i < len(body)-1 {
			take = func([]types.Value) error { return nil }
		} else if !f.ReturnsSet {
			take = firstRow(yield, p.effect == reads)
		}
		if _, err := c.run(p, args, take); err != nil && !errors.Is(err, errFirstRow) {
			return err
		}
	}
	return nil
}

// firstRow passes on one row. It then stops the statement, if that may be stopped.
func firstRow(yield rowFunc, stop bool) rowFunc {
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
func (c *Conn) body(f *catalog.Function) ([]*program, error) {
	body, ok := c.bodies[f]
	if ok && !slices.ContainsFunc(body, func(p *program) bool { return !c.fits(p) }) {
		return body, nil
	}
	stmts, err := bind.FunctionBody(&c.env, f)
	if err != nil {
		return nil, err
	}
	body = make([]*program, len(stmts))
	for i, s := range stmts {
		if body[i], err = c.compileBound(s); err != nil {
			return nil, err
		}
	}
	if len(c.bodies) >= maxBodies {
		clear(c.bodies)
	}
	c.bodies[f] = body
	return body, nil
}

// heldRows keeps rows for later, at the expense of the statement's memory quota.
type heldRows struct {
	rows  [][]types.Value
	bytes int
}

func (h *heldRows) add(c *Conn, row []types.Value) error {
	size := types.Null.Size() // stands for the slice's header
	for _, v := range row {
		size += v.Size()
	}
	h.rows, h.bytes = append(h.rows, slices.Clone(row)), h.bytes+size
	return session{c}.Reserve(size)
}

func (h *heldRows) release(c *Conn) { _ = session{c}.Reserve(-h.bytes) } // giving back never fails
