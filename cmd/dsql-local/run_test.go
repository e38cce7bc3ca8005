package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/dsqltest"
	"github.com/dsql-local/dsql-local/internal/migrate/testrun"
	"github.com/dsql-local/dsql-local/internal/testserver"
)

const asSuite = "DSQL_LOCAL_TEST_AS_SUITE"

// TestSuiteUnderRun is the user's test suite in TestRun. It uses the run's server, a
// fork of that, and a database of dsqltest.
func TestSuiteUnderRun(t *testing.T) {
	if os.Getenv(asSuite) == "" {
		t.Skip("TestRun runs it")
	}
	url := os.Getenv("DATABASE_URL")
	conn := testserver.Connect(t, url)
	var fork string
	if err := conn.QueryRow(t.Context(), "SELECT emulator.fork() FROM (SELECT count(*) FROM t WHERE v = 1) c").Scan(&fork); err != nil {
		t.Fatal(err)
	}
	_, _ = testserver.Connect(t, strings.Replace(url, "/postgres?", "/"+fork+"?", 1)).Exec(t.Context(), "TRUNCATE t")
	db := dsqltest.New(t)
	db.Exec(t, "CREATE TABLE u (id int PRIMARY KEY)")
	_, _ = db.Pool().Exec(t.Context(), "INSERT INTO u VALUES (1)")
	if os.Getenv(asSuite) == "fail" {
		t.Fail()
	}
}

func TestRun(t *testing.T) {
	dir := t.TempDir()
	schema, record := filepath.Join(dir, "schema.sql"), filepath.Join(dir, "queries.sql")
	if err := os.WriteFile(schema, []byte("CREATE TABLE t (id int PRIMARY KEY, v int)"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		suite, flags, findings string
		status                 int
	}{
		{"pass", "--record " + record, "refused full-scan", 0},
		{"pass", "--strict --conflict-once --allow refused", "unretried-conflict full-scan", 1},
		{"pass", "--strict --allow refused,full-scan", "", 0},
		{"pass", "--auth token --require-sni", "refused full-scan", 0},
		{"fail", "--allow refused,full-scan", "", 1},
	} {
		args := append(strings.Fields("run --format json "+c.flags), "--init", schema, "--",
			"env", asCommand+"=", asSuite+"="+c.suite, os.Args[0], "-test.run=TestSuiteUnderRun")
		cmd := process(t, []string{"PATH=" + os.Getenv("PATH")}, args...)
		var stderr strings.Builder
		cmd.Stderr = &stderr
		out, _ := cmd.Output()
		var report testrun.Report
		if err := json.Unmarshal([]byte(stderr.String()), &report); err != nil {
			t.Fatalf("%s: %v in\n%s%s", c.flags, err, out, &stderr)
		}
		var codes []string
		for _, f := range report.Findings {
			codes = append(codes, string(f.Code))
		}
		if got := strings.Join(codes, " "); got != c.findings || cmd.ProcessState.ExitCode() != c.status {
			t.Errorf("%s: the findings are %q, with %s\n%s", c.flags, got, cmd.ProcessState, out)
		}
	}
	if text, _ := os.ReadFile(record); !strings.Contains(string(text), "WHERE v = $1) c;\n") || !strings.Contains(string(text), "INSERT INTO u VALUES ($1);\n") {
		t.Errorf("the record is\n%s", text)
	}
}

func TestRunThatCannotStart(t *testing.T) {
	for args, want := range map[string]string{
		"run":                           "there is no command",
		"run -- ./no-such-program":      "cannot run ./no-such-program",
		"run --allow nothing -- true":   "the codes are refused",
		"run --init absent.sql -- true": "absent.sql",
	} {
		cmd := process(t, nil, strings.Fields(args)...)
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 2 || !strings.Contains(string(out), want) {
			t.Errorf("%s ended with %s:\n%s", args, cmd.ProcessState, out)
		}
	}
}
