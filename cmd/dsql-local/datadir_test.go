package main

import (
	"bufio"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dsql-local/dsql-local/internal/testserver"
)

// listing maps each path in a folder to its contents.
func listing(t *testing.T, dir string) map[string]string {
	t.Helper()
	all := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if all[path] = ""; err != nil || d.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		all[path] = string(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func wantRefusal(t *testing.T, want string, args ...string) {
	t.Helper()
	cmd := process(t, nil, args...)
	if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(out), want) {
		t.Errorf("%v: %v, want %q in\n%s", args, cmd.ProcessState, want, out)
	}
}

func TestDataDirKeepsEverything(t *testing.T) {
	for name, end := range map[string]func(*running){"stopped": (*running).stop, "killed": (*running).kill} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := filepath.Join(t.TempDir(), "new", "data")
			server := serveDir(t, dir)
			conn := server.connect()
			for _, sql := range []string{
				"CREATE TABLE t (v int, n bigint GENERATED ALWAYS AS IDENTITY (CACHE 1))", "INSERT INTO t VALUES (1), (1), (2)",
				"CREATE ROLE app LOGIN", "GRANT SELECT ON t TO app", "CREATE SEQUENCE s CACHE 1", "CREATE SEQUENCE moved CACHE 1",
			} {
				mustQuery(t, conn, "%s", sql)
			}
			builds := map[string]string{}
			for _, phase := range []string{"submitted", "backfill", "validate", "activate"} {
				builds[phase] = mustQuery(t, conn, "CREATE INDEX ASYNC in_%s ON t (v)", phase)
				mustQuery(t, conn, "CALL emulator.run_job('%s', '%s')", builds[phase], phase)
			}
			unique := mustQuery(t, conn, "CREATE UNIQUE INDEX ASYNC ON t (v)")
			const jobs = "SELECT * FROM sys.jobs JOIN emulator.jobs USING (job_id) ORDER BY 1"
			before := mustQuery(t, conn, jobs)
			// No write follows these, to carry them along.
			mustQuery(t, conn, "BEGIN; SELECT nextval('s'); ROLLBACK")
			mustQuery(t, conn, "SELECT setval('moved', 40)")
			mustQuery(t, conn, "BEGIN; DELETE FROM t")
			end(server)

			server = serveDir(t, dir)
			conn = server.connect()
			wantRows(t, conn, before, jobs)
			wantRows(t, conn, "2|41", "SELECT nextval('s'), nextval('moved')")
			wantRows(t, conn, "4", "INSERT INTO t VALUES (3) RETURNING n")
			for phase, job := range builds {
				wantRows(t, conn, "t", "CALL sys.wait_for_job('%s')", job)
				wantRows(t, conn, "", "SELECT * FROM emulator.check_index('in_%s')", phase)
			}
			wantRows(t, conn, "f", "CALL sys.wait_for_job('%s')", unique)
			wantRows(t, conn, "t_v_idx", "SELECT indexrelid::regclass FROM pg_index WHERE NOT indisvalid")
			app := testserver.Connect(t, strings.Replace(server.url, "admin", "app", 1))
			wantRows(t, app, "1|1;1|2;2|3;3|4", "SELECT * FROM t ORDER BY n")
			if _, err := tryQuery(t, app, "DELETE FROM t"); err == nil || !strings.Contains(err.Error(), "42501") {
				t.Errorf("a DELETE without the privilege returned %v", err)
			}
		})
	}
}

// eventually asks until the answer is yes, for what no event announces.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	ticks, limit := time.Tick(10*time.Millisecond), time.After(time.Minute)
	for !holds() {
		select {
		case <-ticks:
		case <-limit:
			t.Fatal("gave up waiting until " + what)
		}
	}
}

func TestAJobResumesByItselfThoughTheClockWasAhead(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	server := serveDir(t, dir)
	conn := server.connect()
	mustQuery(t, conn, "CREATE TABLE t (v int)")
	mustQuery(t, conn, "CALL emulator.advance_clock('1 year')")
	mustQuery(t, conn, "CREATE INDEX ASYNC ON t (v)")
	server.kill()
	conn = serveDir(t, dir, "--job-delay", "1ms").connect()
	eventually(t, "the job has completed", func() bool { return mustQuery(t, conn, "SELECT status FROM sys.jobs") == "completed" })
}

