package server_test

import (
	stdsql "database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	_ "github.com/jackc/pgx/v5/stdlib"
	"golang.org/x/sync/errgroup"

	"github.com/dsql-local/dsql-local/internal/testserver"
)

const createItems = `CREATE TABLE items (id bigint PRIMARY KEY, name text NOT NULL, price numeric(8,2),
	ratio float8, sold bool, ref uuid, at timestamptz, data bytea)`

type item struct {
	ID    int64
	Name  string
	Price *string
	Ratio float64
	Sold  bool
	Ref   string
	At    time.Time
	Data  []byte
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mustExec(t testing.TB, conn *pgx.Conn, sql string, args ...any) {
	t.Helper()
	_, err := conn.Exec(t.Context(), sql, args...)
	must(t, err)
}

func wantCode(t *testing.T, err error, code string) {
	t.Helper()
	if e, ok := errors.AsType[*pgconn.PgError](err); !ok || e.Code != code {
		t.Fatalf("got %v, want SQLSTATE %s", err, code)
	}
}

func TestPgxQueryModes(t *testing.T) {
	for _, mode := range []string{"cache_statement", "cache_describe", "describe_exec", "exec", "simple_protocol"} {
		t.Run(mode, func(t *testing.T) {
			conn := testserver.Connect(t, testserver.Start(t, "--job-delay=1h")+"?default_query_exec_mode="+mode)
			mustExec(t, conn, createItems)
			roundTrip(t, conn)
			batchIsAtomic(t, conn)
			buildIndex(t, conn)
		})
	}
}

func roundTrip(t *testing.T, conn *pgx.Conn) {
	for i, price := range []*string{new("12.50"), nil} {
		want := item{int64(i), `it's \ é`, price, -0.25, true, "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", time.Unix(1e9, 123456000), []byte{0, 255}}
		mustExec(t, conn, "INSERT INTO items VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
			want.ID, want.Name, want.Price, want.Ratio, want.Sold, want.Ref, want.At, want.Data)
		rows, _ := conn.Query(t.Context(), "SELECT * FROM items WHERE id = ANY($1)", []int64{want.ID, 99})
		got, err := pgx.CollectExactlyOneRow(rows, pgx.RowToStructByPos[item])
		must(t, err)
		if got.At = got.At.Local(); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func batchIsAtomic(t *testing.T, conn *pgx.Conn) {
	var batch pgx.Batch
	for _, id := range []int{10, 11, 10} {
		batch.Queue("INSERT INTO items (id, name) VALUES ($1, 'x')", id)
	}
	err := conn.SendBatch(t.Context(), &batch).Close()
	wantCode(t, err, "23505")
	e, _ := errors.AsType[*pgconn.PgError](err)
	if got := fmt.Sprint(e.SchemaName, " ", e.TableName, " ", e.ConstraintName, " ", e.Detail); got != "public items items_pkey Key (id)=(10) already exists." {
		t.Errorf("got %s", got)
	}
	var n int
	if err := conn.QueryRow(t.Context(), "SELECT count(*) FROM items WHERE id >= $1", 10).Scan(&n); err != nil || n != 0 {
		t.Errorf("the failed batch left %d rows, %v", n, err)
	}
}

func buildIndex(t *testing.T, conn *pgx.Conn) {
	for sql, want := range map[string]bool{"CREATE INDEX ASYNC ON items (name)": true, "CREATE UNIQUE INDEX ASYNC ON items (ref)": false} {
		var job string
		var succeeded, valid bool
		must(t, conn.QueryRow(t.Context(), sql).Scan(&job))
		must(t, conn.QueryRow(t.Context(), "CALL sys.wait_for_job($1)", job).Scan(&succeeded))
		must(t, conn.QueryRow(t.Context(), "SELECT indisvalid FROM pg_index JOIN sys.jobs ON object_id = indexrelid WHERE job_id = $1", job).Scan(&valid))
		if succeeded != want || valid != want {
			t.Errorf("%s: succeeded %v, valid %v", sql, succeeded, valid)
		}
	}
}

func TestPgxCopyFrom(t *testing.T) {
	conn := testserver.Connect(t, testserver.Start(t))
	mustExec(t, conn, createItems)
	n, err := conn.CopyFrom(t.Context(), pgx.Identifier{"items"}, []string{"name", "id"},
		pgx.CopyFromSlice(3000, func(i int) ([]any, error) { return []any{strings.Repeat("x", i%100), i}, nil }))
	must(t, err)
	var length int
	must(t, conn.QueryRow(t.Context(), "SELECT sum(length(name)) FROM items").Scan(&length))
	if n != 3000 || length != 30*4950 {
		t.Errorf("copied %d rows with %d characters", n, length)
	}
}

// Connections that share cached plans, and retry their conflicts, lose no update.
func TestPoolWithRetries(t *testing.T) {
	const workers, increments = 8, 50
	url := testserver.Start(t)
	conn := testserver.Connect(t, url)
	mustExec(t, conn, "CREATE TABLE counter (id int PRIMARY KEY, n int)")
	mustExec(t, conn, "INSERT INTO counter VALUES (1, 0)")
	pool, err := pgxpool.New(t.Context(), url)
	must(t, err)
	defer pool.Close()
	var group errgroup.Group
	for range workers {
		group.Go(func() error {
			for done := 0; done < increments; {
				_, err := pool.Exec(t.Context(), "UPDATE counter SET n = n + $1 WHERE id = 1", 1)
				if e, ok := errors.AsType[*pgconn.PgError](err); err == nil {
					done++
				} else if !ok || e.Code != "40001" {
					return err
				}
			}
			return nil
		})
	}
	must(t, group.Wait())
	var n int
	if err := conn.QueryRow(t.Context(), "SELECT n FROM counter").Scan(&n); err != nil || n != workers*increments {
		t.Errorf("got %d, %v", n, err)
	}
}

func TestDatabaseSQL(t *testing.T) {
	db, err := stdsql.Open("pgx", testserver.Start(t))
	must(t, err)
	defer db.Close()
	_, err = db.Exec(createItems)
	must(t, err)
	insert, err := db.Prepare("INSERT INTO items (id, name) VALUES ($1, $2)")
	must(t, err)
	defer insert.Close()

	var txs [2]*stdsql.Tx
	for i := range txs {
		txs[i], err = db.BeginTx(t.Context(), &stdsql.TxOptions{Isolation: stdsql.LevelRepeatableRead})
		must(t, err)
		_, err = txs[i].Stmt(insert).Exec(1, fmt.Sprint("writer ", i))
		must(t, err)
	}
	must(t, txs[1].Commit())
	wantCode(t, txs[0].Commit(), "40001")

	reader, err := db.BeginTx(t.Context(), &stdsql.TxOptions{ReadOnly: true})
	must(t, err)
	var name string
	if err := reader.QueryRow("SELECT name FROM items").Scan(&name); err != nil || name != "writer 1" {
		t.Errorf("got %q, %v", name, err)
	}
	_, err = reader.Stmt(insert).Exec(2, "reader")
	wantCode(t, err, "25006")
	must(t, reader.Rollback())

	_, err = db.BeginTx(t.Context(), &stdsql.TxOptions{Isolation: stdsql.LevelSerializable})
	wantCode(t, err, "0A000")
}

func TestPsqlTour(t *testing.T) {
	if _, err := exec.LookPath("psql"); err != nil && os.Getenv("CI") == "" {
		t.Skip("psql is not installed")
	}
	psql := exec.CommandContext(t.Context(), "psql", "-XAt", testserver.Start(t, "--job-delay=1h"), "-f", "../examples/async-index.sql")
	psql.Env = append(os.Environ(), "LC_ALL=C")
	out, err := psql.CombinedOutput()
	if err != nil || strings.Count(string(out), "ERROR:") != 3 {
		t.Fatalf("%v\n%s", err, out)
	}
	rest := string(out)
	for _, want := range []string{
		"unsupported mode. please use CREATE INDEX ASYNC.",
		"public.books_by_author|submitted|f",
		"books_pkey",
		"public.books_by_author|completed|t",
		"Scan using books_by_author",
		"public.books_by_isbn|failed|f|Found duplicate key",
		`violates unique constraint "books_by_isbn"`,
		`relation "books_by_isbn" already exists`,
		"isbn-1|2",
		"Job execution succeeded",
		"CREATE UNIQUE INDEX books_by_isbn ON public.books USING btree_index (isbn)",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", want, out)
		}
	}
}

func BenchmarkPreparedPointRead(b *testing.B) {
	conn := testserver.Connect(b, testserver.Start(b))
	mustExec(b, conn, createItems)
	mustExec(b, conn, "INSERT INTO items (id, name) SELECT n, 'item' FROM generate_series(0, 999) n")
	b.ReportAllocs()
	var name string
	for i := 0; b.Loop(); i++ {
		must(b, conn.QueryRow(b.Context(), "SELECT name FROM items WHERE id = $1", i%1000).Scan(&name))
	}
}
