package main

import (
	"bytes"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/internal/migrate/rehearse"
	"github.com/dsql-local/dsql-local/internal/testserver"
)

// runBackfillCommand returns the command's exit status and its two streams.
func runBackfillCommand(t *testing.T, env []string, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	cmd := process(t, env, append([]string{"backfill"}, args...)...)
	var out, errs bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &errs
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return cmd.ProcessState.ExitCode(), out.String(), errs.String()
}

func serveNumbers(t *testing.T) string {
	dsn := testserver.Start(t)
	conn := testserver.Connect(t, dsn)
	for _, sql := range []string{"CREATE TABLE t (id int PRIMARY KEY, v int, w int)", "INSERT INTO t SELECT n, n FROM generate_series(1, 12) n"} {
		if _, err := conn.Exec(t.Context(), sql); err != nil {
			t.Fatal(err)
		}
	}
	return dsn
}

func TestBackfillStatus(t *testing.T) {
	env := []string{"DSQL_LOCAL_DSN=" + serveNumbers(t)}
	// Each case meets the rows that the one before has left.
	for _, c := range []struct {
		args           string
		status         int
		stdout, stderr string
	}{
		{"--set|w = v|--dry-run", 0, "Would have updated 12 rows", ""},
		{"--check", 1, "12 rows still match.\n  (id) = (1), (2), (3), (4), (5), (6), (7), (8), (9), (10), ...\n", ""},
		{"--set|w = 1 / (v - 6)|--batch|5", 2, "5 rows updated in 1 batch", "from (6) to (10): ERROR: division by zero"},
		{"--set|w = nullif(v, 12)", 1, "The update leaves 1 row unchanged", ""},
		{"--set|v = v + 1", 1, "would change them again.\n  (id) = (12)\nTheir batch is rolled back", ""},
		{"--set|w = v", 0, "1 row updated in 1 batch, with 0 retries.\nComplete", ""},
		{"--check", 0, "Complete", ""},
		{"", 2, "", "give one of"},
		{"--set|w = typo", 2, "", `column "typo" does not exist`},
		{"--set|w|=|v", 2, "", "put quotes around"},
		{"--delete|--where|true", 2, "", "backfill --help"},
		{"--delete|--batch|0", 2, "", "--batch is 0"},
		{"--delete|--typo", 2, "", "backfill --help"},
	} {
		args := append([]string{"--table", "t", "--where", "w IS NULL"}, strings.FieldsFunc(c.args, func(r rune) bool { return r == '|' })...)
		if status, stdout, stderr := runBackfillCommand(t, env, args...); status != c.status || !holds(stdout, c.stdout) || !holds(stderr, c.stderr) {
			t.Errorf("backfill %s: status %d, want %d\nstdout: %s\nstderr: %s", c.args, status, c.status, stdout, stderr)
		}
	}
}

