package sql

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/statement"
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
	program  *statement.Program
	// view is set for a plain SELECT, which reads the rows as they were at Bind.
	view  storage.Reader
	bytes int

	started bool
	// context, next and stop are set while the portal is suspended.
	context *statement.Context
	next    func() ([]types.Value, bool)
	stop    func()
	// tag and err are the outcome, once the statement has run to its end.
	tag Tag
	err error
}

// Text returns the text of the portal's statement.
func (p *Portal) Text() string { return p.prepared.text }

func (p *Portal) source() source { return source{p.prepared.text, p.prepared} }

// Description returns the shape of the portal's result.
func (p *Portal) Description() Description {
	return Description{p.prepared.program.PlannedResult(), p.formats}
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
	if c.txn.status == failed && (!endsBlock(stmt.stmt.Node.GetTransactionStmt()) || len(args.Values) > 0) {
		return errAborted
	}
	if name == "" {
		c.ClosePortal(name)
	} else if c.named.portal(name) != nil {
		return pgerr.New(pgerrcode.DuplicateCursor, `cursor "%s" already exists`, name)
	}
	c.session.Received = c.session.Now()
	s := c.session.Open(ctx)
	defer s.Close()
	values, err := stmt.decodeArguments(&s.Env, args)
	if err != nil {
		return err
	}
	if err := stmt.replan(s, s.Compiler.Compile); err != nil {
		return err
	}
	if err := checkResultFormats(formats, stmt.program.Result); err != nil {
		return err
	}
	stmt.binds++
	p := &Portal{name: name, prepared: stmt, args: values, formats: formats, program: stmt.program}
	if s.Txn != nil && p.isPlainSelect() {
		p.view = s.Txn.Store.View()
	}
	if err := c.named.charge(name, &p.bytes, p.size); err != nil {
		return err
	}
	c.named.setPortal(name, p)
	return nil
}

func (p *Portal) isPlainSelect() bool {
	return p.program.Effect == statement.Reads && p.program.Command == "SELECT"
}

func (p *Prepared) decodeArguments(env *fn.Env, args Arguments) ([]types.Value, error) {
	values := make([]types.Value, len(p.params))
	for i, data := range args.Values {
		var err error
		values[i], err = env.WithScratch(len(data), func() (types.Value, error) {
			return p.decodeArgument(env, i, data, args.Formats.Of(i))
		})
		if err == nil && len(data) > fn.SmallValue {
			err = env.Computed(values[i])
		}
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (p *Prepared) decodeArgument(env *fn.Env, i int, data []byte, format int16) (types.Value, error) {
	switch {
	case format != textFormat && format != binaryFormat:
		return types.Null, unsupportedFormat(format)
	case data == nil:
		return types.Null, nil
	case format == binaryFormat:
		return p.params[i].ParseBinary(data)
	}
	text := string(data)
	if err := types.CheckEncoding(text); err != nil {
		return types.Null, err
	}
	return p.params[i].ParseUnder(text, p.typmod(i), env.Format)
}

func checkResultFormats(formats Formats, d statement.Result) error {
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
	p := c.named.portal(name)
	if p == nil {
		return nil, pgerr.New(pgerrcode.InvalidCursorName, `portal "%s" does not exist`, name)
	}
	if p.Description().HasRows && c.txn.status == failed {
		return nil, errAborted
	}
	return p, nil
}

// Execute runs a portal. With a limit above 0 it suspends the portal after that
// many rows, and the next call resumes it.
func (c *Conn) Execute(ctx context.Context, p *Portal, limit int) (suspended bool, err error) {
	if err := c.txn.checkFailed(p.prepared.stmt); err != nil {
		return false, err
	}
	c.txn.begin()
	c.abandonable.Store(c.txn.commitsNothingBy(p.program))
	defer c.abandonable.Store(false)
	hasRows := p.prepared.program.Result.HasRows
	if p.started && !hasRows && !p.prepared.stmt.IsEmpty() {
		return false, pgerr.New(pgerrcode.ObjectNotInPrerequisiteState, `portal "%s" cannot be run`, p.name)
	}
	if p.started {
		return c.fetch(ctx, p, limit)
	}
	s := c.session.Open(ctx)
	if err := p.start(s); err != nil {
		s.Close()
		return false, err
	}
	c.named.running = p
	defer func() { c.named.running = nil }()
	if limit > 0 && hasRows {
		c.suspend(p, s)
		return c.fetch(ctx, p, limit)
	}
	defer s.Close()
	p.tag, err = c.runForClient(s, p.program, p.source(), p.args)
	if err == nil {
		c.client.Complete(p.tag)
	}
	return false, err
}

// start settles what Bind left open. Unless the portal got its view then, the
// catalog may have changed under its plan.
func (p *Portal) start(s *statement.Context) error {
	if p.view == nil {
		if err := p.prepared.replan(s, s.Compiler.Compile); err != nil {
			return err
		}
		p.program = p.prepared.program
		if p.isPlainSelect() {
			p.view = s.Txn.Store.Snapshot() // It was bound before the transaction began.
		}
	}
	p.started, s.Env.View = true, p.view
	return nil
}

// errPortalClosed unwinds the statement of a suspended portal.
var errPortalClosed = errors.New("the portal was closed")

// suspend lets other statements run between a portal's rows. Only a plain SELECT
// can stop halfway. Any other statement takes effect whole, and its rows are held
// until they are fetched.
func (c *Conn) suspend(p *Portal, s *statement.Context) {
	rows := func(yield func([]types.Value) bool) {
		p.tag, p.err = c.txn.run(s, p.program, p.source(), p.args, func(row []types.Value) error {
			if !yield(row) {
				return errPortalClosed
			}
			return nil
		})
	}
	if !p.isPlainSelect() {
		held := statement.HeldRows{Context: s}
		p.tag, p.err = c.txn.run(s, p.program, p.source(), p.args, held.Add)
		if p.err != nil {
			s.Close()
			return
		}
		rows = slices.Values(held.Rows)
	}
	p.context = s
	p.next, p.stop = iter.Pull(rows)
}

// fetch sends a started portal's next rows. The tag counts only those.
func (c *Conn) fetch(ctx context.Context, p *Portal, limit int) (suspended bool, err error) {
	count, s := 0, p.context
	if s != nil {
		s.Resume(ctx)
	}
	for ; p.next != nil; count++ {
		if limit > 0 && count == limit {
			// What its sorts and hash tables have taken stays with it.
			err := c.named.charge(p.name, &p.bytes, func() int { return max(p.size()+s.Reserved()-p.bytes, 0) })
			return err == nil, err
		}
		row, ok := p.next()
		if !ok {
			p.halt()
			break
		}
		if err := c.client.Row(row, s.Env.Format); err != nil {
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
	if stop, s := p.stop, p.context; stop != nil {
		p.context, p.next, p.stop = nil, nil, nil
		stop()
		s.Close()
	}
}

// ClosePortal drops a portal, if there is one of that name.
func (c *Conn) ClosePortal(name string) { c.named.closePortal(name) }
