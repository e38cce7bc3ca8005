package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"
)

const writers = 4

// writersBesideBuild times each write of clients that write without a pause
// for as long as a build takes. pgbench could not stop with the build.
func writersBesideBuild(ctx context.Context, s *server) ([]float64, error) {
	if err := s.load(ctx, items, s.rows); err != nil {
		return nil, err
	}
	var conns [writers]*pgx.Conn
	for i := range conns {
		var err error
		conns[i], err = pgx.Connect(ctx, s.url("postgres"))
		if err != nil {
			return nil, err
		}
		defer conns[i].Close(ctx)
	}
	var (
		group errgroup.Group
		built atomic.Bool
		times [writers]series
	)
	for i, conn := range conns {
		group.Go(func() error {
			for n := 0; n == 0 || !built.Load(); n++ {
				statement, id := "UPDATE items SET number = $2 WHERE id = $1", 1+rand.IntN(s.rows)
				if n%2 == 1 {
					statement, id = "INSERT INTO items (id, number) VALUES ($1, $2)", s.rows+n*writers+i
				}
				began := time.Now()
				if err := retry(ctx, conn, statement, id, rand.Int64()); err != nil {
					return err
				}
				times[i] = append(times[i], since(began))
			}
			return nil
		})
	}
	err := s.createIndex(ctx, "CREATE INDEX ASYNC built ON items (number)", "")
	built.Store(true)
	if err := errors.Join(err, group.Wait()); err != nil {
		return nil, err
	}
	faults, err := s.query(ctx, "SELECT * FROM emulator.check_index('built') LIMIT 3")
	if faults != "" {
		return nil, fmt.Errorf("the index differs from its table:\n%s", faults)
	}
	all := slices.Concat(times[:]...)
	return []float64{all.quantile(0.99), all.most()}, err
}

// retry repeats a write that conflicts, as an application must.
func retry(ctx context.Context, conn *pgx.Conn, statement string, args ...any) error {
	for {
		_, err := conn.Exec(ctx, statement, args...)
		if e, ok := errors.AsType[*pgconn.PgError](err); !ok || e.Code != pgerrcode.SerializationFailure {
			return err
		}
	}
}
