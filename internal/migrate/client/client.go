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
	// RetryTimeout is how long [Conn.Retry] goes on.
	RetryTimeout time.Duration
	// Notify is told of each lost connection.
	Notify func(message string)
}

// Conn is a connection that [Conn.Retry] opens again once it is lost.
type Conn struct {
	*pgconn.PgConn
	// Retries counts the attempts that failed and were made again.
	Retries int64
	options Options
}

// Connect makes one attempt, since at first a mistake is likelier than an outage.
func Connect(ctx context.Context, o Options) (*Conn, error) {
	conn, err := o.dial(ctx)
	return &Conn{PgConn: conn, options: o}, err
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

// ErrUnconfirmed marks a COMMIT that may or may not have happened.
var ErrUnconfirmed = errors.New("no answer to COMMIT")

// Transact runs work in a transaction. Once COMMIT is sent it waits for the
// answer even if ctx ends, so that a stopped run knows what it did.
func (c *Conn) Transact(ctx context.Context, work func() error) error {
	if err := c.Exec(ctx, "BEGIN").Close(); err != nil {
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
	if err != nil && c.Lost() {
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

// Explain returns the lines that psql prints below the server's error, each
// after a line break.
func Explain(e *pgconn.PgError) (lines string) {
	if e.Detail != "" {
		lines += "\nDETAIL: " + e.Detail
	}
	if e.Hint != "" {
		lines += "\nHINT: " + e.Hint
	}
	return lines
}
