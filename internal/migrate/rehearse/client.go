package rehearse

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/migrate"
	migrateclient "github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/migrate/finding"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/server"
	"github.com/dsql-local/dsql-local/sql"
)

// client is a connection of the rehearsal's. It is a pipe in memory, so that no
// other process can reach the baseline's rows.
type client struct {
	r  *rehearsal
	db *sql.Database
	// conn is nil if the login has failed, and refusal then holds the server's reason.
	conn    *pgconn.PgConn
	refusal *pgconn.PgError
	stop    func()

	searchPath string
	lifted     bool
	// variables are those that the file being run has set with \gset.
	variables migrate.Variables
}

const defaultSearchPath = `"$user", public`

// connect opens an ordinary connection to a database.
func (r *rehearsal) connect(db *sql.Database) *client { return r.connectAs(db, sql.AdminUser) }

func (r *rehearsal) connectAs(db *sql.Database, role string) *client {
	socket, stop := server.Pipe(db)
	return r.login(db, role, socket, stop)
}

// connectLifted opens a connection that neither quotas nor privileges bind.
func (r *rehearsal) connectLifted(db *sql.Database) *client {
	socket, stop := server.Loader(db, nil)
	c := r.login(db, sql.AdminUser, socket, stop)
	c.lifted = true
	return c.under(defaultSearchPath)
}

func (r *rehearsal) login(db *sql.Database, role string, socket net.Conn, stop func()) *client {
	conn, err := migrateclient.Attach(r.ctx, socket, migrateclient.Login{User: role})
	c := &client{r: r, db: db, conn: conn, stop: stop, searchPath: defaultSearchPath, variables: migrate.Variables{}}
	if e := serverError(err); e != nil && role != sql.AdminUser {
		c.refusal = e
	} else if err != nil {
		r.fail(fmt.Errorf("connecting to the scratch server: %w", err))
	} else if catalog.Find[*catalog.Role](c.catalog(), 0, role).Settings != nil {
		c.searchPath = c.value("SHOW search_path")
	}
	return c
}

func (c *client) close() {
	if c.conn != nil {
		_ = c.conn.Close(context.WithoutCancel(c.r.ctx)) // its server is stopped either way
	}
	c.stop()
}

func (c *client) catalog() *catalog.Catalog { return catalogOf(c.db) }

func (c *client) inBlock() bool { return c.conn != nil && c.conn.TxStatus() != 'I' }

// serverError returns the server's error within err, or nil.
func serverError(err error) *pgconn.PgError {
	e, _ := errors.AsType[*pgconn.PgError](err)
	return e
}

// outcome is what a step that has succeeded gives.
type outcome struct {
	rows int64
	// job is the id of the job that it has started, if any.
	job string
}

// queryFraming is what a Query message adds to its text: a length and a zero byte.
const queryFraming = 5

// send runs a step. A fault that the user's tool would find, and not the server,
// comes as an error without a code.
func (c *client) send(s *step) (outcome, *pgconn.PgError) {
	switch {
	case c.r.stopped():
		return outcome{}, nil
	case s.Backfill != nil && !c.lifted && !c.inBlock():
		swept, err := s.Sweep(c.r.ctx, c.conn)
		return outcome{rows: swept.Changed}, toolError(err)
	case len(s.Text)+queryFraming > rules.MaxMessageSize && !c.lifted:
		return outcome{}, asClientSees(rules.MessageSize.Err(), s) // the server would also hang up
	}
	result := c.exec(s)
	if result.Err != nil {
		return outcome{}, c.failureOf(s, result.Err)
	}
	done := outcome{rows: result.CommandTag.RowsAffected()}
	if s.Async && len(result.Rows) > 0 {
		done.job = string(result.Rows[0][0])
	}
	return done, toolError(c.variables.Store(s.Statement, result))
}

