package main

// The workloads of a test's set-up: a server, a schema, a private database.

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

const schemaTables = 50

func startUp(ctx context.Context, like *server) (turn, error) {
	return func() (float64, string, error) {
		began := time.Now()
		s, err := start(ctx, like.config, like.postgres, false)
		if err != nil {
			return 0, "", err
		}
		defer s.stop()
		result, err := s.query(ctx, "SELECT 1")
		return since(began), result, err
	}, nil
}

// createTable makes the table tn, with two indexes.
func (s *server) createTable(ctx context.Context, n int) error {
	return errors.Join(
		s.exec(ctx, fmt.Sprintf("CREATE TABLE t%d (id bigint PRIMARY KEY, name text NOT NULL, owner bigint, at timestamptz DEFAULT now())", n)),
		s.createIndex(ctx, fmt.Sprintf("CREATE UNIQUE INDEX ASYNC ON t%d (name)", n), ""),
		s.createIndex(ctx, fmt.Sprintf("CREATE INDEX ASYNC ON t%d (owner, at)", n), ""),
	)
}

func (s *server) createTables(ctx context.Context, count int) error {
	for n := range count {
		if err := s.createTable(ctx, n); err != nil {
			return err
		}
	}
	return nil
}

// validIndexes lists the valid indexes of the tables that we made.
const validIndexes = `SELECT c.relname, indisunique FROM pg_index JOIN pg_class c ON c.oid = indexrelid
	WHERE indisvalid AND NOT indisprimary AND c.relnamespace = 'public'::regnamespace ORDER BY 1`

func migration(ctx context.Context, s *server) (turn, error) {
	migrate := func() error { return s.createTables(ctx, schemaTables) }
	after := []string{validIndexes}
	for n := range schemaTables {
		after = append(after, fmt.Sprint("DROP TABLE t", n))
	}
	return func() (float64, string, error) { return s.timed(ctx, migrate, after...) }, nil
}

// forkAndWrite gives PostgreSQL the faster of its two ways to copy a database.
func forkAndWrite(ctx context.Context, s *server) (turn, error) {
	ways := []string{"SELECT emulator.fork()"}
	if s.postgres {
		ways = []string{"CREATE DATABASE fork TEMPLATE postgres STRATEGY wal_log", "CREATE DATABASE fork TEMPLATE postgres STRATEGY file_copy"}
	}
	return func() (float64, string, error) {
		var medians series
		for _, way := range ways {
			times := make(series, 11)
			for i := range times {
				var err error
				times[i], err = s.useFork(ctx, way)
				if err != nil {
					return 0, "", err
				}
			}
			medians = append(medians, times.median())
		}
		result, err := s.query(ctx, "SELECT count(*) FROM t0")
		return medians.least(), result, err
	}, s.createTables(ctx, schemaTables)
}

// useFork times a fork up to its first write, and then drops it.
func (s *server) useFork(ctx context.Context, create string) (float64, error) {
	began := time.Now()
	name, err := s.query(ctx, create)
	if err != nil {
		return 0, err
	}
	drop := "CALL emulator.drop_fork('" + name + "')"
	if s.postgres {
		name, drop = "fork", "DROP DATABASE fork WITH (FORCE)"
	}
	conn, err := pgx.Connect(ctx, s.url(name))
	if err != nil {
		return 0, err
	}
	_, err = conn.Exec(ctx, "INSERT INTO t0 (id, name) VALUES (1, 'new')")
	return since(began), errors.Join(err, conn.Close(ctx), s.exec(ctx, drop))
}
