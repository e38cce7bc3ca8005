package dsqltest_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dsql-local/dsql-local/dsqltest"
)

func TestResetRestoresEverythingAndKeepsConnections(t *testing.T) {
	source := dsqltest.New(t)
	source.Exec(t, `
		CREATE TABLE t (id bigint GENERATED ALWAYS AS IDENTITY (CACHE 65536) PRIMARY KEY, v text);
		INSERT INTO t (v) VALUES ('kept')`)
	source.PauseJobs(t)
	job := source.Submit(t, "CREATE UNIQUE INDEX ASYNC by_v ON t (v)")
	db := source.Fork(t)
	conn, late := connect(t, db.URL()), connect(t, db.URL())

	for range 3 {
		want(t, "phase", db.Jobs(t)[0].Phase, dsqltest.PhaseSubmitted)
		want(t, "insert", code(conn.Exec(t.Context(), "INSERT INTO t (v) VALUES ($1)", "new")), "ok")
		want(t, "calls", column(t, db, "SELECT calls::text FROM emulator.statements WHERE query LIKE 'INSERT%'"), "1")
		want(t, "rows", column(t, db, "SELECT id || v FROM t ORDER BY id"), "1kept,65537new")
		want(t, "clock", column(t, db, "SELECT (now() < '"+time.Now().Add(time.Minute).Format(time.RFC3339)+"')::text"), "true")
		db.FinishJobs(t)
		want(t, "status", db.RunJob(t, job, dsqltest.PhaseDone).Status, dsqltest.StatusCompleted)
		want(t, "mismatches", len(db.CheckIndex(t, "by_v")), 0)
		db.Exec(t, "CREATE TABLE other (id int PRIMARY KEY); ALTER TABLE t ADD COLUMN extra int; CREATE INDEX ASYNC ON t (extra)")
		db.AdvanceClock(t, 2*time.Minute)
		want(t, "open write", code(late.Exec(t.Context(), "BEGIN; DELETE FROM t")), "ok")
		db.FailCommits(t, 5, dsqltest.OC000)

		want(t, "reset", code(conn.Exec(t.Context(), "CALL emulator.reset()")), "ok")
		want(t, "its commit", code(late.Exec(t.Context(), "COMMIT")), "40001")
		want(t, "jobs", len(db.Jobs(t)), 1)
	}
	want(t, "the source's rows", column(t, source, "SELECT v FROM t"), "kept")
	wantFailure(t, func(t testing.TB) { source.Reset(t) }, "is not a fork")
}

func TestResetBesideWritersAndBuilds(t *testing.T) {
	db := seats.Fork(t, dsqltest.JobDelay(0))
	var clients sync.WaitGroup
	for client := range 3 {
		clients.Go(func() {
			for i := range 30 {
				write := fmt.Sprintf("INSERT INTO seats VALUES (%d, %[1]d)", 100*(client+1)+i)
				if client == 0 {
					write = "CREATE INDEX ASYNC IF NOT EXISTS by_seat ON seats (seat)"
				}
				if got := try(t, db, write); got != "ok" && got != "40001" {
					t.Errorf("%s: %s", write, got)
				}
				if client == 1 {
					want(t, "reset", try(t, db, "CALL emulator.reset()"), "ok")
				}
			}
		})
	}
	clients.Wait()
	db.Reset(t)
	want(t, "rows", column(t, db, "SELECT id::text FROM seats ORDER BY id"), "1,2")
	want(t, "jobs", len(db.Jobs(t)), 0)
}

func TestFinishJobsBesideResets(t *testing.T) {
	source := seats.Fork(t)
	source.PauseJobs(t)
	source.Submit(t, soldOnce)
	db := source.Fork(t)
	var clients sync.WaitGroup
	for _, call := range []string{"CALL emulator.reset()", "CALL emulator.finish_jobs()"} {
		conn := connect(t, db.URL())
		clients.Go(func() {
			for range 200 {
				want(t, call, code(conn.Exec(t.Context(), call)), "ok")
			}
		})
	}
	clients.Wait()
}

func TestAConnectionAgesAfterTheClockIsReset(t *testing.T) {
	db := seats.Fork(t)
	db.AdvanceClock(t, 48*time.Hour)
	conn := connect(t, db.URL())
	db.Reset(t)
	want(t, "after the reset", code(conn.Exec(t.Context(), "SELECT 1")), "ok")
	db.AdvanceClock(t, 61*time.Minute)
	want(t, "an hour later, it is closed", conn.Ping(t.Context()) != nil, true)
}

func TestFinishJobsReportsAFailedBuild(t *testing.T) {
	wantFailure(t, func(t testing.TB) {
		db := seats.Fork(t, dsqltest.JobDelay(time.Hour))
		db.Exec(t, "INSERT INTO seats VALUES (3, 10);"+soldOnce)
		db.FinishJobs(t)
	}, "(seat)=(10) is in 2 rows")
}

