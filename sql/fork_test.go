package sql_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/internal/testserver"
	"github.com/dsql-local/dsql-local/sql"
)

func forkURL(url, name string) string { return strings.TrimSuffix(url, "postgres") + name }

// fork connects to a new fork of c's database, on the server at url.
func (c indexClient) fork(url string) indexClient {
	return indexClient{c.T, testserver.Connect(c.T, forkURL(url, c.text("SELECT emulator.fork()")))}
}

func (c indexClient) want(query, want string) {
	c.Helper()
	if got := c.text(query); got != want {
		c.Errorf("%s gives %q, want %q", query, got, want)
	}
}

func TestForksArePrivate(t *testing.T) {
	url := testserver.Start(t)
	source := indexClient{t, testserver.Connect(t, url)}
	source.exec("CREATE TABLE t (id bigint GENERATED ALWAYS AS IDENTITY (CACHE 1) PRIMARY KEY, v text, at timestamptz DEFAULT now())")
	source.exec("INSERT INTO t (v) VALUES ('shared')")
	source.exec("CALL emulator.pause_jobs()")
	job := source.text("CREATE INDEX ASYNC by_v ON t (v)")
	source.exec("CALL emulator.run_job($1, 'backfill')", job)
	source.exec("CALL emulator.fail_commits(1, 'OC000')")
	source.exec("BEGIN; DELETE FROM t")
	fork := source.fork(url)
	source.exec("ROLLBACK")

	fork.want("SELECT current_database()", "fork_1")
	fork.exec("INSERT INTO t (v) VALUES ('fork')")
	if _, err := source.conn.Exec(t.Context(), "DELETE FROM t"); sqlState(err) != pgerrcode.SerializationFailure {
		t.Errorf("the source's fault gave %v", err)
	}
	source.exec("INSERT INTO t (v) VALUES ('source')")
	const rows = "SELECT id || v FROM t ORDER BY id"
	fork.want(rows, "1shared\n2fork")
	source.want(rows, "1shared\n2source")

	fork.want("SELECT phase FROM emulator.jobs", "backfill")
	fork.exec("CALL emulator.run_job($1, 'done')", job)
	fork.want("SELECT key FROM emulator.check_index('by_v')", "")
	source.want("SELECT phase FROM emulator.jobs", "backfill")

	fork.exec("CALL emulator.advance_clock('30 minutes')")
	const moved = "SELECT (now() - min(at) >= '30 minutes')::text FROM t"
	fork.want(moved, "true")
	fork.fork(url).want(moved, "true")
	source.want(moved, "false")
}

func TestConnectingToAnEndedForkSaysSo(t *testing.T) {
	url := testserver.Start(t)
	source := indexClient{t, testserver.Connect(t, url)}
	name := source.text("SELECT emulator.fork()")
	source.exec("CALL emulator.drop_fork($1)", name)
	_, err := pgx.Connect(t.Context(), forkURL(url, name))
	if e, ok := errors.AsType[*pgconn.PgError](err); !ok || e.Code != pgerrcode.ObjectNotInPrerequisiteState || !strings.Contains(e.Hint, "A fork ends") {
		t.Errorf("got %v", err)
	}
}

func TestDroppingAForkEndsItsConnections(t *testing.T) {
	url := testserver.Start(t)
	source := indexClient{t, testserver.Connect(t, url)}
	source.exec("CREATE TABLE t (id int PRIMARY KEY, v int)")
	writer := source.fork(url)
	child := writer.fork(url)
	if got := writer.try("CALL emulator.drop_fork(current_database())"); got != pgerrcode.ObjectInUse {
		t.Errorf("a fork that drops itself gets %s", got)
	}
	writer.exec("CALL emulator.pause_jobs()")
	job := writer.text("CREATE INDEX ASYNC ON t (v)")
	writer.exec("BEGIN; INSERT INTO t VALUES (1, 1)")
	waiter := testserver.Connect(t, forkURL(url, "fork_1")).PgConn()
	waiting := waiter.Exec(t.Context(), "CALL sys.wait_for_job('"+job+"')")

	source.exec("CALL emulator.drop_fork('fork_1')")
	if err := writer.conn.PgConn().WaitForNotification(t.Context()); sqlState(err) != pgerrcode.AdminShutdown {
		t.Errorf("the idle connection got %v", err)
	}
	if err := waiting.Close(); err == nil {
		t.Error("the wait outlived its database")
	}
	if _, err := pgx.Connect(t.Context(), forkURL(url, "fork_1")); sqlState(err) != pgerrcode.ObjectNotInPrerequisiteState {
		t.Errorf("a new connection got %v", err)
	}
	child.exec("INSERT INTO t VALUES (1, 1)")
	source.want("SELECT emulator.fork()", "fork_3")
}

func TestConflictRateFollowsItsSeed(t *testing.T) {
	const commits = 200
	failures := func(seed string) (failed []int) {
		conn := testserver.Connect(t, testserver.Start(t, "--conflict-rate", "0.25", "--seed", seed))
		for i := range commits {
			_, err := conn.Exec(t.Context(), "CREATE OR REPLACE VIEW v AS SELECT 1")
			if sqlState(err) == pgerrcode.SerializationFailure {
				failed = append(failed, i)
			} else if err != nil {
				t.Fatal(err)
			}
		}
		return failed
	}
	first := failures("7")
	if n := len(first); n < commits*15/100 || n > commits*35/100 {
		t.Errorf("%d of %d commits failed", n, commits)
	}
	if again := failures("7"); !slices.Equal(first, again) {
		t.Errorf("one seed failed %v, and then %v", first, again)
	}
	if slices.Equal(first, failures("8")) {
		t.Error("two seeds failed the same commits")
	}
}

func TestPipelineSeesWhatAControlDid(t *testing.T) {
	c := indexClient{t, testserver.Connect(t, testserver.Start(t))}
	c.exec("CREATE TABLE t (id int PRIMARY KEY, v int)")
	c.exec("CALL emulator.pause_jobs()")
	var batch pgx.Batch
	var status string
	batch.Queue("CALL emulator.run_job($1, 'done')", c.text("CREATE INDEX ASYNC ON t (v)"))
	batch.Queue("SELECT status FROM sys.jobs").QueryRow(func(row pgx.Row) error { return row.Scan(&status) })
	if err := c.conn.SendBatch(t.Context(), &batch).Close(); err != nil || status != "completed" {
		t.Errorf("status %q, error %v", status, err)
	}
}

func TestAForkHandsOverItsRecordAtAResetAndWhenDropped(t *testing.T) {
	statements := make(chan int, 3) // The third record is that of postgres.
	url, _ := testserver.StartWith(t, sql.Options{BeforeClose: func(db *sql.Database) {
		statements <- len(db.Activity().Statements)
	}})
	source := indexClient{t, testserver.Connect(t, url)}
	fork := source.fork(url)
	fork.exec("SELECT 1")
	fork.exec("CALL emulator.reset()")
	fork.exec("SELECT 1")
	source.exec("CALL emulator.drop_fork('fork_1')")
	if atReset, atDrop := <-statements, <-statements; atReset != 2 || atDrop != 1 {
		t.Errorf("the records had %d and %d statements, want 2 and 1", atReset, atDrop)
	}
}