// exec keeps a result's rows only where they are needed, since a SELECT may have many.
func (c *client) exec(s *step) *pgconn.Result {
	ctx, result := c.r.ctx, &pgconn.Result{}
	switch {
	case s.CopyIn:
		result.CommandTag, result.Err = c.conn.CopyFrom(ctx, strings.NewReader(s.Data), s.Text)
	case len(s.params.Values) > 0:
		result.CommandTag, result.Err = c.conn.ExecParams(ctx, s.Text, s.params.Values, s.params.OIDs, s.params.Formats, nil).Close()
	default:
		results := c.conn.Exec(ctx, s.Text)
		if results.NextResult() {
			if s.Async || s.Gset != nil {
				result = results.ResultReader().Read()
			}
			result.CommandTag, _ = results.ResultReader().Close() // the error comes again below
		}
		result.Err = results.Close()
	}
	return result
}

// failureOf returns the server's error. Any other, or one that ends the
// connection, also stops the rehearsal.
func (c *client) failureOf(s *step, err error) *pgconn.PgError {
	e := serverError(err)
	if err != nil && (e == nil || e.Severity == "FATAL") {
		c.r.fail(fmt.Errorf("%s: %w", s.place, err))
	}
	return e
}

func toolError(err error) *pgconn.PgError {
	if e := serverError(err); e != nil || err == nil {
		return e
	}
	if located, ok := errors.AsType[*migrate.Error](err); ok {
		err = located.Err
	}
	return &pgconn.PgError{Message: err.Error()}
}

var errStopped = errors.New("the rehearsal has stopped")

// try runs a query that may fail. NULL is returned as that word.
func (c *client) try(query string, args ...string) (rows [][]string, err error) {
	if c.r.stopped() {
		return nil, errStopped
	}
	var result *pgconn.Result
	if len(args) == 0 { // the simple protocol, in which EXPLAIN takes $1 unbound
		results, err := c.conn.Exec(c.r.ctx, query).ReadAll()
		if err != nil || len(results) == 0 {
			return nil, err
		}
		result = results[0]
	} else {
		values := make([][]byte, len(args))
		for i, arg := range args {
			values[i] = []byte(arg)
		}
		result = c.conn.ExecParams(c.r.ctx, query, values, nil, nil, nil).Read()
	}
	for _, values := range result.Rows {
		row := make([]string, len(values))
		for i, value := range values {
			row[i] = string(value)
			if value == nil {
				row[i] = "NULL"
			}
		}
		rows = append(rows, row)
	}
	return rows, result.Err
}

// rows runs a query that must not fail.
func (c *client) rows(query string, args ...string) [][]string {
	rows, err := c.try(query, args...)
	if err != nil && !c.r.stopped() {
		if e := serverError(err); e != nil && c.r.options.HideRows {
			err = fmt.Errorf("SQLSTATE %s (%s)", e.Code, leftOut)
		}
		c.r.fail(fmt.Errorf("a query of the rehearsal's own failed: %s: %w", finding.Abridge(query), err))
	}
	return rows
}

// value returns a query's first value, or "".
func (c *client) value(query string, args ...string) string {
	if rows := c.rows(query, args...); len(rows) > 0 {
		return rows[0][0]
	}
	return ""
}

// under makes the client resolve names by a search path.
func (c *client) under(searchPath string) *client {
	if searchPath != c.searchPath {
		c.rows("SELECT pg_catalog.set_config('search_path', $1, false)", searchPath)
		c.searchPath = searchPath
	}
	return c
}

// fork returns a copy of a database as last committed, or nil once the rehearsal has stopped.
func (r *rehearsal) fork(db *sql.Database) *sql.Database {
	fork, err := db.Fork(sql.Options{})
	r.fail(err)
	return fork
}

// onFork calls try with a connection to a copy of the database, and then discards the copy.
func (r *rehearsal) onFork(connect func(*sql.Database) *client, try func(*client)) {
	fork := r.fork(r.db)
	if fork == nil {
		return
	}
	defer fork.Close()
	conn := connect(fork)
	defer conn.close()
	try(conn)
}