func TestDataDirRefusals(t *testing.T) {
	t.Parallel()
	refuse := func(dir, want string) {
		t.Helper()
		before := listing(t, dir)
		wantRefusal(t, want, "--data-dir", dir)
		if !maps.Equal(before, listing(t, dir)) {
			t.Errorf("the refusal %q has changed the folder", want)
		}
	}
	dir := t.TempDir()
	server := serveDir(t, dir)
	conn := server.connect()
	mustQuery(t, conn, "CREATE TABLE t (v int)")
	refuse(dir, "is in use by another dsql-local")
	mustQuery(t, conn, "INSERT INTO t VALUES (1)")
	server.stop()

	writeFile(t, dir, "FORMAT", "dsql-local data directory, format 2\n")
	refuse(dir, "has format version 2, and this dsql-local reads up to 1; use a newer dsql-local")

	foreign := t.TempDir()
	file := writeFile(t, foreign, "PG_VERSION", "16\n")
	refuse(foreign, `is not a dsql-local data directory: it holds "PG_VERSION"`)
	refuse(file, "is not a dsql-local data directory: it is not a folder")
}

func TestInitFillsADataDirOnceAndWholly(t *testing.T) {
	t.Parallel()
	dir, scripts := t.TempDir(), t.TempDir()
	const seed = "CREATE TABLE t (v int); INSERT INTO t VALUES (1);\n"
	wantRefusal(t, "bad.sql:2: ERROR: division by zero", "--data-dir", dir, "--init", writeFile(t, scripts, "bad.sql", seed+"SELECT 1/0"))
	if left := listing(t, dir); len(left) > 1 {
		t.Errorf("a failed --init left %d files", len(left)-1)
	}

	slow := writeFile(t, scripts, "slow.sql", seed+"CREATE INDEX ON t (v); SELECT pg_sleep(600)")
	for _, signal := range []os.Signal{os.Interrupt, os.Kill} {
		cmd := process(t, nil, "--data-dir", dir, "--init", slow)
		stderr, err := cmd.StderrPipe()
		if err == nil {
			err = cmd.Start()
		}
		if err != nil {
			t.Fatal(err)
		}
		log := bufio.NewScanner(stderr)
		for log.Scan() && !strings.Contains(log.Text(), "job completed") {
		}
		if err := cmd.Process.Signal(signal); err != nil || log.Text() == "" || cmd.Wait() == nil {
			t.Fatalf("--init was not cut off by %v: %v, %v", signal, err, cmd.ProcessState)
		}
	}

	good := writeFile(t, scripts, "good.sql", seed)
	for start := range 2 {
		server := serveDir(t, dir, "--init", good)
		wantRows(t, server.connect(), "1|0", "SELECT count(*), (SELECT count(*) FROM sys.jobs) FROM t")
		server.kill()
		if strings.Contains(server.log.String(), "skipped --init") != (start == 1) {
			t.Errorf("the log of start %d is:\n%s", start+1, &server.log)
		}
	}
}

