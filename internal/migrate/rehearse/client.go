package rehearse

import (
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/finding"
	"github.com/dsql-local/dsql-local/internal/migrate/scratch"
	"github.com/dsql-local/dsql-local/sql"
)

// client is a connection of the rehearsal's.
type client struct {
	r  *rehearsal
	db *sql.Database
	// conn is nil if the login has failed, and refusal then holds the server's reason.
	conn       *scratch.Conn
	refusal    *pgconn.PgError
	searchPath string
}

const defaultSearchPath = `"$user", public`

// connect opens an ordinary connection to a database.
func (r *rehearsal) connect(db *sql.Database) *client { return r.connectAs(db, sql.AdminUser) }

func (r *rehearsal) connectAs(db *sql.Database, role string) *client {
	conn, err := scratch.Connect(r.ctx, db, role)
	c := &client{r: r, db: db, conn: conn, searchPath: defaultSearchPath}
	switch {
	case serverError(err) != nil && role != sql.AdminUser:
		c.refusal = serverError(err)
	case err != nil:
		r.fail(err)
	case catalog.Find[*catalog.Role](c.catalog(), 0, role).Settings != nil:
		c.searchPath = c.value("SHOW search_path")
	}
	return c
}

// connectLifted opens a connection that neither quotas nor privileges bind.
func (r *rehearsal) connectLifted(db *sql.Database) *client {
	conn, err := scratch.ConnectLifted(r.ctx, db)
	r.fail(err)
	c := &client{r: r, db: db, conn: conn}
	return c.under(defaultSearchPath) // The role may have another of its own.
}

func (c *client) close() {
	if c.conn != nil {
		c.conn.Close()
	}
}

func (c *client) catalog() *catalog.Catalog { return catalogOf(c.db) }

func (c *client) inBlock() bool { return c.conn != nil && c.conn.TxStatus() != 'I' }

// serverError returns the server's error within err, or nil.
func serverError(err error) *pgconn.PgError {
	e, _ := errors.AsType[*pgconn.PgError](err)
	return e
}

// expand returns a step with the values of the variables that the file has set so far.
func (c *client) expand(s *step) *step {
	if c.r.stopped() {
		return s
	}
	return s.expanded(c.conn.Variables)
}

// send runs a step. An error that ends the connection also stops the rehearsal.
func (c *client) send(s *step) (migrate.Result, *pgconn.PgError) {
	if c.r.stopped() {
		return migrate.Result{}, nil
	}
	if p := s.params; len(p.Values) > 0 {
		tag, err := c.conn.ExecParams(c.r.ctx, s.Text, p.Values, p.OIDs, p.Formats, nil).Close()
		return migrate.Result{Rows: tag.RowsAffected()}, c.failureOf(s, err)
	}
	result, e := c.conn.Send(c.r.ctx, s.Statement)
	if e != nil && c.conn.IsClosed() {
		c.r.fail(fmt.Errorf("%s: %w", s.place, e))
	}
	return result, e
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

// isTrue evaluates a condition. An error makes it false.
func (c *client) isTrue(condition string) bool {
	rows, _ := c.try("SELECT WHERE " + condition)
	return len(rows) > 0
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
