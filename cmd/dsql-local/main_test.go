package main

import (
	"bufio"
	"bytes"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/dsql-local/dsql-local/internal/testserver"
)

// asCommand makes the test binary run main, which spares the tests a second link.
const asCommand = "DSQL_LOCAL_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
		return
	}
	m.Run()
}

// process returns the command. It listens on a free port unless told otherwise.
func process(t *testing.T, env []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env = append([]string{asCommand + "=1", "DSQL_LOCAL_LISTEN=127.0.0.1:0"}, env...)
	return cmd
}

var readyLine = regexp.MustCompile(`postgres://admin@127\.0\.0\.1:[1-9]\d*/postgres`)

// session starts the command, builds an index and has a statement refused, stops
// the command with a signal while the connection is open, and returns its log.
func session(t *testing.T, cmd *exec.Cmd, signal os.Signal) string {
	t.Helper()
	var log bytes.Buffer
	cmd.Stderr = &log
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if !readyLine.MatchString(line) {
		t.Fatalf("the ready line is %q, %v", line, err)
	}
	conn := testserver.Connect(t, readyLine.FindString(line))
	var job string
	if _, err = conn.Exec(t.Context(), "CREATE TABLE t (v int)"); err == nil {
		err = conn.QueryRow(t.Context(), "CREATE INDEX ASYNC ON t (v)").Scan(&job)
	}
	if err == nil {
		_, err = conn.Exec(t.Context(), "CALL sys.wait_for_job($1)", job)
	}
	if err != nil {
		t.Fatal(err)
	}
	if _, err := conn.Exec(t.Context(), "TRUNCATE t"); err == nil {
		t.Error("TRUNCATE was not refused")
	}
	if err := cmd.Process.Signal(signal); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); err != nil {
		t.Fatalf("after %v: %v\n%s", signal, err, &log)
	}
	return log.String()
}

func TestDefaultLogHasJobsAndRefusals(t *testing.T) {
	log := session(t, process(t, nil), os.Interrupt)
	if !strings.Contains(log, "completed") || !strings.Contains(log, "unsupported statement: Truncate") || strings.Contains(log, "CREATE TABLE") {
		t.Errorf("the log is:\n%s", log)
	}
}

func TestDebugLogHasStatements(t *testing.T) {
	if log := session(t, process(t, []string{"DSQL_LOCAL_LOG_LEVEL=debug"}), syscall.SIGTERM); !strings.Contains(log, "CREATE TABLE") {
		t.Errorf("the log is:\n%s", log)
	}
}

func TestFlagBeatsVariable(t *testing.T) {
	if log := session(t, process(t, []string{"DSQL_LOCAL_LOG_LEVEL=debug"}, "--log-level", "error", "--job-delay", "1h"), syscall.SIGTERM); log != "" {
		t.Errorf("the log is:\n%s", log)
	}
}

func TestEmptyVariablesAreUnset(t *testing.T) {
	session(t, process(t, []string{"DSQL_LOCAL_JOB_DELAY=", "DSQL_LOCAL_LOG_LEVEL=", "DSQL_LOCAL_INIT="}), syscall.SIGTERM)
}

func TestCommandsIgnoreTheServersVariables(t *testing.T) {
	env := []string{"DSQL_LOCAL_JOB_DELAY=soon", "DSQL_LOCAL_FORMAT=xml"}
	for _, args := range [][]string{{"token"}, {"rehearse", writeFile(t, t.TempDir(), "1.sql", "CREATE TABLE t (v int)")}} {
		if out, err := process(t, env, args...).CombinedOutput(); err != nil {
			t.Errorf("%v: %v, %s", args, err, out)
		}
	}
}

func TestVersion(t *testing.T) {
	if out, err := process(t, nil, "--version").Output(); err != nil || !strings.HasPrefix(string(out), "dsql-local version ") {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestBadInvocations(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	for _, c := range []struct {
		env, args []string
		want      string
	}{
		{args: []string{"--listen", taken.Addr().String()}, want: "is in use, perhaps by another database; choose another port with --listen"},
		{args: []string{"--listen", "5432"}, want: `--listen is "5432", but must be HOST:PORT`},
		{args: []string{"--dynamodb-listen", taken.Addr().String()}, want: "choose another port with --dynamodb-listen"},
		{env: []string{"DSQL_LOCAL_DYNAMODB_LISTEN=8000"}, want: `--dynamodb-listen is "8000", but must be HOST:PORT`},
		{args: []string{"--dynamodb-lag", "-1s"}, want: "must not be negative"},
		{args: []string{"--dynamodb-collection-limit", "0"}, want: "must be positive"},
		{args: []string{"--job-delay", "5"}, want: "job-delay"},
		{args: []string{"--job-delay", "-1s"}, want: "must not be negative"},
		{env: []string{"DSQL_LOCAL_JOB_DELAY=soon"}, want: "DSQL_LOCAL_JOB_DELAY"},
		{env: []string{"DSQL_LOCAL_LOG_LEVEL=loud"}, want: "DSQL_LOCAL_LOG_LEVEL: --log-level is"},
		{args: []string{"completion", "csh"}, want: `"csh"`},
		{args: []string{"--log-level", "loud"}, want: "must be debug, info, warn or error"},
		{args: []string{"--port", "1"}, want: "see --help"},
		{args: []string{"serve"}, want: `unexpected argument "serve"`},
	} {
		cmd := process(t, c.env, c.args...)
		var stderr bytes.Buffer
		cmd.Stderr = &stderr
		if out, err := cmd.Output(); err == nil || len(out) > 0 || !strings.Contains(stderr.String(), c.want) {
			t.Errorf("%v %v: %v, output %q, errors %q", c.env, c.args, err, out, &stderr)
		}
	}
}