// hangUp returns the address of a server that closes every connection.
func hangUp(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

func TestBackfillPrintsNoPassword(t *testing.T) {
	served, err := url.Parse(serveNumbers(t))
	if err != nil {
		t.Fatal(err)
	}
	_, deadPort, _ := strings.Cut(hangUp(t), ":")
	fill := strings.NewReplacer("LIVE", served.Port(), "DEAD", deadPort, "URL", "postgres://admin:hunter2@127.0.0.1:"+served.Port()+"/postgres").Replace
	const keywords = "host=127.0.0.1 user=admin dbname=postgres "
	for _, c := range []struct {
		env, args string
		status    int
	}{
		{"", "--dsn|URL", 1},
		{"", "--dsn|" + keywords + "port=LIVE password=hunter2", 1},
		{"", "--dsn|URL|--table|absent", 2},
		{"", "--dsn|URL_absent", 2},
		{"", "--dsn|URL?sslmode=typo", 2},
		{"", "--dsn|postgres://admin:hunter2@127.0.0.1:DEAD/postgres", 2},
		{"", "--dsn|postgres://admin@127.0.0.1:DEAD/postgres?password=hunter2", 2},
		{"", "--dsn|postgres://admin:hunter2%zz@127.0.0.1:DEAD/postgres", 2},
		{"", "--dsn|postgres://admin:a/hunter2@127.0.0.1:DEAD/postgres", 2},
		{"", "--dsn|postgres://admin:hunter2@127.0.0.1:port/postgres", 2},
		{"", "--dsn|" + keywords + "port=DEAD password = 'a hunter2'", 2},
		{"", "--dsn|" + keywords + "port=DEAD password='hunter2", 2},
		{"", "--dsn|" + keywords + "port=DEAD password=a hunter2", 2},
		{"", "--dsn|" + keywords + "port=none password=hunter2", 2},
		{"", "--dsn|host=127.0.0.1|password=hunter2", 2},
		{"", "URL", 2},
		{"", "--url=URL", 2},
		{"", "--dsn|URL|--batch|URL", 2},
		{"", "--dsn|URL|--table|URL", 2},
		{"", "--dsn|URL|--rate|" + keywords + "password=hunter2", 2},
		{"PGPASSWORD=hunter2", "--dsn|postgres://admin@127.0.0.1:DEAD/postgres", 2},
		{"DSQL_LOCAL_DSN=URL", "--help", 0},
		{"", "--dsn|URL|--help", 0},
	} {
		args := append([]string{"--check", "--table", "t", "--where", "true"}, strings.Split(fill(c.args), "|")...)
		status, stdout, stderr := runBackfillCommand(t, strings.Fields(fill(c.env)), args...)
		if out := stdout + stderr; status != c.status || out == "" || strings.Contains(out, "hunter2") {
			t.Errorf("%s backfill %s: status %d, want %d\n%s", c.env, c.args, status, c.status, out)
		}
	}
}

// The command in a finding's hint does what the statement would have done.
func TestHintedBackfillCompletes(t *testing.T) {
	const schema = `CREATE TABLE t (id int PRIMARY KEY, v int, w int, p numeric(6, 2), j json, s text, at timestamptz, u uuid);
		CREATE TABLE o (id int PRIMARY KEY, x text);
		INSERT INTO t (id, v) VALUES (1, 1), (2, 2), (3, 3);
		INSERT INTO o VALUES (1, 'it''s')`
	for statement, done := range map[string]string{
		"UPDATE t SET w = v * 1.1":                                  "w = v",
		"UPDATE t x SET p = x.v / 7.0":                              "p = round(v / 7.0, 2)",
		"UPDATE t SET j = '{}' WHERE j IS NULL":                     "j::text = '{}'",
		"UPDATE t SET s = v":                                        "s = v::text",
		"UPDATE t SET s = 'a', at = now()":                          "s = 'a' AND at IS NOT NULL",
		"UPDATE t SET at = CURRENT_TIMESTAMP":                       "at IS NOT NULL",
		"UPDATE t SET u = gen_random_uuid()":                        "u IS NOT NULL",
		"UPDATE t SET s = o.x FROM o WHERE o.id = t.id":             "id > 1 AND s IS NULL OR s = 'it''s'",
		"INSERT INTO o SELECT id + 1, v FROM t WHERE v IS NOT NULL": "(SELECT count(*) = 4 FROM o)",
	} {
		t.Run(statement, func(t *testing.T) {
			dir, dsn := t.TempDir(), testserver.Start(t)
			conn := testserver.Connect(t, dsn)
			for sql := range strings.SplitSeq(schema, ";") {
				_, err := conn.Exec(t.Context(), sql)
				must(t, err)
			}
			baseline, migration := filepath.Join(dir, "baseline.sql"), filepath.Join(dir, "1.sql")
			must(t, os.WriteFile(baseline, []byte(schema), 0o644))
			must(t, os.WriteFile(migration, []byte(statement), 0o644))
			report, err := rehearse.Run(t.Context(), rehearse.Options{Baseline: []string{baseline}, Paths: []string{migration}})
			if err != nil || len(report.Findings) != 1 {
				t.Fatalf("got %+v, %v", report, err)
			}
			command := strings.Split(report.Findings[0].Hint, "\n")[1]
			if out, err := shell(t, dsn, command).CombinedOutput(); err != nil {
				t.Fatalf("%s: %v\n%s", command, err, out)
			}
			var rows int
			if err := conn.QueryRow(t.Context(), "SELECT count(*) FROM t WHERE "+done).Scan(&rows); rows != 3 {
				t.Errorf("after %s, %d rows are done: %v", command, rows, err)
			}
		})
	}
}
