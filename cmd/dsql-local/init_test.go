package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const libraryDump = "../../internal/migrate/testdata/library.dump.sql"

func writeFile(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestInitLoadsEachPathInTurn(t *testing.T) {
	dir := t.TempDir()
	// The build fails only if the dump's rows are there.
	writeFile(t, dir, "1_a,b.up.sql", "\nCREATE UNIQUE INDEX ASYNC one_each ON lib.book (author)")
	down := writeFile(t, dir, "1_a,b.down.sql", "DROP INDEX one_each")
	misnamed := writeFile(t, dir, "seed.sql", "SELECT 1")
	for _, c := range []struct{ env, args []string }{
		{env: []string{"DSQL_LOCAL_INIT=absent"}, args: []string{"--init", libraryDump, "--init", dir}},
		{env: []string{"DSQL_LOCAL_INIT=" + libraryDump + string(os.PathListSeparator) + dir}},
	} {
		log := session(t, process(t, c.env, append(c.args, "--job-delay", "1h")...), syscall.SIGTERM)
		for _, want := range []string{"stays invalid", "1_a,b.up.sql:2", misnamed} {
			if !strings.Contains(log, want) {
				t.Errorf("%v: the log lacks %q:\n%s", c, want, log)
			}
		}
		if strings.Contains(log, down) {
			t.Errorf("%v: the log warns of a down file:\n%s", c, log)
		}
	}
}

func TestInitStopsBeforeTheReadyLine(t *testing.T) {
	bad := writeFile(t, t.TempDir(), "a,b.sql", "CREATE TABLE t (v int);\n\nCREATE TABLE u (id serial);")
	for path, want := range map[string]string{bad: bad + ":3: ERROR: ", "absent.sql": "--init: absent.sql: no such file"} {
		cmd := process(t, nil, "--init", path)
		var stderr bytes.Buffer
		cmd.Stderr = &stderr
		if out, _ := cmd.Output(); cmd.ProcessState.ExitCode() != 1 || len(out) > 0 || !strings.Contains(stderr.String(), want) {
			t.Errorf("%s: %v, output %q, errors %q", path, cmd.ProcessState, out, &stderr)
		}
	}
}
