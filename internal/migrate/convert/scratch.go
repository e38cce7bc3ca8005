package convert

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/backfill"
	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/migrate/rewrite"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/server"
	"github.com/dsql-local/dsql-local/sql"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// scratch is a database in memory with one connection, under all of DSQL's rules.
// It is the rewriter's [rewrite.Database].
type scratch struct {
	ctx  context.Context
	db   *sql.Database
	conn *pgconn.PgConn
	stop func()
	// variables are those that the file being run has set with \gset.
	variables migrate.Variables
	// err is the first fault that is none of the user's statements'. After one, nothing runs.
	err error
}

// openScratch takes a database over, and closes it if it fails.
func openScratch(ctx context.Context, db *sql.Database) (*scratch, error) {
	db.Jobs().SetMode(jobs.OnDemand)
	socket, stop := server.Pipe(db)
	conn, err := client.Attach(ctx, socket, client.Login{})
	if err != nil {
		stop()
		db.Close()
		return nil, fmt.Errorf("connecting to the scratch server: %w", err)
	}
	return &scratch{ctx: ctx, db: db, conn: conn, stop: stop, variables: migrate.Variables{}}, nil
}

func (s *scratch) close() {
	s.stop()
	_ = s.conn.Close(context.WithoutCancel(s.ctx)) // its server has gone
	s.db.Close()
}

func (s *scratch) fault() error { return cmp.Or(context.Cause(s.ctx), s.err) }

// onFork calls use with a copy of the database, and then discards that.
func (s *scratch) onFork(use func(*scratch)) {
	db, err := s.db.Fork(sql.Options{})
	var fork *scratch
	if err == nil {
		fork, err = openScratch(s.ctx, db)
	}
	if err != nil {
		s.err = cmp.Or(s.err, err)
		return
	}
	defer fork.close()
	fork.Value("SELECT pg_catalog.set_config('search_path', " + parse.QuoteLiteral(s.Value("SHOW search_path")) + ", false)")
	use(fork)
	s.err = cmp.Or(s.err, fork.err)
}

// send runs a statement as a transaction, and then its job. A job that fails is
// left for the rehearsal to report.
func (s *scratch) send(stmt migrate.Statement) *pgconn.PgError {
	if s.fault() != nil {
		return nil
	}
	if len(stmt.Text) >= rules.MaxMessageSize-len("Q....") {
		return asClientSees(rules.MessageSize.Err()) // the server would also hang up
	}
	job, err := stmt.Exec(s.ctx, s.conn, s.variables)
	if job != "" {
		_, _ = s.db.Jobs().RunTo(s.ctx, jobs.ID(job), jobs.PhaseDone)
	}
	if s.conn.IsClosed() {
		s.err = err
	}
	if e, isServers := errors.AsType[*pgconn.PgError](err); isServers || err == nil {
		return e
	}
	return &pgconn.PgError{Message: errors.Unwrap(err).Error()}
}

// run sends a statement of the rewriter's.
func (s *scratch) run(stmt rewrite.Statement) *pgconn.PgError {
	sent := migrate.Statement{Outline: parse.Outline{Text: stmt.SQL(), Async: stmt.Async}}
	if stmt.Backfill {
		options, err := backfill.OptionsFor(sent.Text)
		if err != nil {
			return &pgconn.PgError{Message: err.Error()}
		}
		sent.Backfill = &options
	}
	return s.send(sent)
}

// refusal returns what DSQL's rules say to a tree, which spares printing and sending
// it. The text, if there is one, shows what the tree does not.
func refusal(stmt rewrite.Statement, text string) *pgconn.PgError {
	if stmt.Node.GetNode() == nil {
		return nil
	}
	if err := rules.Check(parse.Statement{Node: stmt.Node, Text: text, Async: stmt.Async}); err != nil {
		return asClientSees(pgerr.From(err))
	}
	return nil
}

func asClientSees(e *pgerr.Error) *pgconn.PgError {
	return &pgconn.PgError{Code: e.Code, Message: e.Message, Hint: e.Hint, Routine: e.Routine}
}

func (s *scratch) Catalog() *catalog.Catalog { return s.db.Data().Catalog() }

func (s *scratch) Value(query string) string {
	results, err := s.conn.Exec(s.ctx, query).ReadAll()
	if err != nil || len(results[0].Rows) == 0 {
		return ""
	}
	return string(results[0].Rows[0][0])
}

func (s *scratch) Relation(name *pg.RangeVar) catalog.Object {
	whole := parse.Name{Schema: name.GetSchemaname(), Name: name.GetRelname()}
	id, _ := strconv.ParseUint(s.Value("SELECT pg_catalog.to_regclass("+parse.QuoteLiteral(whole.String())+")::oid"), 10, 32)
	return s.Catalog().Object(catalog.OID(id)) // NULL gives 0, which no object has
}

func (s *scratch) Try(statements ...rewrite.Statement) (after *catalog.Catalog, e *pgconn.PgError) {
	s.onFork(func(fork *scratch) {
		for i := 0; i < len(statements) && e == nil; i++ {
			e = fork.run(statements[i])
		}
		after = fork.Catalog()
	})
	if err := s.fault(); err != nil {
		return nil, &pgconn.PgError{Message: err.Error()}
	}
	return after, e
}
