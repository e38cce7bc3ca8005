package querygen

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/internal/pgtest"
	"github.com/dsql-local/dsql-local/internal/testserver"
)

// servers holds connections to one seed's databases: dsql-local with indexes,
// dsql-local without, and perhaps PostgreSQL.
type servers struct {
	conns   []*pgconn.PgConn
	cleanup []func()
}

func (s *servers) open(ctx context.Context, g *Generator, postgres string) error {
	err := errors.Join(s.addLocal(ctx, g.Indexed), s.addLocal(ctx, g.Bare))
	if err != nil || postgres == "" {
		return err
	}
	return s.addPostgres(ctx, postgres, g.Indexed)
}

// addLocal connects to a new dsql-local, and sets it up.
func (s *servers) addLocal(ctx context.Context, setup []string) error {
	url, stop, err := testserver.Open([]string{"--job-delay", "0"})
	if err != nil {
		return err
	}
	return s.add(ctx, url, stop, setup, runOnDSQL)
}

// addPostgres connects to a new database on a PostgreSQL server, and sets it up.
func (s *servers) addPostgres(ctx context.Context, server string, setup []string) error {
	url, drop, err := pgtest.NewDatabase(server)
	if err != nil {
		return err
	}
	return s.add(ctx, url, drop, append([]string{"SET jit = off"}, setup...), run)
}

func (s *servers) add(ctx context.Context, url string, stop func(), setup []string, run func(context.Context, *pgconn.PgConn, string) error) error {
	s.cleanup = append(s.cleanup, stop)
	conn, err := pgconn.Connect(ctx, url)
	if err != nil {
		return err
	}
	s.conns, s.cleanup = append(s.conns, conn), append(s.cleanup, func() { _ = conn.Close(ctx) })
	for _, sql := range setup {
		if err := run(ctx, conn, sql); err != nil {
			return fmt.Errorf("%s: %w", sql, err)
		}
	}
	return nil
}

func (s *servers) close() {
	for _, f := range slices.Backward(s.cleanup) {
		f()
	}
}

func run(ctx context.Context, conn *pgconn.PgConn, sql string) error {
	return conn.Exec(ctx, sql).Close()
}

// runOnDSQL is run, except that it builds an index in DSQL's way.
func runOnDSQL(ctx context.Context, conn *pgconn.PgConn, sql string) error {
	definition, isIndex := strings.CutPrefix(sql, "CREATE INDEX ")
	if !isIndex {
		return run(ctx, conn, sql)
	}
	job := conn.ExecParams(ctx, "CREATE INDEX ASYNC "+definition, nil, nil, nil, nil).Read()
	if job.Err != nil {
		return job.Err
	}
	wait := conn.ExecParams(ctx, "CALL sys.wait_for_job($1)", job.Rows[0], nil, nil, nil).Read()
	if wait.Err == nil && string(wait.Rows[0][0]) != "t" {
		return errors.New("the build failed")
	}
	return wait.Err
}
