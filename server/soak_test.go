package server_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"

	"github.com/dsql-local/dsql-local/internal/testserver"
	"github.com/dsql-local/dsql-local/sql"
)

var soakFor = flag.Duration("soak", 0, "run TestSoak for this long, at a round a second")

const (
	soakClients = 4
	briefRounds = 8
	// heapSlack covers the record of activity, which has a bound but is still filling.
	heapSlack = 2 << 20
	// cachedStatements is at least the size of the server's cache.
	cachedStatements = 1024
)

// usage is what the process holds between rounds, with no client connected.
type usage struct{ heap, goroutines int }

// settle waits for the goroutines of closed connections and ended jobs to exit,
// which nothing announces, and then measures.
func settle(goroutines int) usage {
	for deadline := time.Now().Add(10 * time.Second); runtime.NumGoroutine() > goroutines && time.Now().Before(deadline); {
		runtime.Gosched()
	}
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // empties the pools
	runtime.ReadMemStats(&stats)
	return usage{int(stats.HeapAlloc), runtime.NumGoroutine()}
}

// fillCache puts the same statements in the server's cache before each measurement.
// The rounds alone fill it so slowly that it would look like a leak.
func fillCache(t *testing.T, url string) {
	conn, err := pgconn.Connect(t.Context(), url)
	must(t, err)
	for i := range cachedStatements {
		must(t, conn.Exec(t.Context(), fmt.Sprint("SELECT true AS c", i)).Close())
	}
	must(t, conn.Close(t.Context()))
}

func TestSoak(t *testing.T) {
	url, db := testserver.StartWith(t, sql.Options{})
	idle := runtime.NumGoroutine()
	rounds := max(briefRounds, int(*soakFor/time.Second))
	pace := time.NewTicker(time.Second)
	defer pace.Stop()
	var early, late usage
	for round := range rounds {
		var clients errgroup.Group
		for client := range soakClients {
			clients.Go(func() error { return soakClient(t.Context(), url, round*soakClients+client) })
		}
		must(t, clients.Wait())
		// Finished jobs are kept for a time, and so would look like a leak.
		must(t, db.AdvanceClock(time.Hour))
		if (round+1)%max(rounds/10, 2) == 0 {
			fillCache(t, url)
			late = settle(idle)
			if early.heap == 0 {
				early = late
			}
			t.Logf("round %d: %d kB of heap, %d goroutines", round+1, late.heap/1000, late.goroutines)
		}
		if *soakFor > 0 {
			<-pace.C
		}
	}
	if late.heap > early.heap+heapSlack || late.goroutines > early.goroutines {
		t.Errorf("usage grew from %+v to %+v", early, late)
	}
}

// soakClient does a little of everything, to a table of its own and in a fork.
func soakClient(ctx context.Context, url string, number int) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	s := soaker{ctx: ctx, conn: conn, table: fmt.Sprint("soak_", number)}
	random := rand.New(rand.NewPCG(uint64(number), 0))
	s.exec("", "CREATE TABLE @ (id int PRIMARY KEY, n int, note text)")
	s.exec("", "INSERT INTO @ SELECT g, g % 7, repeat('x', 200) FROM generate_series(1, 300) g")
	for _, index := range []string{"INDEX ASYNC ON @ (n)", "UNIQUE INDEX ASYNC ON @ (note)"} { // the second fails
		s.exec("", "CALL sys.wait_for_job($1)", s.text("CREATE "+index))
	}
	for range 10 {
		s.exec("", "UPDATE @ SET n = n + 1 WHERE id = $1", random.IntN(300))
		s.exec("", fmt.Sprintf("SELECT n, count(*) FROM @ WHERE id > %d GROUP BY n ORDER BY n", random.IntN(300)))
		s.exec("", fmt.Sprintf("BEGIN; DELETE FROM @ WHERE id = %d; ROLLBACK", random.IntN(300)))
	}
	s.exec("23505", "INSERT INTO @ VALUES (1)")
	s.exec("42601", "SELEC")
	s.exec("0A000", "TRUNCATE @")
	s.exec("", "ALTER TABLE @ ADD COLUMN extra int")
	s.cancelSleep()
	fork := s.text("SELECT emulator.fork()")
	s.abandon(strings.TrimSuffix(url, sql.DatabaseName) + fork)
	s.exec("", "CALL emulator.drop_fork($1)", fork)
	s.abandon(url)
	s.exec("", "DROP TABLE @")
	return s.err
}

