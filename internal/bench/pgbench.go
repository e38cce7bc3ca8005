package main

// The workloads in which pgbench's clients read or write one row at a time.

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
)

const (
	clients     = 8
	pointRead   = "SELECT number, code FROM items WHERE id = :id"
	pointUpdate = "UPDATE items SET hits = hits + 1 WHERE id = :id"
)

var pgbenchSummary = regexp.MustCompile(`(?s)actually processed: (\d+).*tps = ([\d.]+)`)

// pgbench repeats statements for random ids, and retries conflicts. It returns
// how many repeats succeeded, and how many a second.
func (s *server) pgbench(ctx context.Context, protocol string, statements ...string) (count int, rate float64, err error) {
	cmd := exec.CommandContext(ctx, filepath.Join(s.bin, "pgbench"), "--no-vacuum", "--file=-", "--max-tries=0", "--protocol="+protocol,
		fmt.Sprint("--client=", clients), fmt.Sprint("--jobs=", min(clients, runtime.NumCPU())), fmt.Sprint("--time=", s.seconds), s.url("postgres"))
	cmd.Stdin = strings.NewReader(fmt.Sprintf("\\set id random(1, %d)\n%s;\n", s.rows, strings.Join(statements, ";\n")))
	out, err := output(cmd)
	if err != nil {
		return 0, 0, err
	}
	summary := pgbenchSummary.FindStringSubmatch(out)
	if summary == nil {
		return 0, 0, fmt.Errorf("pgbench printed no summary:\n%s", out)
	}
	_, err = fmt.Sscan(summary[1]+" "+summary[2], &count, &rate)
	return count, rate, err
}

func pointReads(protocol string) func(context.Context, *server) (turn, error) {
	mode := pgx.QueryExecModeCacheStatement
	if protocol == "simple" {
		mode = pgx.QueryExecModeSimpleProtocol
	}
	return func(ctx context.Context, s *server) (turn, error) {
		return func() (float64, string, error) {
			_, rate, err := s.pgbench(ctx, protocol, pointRead)
			// pgbench discards its rows, so some are read again in the same way.
			var result strings.Builder
			for id := 1; id <= s.rows && err == nil; id += 1 + s.rows/100 {
				var number, code any
				err = s.conn.QueryRow(ctx, strings.Replace(pointRead, ":id", "$1", 1), mode, id).Scan(&number, &code)
				fmt.Fprintln(&result, number, code)
			}
			return rate, result.String(), err
		}, s.load(ctx, items, s.rows)
	}
}

// updates runs statements that add one hit. The servers reach different sums,
// so each is held to the number of commits that it acknowledged.
func updates(statements ...string) func(context.Context, *server) (turn, error) {
	return func(ctx context.Context, s *server) (turn, error) {
		commits := 0
		return func() (float64, string, error) {
			count, rate, err := s.pgbench(ctx, "prepared", statements...)
			if err != nil {
				return 0, "", err
			}
			commits += count
			hits, err := s.query(ctx, "SELECT sum(hits) FROM items")
			if err == nil && hits != strconv.Itoa(commits) {
				err = fmt.Errorf("%d commits left %s hits", commits, hits)
			}
			return rate, "", err
		}, s.load(ctx, items, s.rows)
	}
}
