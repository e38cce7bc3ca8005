package main

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/dsql-local/dsql-local/internal/testserver"
)

// running is a server in a process of its own.
type running struct {
	t   *testing.T
	cmd *exec.Cmd
	url string
	// dynamoURL is empty without --dynamodb-listen.
	dynamoURL string
	// log may be read once the process has ended.
	log bytes.Buffer
}

func launch(t *testing.T, cmd *exec.Cmd) *running {
	t.Helper()
	r := &running{t: t, cmd: cmd}
	cmd.Stderr = &r.log
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.kill)
	lines := bufio.NewScanner(stdout)
	lines.Scan()
	r.url = readyLine.FindString(lines.Text())
	if slices.Contains(cmd.Args, "--dynamodb-listen") && lines.Scan() {
		r.dynamoURL = regexp.MustCompile(`http://\S+`).FindString(lines.Text())
	}
	if r.url == "" {
		t.Fatalf("the server did not start: %v\n%s", cmd.Wait(), &r.log)
	}
	return r
}

// serveDir starts a server on a data directory. Unless args say otherwise, its
// jobs move only when awaited.
func serveDir(t *testing.T, dir string, args ...string) *running {
	t.Helper()
	return launch(t, process(t, []string{"DSQL_LOCAL_JOB_DELAY=1h"}, append(args, "--data-dir", dir)...))
}

func (r *running) connect() *pgx.Conn { return testserver.Connect(r.t, r.url) }

func (r *running) kill() {
	_ = r.cmd.Process.Kill()
	_ = r.cmd.Wait()
}

func (r *running) stop() {
	r.t.Helper()
	_ = r.cmd.Process.Signal(os.Interrupt)
	if err := r.cmd.Wait(); err != nil {
		r.t.Fatalf("stopping: %v\n%s", err, &r.log)
	}
}

// tryQuery returns a statement's rows as "a|b;c|d".
func tryQuery(t *testing.T, conn *pgx.Conn, format string, args ...any) (string, error) {
	results, err := conn.PgConn().Exec(t.Context(), fmt.Sprintf(format, args...)).ReadAll()
	var rows []string
	for _, result := range results {
		for _, row := range result.Rows {
			rows = append(rows, string(bytes.Join(row, []byte("|"))))
		}
	}
	return strings.Join(rows, ";"), err
}

func mustQuery(t *testing.T, conn *pgx.Conn, format string, args ...any) string {
	t.Helper()
	rows, err := tryQuery(t, conn, format, args...)
	if err != nil {
		t.Fatalf("%s: %v", fmt.Sprintf(format, args...), err)
	}
	return rows
}

func wantRows(t *testing.T, conn *pgx.Conn, want, format string, args ...any) {
	t.Helper()
	if got := mustQuery(t, conn, format, args...); got != want {
		t.Errorf("%s\n got %s\nwant %s", fmt.Sprintf(format, args...), got, want)
	}
}
