package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
)

var heavy = flag.Bool("heavy", false, "also send the input that takes a second or much memory")

// probe is a statement, and the SQLSTATE that it must get, or "" for success.
type probe struct{ name, want, sql string }

// capped is the command, serving under a limit of the system.
type capped struct {
	cmd  *exec.Cmd
	log  bytes.Buffer
	url  string
	conn *pgconn.PgConn
}

// startCapped takes the arguments of ulimit, and then the command's.
func startCapped(t *testing.T, limit string, args ...string) *capped {
	c := &capped{cmd: process(t, nil, append([]string{"--log-level", "error"}, args...)...)}
	if runtime.GOOS == "linux" {
		c.cmd.Path, c.cmd.Args = "/bin/sh", append([]string{"sh", "-c", "ulimit " + limit + ` && exec "$@"`, "sh"}, c.cmd.Args...)
	}
	c.cmd.Stderr = &c.log
	stdout, err := c.cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := c.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.cmd.Wait() })
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	c.url = readyLine.FindString(line) + "?sslmode=disable"
	config, err := pgconn.ParseConfig(c.url)
	if err != nil || !readyLine.MatchString(line) {
		t.Fatalf("the ready line is %q, %v", line, err)
	}
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: 20 * time.Second}
	}
	if c.conn, err = pgconn.ConnectConfig(t.Context(), config); err != nil {
		t.Fatal(err)
	}
	return c
}

// processorTime is what the server has used so far, or 0 where /proc does not tell.
func (c *capped) processorTime() (used time.Duration) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", c.cmd.Process.Pid))
	if fields := strings.Fields(string(stat)); len(fields) > 14 {
		for _, field := range fields[13:15] {
			ticks, _ := strconv.Atoi(field)
			used += time.Duration(ticks) * 10 * time.Millisecond
		}
	}
	return used
}

// runProbes cancels each statement that is still running after some patience.
func runProbes(t *testing.T, patience time.Duration, probes []probe) {
	var server *capped
	for _, p := range probes {
		if server == nil || server.conn.IsClosed() {
			server = startCapped(t, "-v 4194304")
			for _, statement := range probeSchema() {
				if err := server.conn.Exec(t.Context(), statement).Close(); err != nil {
					t.Fatalf("%.100s: %v", statement, err)
				}
			}
		}
		t.Run(p.name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			before := server.processorTime()
			err, code := server.conn.Exec(ctx, p.sql).Close(), ""
			if e, ok := errors.AsType[*pgconn.PgError](err); ok {
				code = e.Code
			}
			if server.conn.IsClosed() {
				_ = server.cmd.Process.Kill()
				_ = server.cmd.Wait()
				t.Fatalf("the connection was lost: %v\n%.1500s", err, &server.log)
			}
			t.Logf("%s: %v of processor time", p.name, server.processorTime()-before)
			if code != p.want {
				t.Errorf("want %s, got %.200v", cmp.Or(p.want, "success"), err)
			}
		})
	}
}

// series joins n copies of format, in which %[1]d is the copy's number and %[2]d the one before.
func series(n int, format, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(format+"%.0[3]s", i+1, i, "")
	}
	return strings.Join(parts, separator)
}

func nested(n int, before, core, after string) string {
	return strings.Repeat(before, n) + core + strings.Repeat(after, n)
}

func needHeavy(t *testing.T) {
	if !*heavy {
		t.Skip("needs -heavy")
	}
}
