package script

import (
	"context"
	"errors"
	"net"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// patience only turns a hung statement into a report.
const patience = time.Minute

// answer is all that a server said to one step.
type answer struct {
	results []result
	notices []pgproto3.ErrorResponse // those after the last result
	err     *pgproto3.ErrorResponse
}

// result is the outcome of one statement that completed.
type result struct {
	notices []pgproto3.ErrorResponse
	hasRows bool
	columns []column
	rows    [][][]byte
	copyOut []byte
	tag     string
}

type column struct {
	name   string
	oid    uint32
	typmod int32
	binary bool
}

// client speaks the protocol itself, because drivers hide the order of messages
// and cannot take COPY for an arbitrary statement.
type client struct {
	conn net.Conn
	wire *pgproto3.Frontend

	extended bool
	copyIn   []byte
	answer   answer
	current  result
}

func dial(url string) (*client, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	conn, err := pgconn.Connect(ctx, url)
	if err != nil {
		return nil, err
	}
	return takeOver(ctx, conn)
}

// takeOver takes the socket away from a driver that has logged in.
func takeOver(ctx context.Context, conn *pgconn.PgConn) (*client, error) {
	// A slow write makes pgconn read in the background. Unless that is stopped,
	// it takes the first answer.
	if err := conn.SyncConn(ctx); err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	raw, err := conn.Hijack()
	if err != nil {
		return nil, err
	}
	return &client{conn: raw.Conn, wire: pgproto3.NewFrontend(raw.Conn, raw.Conn)}, nil
}

func (c *client) close() {
	c.wire.Send(&pgproto3.Terminate{})
	_ = c.wire.Flush() // the server may have gone first
	_ = c.conn.Close()
}

// send starts a statement; wait collects its answer.
func (c *client) send(sql string, copyIn []byte, p protocol) error {
	c.extended, c.copyIn, c.answer, c.current = p != simple, copyIn, answer{}, result{}
	if err := c.conn.SetDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	if p == simple {
		c.wire.Send(&pgproto3.Query{String: sql})
		return c.wire.Flush()
	}
	c.wire.Send(&pgproto3.Parse{Query: sql})
	c.wire.Send(&pgproto3.Describe{ObjectType: 'S'})
	c.wire.Send(&pgproto3.Flush{})
	if err := c.wire.Flush(); err != nil {
		return err
	}
	if err := c.receiveUntil(isDescription); err != nil {
		return err
	}
	formats := make([]int16, len(c.current.columns))
	for i := range c.current.columns {
		if col := &c.current.columns[i]; p == extendedBinary && readsBinary(col.oid) {
			col.binary, formats[i] = true, pgproto3.BinaryFormat
		}
	}
	c.wire.Send(&pgproto3.Bind{ResultFormatCodes: formats})
	c.wire.Send(&pgproto3.Execute{})
	c.wire.Send(&pgproto3.Sync{})
	return c.wire.Flush()
}

func isDescription(msg pgproto3.BackendMessage) bool {
	switch msg.(type) {
	case *pgproto3.RowDescription, *pgproto3.NoData, *pgproto3.ErrorResponse:
		return true
	}
	return false
}

func (c *client) wait() (answer, error) {
	if err := c.conn.SetDeadline(time.Now().Add(patience)); err != nil {
		return answer{}, err
	}
	err := c.receiveUntil(func(msg pgproto3.BackendMessage) bool {
		_, ready := msg.(*pgproto3.ReadyForQuery)
		return ready || c.answer.err != nil && c.answer.err.Severity == "FATAL"
	})
	a := c.answer
	a.notices = c.current.notices
	// The extended protocol commits after the command's tag, and the simple
	// one before it. Either way the statement has failed.
	if c.extended && a.err != nil && len(a.results) > 0 {
		a.results, a.notices = nil, append(a.results[0].notices, a.notices...)
	}
	return a, err
}

func (c *client) receiveUntil(last func(pgproto3.BackendMessage) bool) error {
	for {
		msg, err := c.wire.Receive()
		if err != nil {
			return err
		}
		if err := c.handle(msg); err != nil || last(msg) {
			return err
		}
	}
}

func (c *client) handle(msg pgproto3.BackendMessage) error {
	r := &c.current
	switch m := msg.(type) {
	case *pgproto3.RowDescription:
		r.hasRows = true
		for _, f := range m.Fields {
			r.columns = append(r.columns, column{name: string(f.Name), oid: f.DataTypeOID, typmod: f.TypeModifier})
		}
	case *pgproto3.DataRow:
		row := make([][]byte, len(m.Values))
		for i, v := range m.Values {
			row[i] = slices.Clone(v)
		}
		r.rows = append(r.rows, row)
	case *pgproto3.CopyData:
		r.copyOut = append(r.copyOut, m.Data...)
	case *pgproto3.CommandComplete:
		r.tag = string(m.CommandTag)
		c.answer.results, c.current = append(c.answer.results, *r), result{}
	case *pgproto3.NoticeResponse:
		r.notices = append(r.notices, pgproto3.ErrorResponse(*m))
	case *pgproto3.ErrorResponse:
		c.answer.err = new(*m)
	case *pgproto3.CopyInResponse:
		c.wire.Send(&pgproto3.CopyData{Data: c.copyIn})
		c.wire.Send(&pgproto3.CopyDone{})
		if c.extended {
			c.wire.Send(&pgproto3.Sync{}) // the first one fell within the copy, and was ignored
		}
		return c.wire.Flush()
	}
	return nil
}