func TestLoneMigratorNeverLosesToItsOwnJobs(t *testing.T) {
	db := dsqltest.New(t, dsqltest.JobDelay(0))
	conn := connect(t, db.URL())
	for i := range 40 {
		for _, statement := range []string{
			"CREATE TABLE t# (id int PRIMARY KEY, v int)", "CREATE UNIQUE INDEX ASYNC ON t# (v)", "ALTER TABLE t# ADD COLUMN w int",
			"CREATE INDEX ASYNC ON t# (w)", "BEGIN", "INSERT INTO t# VALUES (1, 1, 1)", "SELECT count(*) FROM pg_index", "COMMIT",
			"ALTER TABLE t# ADD CONSTRAINT positive CHECK (v > 0) NOT VALID", "ALTER TABLE ASYNC t# VALIDATE CONSTRAINT positive",
			"DROP INDEX t#_w_idx", "CREATE TABLE u (id int PRIMARY KEY)", "CREATE INDEX ASYNC ON u (id)", "DROP TABLE u",
		} {
			statement = strings.ReplaceAll(statement, "#", fmt.Sprint(i))
			want(t, statement, code(conn.Exec(t.Context(), statement)), "ok")
		}
	}
	// A job that is asked for does not wait for the transaction.
	want(t, "index", code(conn.Exec(t.Context(), "CREATE INDEX ASYNC ON t0 (v, w)")), "ok")
	want(t, "begin", code(conn.Exec(t.Context(), "BEGIN; SELECT 1")), "ok")
	db.FinishJobs(t)
	want(t, "invalid indexes", column(t, db, "SELECT count(*)::text FROM pg_index WHERE NOT indisvalid"), "0")
}

func TestTestDatabases(t *testing.T) {
	want(t, "by default", try(t, seats.Fork(t), "CREATE DATABASE app"), "0A000")

	db := seats.Fork(t, dsqltest.TestDatabases())
	db.Exec(t, "CREATE ROLE app WITH LOGIN")
	for _, c := range [][2]string{
		{`CREATE DATABASE "Empty one" ENCODING = 'unicode' OWNER admin`, "ok"},
		{"CREATE DATABASE copy WITH TEMPLATE postgres", "ok"},
		{"CREATE DATABASE copy", "42P04"},
		{"CREATE DATABASE postgres", "42P04"},
		{"CREATE DATABASE fork_9", "42939"},
		{"CREATE DATABASE x TEMPLATE missing", "3D000"},
		{"CREATE DATABASE x ENCODING 'LATIN1'", "0A000"},
		{"CREATE DATABASE x CONNECTION LIMIT 1", "0A000"},
		{"SELECT 1; CREATE DATABASE x", "25001"},
		{"DROP DATABASE missing", "3D000"},
		{"DROP DATABASE IF EXISTS missing", "ok"},
		{"DROP DATABASE postgres", "42809"},
		{"SELECT emulator.fork()", "ok"},
	} {
		want(t, c[0], try(t, db, c[0]), c[1])
	}
	want(t, "another role", code(connect(t, db.URLFor("app")).Exec(t.Context(), "DROP DATABASE copy")), "42501")
	want(t, "databases", column(t, db, "SELECT datname::text FROM pg_database ORDER BY oid"), "postgres,Empty one,copy,fork_3")

	urlOf := func(name string) string { return strings.Replace(db.URL(), "/postgres?", "/"+name+"?", 1) }
	want(t, "the empty one", code(connect(t, urlOf("Empty%20one")).Exec(t.Context(), "TABLE seats")), "42P01")
	want(t, "the copy", code(connect(t, urlOf("copy")).Exec(t.Context(), "INSERT INTO seats VALUES (1, 1)")), "23505")
	want(t, "drop", try(t, db, "DROP DATABASE copy WITH (FORCE)"), "ok")
	_, err := pgx.Connect(t.Context(), urlOf("copy"))
	want(t, "connecting to it", strings.Contains(fmt.Sprint(err), "3D000"), true)
	want(t, "the name again", try(t, db, "CREATE DATABASE copy TEMPLATE template0"), "ok")
}

func TestLongNamesAreCutAtLoginAsInSQL(t *testing.T) {
	db := dsqltest.New(t, dsqltest.TestDatabases())
	name := strings.Repeat("long", 20)
	want(t, "role", try(t, db, "CREATE ROLE "+name+" WITH LOGIN"), "ok")
	want(t, "database", try(t, db, "CREATE DATABASE "+name+" TEMPLATE postgres"), "ok")
	var names string
	conn := connectTo(t, db, name, name)
	want(t, "error", conn.QueryRow(t.Context(), "SELECT current_user || ' ' || current_database()").Scan(&names), nil)
	want(t, "names", names, name[:63]+" "+name[:63])
}

func TestDroppingADatabaseEndsItsWritersCleanly(t *testing.T) {
	db := seats.Fork(t, dsqltest.TestDatabases())
	for range 20 {
		want(t, "create", try(t, db, "CREATE DATABASE busy TEMPLATE postgres"), "ok")
		conn := connectTo(t, db, "admin", "busy")
		var writer sync.WaitGroup
		writer.Go(func() {
			last := "ok"
			for last == "ok" {
				last = code(conn.Exec(t.Context(), "UPDATE seats SET seat = seat + 1"))
			}
			want(t, "the error is an internal one", last == "XX000", false)
		})
		want(t, "drop", try(t, db, "DROP DATABASE busy"), "ok")
		writer.Wait()
	}
}
