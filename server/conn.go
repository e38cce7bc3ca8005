package server

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"log/slog"
	"net"
	"runtime/debug"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/dsql-local/dsql-local/internal/budget"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/storage"
)

// conn is one client's connection. It is also the sql.Client that receives that
// client's results.
type conn struct {
	server *Server
	socket net.Conn
	id     uint32
	secret [4]byte
	// ctx ends, with the error to send, when the connection is terminated.
	ctx    context.Context
	cancel context.CancelCauseFunc

	in *input
	// message is the part of in that the decoder may read: it would read ahead.
	message       io.LimitedReader
	decoder       *pgproto3.Backend
	maxBodyLength int
	// memory is that of the message being served, and of a large row of its result.
	memory budget.Account
	out    output
	sql    *sql.Conn
	expiry expiry

	// skipping is set from an error in the extended protocol to the next Sync.
	skipping bool
	// query is the text into which the positions of errors point.
	query string
	// columns and formats describe the rows being sent.
	columns []types.Field
	formats sql.Formats
	// bound holds the parameters of portals not yet run, for Options.Trace.
	bound map[string]Params
}

func newConn(s *Server, socket net.Conn, id uint32) *conn {
	c := &conn{server: s, socket: socket, id: id, out: output{socket: socket}}
	c.ctx, c.cancel = context.WithCancelCause(s.ctx)
	c.in = newInput(c.ctx, socket)
	_, _ = rand.Read(c.secret[:]) // never fails
	c.in.canAbandon = func() bool { return c.sql.CanAbandon() }
	c.message.R, c.memory.Budget = c.in, s.db.Data().Budget()
	c.newDecoder(rules.MaxMessageSize - 4) // the length field counts itself
	return c
}

func (c *conn) serve() {
	defer c.hangUp()
	defer c.cancel(nil)
	defer c.in.close()
	defer c.memory.Release()
	// A panic that gets here is outside any statement, and ends the connection.
	defer c.recoverAs(new(error))
	defer func() {
		if c.sql != nil {
			c.sql.Close()
		}
	}()
	err := c.login()
	if err == nil && c.sql != nil {
		defer c.watchExpiry()()
	}
	for err == nil && c.sql != nil {
		err = c.serveMessage()
	}
	if e, ok := errors.AsType[*pgerr.Error](err); ok {
		c.sendError(e)
	}
}

// serveMessage serves one message. An error ends the connection.
func (c *conn) serveMessage() error {
	msg, err := c.receiveInTime()
	if err != nil {
		return err
	}
	endsCycle := false
	switch m := msg.(type) {
	case *pgproto3.Terminate:
		return io.EOF
	case *pgproto3.Sync:
		c.skipping, endsCycle = false, true
	case *pgproto3.Query, *pgproto3.FunctionCall:
		endsCycle = true
	case *refusedMessage:
		endsCycle = m.kind == 'Q'
	}
	if c.skipping {
		return nil
	}
	err = c.handle(c.in.begin(), msg)
	c.in.end()
	if errors.Is(err, storage.ErrClosed) {
		return errShutdown // The database has been dropped.
	}
	if err != nil {
		e := pgerr.From(err)
		if e.Severity == "FATAL" {
			return e
		}
		c.sql.Abort(e, c.query)
		c.sendError(e)
		c.skipping = !endsCycle
	}
	if endsCycle {
		return c.ready()
	}
	return c.out.flushIfFull()
}

var errMessageLength = protocolViolation("invalid message length")

// receive returns the next message, which is valid until the one after it.
// Its errors are fatal.
func (c *conn) receive() (pgproto3.FrontendMessage, error) {
	msg, err := c.decode()
	if err == nil {
		return msg, nil
	}
	_, broken := errors.AsType[net.Error](err)
	_, tooLong := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err)
	switch {
	case c.ctx.Err() != nil:
		return nil, context.Cause(c.ctx)
	case broken || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errHungUp
	case errors.Is(err, errMessageLength):
		return nil, errMessageLength
	case tooLong:
		return nil, fatal(rules.MessageSize.Err())
	}
	return nil, protocolViolation("invalid message format").WithDetail("%v", err)
}

func (c *conn) handle(ctx context.Context, msg pgproto3.FrontendMessage) (err error) {
	defer c.recoverAs(&err)
	switch m := msg.(type) {
	case *pgproto3.Query:
		c.query = m.String
		c.trace(Event{Kind: Started})
		c.logStatement(ctx)
		if err := c.reserveForParser(); err != nil {
			return err
		}
		return c.sql.Query(ctx, m.String)
	case *pgproto3.Parse:
		return c.parse(ctx, m)
	case *pgproto3.Bind:
		return c.bind(ctx, m)
	case *pgproto3.Describe:
		return c.describe(ctx, m)
	case *pgproto3.Execute:
		return c.execute(ctx, m)
	case *pgproto3.Close:
		return c.close(m)
	case *pgproto3.Sync:
		return c.sql.Sync(ctx)
	case *pgproto3.Flush:
		return c.out.flush()
	case *pgproto3.CopyData, *pgproto3.CopyDone, *pgproto3.CopyFail:
		return nil // the rest of a COPY that has failed
	case *refusedMessage:
		if m.kind == 'd' {
			return nil // This too is the rest of a COPY.
		}
		return m.cause
	case *pgproto3.FunctionCall:
		return pgerr.NotImplemented("the function call message")
	}
	return protocolViolation("invalid frontend message type %d", messageType(msg))
}

// recoverAs, deferred, turns a panic into an error, and logs it if it is a fault.
func (c *conn) recoverAs(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *pgerr.Error: // how package types reports a value too large to print
		*err = cause
	default:
		c.server.options.Logger.Error("panic", "connection", c.id, "cause", cause, "sql", abbreviate(c.query), "stack", string(debug.Stack()))
		*err = pgerr.New(pgerrcode.InternalError, "internal error: %v", cause).
			WithHint("This is a fault in dsql-local. The server's log has the stack.")
	}
}

// ready ends a cycle of messages.
func (c *conn) ready() error {
	c.trace(Event{Kind: Ready})
	c.expiry.midCycle = false
	if len(c.query) >= largeMessage {
		c.query = ""
	}
	if c.sql.Status() == 'I' {
		clear(c.bound)
	}
	c.reportParameters()
	c.out.sendBytes('Z', c.sql.Status())
	return c.out.flush()
}

func (c *conn) reportParameters() {
	for _, p := range c.sql.ChangedParameters() {
		c.out.send(&pgproto3.ParameterStatus{Name: p.Name, Value: p.Value})
	}
}

func (c *conn) logStatement(ctx context.Context) {
	if log := c.server.options.Logger; log.Enabled(ctx, slog.LevelDebug) {
		log.Debug("statement", "connection", c.id, "sql", parse.HidePasswords(c.query))
	}
}

// abbreviate makes a statement fit for the log: short, and without passwords.
func abbreviate(query string) string {
	const limit = 500
	query = parse.HidePasswords(query)
	if len(query) <= limit {
		return query
	}
	return strings.ToValidUTF8(query[:limit], "") + "..."
}

func protocolViolation(format string, args ...any) *pgerr.Error {
	return fatal(pgerr.New(pgerrcode.ProtocolViolation, format, args...))
}

func messageType(msg pgproto3.FrontendMessage) byte {
	encoded, err := msg.Encode(nil)
	if err != nil {
		return 0
	}
	return encoded[0]
}
