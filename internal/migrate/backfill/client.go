package backfill

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// answerTimeout bounds the waits that stopping the run does not end, and connecting.
const answerTimeout = 30 * time.Second

// client is a connection that can be opened again.
type client struct {
	dsn  string
	conn *pgconn.PgConn
}

// errDSN quotes nothing. In a string that does not parse, nobody can tell which
// part is the password, and pgx's errors only guess.
var errDSN = errors.New("--dsn is not a valid connection string, or names a file that cannot be read " +
	"(it is not shown, as it may hold a password); write postgres://USER@HOST:PORT/DATABASE, " +
	"and put the password in PGPASSWORD or percent-encode it")

var (
	// strayAt finds a URL whose password holds a raw @, / or ?. It may well parse,
	// with a piece of the password for its host or database.
	strayAt     = regexp.MustCompile(`(?s)^postgres(ql)?://.*[@/?#].*@`)
	settingName = regexp.MustCompile(`^[\w.]+$`)
)

func parseDSN(dsn string) (*pgconn.Config, error) {
	config, err := pgconn.ParseConfig(dsn)
	if err != nil || strayAt.MatchString(dsn) {
		return nil, errDSN
	}
	for name := range config.RuntimeParams {
		if !settingName.MatchString(name) { // a URL with a wrong scheme, read as name=value
			return nil, errDSN
		}
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = answerTimeout
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "dsql-local backfill"
	}
	return config, nil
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

// connect parses the DSN anew, which picks up a fresh token from a password file.
func (c *client) connect(ctx context.Context) error {
	config, err := parseDSN(c.dsn)
	if err != nil {
		return err
	}
	if c.conn, err = pgconn.ConnectConfig(ctx, config); err != nil {
		return connectError{err, config.Password}
	}
	if c.conn.ParameterStatus("standard_conforming_strings") == "off" {
		// The server would end a string elsewhere than scan does.
		return errors.New("the server has standard_conforming_strings off; add standard_conforming_strings=on to --dsn")
	}
	return nil
}

func (c *client) lost() bool { return c.conn == nil || c.conn.IsClosed() }

func (c *client) close() {
	if !c.lost() {
		ctx, cancel := context.WithTimeout(context.Background(), answerTimeout)
		defer cancel()
		_ = c.conn.Close(ctx) // nothing is left to lose
	}
}

// texts runs a query with parameters and results in text.
func (c *client) texts(ctx context.Context, sql string, args ...string) ([][]string, error) {
	var params [][]byte
	for _, arg := range args {
		params = append(params, []byte(arg))
	}
	result := c.conn.ExecParams(ctx, sql, params, nil, nil, nil).Read()
	rows := make([][]string, len(result.Rows))
	for i, row := range result.Rows {
		for _, value := range row {
			rows[i] = append(rows[i], string(value))
		}
	}
	return rows, result.Err
}

// each runs a statement in binary, in which a key comes back exactly as it left,
// whatever DateStyle and extra_float_digits say. A row is valid only during visit.
func (c *client) each(ctx context.Context, q query, visit func(row [][]byte)) (int64, error) {
	binary := []int16{1}
	reader := c.conn.ExecParams(ctx, q.sql, q.args, q.types, binary, binary)
	for reader.NextRow() {
		visit(reader.Values())
	}
	tag, err := reader.Close()
	return tag.RowsAffected(), err
}

// errUnconfirmed marks a COMMIT that may or may not have happened.
var errUnconfirmed = errors.New("no answer to COMMIT")

// transact runs work in a transaction. Once COMMIT is sent it waits for the
// answer even if ctx ends, so that a stopped run knows what it did.
func (c *client) transact(ctx context.Context, work func() error) error {
	if err := c.conn.Exec(ctx, "BEGIN").Close(); err != nil {
		return err
	}
	err := work()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerTimeout)
	defer cancel()
	if err != nil {
		if c.conn.Exec(ctx, "ROLLBACK").Close() != nil {
			c.close()
		}
		return err
	}
	if err = c.conn.Exec(ctx, "COMMIT").Close(); err != nil && c.lost() {
		return fmt.Errorf("%w: %w", errUnconfirmed, err)
	}
	return err
}

// sqlState returns the code of the server's error, or "" for any other.
func sqlState(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	}
	return ""
}
