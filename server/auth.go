package server

import (
	"bytes"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/binary"
	"io"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// maxPasswordLength is PostgreSQL's limit. A token with a session token in it
// takes a few kilobytes.
const maxPasswordLength = 65535

// authenticate checks the client's password, if the server wants one. It comes
// before any look at the catalog, so a stranger learns no names. No error
// quotes the password, because errors are logged.
func (c *conn) authenticate(user string) error {
	options := &c.server.options
	if !options.RequireToken && options.Password == "" {
		return nil
	}
	if options.RequireToken && c.secure() == nil {
		return rules.NoTLS.Err()
	}
	password, err := c.askPassword()
	if err != nil {
		return err
	}
	if options.RequireToken {
		if options.RequireSNI && c.secure().ConnectionState().ServerName == "" {
			return rules.NoSNI.Err()
		}
		// The client signs by the real clock, whatever tests do to the database's.
		return checkToken(string(password), user, time.Now())
	}
	got, want := sha256.Sum256(password), sha256.Sum256([]byte(options.Password))
	if subtle.ConstantTimeCompare(got[:], want[:]) != 1 {
		return pgerr.New(pgerrcode.InvalidPassword, `password authentication failed for user "%s"`, user)
	}
	return nil
}

// askPassword reads the answer itself: c.decoder would let a stranger reserve
// the 10 MiB of an ordinary message.
func (c *conn) askPassword() ([]byte, error) {
	c.out.send(&pgproto3.AuthenticationCleartextPassword{})
	if err := c.out.flush(); err != nil {
		return nil, err
	}
	var header [5]byte
	if _, err := io.ReadFull(c.in, header[:]); err != nil {
		return nil, err
	}
	if header[0] == 'X' {
		return nil, io.EOF
	}
	if header[0] != 'p' {
		return nil, protocolViolation("expected password response, got message type %d", header[0])
	}
	length := binary.BigEndian.Uint32(header[1:])
	if length < 4 || length > maxPasswordLength {
		return nil, errMessageLength
	}
	body := make([]byte, length-4)
	if _, err := io.ReadFull(c.in, body); err != nil {
		return nil, err
	}
	if len(body) == 0 || bytes.IndexByte(body, 0) != len(body)-1 {
		return nil, protocolViolation("invalid password packet size")
	}
	return body[:len(body)-1], nil
}
