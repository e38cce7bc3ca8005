package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestConvertExitStatus(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"serial.sql": "CREATE TABLE t (id serial PRIMARY KEY)",
		"array.sql":  "CREATE TABLE u (tags text[])",
		"empty.sql":  "",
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
		{"--out a serial.sql", 0, "1 change of behaviour, 0 for a human", ""},
		{"--out a serial.sql", 2, "", "overwrites nothing"},
		{"--out b --format json serial.sql array.sql", 1, `"manual": 1`, ""},
		{"--out c --format github array.sql", 1, "::error file=array.sql,line=1,title=manual::", ""},
		{"--out d empty.sql", 2, "", "holds no statements"},
		{"--out d absent.sql", 2, "", "absent.sql"},
		{"--out d --tool hammer serial.sql", 2, "", "--tool"},
		{"--out d --typo serial.sql", 2, "", "convert --help"},
		{"serial.sql", 2, "", "--out"},
	} {
		cmd := process(t, nil, append([]string{"convert"}, strings.Fields(c.args)...)...)
		var stdout, stderr bytes.Buffer
		cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
		err := cmd.Run()
		if cmd.ProcessState.ExitCode() != c.status || !holds(stdout.String(), c.stdout) || !holds(stderr.String(), c.stderr) {
			t.Errorf("convert %s: %v, want status %d\nstdout: %s\nstderr: %s", c.args, err, c.status, &stdout, &stderr)
		}
	}
}
