package server_test

import (
	"fmt"
	"net"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgproto3/v2"
)

// rawConn speaks the protocol through pgproto3/v2, which shares no code with
// the server's encoder.
type rawConn struct {
	t      *testing.T
	url    *url.URL
	socket net.Conn
	wire   *pgproto3.Frontend
	key    pgproto3.BackendKeyData
}

type messages = []pgproto3.FrontendMessage

func dial(t *testing.T, address string) *rawConn {
	t.Helper()
	u, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	socket, err := net.Dial("tcp", u.Host)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = socket.Close() })
	_ = socket.SetDeadline(time.Now().Add(time.Minute))
	return &rawConn{t: t, url: u, socket: socket, wire: pgproto3.NewFrontend(pgproto3.NewChunkReader(socket), socket)}
}

func login(t *testing.T, address string) *rawConn {
	t.Helper()
	c := dial(t, address)
	c.send(c.startup())
	if got := c.untilReady(); !strings.HasSuffix(got, "ready I") {
		t.Fatalf("logging in: %s", got)
	}
	return c
}

// startup returns the administrator's start-up message, with further names and
// values.
func (c *rawConn) startup(more ...string) *pgproto3.StartupMessage {
	params := map[string]string{"user": "admin", "database": strings.TrimPrefix(c.url.Path, "/")}
	for i := 0; i < len(more); i += 2 {
		params[more[i]] = more[i+1]
	}
	return &pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersionNumber, Parameters: params}
}

func (c *rawConn) send(msgs ...pgproto3.FrontendMessage) {
	c.t.Helper()
	var buf []byte
	for _, msg := range msgs {
		var err error
		if buf, err = msg.Encode(buf); err != nil {
			c.t.Fatal(err)
		}
	}
	c.write(buf)
}

func (c *rawConn) write(data []byte) {
	c.t.Helper()
	if _, err := c.socket.Write(data); err != nil {
		c.t.Fatal(err)
	}
}

// expect reads as many messages as want lists, divided by "; ".
func (c *rawConn) expect(want string) {
	c.t.Helper()
	var got []string
	for _, w := range strings.Split(want, "; ") {
		if got = append(got, c.next()); got[len(got)-1] != w {
			c.t.Fatalf("\nwant %s\ngot  %s", want, strings.Join(got, "; "))
		}
	}
}

func (c *rawConn) untilReady() string {
	var got []string
	for {
		msg := c.next()
		if got = append(got, msg); strings.HasPrefix(msg, "ready") || strings.HasPrefix(msg, "closed") {
			return strings.Join(got, "; ")
		}
	}
}

// next returns the next message, in a word or a few.
func (c *rawConn) next() string {
	msg, err := c.wire.Receive()
	if e, ok := err.(net.Error); ok && e.Timeout() { //nolint:errorlint // not wrapped
		return "closed by our deadline"
	} else if err != nil {
		return "closed"
	}
	switch m := msg.(type) {
	case *pgproto3.ReadyForQuery:
		return "ready " + string(m.TxStatus)
	case *pgproto3.CommandComplete:
		return string(m.CommandTag)
	case *pgproto3.ErrorResponse:
		if m.Position > 0 {
			return fmt.Sprintf("%s %s at %d", m.Severity, m.Code, m.Position)
		}
		return m.Severity + " " + m.Code
	case *pgproto3.NoticeResponse:
		return m.Severity + " " + m.Code
	case *pgproto3.ParameterStatus:
		return m.Name + "=" + m.Value
	case *pgproto3.ParameterDescription:
		return fmt.Sprint("parameters ", m.ParameterOIDs)
	case *pgproto3.RowDescription:
		return columnsOf(m)
	case *pgproto3.DataRow:
		return rowOf(m)
	case *pgproto3.CopyData:
		return fmt.Sprintf("data %q", m.Data)
	case *pgproto3.BackendKeyData:
		c.key = *m
	}
	return strings.TrimPrefix(fmt.Sprintf("%T", msg), "*pgproto3.")
}

func columnsOf(m *pgproto3.RowDescription) string {
	text := "columns"
	for _, f := range m.Fields {
		text += fmt.Sprintf(" %s:%d", f.Name, f.DataTypeOID)
		if f.TableOID != 0 {
			text += fmt.Sprintf("#%d", f.TableAttributeNumber)
		}
		if f.Format == pgproto3.BinaryFormat {
			text += "b"
		}
	}
	return text
}

func rowOf(m *pgproto3.DataRow) string {
	text := "row"
	for _, v := range m.Values {
		switch {
		case v == nil:
			text += " NULL"
		case len(v) > 0 && v[0] < ' ':
			text += fmt.Sprintf(" 0x%x", v)
		default:
			text += " " + string(v)
		}
	}
	return text
}
