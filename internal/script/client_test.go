package script

import (
	"bytes"
	"context"
	"net"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/internal/testserver"
)

// stallingConn returns from its first write only once somebody has read the
// whole greeting and has asked for more, as happens on a busy machine.
type stallingConn struct {
	net.Conn
	received []byte
	resume   func()
	resumed  chan struct{}
}

func (c *stallingConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	<-c.resumed
	return n, err
}

func (c *stallingConn) Read(p []byte) (int, error) {
	if bytes.HasSuffix(c.received, []byte("Z\x00\x00\x00\x05I")) {
		c.resume()
	}
	n, err := c.Conn.Read(p)
	c.received = append(c.received, p[:n]...)
	return n, err
}

func TestASlowLoginLosesNoAnswer(t *testing.T) {
	url, stop, err := testserver.Open(nil)
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	config, err := pgconn.ParseConfig(url)
	if err != nil {
		t.Fatal(err)
	}
	config.TLSConfig, config.Fallbacks = nil, nil
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		socket, err := new(net.Dialer).DialContext(ctx, network, address)
		resumed := make(chan struct{})
		return &stallingConn{Conn: socket, resumed: resumed, resume: sync.OnceFunc(func() { close(resumed) })}, err
	}
	conn, err := pgconn.ConnectConfig(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	c, err := takeOver(t.Context(), conn)
	if err != nil {
		t.Fatal(err)
	}
	defer c.close()
	if err := c.send("SELECT 1", nil, simple); err != nil {
		t.Fatal(err)
	}
	if a, err := c.wait(); err != nil || len(a.results) != 1 {
		t.Fatalf("got %+v, %v", a, err)
	}
}
