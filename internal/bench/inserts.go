package main

// The workloads in which one client fills a table with INSERTs of literal values.

import (
	"context"
	"fmt"
	"strings"
)

// insertStatements returns the rows of items from 1 on, so many to a statement, as
// pg_dump --inserts writes them.
func insertStatements(rows, perStatement int) []string {
	var statements, values []string
	for id := 1; id <= rows; id++ {
		f := strings.Fields(string(items.appendRow(nil, id)))
		values = append(values, fmt.Sprintf("(%s, '%s', '%s')", strings.Join(f[:4], ", "), f[4], f[5]))
		if len(values) == perStatement || id == rows {
			statements = append(statements, "INSERT INTO public.items VALUES "+strings.Join(values, ",\n\t")+";")
			values = values[:0]
		}
	}
	return statements
}

func inserts(rows, perStatement int) func(context.Context, *server) (turn, error) {
	return func(ctx context.Context, s *server) (turn, error) {
		statements := insertStatements(rows, perStatement)
		return func() (float64, string, error) {
			if err := s.exec(ctx, items.create()); err != nil {
				return 0, "", err
			}
			fill := func() error { return s.exec(ctx, statements...) }
			return s.timed(ctx, fill, groupBy, firstBy("code"), "DROP TABLE items")
		}, nil
	}
}
