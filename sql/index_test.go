package sql_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"

	"github.com/dsql-local/dsql-local/internal/testserver"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/sql"
)

var buildRows = flag.Int("build-rows", 12000, "the size of the table in TestIndexBuildsUnderWrites")

// indexClient is a connection whose helpers fail the test on an error.
type indexClient struct {
	*testing.T
	conn *pgx.Conn
}

func (c indexClient) exec(query string, args ...any) {
	c.Helper()
	if _, err := c.conn.Exec(c.Context(), query, args...); err != nil {
		c.Fatalf("%s: %v", query, err)
	}
}

// text returns a query's one column, a line for each row.
func (c indexClient) text(query string, args ...any) string {
	c.Helper()
	rows, _ := c.conn.Query(c.Context(), query, args...)
	lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		c.Fatalf("%s: %v", query, err)
	}
	return strings.Join(lines, "\n")
}

// try returns the SQLSTATE of a statement that is then rolled back.
func (c indexClient) try(query string) string {
	c.exec("BEGIN")
	defer c.exec("ROLLBACK")
	_, err := c.conn.Exec(c.Context(), query)
	return sqlState(err)
}

func sqlState(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	}
	return fmt.Sprint(err)
}

func TestIndexPhases(t *testing.T) {
	url, db := testserver.StartWith(t, sql.Options{})
	db.Jobs().SetMode(jobs.Paused)
	c := indexClient{t, testserver.Connect(t, url)}
	c.exec("CREATE TABLE t (id int PRIMARY KEY, v int)")
	c.exec("INSERT INTO t SELECT g, g FROM generate_series(1, 100) g")
	id := c.text("CREATE UNIQUE INDEX ASYNC by_v ON t (v)")
	c.exec("INSERT INTO t VALUES (101, 101)")

	type state struct {
		status, duplicateOfOld, duplicateOfNew, onConflict string
		planned                                            bool
	}
	const accepted, refused, noArbiter = "<nil>", pgerrcode.UniqueViolation, pgerrcode.InvalidColumnReference
	for _, step := range []struct {
		phase jobs.Phase
		want  state
	}{
		{jobs.PhaseSubmitted, state{"submitted false", accepted, accepted, noArbiter, false}},
		{jobs.PhaseBackfill, state{"processing false", accepted, refused, noArbiter, false}},
		{jobs.PhaseValidate, state{"processing false", refused, refused, noArbiter, false}},
		{jobs.PhaseActivate, state{"processing false", refused, refused, noArbiter, false}},
		{jobs.PhaseDone, state{"completed true", refused, refused, accepted, true}},
	} {
		if _, err := db.Jobs().RunTo(t.Context(), jobs.ID(id), step.phase); err != nil {
			t.Fatal(err)
		}
		got := state{
			status:         c.text("SELECT status || ' ' || indisvalid FROM sys.jobs JOIN pg_index ON indexrelid = object_id"),
			duplicateOfOld: c.try("INSERT INTO t VALUES (200, 1)"),
			duplicateOfNew: c.try("INSERT INTO t VALUES (200, 101)"),
			onConflict:     c.try("INSERT INTO t VALUES (200, 1) ON CONFLICT (v) DO NOTHING"),
			planned:        strings.Contains(c.text("EXPLAIN SELECT id FROM t WHERE v = 7"), "by_v"),
		}
		if got != step.want {
			t.Errorf("in phase %s: %+v, want %+v", step.phase, got, step.want)
		}
	}
}

func TestOldJobsArePurged(t *testing.T) {
	url, db := testserver.StartWith(t, sql.Options{JobDelay: time.Hour})
	c := indexClient{t, testserver.Connect(t, url)}
	c.exec("CREATE TABLE t (id int PRIMARY KEY, v int)")
	c.exec("CALL sys.wait_for_job($1)", c.text("CREATE INDEX ASYNC old ON t (v)"))
	db.Jobs().Clock().Advance(31 * time.Minute)
	if got := c.text("SELECT object_name FROM sys.jobs"); got != "public.old" {
		t.Errorf("before a new job, sys.jobs holds %q", got)
	}
	c.exec("CALL sys.wait_for_job($1)", c.text("CREATE INDEX ASYNC recent ON t (v)"))
	if got := c.text("SELECT object_name FROM sys.jobs"); got != "public.recent" {
		t.Errorf("after a new job, sys.jobs holds %q", got)
	}
}

