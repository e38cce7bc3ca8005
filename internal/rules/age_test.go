package rules_test

import (
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// The clock also runs by itself, so a test stops this far short of a limit.
const margin = 10 * time.Second

func (c *client) advance(d time.Duration) {
	if err := c.db.AdvanceClock(d); err != nil {
		c.Fatal(err)
	}
}

func (c *client) send(msg pgproto3.FrontendMessage) {
	wire := c.conn.PgConn().Frontend()
	wire.Send(msg)
	if err := wire.Flush(); err != nil {
		c.Fatal(err)
	}
}

// nextError waits for the server to send an error, or to close the connection.
func (c *client) nextError() error {
	c.Helper()
	msg, err := c.conn.PgConn().Frontend().Receive()
	if e, ok := msg.(*pgproto3.ErrorResponse); ok {
		return pgconn.ErrorResponseToPgError(e)
	}
	if err == nil {
		c.Fatalf("got %T, want an error", msg)
	}
	return err
}

func (c *client) wantClosed() {
	c.Helper()
	if err := c.nextError(); !errors.Is(err, io.ErrUnexpectedEOF) {
		c.Fatalf("got %v, want the connection closed", err)
	}
	c.reconnect()
}

// wantExpiry reads the end of a block that was idle at its limit.
func (c *client) wantExpiry(detail string) {
	c.Helper()
	if got := c.meets(c.nextError()).Detail; !strings.HasPrefix(got, detail) || !strings.HasSuffix(got, "s exceeds 300s") {
		c.Errorf("the detail is %q", got)
	}
	c.equal(c.nextError().Error(), "FATAL: terminating connection because protocol synchronization was lost (SQLSTATE 08P01)")
	c.wantClosed()
}

func transactionAge(c *client) {
	// Age runs from BEGIN, not from the connection's start.
	c.advance(10 * time.Minute)
	c.run("BEGIN")
	c.advance(300*time.Second - margin)
	c.run("INSERT INTO t VALUES (1); COMMIT")

	// Even ROLLBACK is too late.
	c.run("BEGIN; INSERT INTO t VALUES (2)")
	c.advance(300 * time.Second)
	c.send(&pgproto3.Query{String: "ROLLBACK"})
	c.wantExpiry("Current transaction age 30")

	// A silent client is told at 315 seconds.
	c.run("BEGIN; INSERT INTO t VALUES (3)")
	c.advance(315 * time.Second)
	c.wantExpiry("Current transaction age 31")

	// A running statement finishes and then fails, outside a block too. Its
	// connection stays.
	c.send(&pgproto3.Query{String: "COPY t (id) FROM STDIN"})
	if _, err := c.conn.PgConn().Frontend().Receive(); err != nil {
		c.Fatal(err)
	}
	c.advance(10 * time.Minute)
	c.send(&pgproto3.CopyData{Data: []byte("4\n")})
	c.send(&pgproto3.CopyDone{})
	c.meets(c.nextError())
	if _, err := c.conn.PgConn().Frontend().Receive(); err != nil {
		c.Fatal(err)
	}
	c.equal(c.text("SELECT string_agg(id::text, ',') FROM t"), "1")

	// The statement that moves the clock succeeds, but its block has aged.
	c.run("BEGIN")
	c.mustWrite("CALL emulator.advance_clock($1)", 301*time.Second)
	c.send(&pgproto3.Query{String: "COMMIT"})
	c.wantExpiry("Current transaction age 30")
}

func idleFailedBlock(c *client) {
	fail := func() {
		if c.write("BEGIN; SELECT 1 / 0") == nil {
			c.Fatal("the block did not fail")
		}
	}
	fail()
	c.advance(315*time.Second - margin)
	c.run("ROLLBACK")
	fail()
	c.advance(315 * time.Second)
	c.equal(c.meets(c.nextError()).Severity, "FATAL")
	c.wantClosed()
}

func TestConnectionAge(t *testing.T) {
	c := start(t, nil)
	c.advance(time.Hour - margin)
	c.run("SELECT 1")
	c.advance(margin)
	c.wantClosed()

	// Moving the clock does not age the connection that moves it.
	c.mustWrite("CALL emulator.advance_clock($1)", 2*time.Hour)
	c.run("SELECT 1")
}
