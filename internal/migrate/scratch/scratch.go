// Package scratch connects to a database in this process, on which a command tries
// the user's statements. The connection is a pipe in memory, so that no other process
// can reach the rows.
package scratch

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/server"
	"github.com/dsql-local/dsql-local/sql"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// Conn is a connection to a scratch database.
type Conn struct {
	*pgconn.PgConn
	// Variables are those that the file being run has set with \gset.
	Variables migrate.Variables

	db     *sql.Database
	stop   func()
	lifted bool
}

// Connect opens a connection under all of DSQL's rules.
func Connect(ctx context.Context, db *sql.Database, role string) (*Conn, error) {
	socket, stop := server.Pipe(db)
	return (&Conn{db: db, stop: stop}).logIn(ctx, socket, role)
}

// ConnectLifted opens a connection that neither quotas nor privileges bind.
func ConnectLifted(ctx context.Context, db *sql.Database) (*Conn, error) {
	socket, stop := server.Loader(db, nil)
	return (&Conn{db: db, stop: stop, lifted: true}).logIn(ctx, socket, sql.AdminUser)
}

func (c *Conn) logIn(ctx context.Context, socket net.Conn, role string) (*Conn, error) {
	conn, err := client.Attach(ctx, socket, client.Login{User: role})
	if err != nil {
		c.stop()
		return nil, fmt.Errorf("connecting to the scratch server: %w", err)
	}
	c.PgConn, c.Variables = conn, migrate.Variables{}
	return c, nil
}

// Close ends the connection, and leaves the database open.
func (c *Conn) Close() {
	_ = c.PgConn.Close(context.Background()) // Its server is stopped either way.
	c.stop()
}

// queryFraming is what a Query message adds to its text: a length and a zero byte.
const queryFraming = 5

// Send runs a statement whose variables have been expanded. A fault that the user's
// tool would find, and not the server, comes as an error without a code. A backfill
// step is sent whole inside a transaction, and where no quota binds it.
func (c *Conn) Send(ctx context.Context, s migrate.Statement) (migrate.Result, *pgconn.PgError) {
	if c.lifted || c.TxStatus() != 'I' {
		s.Backfill = nil
	}
	if len(s.Text)+queryFraming > rules.MaxMessageSize && !c.lifted {
		return migrate.Result{}, AsClientSees(rules.MessageSize.Err()) // The server would also hang up.
	}
	result, err := s.Send(ctx, c.PgConn, c.Variables)
	if e, isServers := errors.AsType[*pgconn.PgError](err); isServers || err == nil {
		return result, e
	}
	return result, &pgconn.PgError{Message: errors.Unwrap(err).Error()}
}

// Relation returns what a name means to the connection, or nil. It finds nothing that an
// open transaction has made, and nothing in a schema that the role may not use.
func (c *Conn) Relation(ctx context.Context, name *pg.RangeVar) catalog.Object {
	rows, err := client.Borrow(c.PgConn).Texts(ctx, "SELECT pg_catalog.to_regclass($1)::oid", parse.NameOf(name).String())
	if err != nil {
		return nil
	}
	id, _ := strconv.ParseUint(rows[0][0], 10, 32) // NULL gives 0, which no object has.
	return c.db.Data().Catalog().Object(catalog.OID(id))
}

// AsClientSees converts an error of the engine's, and leaves out its position.
func AsClientSees(e *pgerr.Error) *pgconn.PgError {
	return &pgconn.PgError{Code: e.Code, Message: e.Message, Detail: e.Detail, Hint: e.Hint, Where: e.Where, ConstraintName: e.Constraint, Routine: e.Routine}
}