// churn is four connections that insert, update and delete at random. Each row's
// v is a function of its id and a version, so no two rows ever share one.
type churn struct {
	rows      int
	latencies [4][]time.Duration
	conflicts atomic.Int64
	// wrote gets a value after a write, if anyone is waiting for one.
	wrote chan struct{}
}

func (w *churn) write(ctx context.Context, conn *pgx.Conn, worker int) error {
	random := rand.New(rand.NewPCG(1, uint64(worker)))
	statements := []string{
		"INSERT INTO t VALUES ($1, md5($1::bigint || ' ' || $2::int), $2) ON CONFLICT (id) DO NOTHING",
		"UPDATE t SET v = md5(id || ' ' || $2::int) WHERE id = $1",
		"UPDATE t SET n = $2 WHERE id = $1",
		"DELETE FROM t WHERE id = $1 AND $2::int >= 0",
	}
	for ctx.Err() == nil {
		start := time.Now()
		_, err := conn.Exec(context.WithoutCancel(ctx), statements[random.IntN(len(statements))], random.IntN(w.rows*5/4), random.Int32())
		if sqlState(err) == pgerrcode.SerializationFailure {
			w.conflicts.Add(1)
		} else if err != nil {
			return err
		}
		w.latencies[worker] = append(w.latencies[worker], time.Since(start))
		select {
		case w.wrote <- struct{}{}:
		default:
		}
	}
	return nil
}

// TestIndexBuildsUnderWrites also reports timings. For a full-size run:
//
//	go test ./sql -run TestIndexBuildsUnderWrites -v -build-rows 1000000
func TestIndexBuildsUnderWrites(t *testing.T) {
	writers := &churn{rows: *buildRows, wrote: make(chan struct{})}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	// However fast the build, writes land at each of its points.
	url, _ := testserver.StartWith(t, sql.Options{JobHook: func(string, jobs.Job) error {
		for range 50 {
			select {
			case <-writers.wrote:
			case <-ctx.Done():
			}
		}
		return nil
	}})
	c := indexClient{t, testserver.Connect(t, url)}
	c.exec("CREATE TABLE t (id bigint PRIMARY KEY, v text, n int)")
	for from := 0; from < writers.rows; from += 3000 {
		c.exec("INSERT INTO t SELECT g, md5(g::text), 0 FROM generate_series($1::int, $2::int) g", from, min(from+3000, writers.rows)-1)
	}

	for worker := range writers.latencies {
		conn := testserver.Connect(t, url)
		group.Go(func() error { return writers.write(ctx, conn, worker) })
	}
	start := time.Now()
	id := c.text("CREATE UNIQUE INDEX ASYNC by_v ON t (v) INCLUDE (n)")
	c.exec("CALL sys.wait_for_job($1)", id)
	took := time.Since(start)
	stop()
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	if got := c.text("SELECT status || coalesce(': ' || details, '') FROM sys.jobs WHERE job_id = $1", id); got != "completed" {
		t.Fatalf("the job is %s", got)
	}
	agreesWithFullScan(c)

	all := slices.Sorted(slices.Values(slices.Concat(writers.latencies[:]...)))
	t.Logf("built on %d rows in %v, beside %d writes (%d conflicts): median %v, 99th percentile %v, slowest %v",
		writers.rows, took, len(all), writers.conflicts.Load(), all[len(all)/2], all[len(all)*99/100], all[len(all)-1])
}

func agreesWithFullScan(c indexClient) {
	const row = "SELECT v || ' ' || id || ' ' || n FROM t"
	const indexed = row + " WHERE v >= '' ORDER BY v"
	if plan := c.text("EXPLAIN " + indexed); !strings.Contains(plan, "Index Only Scan using by_v") {
		c.Fatalf("the query does not read the index alone:\n%s", plan)
	}
	if plan := c.text("EXPLAIN " + row + " ORDER BY id"); strings.Contains(plan, "by_v") {
		c.Fatalf("the full scan reads the index:\n%s", plan)
	}
	got, want := strings.Split(c.text(indexed), "\n"), strings.Split(c.text(row+" ORDER BY id"), "\n")
	if slices.Sort(want); !slices.Equal(got, want) {
		c.Errorf("the index's %d entries differ from the table's %d rows", len(got), len(want))
	}
}
