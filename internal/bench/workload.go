package main

import (
	"context"
	"fmt"
	"time"
)

// workload is work that both servers do.
type workload struct {
	// In a title, {rows} stands for the size of a large table.
	name, title, unit string
	durable           bool
	// prepare readies a new server.
	prepare func(context.Context, *server) (turn, error)
}

// turn does a workload once. Its result must be the same on both servers.
type turn func() (figure float64, result string, err error)

const (
	milliseconds = "ms"
	perSecond    = "tps"
)

var workloads = []workload{
	{"start", "Process start to first query, against initdb and start", milliseconds, false, startUp},
	{"fork", "Fork, connect and write, 50 tables", milliseconds, false, forkAndWrite},
	{"migration", "A migration of 50 tables and 100 indexes, with waits", milliseconds, false, migration},
	{"index-bigint", "Index on {rows} rows, bigint, against CONCURRENTLY", milliseconds, false, buildIndex("INDEX", "number")},
	{"index-text", "Index on {rows} rows, unique text, against CONCURRENTLY", milliseconds, false, buildIndex("UNIQUE INDEX", "code")},
	{"read-prepared", "Prepared point reads, 8 clients", perSecond, false, pointReads("prepared")},
	{"read-simple", "Point reads as simple queries with literals, 8 clients", perSecond, false, pointReads("simple")},
	{"transaction", "BEGIN, UPDATE, SELECT, COMMIT, 8 clients", perSecond, false, updates("BEGIN", pointUpdate, pointRead, "COMMIT")},
	{"copy", "COPY of {rows} rows in 3,000-row transactions, a key and two indexes", milliseconds, false, copyIn},
	{"insert", "Twenty INSERTs of 2,500 rows each", milliseconds, false, inserts(50_000, 2500)},
	{"dump", "A dump of 20,000 one-row INSERTs, as psql sends it", milliseconds, false, inserts(20_000, 1)},
	{"group-by", "GROUP BY over {rows} rows", milliseconds, false, analyse(groupBy)},
	{"hash-join", "A hash join over {rows} rows", milliseconds, false, analyse(hashJoin)},
	{"shop-pages", "A shop with {rows} order lines: 500 visits of six small queries", milliseconds, false, shop(shopPages, 500)},
	{"shop-reports", "The same shop: six reports that join up to five tables", milliseconds, false, shop(shopReports, 1)},
	{"plpgsql-loop", "A PL/pgSQL loop of 1,000,000 steps", milliseconds, false, procedural(countingLoop)},
	{"plpgsql-inserts", "A PL/pgSQL loop of 3,000 inserts", milliseconds, false, procedural(insertingLoop)},
	{"durable", "Durable one-row commits, 8 clients, against fsync on", perSecond, true, updates(pointUpdate)},
}

// sides names the servers, in the order of their figures.
var sides = [2]string{"dsql-local", "PostgreSQL"}

// measure returns each server's figures.
func (w workload) measure(ctx context.Context, c config) ([2]series, error) {
	var turns [2]turn
	for side, name := range sides {
		s, err := start(ctx, c, side == 1, w.durable)
		if err != nil {
			return [2]series{}, err
		}
		defer s.stop()
		work, err := w.prepare(ctx, s)
		if err == nil {
			err = s.settle(ctx)
		}
		if err != nil {
			return [2]series{}, fmt.Errorf("%s: %w", name, err)
		}
		turns[side] = func() (float64, string, error) {
			figure, result, err := work()
			if err != nil {
				return 0, "", err
			}
			return figure, result, s.settle(ctx)
		}
	}
	return alternate(turns, c.rounds)
}

// alternate lets each server go first in every other round.
func alternate(turns [2]turn, rounds int) (figures [2]series, err error) {
	for round := range rounds {
		var results [2]string
		for _, side := range []int{round % 2, 1 - round%2} {
			var figure float64
			figure, results[side], err = turns[side]()
			if err != nil {
				return figures, fmt.Errorf("%s: %w", sides[side], err)
			}
			figures[side] = append(figures[side], figure)
		}
		if results[0] != results[1] {
			return figures, fmt.Errorf("the results differ: %.200q here, and %.200q on PostgreSQL", results[0], results[1])
		}
	}
	return figures, nil
}

// ratio returns how many times as fast as PostgreSQL we are.
func (w workload) ratio(figures [2]series) float64 {
	if w.unit == perSecond {
		return figures[0].median() / figures[1].median()
	}
	return figures[1].median() / figures[0].median()
}

// timed is a turn that times some work, and then runs the statements that give its
// result and clear it away.
func (s *server) timed(ctx context.Context, work func() error, after ...string) (float64, string, error) {
	began := time.Now()
	if err := work(); err != nil {
		return 0, "", err
	}
	took := since(began)
	result, err := s.query(ctx, after...)
	return took, result, err
}

// since returns the milliseconds from began to now.
func since(began time.Time) float64 { return time.Since(began).Seconds() * 1000 }