// soaker runs statements, in which @ is its table, up to the first surprise.
type soaker struct {
	ctx   context.Context
	conn  *pgx.Conn
	table string
	err   error
}

// try repeats a statement for as long as other clients' DDL makes it conflict.
func (s *soaker) try(want, text string, run func(text string) error) {
	for s.err == nil {
		err, code := run(strings.ReplaceAll(text, "@", s.table)), ""
		if e, ok := errors.AsType[*pgconn.PgError](err); ok {
			code = e.Code
		} else if err != nil {
			code = "none"
		}
		if code == want {
			return
		}
		if code != "40001" {
			s.err = fmt.Errorf("%s: want SQLSTATE %q, got %w", text, want, err)
		}
	}
}

func (s *soaker) exec(want, text string, args ...any) {
	s.try(want, text, func(text string) error {
		_, err := s.conn.Exec(s.ctx, text, args...)
		return err
	})
}

func (s *soaker) text(query string) (result string) {
	s.try("", query, func(query string) error { return s.conn.QueryRow(s.ctx, query).Scan(&result) })
	return result
}

// cancelSleep cancels a statement once its first row, too large to be buffered, has come.
func (s *soaker) cancelSleep() {
	s.try("57014", "SELECT repeat('x', 100000), pg_sleep(n) FROM (VALUES (0), (3600)) v (n)", func(query string) error {
		rows, _ := s.conn.Query(s.ctx, query) // its error is also that of rows
		defer rows.Close()
		for rows.Next() {
			if err := s.conn.PgConn().CancelRequest(s.ctx); err != nil {
				return err
			}
		}
		return rows.Err()
	})
}

// abandon hangs up in a transaction that has written, and in mid-result.
func (s *soaker) abandon(url string) {
	s.try("", "BEGIN; UPDATE @ SET n = 0; SELECT generate_series(1, 1000000000000)", func(query string) error {
		ctx, cancel := context.WithCancel(s.ctx)
		defer cancel() // or the context would keep the client's side alive
		conn, err := pgconn.Connect(ctx, url)
		if err != nil {
			return err
		}
		conn.Exec(ctx, query)
		_, err = io.CopyN(io.Discard, conn.Conn(), 10_000)
		return errors.Join(err, conn.Conn().Close())
	})
}

func TestThousandConnections(t *testing.T) {
	const clients = 1000
	url := testserver.Start(t)
	admin := testserver.Connect(t, url)
	mustExec(t, admin, "CREATE TABLE t (id int PRIMARY KEY)")
	before := settle(runtime.NumGoroutine())
	conns := make([]*rawConn, clients)
	for i := range conns {
		conns[i] = login(t, url)
		conns[i].send(query(fmt.Sprintf("BEGIN; INSERT INTO t VALUES (%d)", i)))
	}
	for _, c := range conns {
		c.expect("BEGIN; INSERT 0 1; ready T")
	}
	open := settle(runtime.NumGoroutine())
	t.Logf("%d kB of heap for each, with its client", (open.heap-before.heap)/clients/1000)
	for _, c := range conns {
		c.send(query("COMMIT"))
	}
	for _, c := range conns {
		c.expect("COMMIT; ready I")
		must(t, c.socket.Close())
	}
	var rows int
	must(t, admin.QueryRow(t.Context(), "SELECT count(*) FROM t").Scan(&rows))
	if after := settle(before.goroutines); rows != clients || after.goroutines > before.goroutines {
		t.Errorf("%d rows, and %d goroutines where there were %d", rows, after.goroutines, before.goroutines)
	}
}
