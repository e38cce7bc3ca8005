package server

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/sql"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// The codes that stand in a first packet in place of a protocol version.
const (
	cancelRequest = 80877102
	sslRequest    = 80877103
	gssRequest    = 80877104
)

const maxStartupLength = 10_000

// login runs the start-up exchange. It leaves c.sql nil after a cancel request.
func (c *conn) login() error {
	_ = c.socket.SetDeadline(time.Now().Add(c.server.options.LoginTimeout))
	if c.server.ctx.Err() != nil {
		return errShutdown
	}
	sessionID := newSessionID()
	err := c.admit(sessionID)
	if e, ok := errors.AsType[*pgerr.Error](err); ok {
		refusal := fatal(e)
		refusal.Detail = cmp.Or(refusal.Detail, "Session Id: "+sessionID)
		return c.logRefusal(refusal)
	}
	if c.sql == nil {
		return err
	}
	// Close wakes the connection with deadlines, which must not be lost.
	_ = c.socket.SetDeadline(time.Time{})
	if c.ctx.Err() != nil {
		c.breakWaits()
	}
	c.out.send(&pgproto3.AuthenticationOk{})
	c.reportParameters()
	c.out.send(&pgproto3.BackendKeyData{ProcessID: c.id, SecretKey: c.secret[:]})
	return c.ready()
}

// admit sets c.sql, unless the client is refused, hangs up or only cancels.
func (c *conn) admit(sessionID string) error {
	if err := c.acceptDirectTLS(); err != nil {
		return err
	}
	params, err := c.negotiate()
	if params == nil {
		return err
	}
	if params["user"] == "" {
		return pgerr.New(pgerrcode.InvalidAuthorizationSpecification, "no PostgreSQL user name specified in startup packet")
	}
	if err := c.authenticate(params["user"]); err != nil {
		return err
	}
	return c.connect(params, sessionID)
}

// logRefusal logs why a client was turned away, with the hint, which many
// clients do not show. It returns err.
func (c *conn) logRefusal(err error) error {
	log := c.server.options.Logger.With("client", c.socket.RemoteAddr(), "error", err)
	if hint := pgerr.From(err).Hint; hint != "" {
		log = log.With("hint", hint)
	}
	log.Info("refused a connection")
	return err
}

// negotiate reads packets up to the start-up message, and returns its
// parameters. It reads no byte past a packet, so none sent in the clear can
// pass for part of the TLS that follows.
func (c *conn) negotiate() (map[string]string, error) {
	for {
		packet, err := c.readPacket()
		if err != nil {
			return nil, err
		}
		switch code := binary.BigEndian.Uint32(packet); code {
		case sslRequest, gssRequest:
			if err := c.answerEncryptionRequest(code); err != nil {
				return nil, err
			}
		case cancelRequest:
			var request pgproto3.CancelRequest
			if request.Decode(packet) == nil {
				c.server.cancel(request.ProcessID, request.SecretKey)
			}
			return nil, nil
		default:
			return c.startupParameters(packet)
		}
	}
}

// readPacket reads a message of the start-up phase, which has no type byte.
func (c *conn) readPacket() ([]byte, error) {
	var header [4]byte
	if _, err := io.ReadFull(c.in, header[:]); err != nil {
		return nil, err
	}
	length := binary.BigEndian.Uint32(header[:])
	switch isPlain := c.secure() == nil; {
	case length < 8 && isPlain:
		return nil, io.EOF // DSQL hangs up in silence.
	case length >= maxStartupLength && isPlain && c.server.options.RequireToken:
		return nil, rules.NoTLS.Err()
	case length < 8 || length >= maxStartupLength:
		return nil, protocolViolation("invalid length of startup packet")
	}
	packet := make([]byte, length-4)
	_, err := io.ReadFull(c.in, packet)
	return packet, err
}

