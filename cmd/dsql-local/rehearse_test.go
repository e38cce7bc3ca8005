package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRehearseStatus(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"a,b.sql":     "CREATE TABLE t (id int PRIMARY KEY, v int)",
		"clean.sql":   "CREATE INDEX ASYNC ON t (v)",
		"warning.sql": "CREATE UNIQUE INDEX ASYNC ON t (v)",
		"error.sql":   "CREATE INDEX ON t (v)",
		"q.sql":       "SELECT id FROM t WHERE v = $1",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		args           string
		status         int
		stdout, stderr string
	}{
		{"clean.sql", 0, "0 errors, 0 warnings", ""},
		{"clean.sql --format json", 0, `"findings": []`, ""},
		{"--queries q.sql clean.sql", 0, "warning[full-scan]", ""},
		{"warning.sql", 0, "warning.sql:1: warning[uniqueness-gap]", ""},
		{"--strict warning.sql", 1, "1 warning", ""},
		{"--strict --runner-waits file warning.sql", 0, "0 warnings", ""},
		{"--strict --allow refused,uniqueness-gap warning.sql error.sql", 0, "2 allowed", ""},
		{"--from clean error.sql clean.sql", 0, "1 statement", ""},
		{"--transaction file clean.sql", 1, "error[transaction-rule]", ""},
		{"--format github error.sql", 1, "::error file=error.sql,line=1,title=refused::", ""},
		{"", 2, "", "give either"},
		{"--", 2, "", "give either"},
		{"clean.sql -- true", 2, "", "give either"},
		{"absent.sql", 2, "", "absent.sql"},
		{"--format xml clean.sql", 2, "", "--format"},
		{"--init a,b.sql clean.sql", 2, "", "rehearse --help"},
		{"--typo clean.sql", 2, "", "rehearse --help"},
		{"--format json -- " + os.Args[0] + " --version", 2, "", "never connected"},
	} {
		cmd := process(t, nil, append([]string{"rehearse", "--baseline", "a,b.sql"}, strings.Fields(c.args)...)...)
		var stdout, stderr bytes.Buffer
		cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
		err := cmd.Run()
		if cmd.ProcessState.ExitCode() != c.status || !holds(stdout.String(), c.stdout) || !holds(stderr.String(), c.stderr) {
			t.Errorf("rehearse %s: %v, want status %d\nstdout: %s\nstderr: %s", c.args, err, c.status, &stdout, &stderr)
		}
	}
}

// holds reports whether a stream has a phrase and no colour; with no phrase, it
// must be empty.
func holds(stream, phrase string) bool {
	return strings.Contains(stream, phrase) && (phrase != "" || stream == "") && !strings.Contains(stream, "\x1b")
}
