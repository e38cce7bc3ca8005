package clients

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"
)

func sqlState(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	}
	return fmt.Sprint(err)
}

func TestPgxPoolRetriesConflicts(t *testing.T) {
	url := startServer(t, "CREATE TABLE counter (id int PRIMARY KEY, n int)", "INSERT INTO counter VALUES (1, 0)")
	pool, err := pgxpool.New(t.Context(), url+"?pool_max_conns=4")
	check(t, err)
	defer pool.Close()

	increment := func(tx pgx.Tx) error {
		var n int
		if err := tx.QueryRow(t.Context(), "SELECT n FROM counter WHERE id = $1", 1).Scan(&n); err != nil {
			return err
		}
		_, err := tx.Exec(t.Context(), "UPDATE counter SET n = $1 WHERE id = $2", n+1, 1)
		return err
	}
	var group errgroup.Group
	for range 100 {
		group.Go(func() error {
			for {
				if err := pgx.BeginFunc(t.Context(), pool, increment); sqlState(err) != "40001" {
					return err
				}
			}
		})
	}
	check(t, group.Wait())
	equal(t, "counter", queryText(t, url, "SELECT n::text FROM counter"), []string{"100"})
}

func TestPgxBatch(t *testing.T) {
	url := startServer(t, "CREATE TABLE item (id int PRIMARY KEY, name text)")
	conn := connect(t, url)

	var batch pgx.Batch
	var names []string
	for i, name := range []string{"bolt", "nut", "washer"} {
		batch.Queue("INSERT INTO item VALUES ($1, $2)", i, name)
	}
	batch.Queue("SELECT array_agg(name ORDER BY id DESC) FROM item WHERE id = ANY ($1)", []int{0, 2}).
		QueryRow(func(row pgx.Row) error { return row.Scan(&names) })
	check(t, conn.SendBatch(t.Context(), &batch).Close())
	equal(t, "names", names, []string{"washer", "bolt"})

	// A batch is one transaction, so its second statement undoes its first.
	var failing pgx.Batch
	failing.Queue("INSERT INTO item VALUES ($1, $2)", 7, "rivet")
	failing.Queue("INSERT INTO item VALUES ($1, $2)", 1, "nut again")
	equal(t, "error", sqlState(conn.SendBatch(t.Context(), &failing).Close()), "23505")
	equal(t, "rows", queryText(t, url, "SELECT name FROM item ORDER BY id"), []string{"bolt", "nut", "washer"})
}

func TestPgxCopyFrom(t *testing.T) {
	conn := connect(t, startServer(t, `CREATE TABLE reading (
		id bigint PRIMARY KEY, sensor uuid, at timestamptz, value numeric(8,2), ok boolean, note text, raw bytea, tags jsonb)`))
	type reading struct {
		ID     int64
		Sensor [16]byte
		At     time.Time
		Value  float64
		OK     bool
		Note   *string
		Raw    []byte
		Tags   map[string]string
	}
	want := make([]reading, 2000)
	for i := range want {
		want[i] = reading{int64(i), [16]byte{byte(i)}, time.Unix(int64(i), 1000), float64(i) / 4, i%2 == 0, nil, []byte{0, byte(i)}, map[string]string{"n": fmt.Sprint(i)}}
	}
	want[1].Note = new("tab\tand ü")

	columns := []string{"id", "sensor", "at", "value", "ok", "note", "raw", "tags"}
	copied, err := conn.CopyFrom(t.Context(), pgx.Identifier{"reading"}, columns, pgx.CopyFromSlice(len(want), func(i int) ([]any, error) {
		r := want[i]
		return []any{r.ID, r.Sensor, r.At, r.Value, r.OK, r.Note, r.Raw, r.Tags}, nil
	}))
	check(t, err)
	equal(t, "rows copied", copied, 2000)

	rows, _ := conn.Query(t.Context(), "SELECT * FROM reading ORDER BY id")
	got, err := pgx.CollectRows(rows, pgx.RowToStructByPos[reading])
	check(t, err)
	equal(t, "rows", got, want)
}

func TestPgxLoadsADomain(t *testing.T) {
	conn := connect(t, startLibrary(t))
	loaded, err := conn.LoadTypes(t.Context(), []string{"isbn"})
	check(t, err)
	if len(loaded) == 0 || loaded[0].Name != "isbn" && loaded[0].Name != "public.isbn" {
		t.Errorf("loaded %v", loaded)
	}
}
