package sql

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/storage"
)

// Portal is a prepared statement with its arguments, ready to run or half run.
// It lasts until its transaction ends.
type Portal struct {
	name     string
	prepared *Prepared
	args     []types.Value
	formats  Formats
	program  *program
	// view and callWeight stand in for the connection's while the portal runs. A
	// plain SELECT reads the rows as they were at Bind.
	view       storage.Reader
	callWeight int
	kept       int

	started bool
	// next and stop are set while the portal is suspended.
	next func() ([]types.Value, bool)
	stop func()
	// tag and err are the outcome, once the statement has run to its end.
	tag Tag
	err error
}

// Text returns the text of the portal's statement.
func (p *Portal) Text() string { return p.prepared.text }

// Description returns the shape of the portal's result.
func (p *Portal) Description() Description {
	d := p.prepared.program.description
	d.Formats = p.formats
	return d
}

// Bind creates a portal under a name; the empty name may be reused. It keeps
// formats, but nothing of args.
func (c *Conn) Bind(ctx context.Context, name string, stmt *Prepared, args Arguments, formats Formats) error {
	if n := len(args.Formats); n > 1 && n != len(args.Values) {
		return pgerr.New(pgerrcode.ProtocolViolation, "bind message has %d parameter formats but %d parameters", n, len(args.Values))
	}
	if len(args.Values) != len(stmt.params) {
		return pgerr.New(pgerrcode.ProtocolViolation, `bind message supplies %d parameters, but prepared statement "%s" requires %d`,
			len(args.Values), stmt.name, len(stmt.params))
	}
	// A failed block lets an empty statement be prepared, but not bound.
	if c.status == failed && (!stmt.stmt.endsBlock || stmt.stmt.isEmpty() || len(args.Values) > 0) {
		return errAborted
	}
	if name == "" {
		c.ClosePortal(name)
	} else if c.portals[name] != nil {
		return pgerr.New(pgerrcode.DuplicateCursor, `cursor "%s" already exists`, name)
	}
	c.startStatement()
	c.enter(ctx)
	values, err := c.decodeArguments(stmt.params, args)
	if err != nil {
		return err
	}
	if err := c.replan(stmt, (*Conn).programFor); err != nil {
		return err
	}
	if err := checkResultFormats(formats, stmt.program.description); err != nil {
		return err
	}
	p := &Portal{name: name, prepared: stmt, args: values, formats: formats, program: stmt.program}
	if c.txn != nil && p.isPlainSelect() {
		p.view = c.txn.Store.View()
	}
	if err := c.keep(name, &p.kept, p.size); err != nil {
		return err
	}
	c.portals[name] = p
	return nil
}

func (p *Portal) isPlainSelect() bool {
	return p.program.effect == reads && p.program.command == "SELECT"
}

