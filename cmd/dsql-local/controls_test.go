package main

import (
	"bufio"
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/internal/testserver"
)

func TestControlFlags(t *testing.T) {
	cmd := process(t, []string{"DSQL_LOCAL_NO_EMULATOR_SCHEMA=true"}, "--conflict-rate", "1", "--seed", "7")
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test's context kills it
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if !readyLine.MatchString(line) {
		t.Fatalf("the ready line is %q, %v", line, err)
	}
	conn := testserver.Connect(t, readyLine.FindString(line))
	for statement, want := range map[string]string{
		"CREATE TABLE t (v int)": "(OC000)",
		"SELECT emulator.fork()": `schema "emulator" does not exist`,
	} {
		if _, err := conn.Exec(t.Context(), statement); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %s", statement, err, want)
		}
	}
}

func TestConflictRateIsAShare(t *testing.T) {
	for _, rate := range []string{"10", "-0.1", "NaN"} {
		if out, err := process(t, nil, "--conflict-rate", rate).CombinedOutput(); err == nil || !strings.Contains(string(out), "must be from 0 to 1") {
			t.Errorf("--conflict-rate %s: %v, %q", rate, err, out)
		}
	}
}
