package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// errDSN quotes nothing. In a string that does not parse, nobody can tell which
// part is the password, and pgx's errors only guess.
var errDSN = errors.New("--dsn or the URL given is not a valid connection string, or names a file that cannot be read " +
	"(it is not shown, as it may hold a password); write postgres://USER@HOST:PORT/DATABASE, " +
	"and put the password in PGPASSWORD or percent-encode it")

var (
	// strayAt finds a URL whose password holds a raw @, / or ?. It may well parse,
	// with a piece of the password for its host or database.
	strayAt     = regexp.MustCompile(`(?s)^postgres(ql)?://.*[@/?#].*@`)
	settingName = regexp.MustCompile(`^[\w.]+$`)
)

func (o Options) config() (*pgconn.Config, error) {
	config, err := pgconn.ParseConfig(o.DSN)
	if err == nil && needsVerification(config) {
		config, err = pgconn.ParseConfig(withDefault(o.DSN, "sslmode=verify-full"))
	}
	if err != nil || strayAt.MatchString(o.DSN) {
		return nil, errDSN
	}
	for name := range config.RuntimeParams {
		if !settingName.MatchString(name) { // a URL with a wrong scheme, read as name=value
			return nil, errDSN
		}
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, answerTimeout)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], o.Application)
	return config, nil
}

// dial parses the DSN anew, which picks up a fresh token from a password file.
func (o Options) dial(ctx context.Context) (*pgconn.PgConn, error) {
	config, err := o.config()
	if err != nil {
		return nil, err
	}
	if config.Password == "" && o.Token != nil {
		config.Password, err = o.Token(ctx, config.Host, config.User)
		if err != nil {
			return nil, err
		}
	}
	return connect(ctx, config)
}

func connect(ctx context.Context, config *pgconn.Config) (*pgconn.PgConn, error) {
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil && isTLSFailure(err) {
		err = fmt.Errorf("%w\nHINT: %s", err, verifyHint)
	}
	if err != nil {
		return nil, connectError{Explained(err), config.Password}
	}
	if conn.ParameterStatus("standard_conforming_strings") == "off" {
		// The server would end a string elsewhere than our parser does.
		_ = conn.Close(ctx) // nothing has been sent
		return nil, errors.New("the server has standard_conforming_strings off; add standard_conforming_strings=on to --dsn")
	}
	return conn, nil
}

// connectError is a failure to connect, without the password in its text.
type connectError struct {
	cause    error
	password string
}

func (e connectError) Unwrap() error { return e.cause }

func (e connectError) Error() string {
	if e.password == "" {
		return e.cause.Error()
	}
	return strings.ReplaceAll(e.cause.Error(), e.password, "xxxxx")
}
