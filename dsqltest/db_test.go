package dsqltest_test

import (
	"errors"
	"fmt"
	"math"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/dsqltest"
)

func TestParallelForksArePrivate(t *testing.T) {
	db := seats.Fork(t)
	t.Cleanup(func() { want(t, "the original", column(t, db, "SELECT seat::text FROM seats ORDER BY id"), "10,20") })
	for i := range 8 {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			fork := db.Fork(t)
			fork.Exec(t, "UPDATE seats SET seat = $1 WHERE id = 1", i)
			fork.Exec(t, fmt.Sprintf("ALTER TABLE seats ADD c%d int", i))
			want(t, "rows", column(t, fork, "SELECT row_to_json(s)::text FROM seats s WHERE id = 1"), fmt.Sprintf(`{"id":1,"seat":%d,"c%[1]d":null}`, i))
		})
	}
}

func TestConnectingByParts(t *testing.T) {
	db := dsqltest.New(t)
	config, err := pgx.ParseConfig(fmt.Sprintf("host=%s port=%d dbname=%s user=admin sslmode=require", db.Host(), db.Port(), db.Database()))
	if err != nil {
		t.Fatal(err)
	}
	config.TLSConfig = db.TLSConfig()
	want(t, "InsecureSkipVerify", config.TLSConfig.InsecureSkipVerify, false)
	conn, err := pgx.ConnectConfig(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	want(t, "closing", conn.Close(t.Context()), nil)
}

func TestAuthentication(t *testing.T) {
	for name, option := range map[string]dsqltest.Option{"token": dsqltest.AuthToken(), "password": dsqltest.Password("p@ss/ 'word")} {
		t.Run(name, func(t *testing.T) {
			db := seats.Fork(t, option).Fork(t)
			want(t, "the pool", try(t, db, "SELECT 1"), "ok")
			_, err := pgx.Connect(t.Context(), fmt.Sprintf("postgres://admin:wrong@%s:%d/postgres", db.Host(), db.Port()))
			if _, refused := errors.AsType[*pgconn.PgError](err); !refused {
				t.Errorf("a wrong password gave %v", err)
			}
		})
	}
}

func TestRequireSNI(t *testing.T) {
	db := dsqltest.New(t, dsqltest.AuthToken(), dsqltest.RequireSNI())
	want(t, "the pool", try(t, db, "SELECT 1"), "ok")
	_, err := pgx.Connect(t.Context(), strings.Replace(db.URL(), "@localhost:", "@127.0.0.1:", 1))
	if _, refused := errors.AsType[*pgconn.PgError](err); !refused {
		t.Errorf("a client without SNI got %v", err)
	}
}

func TestAnotherRole(t *testing.T) {
	db := seats.Fork(t, dsqltest.AuthToken())
	db.Exec(t, `CREATE ROLE "the app" LOGIN; AWS IAM GRANT "the app" TO 'arn:aws:iam::123456789012:role/app';
		GRANT SELECT ON seats TO "the app"`)
	conn := connect(t, db.URLFor("the app"))
	want(t, "reading", code(conn.Exec(t.Context(), "SELECT * FROM seats")), "ok")
	for _, statement := range []string{
		"DELETE FROM seats", "CALL emulator.pause_jobs()", "SELECT emulator.fork()",
		"SELECT * FROM emulator.jobs", "SELECT * FROM emulator.check_index('seats_pkey')",
	} {
		want(t, statement, code(conn.Exec(t.Context(), statement)), pgerrcode.InsufficientPrivilege)
	}
}

func TestConflictRate(t *testing.T) {
	outcomes := func(name string, seed uint64) (all string) {
		output := outputOf(name, func(t testing.TB) {
			db := seats.Fork(t, dsqltest.ConflictRate(0.5), dsqltest.Seed(seed))
			for range 40 {
				db.Exec(t, "BEGIN; UPDATE seats SET seat = 1; COMMIT")
				all += try(t, db, "UPDATE seats SET seat = 2") + " "
			}
		})
		want(t, "output", output, "")
		return all
	}
	first := outcomes("TestA", 1)
	if n := strings.Count(first, pgerrcode.SerializationFailure); n < 10 || n > 30 {
		t.Errorf("%d of 40 commits failed", n)
	}
	want(t, "the same test again", outcomes("TestA", 1), first)
	if outcomes("TestB", 1) == first || outcomes("TestA", 2) == first {
		t.Error("another test, or another seed, met the same conflicts")
	}
}

func TestStaleCatalog(t *testing.T) {
	for wanted, option := range map[string]dsqltest.Option{"ok": {}, pgerrcode.SerializationFailure: dsqltest.StaleCatalog()} {
		db := seats.Fork(t, option)
		want(t, "before", try(t, db, "SELECT id FROM seats"), "ok")
		db.Exec(t, "ALTER TABLE seats ADD price int")
		want(t, "after", try(t, db, "SELECT id FROM seats"), wanted)
		want(t, "again", try(t, db, "SELECT id FROM seats"), "ok")
	}
}

func TestControlsNeedNoEmulatorSchema(t *testing.T) {
	db := seats.Fork(t, dsqltest.NoEmulatorSchema())
	want(t, "from SQL", try(t, db, "CALL emulator.pause_jobs()"), pgerrcode.InvalidSchemaName)
	db.PauseJobs(t)
	db.Submit(t, soldOnce)
	want(t, "missing entries", len(db.CheckIndex(t, "sold_once")), 2)
}

func TestAdvanceClockAgesConnections(t *testing.T) {
	db := seats.Fork(t)
	own := connect(t, db.URL())
	tx, err := db.Pool().Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	want(t, "a write", code(tx.Exec(t.Context(), "DELETE FROM seats")), "ok")
	db.AdvanceClock(t, 6*time.Minute)
	if tx.Commit(t.Context()) == nil {
		t.Error("a transaction of six minutes committed")
	}
	want(t, "the pool", try(t, db, "SELECT 1"), "ok")
	db.AdvanceClock(t, time.Hour)
	if own.Ping(t.Context()) == nil {
		t.Error("a connection outlived its hour")
	}
	want(t, "the pool after an hour", try(t, db, "SELECT 1"), "ok")
}

func TestExec(t *testing.T) {
	db := dsqltest.New(t)
	db.FailCommits(t, 1, dsqltest.OC001)
	db.Exec(t, "CREATE TABLE t (id int PRIMARY KEY, s text, at date); COPY t (id, s) FROM STDIN;\n1\tcopied\n\\.\n")
	db.Exec(t, "INSERT INTO t VALUES ($1, $2, $3), (3, $4, NULL)", 2, "", time.Date(2020, 2, 3, 0, 0, 0, 0, time.UTC), nil)
	want(t, "rows", column(t, db, "SELECT t::text FROM t ORDER BY id"), `(1,copied,),(2,"",2020-02-03),(3,,)`)
	want(t, "the fault that Exec left", try(t, db, "DELETE FROM t"), pgerrcode.SerializationFailure)
}

func TestMisuseFailsTheTest(t *testing.T) {
	var closed *dsqltest.DB
	outputOf("TestEarlier", func(t testing.TB) { closed = dsqltest.New(t) })
	for words, body := range map[string]func(t testing.TB){
		"JobDelay is -1s":                  func(t testing.TB) { dsqltest.New(t, dsqltest.JobDelay(-time.Second)) },
		"ConflictRate is NaN":              func(t testing.TB) { dsqltest.New(t, dsqltest.ConflictRate(math.NaN())) },
		"exclude each other":               func(t testing.TB) { dsqltest.New(t, dsqltest.AuthToken(), dsqltest.Password("p")) },
		"RequireSNI needs AuthToken":       func(t testing.TB) { dsqltest.New(t, dsqltest.RequireSNI()) },
		"closed when TestEarlier ended":    func(t testing.TB) { closed.Fork(t) },
		"line 2: TRUNCATE seats":           func(t testing.TB) { seats.Fork(t).Exec(t, "SELECT 1;\nTRUNCATE seats") },
		"HINT: ":                           func(t testing.TB) { seats.Fork(t).Exec(t, "CREATE INDEX ON seats (seat)") },
		"ends inside a transaction":        func(t testing.TB) { seats.Fork(t).Exec(t, "BEGIN; DELETE FROM seats") },
		"takes 1 arguments, but got 2":     func(t testing.TB) { seats.Fork(t).Exec(t, "SELECT $1::int", 1, 2) },
		"arguments need one statement":     func(t testing.TB) { seats.Fork(t).Exec(t, "SELECT 1; SELECT $1::int", 1) },
		"want one job, but 0":              func(t testing.TB) { seats.Fork(t).Submit(t, "SELECT 'a' AS job_id") },
		`there is no conflict "OC002"`:     func(t testing.TB) { seats.Fork(t).FailCommits(t, 1, "OC002") },
		"the clock cannot go back":         func(t testing.TB) { seats.Fork(t).AdvanceClock(t, -1) },
		`relation "absent" does not exist`: func(t testing.TB) { seats.Fork(t).Duplicates(t, "absent") },
	} {
		wantFailure(t, body, words)
	}
}

func TestAnAbandonedTransactionDoesNotHangTheEnd(t *testing.T) {
	var tx pgx.Tx
	outputOf("TestInner", func(t testing.TB) {
		var err error
		if tx, err = seats.Fork(t).Pool().Begin(t.Context()); err != nil {
			t.Fatal(err)
		}
	})
	if tx.Commit(t.Context()) == nil {
		t.Error("the transaction outlived its database")
	}
}

// A disk engine would double the time of a user's first go test.
func TestNoDiskEngineIsLinked(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil || !strings.Contains(string(out), "storage/memory") {
		t.Fatalf("go list: %v\n%s", err, out)
	}
	for _, name := range []string{"storage/disk", "pebble"} {
		if strings.Contains(string(out), name) {
			t.Errorf("dsqltest depends on %s", name)
		}
	}
}
