package main

import (
	"bytes"
	"context"
	"fmt"
)

// table is a definition, and the text of row id for COPY.
type table struct {
	name, columns string
	appendRow     func(dst []byte, id int) []byte
}

const (
	batchRows  = 3000
	categories = 1000
)

// scatter maps ids to distinct numbers in no order, so that a build has to sort.
func scatter(id int) uint64 {
	n := uint64(id) * 0x9e3779b97f4a7c15
	return (n ^ n>>32) * 0xd6e8feb86659fd93
}

var (
	// A row of items holds 100 bytes: 24 of numbers and 76 of text.
	items = table{
		"items", "id bigint PRIMARY KEY, number bigint, category int, hits int, code text, note text",
		func(dst []byte, id int) []byte {
			n := scatter(id)
			return fmt.Appendf(dst, "%d\t%d\t%d\t0\tuser-%016x@example.com\t%043d\n", id, int64(n), 1+n>>32%categories, n, id)
		},
	}
	pairs = table{
		"pairs", "id bigint PRIMARY KEY, number bigint",
		func(dst []byte, id int) []byte { return fmt.Appendf(dst, "%d\t%d\n", id, int64(scatter(id))) },
	}
	// No index serves a join of items to labels, by category.
	labels = table{
		"labels", "id int PRIMARY KEY, category int, weight int",
		func(dst []byte, id int) []byte { return fmt.Appendf(dst, "%d\t%[1]d\t%d\n", id, id%7) },
	}
)

func (t table) create() string { return "CREATE TABLE " + t.name + " (" + t.columns + ")" }

// batches returns the rows from 1 on, in batches that fit a DSQL transaction.
func (t table) batches(rows int) [][]byte {
	batches := make([][]byte, (rows+batchRows-1)/batchRows)
	for i := range rows {
		batches[i/batchRows] = t.appendRow(batches[i/batchRows], i+1)
	}
	return batches
}

func (s *server) copyFrom(ctx context.Context, t table, batches [][]byte) error {
	for _, batch := range batches {
		if _, err := s.conn.PgConn().CopyFrom(ctx, bytes.NewReader(batch), "COPY "+t.name+" FROM STDIN"); err != nil {
			return fmt.Errorf("loading %s: %w", t.name, err)
		}
	}
	return nil
}

// load creates a table and fills it.
func (s *server) load(ctx context.Context, t table, rows int) error {
	if err := s.exec(ctx, t.create()); err != nil {
		return err
	}
	return s.copyFrom(ctx, t, t.batches(rows))
}
