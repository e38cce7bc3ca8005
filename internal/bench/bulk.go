package main

// The workloads in which one client reads or writes a whole table.

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	groupBy  = "SELECT category, count(*), sum(id), max(number) FROM items GROUP BY category ORDER BY category"
	hashJoin = "SELECT count(*), sum(weight) FROM items JOIN labels USING (category)"
)

// firstBy is a query that an index on the column answers.
func firstBy(column string) string {
	return "SELECT id FROM items ORDER BY " + column + " LIMIT 100"
}

func buildIndex(kind, column string) func(context.Context, *server) (turn, error) {
	return func(ctx context.Context, s *server) (turn, error) {
		build := func() error {
			return s.createIndex(ctx, fmt.Sprintf("CREATE %s ASYNC built ON items (%s)", kind, column), "CONCURRENTLY")
		}
		return func() (float64, string, error) {
			return s.timed(ctx, build, validIndexes, firstBy(column), "DROP INDEX built")
		}, s.load(ctx, items, s.rows)
	}
}

func copyIn(ctx context.Context, s *server) (turn, error) {
	batches := items.batches(s.rows)
	return func() (float64, string, error) {
		if err := errors.Join(
			s.exec(ctx, items.create()),
			s.createIndex(ctx, "CREATE INDEX ASYNC ON items (number)", ""),
			s.createIndex(ctx, "CREATE UNIQUE INDEX ASYNC ON items (code)", ""),
		); err != nil {
			return 0, "", err
		}
		fill := func() error { return s.copyFrom(ctx, items, batches) }
		return s.timed(ctx, fill, groupBy, firstBy("number"), firstBy("code"), "DROP TABLE items")
	}, nil
}

func analyse(query string) func(context.Context, *server) (turn, error) {
	return func(ctx context.Context, s *server) (turn, error) {
		return func() (_ float64, result string, err error) {
			times := make(series, 3)
			for i := 0; i < len(times) && err == nil; i++ {
				began := time.Now()
				result, err = s.query(ctx, query)
				times[i] = since(began)
			}
			return times.median(), result, err
		}, errors.Join(s.load(ctx, items, s.rows), s.load(ctx, labels, categories))
	}
}
