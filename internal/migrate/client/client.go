// Package client is the connection through which the tools reach a live
// database, be it dsql-local, PostgreSQL or Aurora DSQL. It is the one place
// that knows about TLS, passwords, and which failures are worth a retry.
package client

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// answerTimeout bounds connecting, and the waits that a cancelled context does not end.
const answerTimeout = 30 * time.Second

// Options say where to connect, and how long to insist.
type Options struct {
	// DSN is the value of --dsn, and Application the default application_name.
	DSN, Application string
	// RetryTimeout is how long [Conn.Retry] goes on after the first failure.
	RetryTimeout time.Duration
	// Notify, if set, is told what the user should know while the work goes on.
	Notify func(message string)
	// ProgressInterval is the time between two messages of progress.
	ProgressInterval time.Duration
	// Token, if set, is asked for each connection that has no password. It returns
	// "" for a host that takes no token.
	Token func(ctx context.Context, host, user string) (string, error)
}

// Conn is a connection that [Conn.Retry] opens again once it is lost.
type Conn struct {
	*pgconn.PgConn
	// Retries counts the attempts that failed and were made again.
	Retries int64
	// AfterReconnect, if set, restores the session on each new connection.
	AfterReconnect func(context.Context) error

	options      Options
	lastProgress time.Time
	// borrowed marks a connection that we have not opened, and so cannot open again.
	borrowed bool
}

// Connect tries again only if the server asks for that, since at first a mistake
// is likelier than an outage.
func Connect(ctx context.Context, o Options) (*Conn, error) {
	switch {
	case o.DSN == "":
		return nil, errors.New("--dsn is required")
	case o.RetryTimeout <= 0:
		return nil, fmt.Errorf("--retry-timeout is %v, but must be positive", o.RetryTimeout)
	}
	c := &Conn{options: o, lastProgress: time.Now()}
	if err := c.repeat(ctx, isBusy, func() error { return c.reconnect(ctx) }); err != nil {
		return nil, err
	}
	return c, nil
}

// Borrow wraps a connection that stays its caller's.
func Borrow(conn *pgconn.PgConn) *Conn {
	return &Conn{PgConn: conn, options: Options{RetryTimeout: DefaultRetryTimeout}, borrowed: true}
}

func (c *Conn) reconnect(ctx context.Context) (err error) {
	c.PgConn, err = c.options.dial(ctx)
	if err != nil || c.AfterReconnect == nil {
		return err
	}
	if err := c.AfterReconnect(ctx); err != nil {
		c.Close() // no work may run on half a session
		return err
	}
	return nil
}

// Lost reports whether the connection has ended.
func (c *Conn) Lost() bool { return c.PgConn == nil || c.IsClosed() }

// Close ends the connection, if it is open.
func (c *Conn) Close() {
	if !c.Lost() {
		ctx, cancel := context.WithTimeout(context.Background(), answerTimeout)
		defer cancel()
		_ = c.PgConn.Close(ctx) // nothing is left to lose
	}
}

// Texts runs a query with parameters and results in text. NULL is "".
func (c *Conn) Texts(ctx context.Context, sql string, args ...string) ([][]string, error) {
	var params [][]byte
	for _, arg := range args {
		params = append(params, []byte(arg))
	}
	result := c.ExecParams(ctx, sql, params, nil, nil, nil).Read()
	rows := make([][]string, len(result.Rows))
	for i, row := range result.Rows {
		for _, value := range row {
			rows[i] = append(rows[i], string(value))
		}
	}
	return rows, result.Err
}

// Query is Texts under [Conn.Retry], for a statement that is safe to repeat.
func (c *Conn) Query(ctx context.Context, sql string, args ...string) (rows [][]string, err error) {
	err = c.Retry(ctx, func() (err error) {
		rows, err = c.Texts(ctx, sql, args...)
		return err
	})
	return rows, err
}

// Column is Query for the first value of each row.
func (c *Conn) Column(ctx context.Context, sql string, args ...string) (values []string, err error) {
	rows, err := c.Query(ctx, sql, args...)
	for _, row := range rows {
		values = append(values, row[0])
	}
	return values, err
}

// ErrUnconfirmed marks a COMMIT that may or may not have happened.
var ErrUnconfirmed = errors.New("the outcome of COMMIT is unknown")

// Transact runs work after the statement begin. Once COMMIT is sent it waits for
// the answer even if ctx ends, so that a stopped run knows what it did.
func (c *Conn) Transact(ctx context.Context, begin string, work func() error) error {
	if err := c.Exec(ctx, begin).Close(); err != nil {
		return err
	}
	err := work()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerTimeout)
	defer cancel()
	if err != nil {
		if rollbackErr := c.Exec(ctx, "ROLLBACK").Close(); rollbackErr != nil {
			c.Close()
		}
		return err
	}
	err = c.Exec(ctx, "COMMIT").Close()
	if err != nil && (c.Lost() || isUnavailable(err)) {
		return fmt.Errorf("%w: %w", ErrUnconfirmed, err)
	}
	return err
}

// SQLState returns the code of the server's error, or "" for any other.
func SQLState(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	}
	return ""
}

// Explained adds to the server's error the lines that psql prints below it.
func Explained(err error) error {
	e, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || errors.As(err, new(explained)) {
		return err
	}
	return explained{err, e}
}

type explained struct {
	error
	server *pgconn.PgError
}

func (e explained) Unwrap() error { return e.error }

func (e explained) Error() string {
	text := e.error.Error()
	if e.server.Detail != "" {
		text += "\nDETAIL: " + e.server.Detail
	}
	if e.server.Hint != "" {
		text += "\nHINT: " + e.server.Hint
	}
	return text
}
