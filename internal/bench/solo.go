package main

import (
	"context"
	"errors"
	"os/exec"
	"strconv"
	"time"
)

// solo measures dsql-local by itself. Each round gets a new server.
type solo struct {
	name string
	// rounds caps the flag, for what takes long.
	rounds int
	// measure returns a value for each figure.
	measure func(context.Context, *server) ([]float64, error)
	figures []figure
}

type figure struct{ title, unit string }

var solos = []solo{
	{"writers", 5, writersBesideBuild, []figure{
		{"Four writers beside a build on {rows} rows: 99th percentile", milliseconds},
		{"The same: the slowest write", milliseconds},
	}},
	{"memory", 3, memory, []figure{
		{"Resident memory when idle", "MB"},
		{"Resident memory with {rows} rows of 100 bytes and one index", "MB"},
	}},
	{"growth", 2, growth, []figure{
		{"Loading ten times the rows, against {rows}", "times"},
		{"Indexing ten times the rows, against {rows}", "times"},
	}},
	{"many-tables", 3, manyTables, []figure{
		{"DDL with 1,000 tables, against 10", "times"},
	}},
}

// repeat returns a series for each figure.
func (o solo) repeat(ctx context.Context, c config) ([]series, error) {
	all := make([]series, len(o.figures))
	for range min(o.rounds, c.rounds) {
		s, err := start(ctx, c, false, false)
		if err != nil {
			return nil, err
		}
		values, err := o.measure(ctx, s)
		s.stop()
		if err != nil {
			return nil, err
		}
		for i, v := range values {
			all[i] = append(all[i], v)
		}
	}
	return all, nil
}

func memory(ctx context.Context, s *server) ([]float64, error) {
	if err := s.exec(ctx, "SELECT 1"); err != nil {
		return nil, err
	}
	idle, err := s.resident(ctx)
	if err := errors.Join(err, s.load(ctx, items, s.rows), s.createIndex(ctx, "CREATE INDEX ASYNC ON items (number)", "")); err != nil {
		return nil, err
	}
	full, err := s.resident(ctx)
	return []float64{idle, full}, err
}

// resident returns the process's megabytes after a second of rest.
func (s *server) resident(ctx context.Context) (float64, error) {
	time.Sleep(time.Second)
	out, err := output(exec.CommandContext(ctx, "ps", "-o", "rss=", "-p", strconv.Itoa(s.pid)))
	if err != nil {
		return 0, err
	}
	kibibytes, err := strconv.ParseFloat(out, 64)
	return kibibytes * 1024 / 1e6, err
}

func growth(ctx context.Context, small *server) ([]float64, error) {
	load, build, err := small.loadAndBuild(ctx, small.rows)
	if err != nil {
		return nil, err
	}
	large, err := start(ctx, small.config, false, false)
	if err != nil {
		return nil, err
	}
	defer large.stop()
	longLoad, longBuild, err := large.loadAndBuild(ctx, 10*small.rows)
	return []float64{longLoad / load, longBuild / build}, err
}

func (s *server) loadAndBuild(ctx context.Context, rows int) (load, build float64, err error) {
	batches := pairs.batches(rows)
	began := time.Now()
	if err := errors.Join(s.exec(ctx, pairs.create()), s.copyFrom(ctx, pairs, batches)); err != nil {
		return 0, 0, err
	}
	load, began = since(began), time.Now()
	err = s.createIndex(ctx, "CREATE INDEX ASYNC ON pairs (number)", "")
	return load, since(began), err
}

func manyTables(ctx context.Context, few *server) ([]float64, error) {
	many, err := start(ctx, few.config, false, false)
	if err != nil {
		return nil, err
	}
	defer many.stop()
	// The last table comes and goes, since DSQL allows no more than 1,000.
	if err := errors.Join(few.createTables(ctx, 9), many.createTables(ctx, 999)); err != nil {
		return nil, err
	}
	var times [2]series
	for range 100 {
		for i, s := range []*server{few, many} {
			began := time.Now()
			if err := errors.Join(s.createTable(ctx, 999), s.exec(ctx, "ALTER TABLE t999 ADD COLUMN note text", "DROP TABLE t999")); err != nil {
				return nil, err
			}
			times[i] = append(times[i], since(began))
		}
	}
	return []float64{times[1].median() / times[0].median()}, nil
}
