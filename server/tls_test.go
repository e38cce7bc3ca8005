package server_test

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/jackc/pgproto3/v2"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/server"
	"github.com/dsql-local/dsql-local/server/cert"
)

func clientTLS(t *testing.T, s *server.Server) *tls.Config {
	t.Helper()
	config, err := s.ClientTLS()
	if err != nil {
		t.Fatal(err)
	}
	return config
}

// request sends a request for encryption, whose answer is one byte.
func (c *rawConn) request(msg pgproto3.FrontendMessage, want byte) {
	c.t.Helper()
	c.send(msg)
	answer := make([]byte, 1)
	if _, err := io.ReadFull(c.socket, answer); err != nil || answer[0] != want {
		c.t.Fatalf("%T: got %q, %v", msg, answer, err)
	}
}

func (c *rawConn) handshake(config *tls.Config) error {
	secure := tls.Client(c.socket, config)
	c.socket, c.wire = secure, pgproto3.NewFrontend(pgproto3.NewChunkReader(secure), secure)
	return secure.Handshake()
}

// dialTLS returns a connection that has shaken hands directly.
func dialTLS(t *testing.T, s *server.Server) *rawConn {
	t.Helper()
	c := dial(t, s.URL())
	if err := c.handshake(clientTLS(t, s)); err != nil {
		t.Fatal(err)
	}
	return c
}

func loginTLS(t *testing.T, s *server.Server) *rawConn {
	t.Helper()
	c := dialTLS(t, s)
	c.send(c.startup())
	if got := c.untilReady(); !strings.HasSuffix(got, "ready I") {
		t.Fatalf("logging in: %s", got)
	}
	return c
}

func TestPgxVerifiesEachLoopbackName(t *testing.T) {
	s := start(t, server.Options{})
	for _, negotiation := range []string{"postgres", "direct"} {
		for name, valid := range map[string]bool{"localhost": true, "db.dsql.localhost": true, "127.0.0.1": true, "::1": true, "other.test": false} {
			config, err := pgconn.ParseConfig(s.URL() + "?sslmode=require&sslnegotiation=" + negotiation)
			if err != nil {
				t.Fatal(err)
			}
			config.TLSConfig = clientTLS(t, s)
			config.TLSConfig.ServerName = name // checked, but not dialled
			conn, err := pgconn.ConnectConfig(t.Context(), config)
			if err == nil {
				err = errors.Join(conn.Ping(t.Context()), conn.Close(t.Context()))
			}
			if _, mistrusted := errors.AsType[*tls.CertificateVerificationError](err); (err == nil) != valid || mistrusted == valid {
				t.Errorf("%s, %s: got %v", negotiation, name, err)
			}
		}
	}
}

func TestSSLRequestNeedsNoALPN(t *testing.T) {
	s := start(t, server.Options{})
	config := clientTLS(t, s)
	config.NextProtos, config.MaxVersion = nil, tls.VersionTLS12
	c := dial(t, s.URL())
	c.request(&pgproto3.GSSEncRequest{}, 'N')
	c.request(&pgproto3.SSLRequest{}, 'S')
	if err := c.handshake(config); err != nil {
		t.Fatal(err)
	}
	c.request(&pgproto3.SSLRequest{}, 'N')
	c.send(c.startup())
	c.expect("AuthenticationOk")
}

func TestDirectTLSNeedsALPN(t *testing.T) {
	s := start(t, server.Options{})
	config := clientTLS(t, s)
	config.NextProtos = nil
	c := dial(t, s.URL())
	if err := c.handshake(config); err != nil {
		t.Fatal(err)
	}
	c.expect("closed")

	config.NextProtos = []string{"h2"}
	if err := dial(t, s.URL()).handshake(config); err == nil || !strings.Contains(err.Error(), "no application protocol") {
		t.Errorf("with another protocol: got %v", err)
	}
}

func TestPlainBytesBehindAnSSLRequestAreNoStartup(t *testing.T) {
	c := dial(t, start(t, server.Options{}).URL())
	c.send(&pgproto3.SSLRequest{}, c.startup())
	// The server hangs up on unread bytes, which may reset the connection.
	got, err := io.ReadAll(c.socket)
	if e, ok := errors.AsType[net.Error](err); ok && e.Timeout() || !strings.HasPrefix("S", string(got)) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestPlainClientsNeedNoCertificate(t *testing.T) {
	s := start(t, server.Options{Certificate: func() (*cert.Bundle, error) {
		t.Error("the certificate was asked for")
		return nil, errors.New("none")
	}})
	c := login(t, s.URL())
	c.send(query("SELECT 1 AS a"))
	c.expect("columns a:23; row 1; SELECT 1; ready I")
}

func TestSlowStatementsOverTLS(t *testing.T) {
	s := start(t, server.Options{})
	c := loginTLS(t, s)
	// Reading ahead ends by a deadline, which TLS must survive.
	c.send(query("SELECT pg_sleep(0.3) AS a"))
	c.expect("columns a:2278; row ; SELECT 1; ready I")

	startSlow(c, slowStatements[0])
	other := dialTLS(t, s)
	other.send(&pgproto3.CancelRequest{ProcessID: c.key.ProcessID, SecretKey: c.key.SecretKey})
	other.expect("closed")
	if got := c.untilReady(); !strings.HasSuffix(got, "ERROR 57014; ready I") {
		t.Errorf("got %s", got)
	}

	startSlow(c, slowStatements[0])
	if err := c.socket.(*tls.Conn).CloseWrite(); err != nil {
		t.Fatal(err)
	}
	c.expect("closed")
}

func TestCloseEndsConnectionsInEveryStageOfTLS(t *testing.T) {
	s := start(t, server.Options{})
	stalled, idle := dial(t, s.URL()), loginTLS(t, s)
	stalled.request(&pgproto3.SSLRequest{}, 'S')
	s.Close()
	stalled.expect("closed")
	idle.expect("FATAL 57P01; closed")
}
