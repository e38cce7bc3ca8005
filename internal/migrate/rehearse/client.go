package rehearse

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/server"
	"github.com/dsql-local/dsql-local/sql"
)

// client is a connection of the rehearsal's. It is a pipe in memory, so that no
// other process can reach the baseline's rows.
type client struct {
	r          *rehearsal
	conn       *pgconn.PgConn
	stop       func()
	searchPath string
	lifted     bool
}

const defaultSearchPath = `"$user", public`

// connect opens an ordinary connection to a database.
func (r *rehearsal) connect(db *sql.Database) *client { return r.login(server.Pipe(db)) }

// connectLifted opens a connection that no quota on a transaction binds.
func (r *rehearsal) connectLifted(db *sql.Database) *client {
	c := r.login(server.Loader(db, nil))
	c.lifted = true
	return c
}

func (r *rehearsal) login(socket net.Conn, stop func()) *client {
	c := &client{r: r, stop: stop, searchPath: defaultSearchPath}
	var err error
	if c.conn, err = migrate.Connect(r.ctx, socket, nil); err != nil {
		r.fail(fmt.Errorf("connecting to the scratch server: %w", err))
	}
	return c
}

func (c *client) close() {
	if c.conn != nil {
		_ = c.conn.Close(context.WithoutCancel(c.r.ctx)) // its server is stopped either way
	}
	c.stop()
}

// queryFraming is what a Query message adds to its text: a length and a zero byte.
const queryFraming = 5

var errStopped = errors.New("the rehearsal has stopped")

func (c *client) inBlock() bool { return c.conn != nil && c.conn.TxStatus() != 'I' }

// send runs a step, and returns the rows that it wrote or the server's error.
func (c *client) send(s *step) (rows int64, failure *pgconn.PgError) {
	if c.r.stopped() {
		return 0, nil
	}
	if len(s.Text)+queryFraming > rules.MaxMessageSize && !c.lifted {
		return 0, asClientSees(rules.MessageSize.Err(), s) // the server would also hang up
	}
	var tag pgconn.CommandTag
	var err error
	switch {
	case s.CopyIn:
		tag, err = c.conn.CopyFrom(c.r.ctx, strings.NewReader(s.Data), s.Text)
	case len(s.params.Values) > 0:
		tag, err = c.conn.ExecParams(c.r.ctx, s.Text, s.params.Values, s.params.OIDs, s.params.Formats, nil).Close()
	default:
		results := c.conn.Exec(c.r.ctx, s.Text)
		if results.NextResult() {
			tag, _ = results.ResultReader().Close() // the error comes again below
		}
		err = results.Close()
	}
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if err != nil && (!ok || failure.Severity == "FATAL") {
		c.r.fail(fmt.Errorf("%s: %w", s.place, err))
	}
	return tag.RowsAffected(), failure
}

// try runs a query that may fail. NULL is returned as that word.
func (c *client) try(query string, args ...string) (rows [][]string, err error) {
	if c.r.stopped() {
		return nil, errStopped
	}
	var result *pgconn.Result
	if len(args) == 0 { // the simple protocol, in which EXPLAIN takes $1 unbound
		results, err := c.conn.Exec(c.r.ctx, query).ReadAll()
		if err != nil {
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
			if row[i] = string(value); value == nil {
				row[i] = null
			}
		}
		rows = append(rows, row)
	}
	return rows, result.Err
}

const null = "NULL"

// rows runs a query that must not fail.
func (c *client) rows(query string, args ...string) [][]string {
	rows, err := c.try(query, args...)
	if err != nil && !c.r.stopped() {
		if e, ok := errors.AsType[*pgconn.PgError](err); ok && c.r.options.HideRows {
			err = fmt.Errorf("SQLSTATE %s (%s)", e.Code, leftOut)
		}
		c.r.fail(fmt.Errorf("a query of the rehearsal's own failed: %s: %w", abridge(query), err))
	}
	return rows
}

// column returns the first value of each row.
func (c *client) column(query string, args ...string) (values []string) {
	for _, row := range c.rows(query, args...) {
		values = append(values, row[0])
	}
	return values
}

// value returns a query's first value, or "".
func (c *client) value(query string, args ...string) string {
	return append(c.column(query, args...), "")[0]
}

// under makes the client resolve names by a search path.
func (c *client) under(searchPath string) *client {
	if searchPath != c.searchPath {
		c.rows("SELECT pg_catalog.set_config('search_path', $1, false)", searchPath)
		c.searchPath = searchPath
	}
	return c
}

// fork returns a copy of the database as last committed, or nil.
func (r *rehearsal) fork() *sql.Database {
	fork, err := r.db.Fork(sql.Options{})
	r.fail(err)
	return fork
}
