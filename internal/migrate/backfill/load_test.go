package backfill_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/internal/migrate/backfill"
	"github.com/dsql-local/dsql-local/internal/pgtest"
	"github.com/dsql-local/dsql-local/internal/testserver"
)

var rows = flag.Int("rows", 10_000, "the size of the table that is swept under writers")

func TestUnderWriters(t *testing.T) {
	if r := sweepUnderWriters(local(t, "--conflict-rate=0.2")); r.Retries == 0 {
		t.Error("the sweep met no conflict")
	}
}

func TestUnderWritersOnPostgreSQL(t *testing.T) { sweepUnderWriters(open(t, pgtest.Server(t))) }

// row is what a writer knows of one of its rows.
type row struct {
	v, w int64
	gone bool
}

// writer changes the rows whose id is its number modulo writers, so it knows what each must hold.
type writer struct {
	conn    *pgx.Conn
	number  int
	written map[int]row
	commits int
}

const writers = 4

func commit(ctx context.Context, conn *pgx.Conn, sql string, args ...any) error {
	for {
		_, err := conn.Exec(ctx, sql, args...)
		if e, ok := errors.AsType[*pgconn.PgError](err); !ok || e.Code != pgerrcode.SerializationFailure {
			return err
		}
	}
}

// write changes a row a little ahead of the sweep, or anywhere. The w that it
// writes is negative, which the sweep's never is.
func (w *writer) write(ctx context.Context, random *rand.Rand, position int) error {
	id := random.IntN(*rows + *rows/10)
	if random.IntN(2) == 0 {
		id = position + random.IntN(500)
	}
	id += w.number - id%writers
	w.commits++
	if random.IntN(10) == 0 {
		w.written[id] = row{gone: true}
		return commit(ctx, w.conn, "DELETE FROM t WHERE tenant = $1 AND id = $2", id/1000, id)
	}
	r := row{v: int64(w.commits), w: -int64(w.commits)}
	w.written[id] = r
	return commit(ctx, w.conn, `INSERT INTO t VALUES ($1, $2, $3, $4)
		ON CONFLICT (tenant, id) DO UPDATE SET v = excluded.v, w = excluded.w`, id/1000, id, r.v, r.w)
}

func sweepUnderWriters(d database) backfill.Result {
	load := []string{"CREATE TABLE t (tenant int, id int, v bigint, w bigint, PRIMARY KEY (tenant, id))"}
	for from := 0; from < *rows; from += 3000 {
		load = append(load, fmt.Sprintf("INSERT INTO t SELECT n / 1000, n, n FROM generate_series(%d, %d) AS n", from, min(*rows, from+3000)-1))
	}
	for _, sql := range load {
		if err := commit(d.Context(), d.conn, sql); err != nil {
			d.Fatal(err)
		}
	}

	// Each batch sets off a burst of writes, which race with the next.
	positions := make(chan int, 16*writers)
	var group sync.WaitGroup
	all := make([]*writer, writers)
	for i := range all {
		w := &writer{conn: testserver.Connect(d.T, d.url), number: i, written: map[int]row{}}
		all[i] = w
		group.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(i)))
			for position := range positions {
				if err := w.write(d.Context(), random, position); err != nil {
					d.Error(err)
				}
			}
		})
	}
	o := doubling(min(backfill.DefaultBatch, max(1, *rows/50)))
	o.Progress = func(p backfill.Progress) {
		for range cap(positions) {
			positions <- int(p.Read)
		}
	}
	start := time.Now()
	r, err := d.try(d.Context(), o)
	took := time.Since(start)
	close(positions)
	group.Wait()
	if err != nil || r.Remaining.Count != 0 {
		d.Fatalf("got %+v, %v", r, err)
	}
	commits := checkNoWriteIsLost(d, all)
	d.Logf("%d of %d rows in %d batches with %d retries, beside %d writes, in %v", r.Changed, *rows, r.Batches, r.Retries, commits, took)
	return r
}

// checkNoWriteIsLost compares every row with what it must be, and returns the number of writes.
func checkNoWriteIsLost(d database, all []*writer) (commits int) {
	want := make(map[int]row, *rows)
	for id := range *rows {
		want[id] = row{v: int64(id), w: 2 * int64(id)}
	}
	for _, w := range all {
		commits += w.commits
		for id, r := range w.written {
			if want[id] = r; r.gone {
				delete(want, id)
			}
		}
	}
	var id int
	var got row
	stored, _ := d.conn.Query(d.Context(), "SELECT id, v, w FROM t")
	_, err := pgx.ForEachRow(stored, []any{&id, &got.v, &got.w}, func() error {
		if r, ok := want[id]; !ok || r != got {
			return fmt.Errorf("row %d is %+v; want %+v, present %v", id, got, r, ok)
		}
		delete(want, id)
		return nil
	})
	if err != nil || len(want) > 0 {
		d.Errorf("%v, with %d rows not seen", err, len(want))
	}
	return commits
}
