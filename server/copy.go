package server

import (
	"io"
	"slices"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

func copyFormats(binary bool, columns int) (byte, []uint16) {
	format := byte(pgproto3.TextFormat)
	if binary {
		format = pgproto3.BinaryFormat
	}
	return format, slices.Repeat([]uint16{uint16(format)}, columns)
}

// CopyIn asks the client for data, and lets read consume it.
func (c *conn) CopyIn(binary bool, columns int, read func(io.Reader) error) error {
	format, formats := copyFormats(binary, columns)
	c.out.send(&pgproto3.CopyInResponse{OverallFormat: format, ColumnFormatCodes: formats})
	if err := c.out.flush(); err != nil {
		return err
	}
	defer c.in.borrow()()
	r := &copyReader{conn: c}
	if err := read(r); err != nil {
		return err
	}
	// The data may end at a marker, before the client says that it is done.
	_, err := io.Copy(io.Discard, r)
	return err
}

// copyReader reads the content of CopyData messages, up to CopyDone.
type copyReader struct {
	conn *conn
	data []byte
	err  error
}

func (r *copyReader) Read(p []byte) (int, error) {
	for len(r.data) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.data, r.err = r.next()
	}
	n := copy(p, r.data)
	r.data = r.data[n:]
	return n, nil
}

func (r *copyReader) next() ([]byte, error) {
	msg, err := r.conn.receiveInTime()
	if err != nil {
		return nil, err
	}
	switch m := msg.(type) {
	case *pgproto3.CopyData:
		// As in PostgreSQL, a cancel request takes effect when more data comes.
		if err := r.conn.in.interruption(); err != nil {
			return nil, err
		}
		return m.Data, nil
	case *refusedMessage:
		return nil, m.cause
	case *pgproto3.CopyDone:
		return nil, io.EOF
	case *pgproto3.CopyFail:
		return nil, pgerr.New(pgerrcode.QueryCanceled, "COPY from stdin failed: %s", m.Message)
	case *pgproto3.Flush, *pgproto3.Sync:
		return nil, nil // sent before the client knew that its statement was a COPY
	}
	return nil, protocolViolation("unexpected message type 0x%02X during COPY from stdin", messageType(msg))
}

// CopyOut frames the data that write passes to CopyData.
func (c *conn) CopyOut(binary bool, columns int, write func() error) error {
	format, formats := copyFormats(binary, columns)
	c.out.send(&pgproto3.CopyOutResponse{OverallFormat: format, ColumnFormatCodes: formats})
	if err := write(); err != nil {
		return err
	}
	c.out.sendBytes(copyDone)
	return nil
}

// CopyData sends one row of COPY TO STDOUT.
func (c *conn) CopyData(data []byte) error {
	c.out.sendBytes('d', data...)
	return c.out.flushIfFull()
}