// startupParameters decodes a start-up message, and talks a client that asks
// for a newer protocol down to 3.0.
func (c *conn) startupParameters(packet []byte) (map[string]string, error) {
	major, minor := binary.BigEndian.Uint16(packet), binary.BigEndian.Uint16(packet[2:])
	if major != 3 {
		return nil, fatal(pgerr.New(pgerrcode.FeatureNotSupported,
			"unsupported frontend protocol %d.%d: server supports 3.0 to 3.0", major, minor))
	}
	binary.BigEndian.PutUint32(packet, pgproto3.ProtocolVersion30)
	var startup pgproto3.StartupMessage
	if startup.Decode(packet) != nil {
		return nil, protocolViolation("invalid startup packet layout: expected terminator as last byte")
	}
	var extensions []string
	for _, name := range slices.Sorted(maps.Keys(startup.Parameters)) {
		if strings.HasPrefix(name, "_pq_.") {
			extensions = append(extensions, name)
			delete(startup.Parameters, name)
		}
	}
	if minor > 0 || extensions != nil {
		c.out.send(&pgproto3.NegotiateProtocolVersion{NewestMinorProtocol: pgproto3.ProtocolVersion30, UnrecognizedOptions: extensions})
	}
	return startup.Parameters, nil
}

func (c *conn) connect(params map[string]string, sessionID string) error {
	login := sql.Login{
		User: parse.TruncateName(params["user"]), Database: parse.TruncateName(cmp.Or(params["database"], params["user"])),
		Settings: startupSettings(params), ProcessID: c.id, SessionID: sessionID, Token: c.server.options.RequireToken,
	}
	db := c.server.db.Named(login.Database)
	if db == nil && strings.HasPrefix(login.Database, sql.ForkPrefix) {
		return rules.OtherDatabase.Err(login.Database).
			WithHint("A fork ends with emulator.drop_fork, or when the server stops. SELECT emulator.fork() makes another.")
	}
	if db == nil && c.server.db.HasTestDatabases() {
		// Test runners create their database on seeing PostgreSQL's own answer.
		return pgerr.New(pgerrcode.InvalidCatalogName, `database "%s" does not exist`, login.Database)
	}
	if db == nil {
		return c.withWorkingLine(rules.OtherDatabase.Err(login.Database))
	}
	c.endWith(db)
	var err error
	c.sql, err = c.open(db, login)
	if pgerr.Is(err, pgerrcode.InvalidAuthorizationSpecification) {
		return c.withWorkingLine(pgerr.From(err))
	}
	return err
}

// withWorkingLine helps a client that has fallen back on its default names.
func (c *conn) withWorkingLine(e *pgerr.Error) error {
	return e.WithHint("%s Connect with: psql %s", e.Hint, url(c.socket.LocalAddr()))
}

// startupSettings gathers the settings of a start-up message, by lower-case
// name. As on DSQL, only "-c name=value" counts in options, and there the first
// value for a name wins.
func startupSettings(params map[string]string) map[string]string {
	settings := map[string]string{}
	for name, value := range params {
		if name != "user" && name != "database" && name != "options" {
			settings[strings.ToLower(name)] = value
		}
	}
	words := splitOptions(params["options"])
	for i, word := range words {
		assignment, ok := strings.CutPrefix(word, "-c")
		if word == "-c" && i+1 < len(words) {
			assignment = words[i+1]
		}
		name, value, assigns := strings.Cut(assignment, "=")
		name = strings.ToLower(strings.ReplaceAll(name, "-", "_"))
		if _, taken := settings[name]; ok && assigns && !taken {
			settings[name] = value
		}
	}
	return settings
}

// splitOptions splits at spaces. A backslash escapes the next character.
func splitOptions(options string) []string {
	var words []string
	var word []byte
	for i := 0; i < len(options); i++ {
		switch b := options[i]; {
		case b == '\\' && i+1 < len(options):
			i++
			word = append(word, options[i])
		case b != ' ' && b != '\t' && b != '\n':
			word = append(word, b)
		case len(word) > 0:
			words, word = append(words, string(word)), nil
		}
	}
	return append(words, string(word))
}

// newSessionID returns 16 random bytes in DSQL's spelling of ids.
func newSessionID() string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // never fails
	return jobs.IDEncoding.EncodeToString(id[:])
}