// A limit on the size of files stands in for a full disk.
func TestAFullDiskStopsTheServer(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	cmd := process(t, nil, "--data-dir", dir)
	shell, err := exec.LookPath("sh")
	if err != nil {
		t.Skip(err)
	}
	cmd.Path, cmd.Args = shell, append([]string{"sh", "-c", `ulimit -f 600 && exec "$@"`, "sh"}, cmd.Args...)
	server := launch(t, cmd)
	conn := server.connect()
	mustQuery(t, conn, "CREATE TABLE t (id int PRIMARY KEY, v text)")
	acknowledged := 0
	for ; acknowledged < 10_000; acknowledged++ {
		if _, err = tryQuery(t, conn, "INSERT INTO t VALUES (%d, repeat('v', 10000))", acknowledged); err != nil {
			break
		}
	}
	if err == nil || acknowledged == 0 {
		t.Fatalf("after %d rows the error is %v", acknowledged, err)
	}
	_ = cmd.Wait()
	if log := server.log.String(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(log, "has failed or is full") || strings.Contains(log, "goroutine") {
		t.Errorf("%v, with the log:\n%s", cmd.ProcessState, log)
	}
	wantRows(t, serveDir(t, dir).connect(), strconv.Itoa(acknowledged), "SELECT count(*) FROM t WHERE id < %d AND length(v) = 10000", acknowledged)
}

func TestADamagedDataDirIsNamedAsSuch(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	err := os.CopyFS(dir, os.DirFS(filepath.Join(formatDir, "data")))
	tables, _ := filepath.Glob(filepath.Join(dir, "store", "*.sst"))
	if err != nil || len(tables) == 0 {
		t.Fatalf("the copy has the tables %v: %v", tables, err)
	}
	text := listing(t, dir)[tables[0]]
	writeFile(t, filepath.Dir(tables[0]), filepath.Base(tables[0]), strings.Repeat("x", len(text)/2)+text[len(text)/2:])
	wantRefusal(t, "a file is damaged: "+tables[0], "--data-dir", dir)
}

func TestAForkOfADataDirLivesInMemory(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	server := serveDir(t, dir)
	conn := server.connect()
	mustQuery(t, conn, "CREATE TABLE t (v int)")
	mustQuery(t, conn, "INSERT INTO t VALUES (1), (2)")
	job := mustQuery(t, conn, "CREATE UNIQUE INDEX ASYNC i ON t (v)")
	name := mustQuery(t, conn, "SELECT emulator.fork()")
	fork := testserver.Connect(t, strings.TrimSuffix(server.url, "postgres")+name)
	mustQuery(t, conn, "INSERT INTO t VALUES (2)")
	mustQuery(t, fork, "UPDATE t SET v = 3 WHERE v = 1")
	wantRows(t, fork, "t", "CALL sys.wait_for_job('%s')", job)
	wantRows(t, conn, "f", "CALL sys.wait_for_job('%s')", job)
	wantRows(t, fork, "2;3", "SELECT v FROM t WHERE v > 0 ORDER BY v")
	server.stop()
	conn = serveDir(t, dir).connect()
	wantRows(t, conn, "1;2;2", "SELECT v FROM t ORDER BY v")
	if _, err := tryQuery(t, conn, "CALL emulator.drop_fork('%s')", name); err == nil || !strings.Contains(err.Error(), "3D000") {
		t.Errorf("after a restart, dropping the fork returned %v", err)
	}
}

// The logs are left out: Pebble keeps a few for reuse, however empty the store.
func tableFileBytes(dir string) (total int64) {
	paths, _ := filepath.Glob(filepath.Join(dir, "store", "*.sst"))
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			total += info.Size()
		}
	}
	return total
}

func TestDropsGiveTheirSpaceBack(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	server := serveDir(t, dir, "--init", writeFile(t, t.TempDir(), "seed.sql", `
		CREATE TABLE t (id int PRIMARY KEY, v text);
		INSERT INTO t SELECT i, string_agg(md5(i || ' ' || j), '') FROM generate_series(1, 4000) i, generate_series(1, 8) j GROUP BY i;
		CREATE INDEX i ON t (v)`))
	server.stop()
	conn := serveDir(t, dir, "--job-delay", "0").connect() // a start empties the log
	full := tableFileBytes(dir)
	if full < 1<<20 {
		t.Fatalf("the table and its index take only %d bytes", full)
	}
	mustQuery(t, conn, "DROP INDEX i")
	eventually(t, "the index's space is free", func() bool { return tableFileBytes(dir) < full*6/10 })
	wantRows(t, conn, "4000", "SELECT count(v) FROM t")
	mustQuery(t, conn, "DROP TABLE t")
	eventually(t, "the table's space is free", func() bool { return tableFileBytes(dir) < full/50 })
}