func (c *Conn) decodeArguments(params []*types.Type, args Arguments) ([]types.Value, error) {
	values := make([]types.Value, len(params))
	for i, data := range args.Values {
		var err error
		switch format := args.Formats.Of(i); {
		case format != textFormat && format != binaryFormat:
			err = unsupportedFormat(format)
		case data == nil:
		case format == binaryFormat:
			values[i], err = params[i].ParseBinary(data)
		default:
			text := string(data)
			if err = parse.CheckEncoding(text); err == nil {
				values[i], err = params[i].ParseText(text, &c.format)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

func checkResultFormats(formats Formats, d Description) error {
	if !d.HasRows {
		return nil
	}
	if n := len(formats); n > 1 && n != len(d.Columns) {
		return pgerr.New(pgerrcode.ProtocolViolation, "bind message has %d result formats but query has %d columns", n, len(d.Columns))
	}
	for _, format := range formats {
		if format != textFormat && format != binaryFormat {
			return unsupportedFormat(format)
		}
	}
	return nil
}

func unsupportedFormat(code int16) error {
	return pgerr.New(pgerrcode.InvalidParameterValue, "unsupported format code: %d", code)
}

// Portal returns the portal with that name. A failed block can describe no rows.
func (c *Conn) Portal(name string) (*Portal, error) {
	p := c.portals[name]
	if p == nil {
		return nil, pgerr.New(pgerrcode.InvalidCursorName, `portal "%s" does not exist`, name)
	}
	if p.Description().HasRows && c.status == failed {
		return nil, errAborted
	}
	return p, nil
}

// Execute runs a portal. With a limit above 0 it suspends the portal after that
// many rows, and the next call resumes it.
func (c *Conn) Execute(ctx context.Context, p *Portal, limit int) (suspended bool, err error) {
	if err := c.checkFailed(p.prepared.stmt); err != nil {
		return false, err
	}
	c.enterTransaction(ctx)
	hasRows := p.prepared.program.description.HasRows
	if p.started && !hasRows && !p.prepared.stmt.isEmpty() {
		return false, pgerr.New(pgerrcode.ObjectNotInPrerequisiteState, `portal "%s" cannot be run`, p.name)
	}
	if p.started {
		return c.fetch(p, limit)
	}
	if err := c.startPortal(p); err != nil {
		return false, err
	}
	if limit > 0 && hasRows {
		c.makeSuspendable(p)
		return c.fetch(p, limit)
	}
	p.swapState(c)
	defer p.swapState(c)
	if p.tag, err = c.runForClient(p.program, p.args, false); err == nil {
		c.client.Complete(p.tag)
	}
	return false, err
}

// startPortal settles what Bind left open. Unless the portal got its view then,
// the catalog may have changed under its plan.
func (c *Conn) startPortal(p *Portal) error {
	if p.view == nil {
		if err := c.replan(p.prepared, (*Conn).programFor); err != nil {
			return err
		}
		if p.program = p.prepared.program; p.isPlainSelect() {
			p.view = c.txn.Store.Snapshot() // it was bound before the transaction began
		}
	}
	p.started = true
	return nil
}

// swapState exchanges the state of the running statement with the portal's.
func (p *Portal) swapState(c *Conn) {
	c.env.View, p.view = p.view, c.env.View
	c.callWeight, p.callWeight = p.callWeight, c.callWeight
}

// makeSuspendable lets other statements run between a portal's rows.
func (c *Conn) makeSuspendable(p *Portal) {
	next, stop := iter.Pull(c.rows(p))
	p.next = func() ([]types.Value, bool) {
		p.swapState(c)
		defer p.swapState(c)
		return next()
	}
	p.stop = func() {
		p.swapState(c)
		defer p.swapState(c)
		stop()
	}
}

// errPortalClosed unwinds the statement of a suspended portal.
var errPortalClosed = errors.New("the portal was closed")

// rows runs a portal's statement as far as its rows are asked for. Only a plain
// SELECT can stop halfway: any other statement takes effect whole, so its rows
// are held until they are fetched.
func (c *Conn) rows(p *Portal) iter.Seq[[]types.Value] {
	return func(yield func([]types.Value) bool) {
		if p.isPlainSelect() {
			p.tag, p.err = c.run(p.program, p.args, func(row []types.Value) error {
				if !yield(row) {
					return errPortalClosed
				}
				return nil
			})
			return
		}
		var held heldRows
		p.tag, p.err = c.run(p.program, p.args, func(row []types.Value) error { return held.add(c, row) })
		if p.err == nil {
			slices.Values(held.rows)(yield)
		}
	}
}

// fetch sends a started portal's next rows. The tag counts only those.
func (c *Conn) fetch(p *Portal, limit int) (suspended bool, err error) {
	count := 0
	for ; p.next != nil; count++ {
		if limit > 0 && count == limit {
			// What its sorts and hash tables took in this round stays with it.
			err := c.keep(p.name, &p.kept, func() int { return c.reserved })
			return err == nil, err
		}
		row, ok := p.next()
		if !ok {
			p.halt()
			break
		}
		if err := c.client.Row(row); err != nil {
			return false, err
		}
	}
	if p.err == nil {
		p.tag.Count = int64(count)
		c.client.Complete(p.tag)
	}
	return false, p.err
}

// halt ends the statement of a suspended portal.
func (p *Portal) halt() {
	if stop := p.stop; stop != nil {
		p.next, p.stop = nil, nil
		stop()
	}
}

// ClosePortal drops a portal, if there is one of that name.
func (c *Conn) ClosePortal(name string) {
	if p := c.portals[name]; p != nil {
		delete(c.portals, name)
		c.kept -= p.kept
		p.halt()
	}
}

func (c *Conn) stopPortals() {
	for _, p := range c.portals {
		p.halt()
	}
}

func (c *Conn) closePortals() {
	for name := range c.portals {
		c.ClosePortal(name)
	}
}

// Sync ends a run of extended-protocol messages, and commits it unless a block
// is open.
func (c *Conn) Sync(ctx context.Context) error {
	c.env.Context = ctx
	return c.commitImplicit()
}
