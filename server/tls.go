package server

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"

	"github.com/dsql-local/dsql-local/server/cert"
)

const (
	alpnProtocol = "postgresql"
	// handshakeRecord is the first byte of TLS. No start-up packet is long enough
	// to begin with it.
	handshakeRecord = 0x16
)

// defaultCertificate is shared, so that a process with many servers makes one.
var defaultCertificate = cert.Generate()

// ClientTLS returns a new configuration for a client, which trusts this server
// and no other authority. It expects the first name in the certificate:
// localhost, unless the certificate is the user's own.
func (s *Server) ClientTLS() (*tls.Config, error) {
	bundle, err := s.options.Certificate()
	if err != nil {
		return nil, err
	}
	config := &tls.Config{RootCAs: x509.NewCertPool(), NextProtos: []string{alpnProtocol}}
	config.RootCAs.AddCert(bundle.Root)
	if leaf := bundle.Server.Leaf; len(leaf.DNSNames) > 0 {
		config.ServerName = leaf.DNSNames[0]
	} else if len(leaf.IPAddresses) > 0 {
		config.ServerName = leaf.IPAddresses[0].String()
	}
	return config, nil
}

// acceptDirectTLS shakes hands with a client whose first byte is TLS.
func (c *conn) acceptDirectTLS() error {
	first := make([]byte, 1)
	if _, err := io.ReadFull(c.socket, first); err != nil {
		return err
	}
	if first[0] != handshakeRecord {
		c.in.ahead = first
		return nil
	}
	if err := c.startTLS(replayConn{c.socket, io.MultiReader(bytes.NewReader(first), c.socket)}); err != nil {
		return err
	}
	if c.secure().ConnectionState().NegotiatedProtocol != alpnProtocol {
		// DSQL hangs up without a word, so the log is the only explanation.
		return c.logRefusal(errors.New("direct TLS needs the ALPN protocol " + alpnProtocol))
	}
	return nil
}

// answerEncryptionRequest accepts an SSLRequest, and declines GSSAPI and TLS within TLS.
func (c *conn) answerEncryptionRequest(code uint32) error {
	if code != sslRequest || c.secure() != nil {
		c.out.buf = append(c.out.buf, 'N')
		return c.out.flush()
	}
	c.out.buf = append(c.out.buf, 'S')
	if err := c.out.flush(); err != nil {
		return err
	}
	return c.startTLS(c.socket)
}

// startTLS shakes hands, and moves the connection's messages inside TLS.
// c.socket stays the bare one, on which other goroutines set deadlines.
func (c *conn) startTLS(socket net.Conn) error {
	bundle, err := c.server.options.Certificate()
	if err != nil {
		return c.logRefusal(err)
	}
	secure := tls.Server(socket, &tls.Config{
		Certificates: []tls.Certificate{bundle.Server},
		NextProtos:   []string{alpnProtocol},
		// PostgreSQL resumes no session, so its clients keep no ticket.
		SessionTicketsDisabled: true,
	})
	if err := secure.Handshake(); err != nil {
		return c.logRefusal(err)
	}
	c.in.socket, c.out.socket = secure, secure
	return nil
}

// secure returns the connection's TLS layer, or nil.
func (c *conn) secure() *tls.Conn {
	secure, _ := c.in.socket.(*tls.Conn)
	return secure
}

// hangUp closes the connection. OpenSSL reports an error unless TLS says
// goodbye, but a client that has stopped reading is not worth the wait.
func (c *conn) hangUp() {
	if c.secure() != nil && c.out.err == nil {
		_ = c.secure().CloseWrite()
	}
	_ = c.socket.Close()
}

// replayConn is a connection whose first bytes have been read once already.
type replayConn struct {
	net.Conn
	reader io.Reader
}

func (r replayConn) Read(p []byte) (int, error) { return r.reader.Read(p) }
