package convert

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5/pgconn"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/backfill"
	"github.com/dsql-local/dsql-local/internal/migrate/rewrite"
	"github.com/dsql-local/dsql-local/internal/migrate/scratch"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/sql"
)

// database is a scratch database with one connection, under all of DSQL's rules.
// It is the rewriter's [rewrite.Database].
type database struct {
	ctx  context.Context
	db   *sql.Database
	conn *scratch.Conn
	// err is the first fault that is none of the user's statements'. After one, nothing runs.
	err error
}

// openScratch takes a database over, and closes it if it fails.
func openScratch(ctx context.Context, db *sql.Database) (*database, error) {
	db.Jobs().SetMode(jobs.OnDemand)
	conn, err := scratch.Connect(ctx, db, sql.AdminUser)
	if err != nil {
		db.Close()
		return nil, err
	}
	return &database{ctx: ctx, db: db, conn: conn}, nil
}

func (s *database) close() {
	s.conn.Close()
	s.db.Close()
}

func (s *database) fault() error { return cmp.Or(context.Cause(s.ctx), s.err) }

// onFork calls use with a copy of the database, and then discards that.
func (s *database) onFork(use func(*database)) {
	db, err := s.db.Fork(sql.Options{})
	var fork *database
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
func (s *database) send(stmt migrate.Statement) *pgconn.PgError {
	if s.fault() != nil {
		return nil
	}
	result, e := s.conn.Send(s.ctx, s.conn.Variables.Expand(stmt))
	if result.JobID != "" {
		_, _ = s.db.Jobs().RunTo(s.ctx, jobs.ID(result.JobID), jobs.PhaseDone)
	}
	if e != nil && s.conn.IsClosed() {
		s.err = e
	}
	return e
}

// run sends a statement of the rewriter's.
func (s *database) run(stmt rewrite.Statement) *pgconn.PgError {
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

func (s *database) Catalog() *catalog.Catalog { return s.db.Data().Catalog() }

func (s *database) Value(query string) string {
	results, err := s.conn.Exec(s.ctx, query).ReadAll()
	if err != nil || len(results[0].Rows) == 0 {
		return ""
	}
	return string(results[0].Rows[0][0])
}

func (s *database) Relation(name *pg.RangeVar) catalog.Object {
	return s.conn.Relation(s.ctx, name)
}

func (s *database) Try(statements ...rewrite.Statement) (after *catalog.Catalog, e *pgconn.PgError) {
	s.onFork(func(fork *database) {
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
