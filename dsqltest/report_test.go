package dsqltest_test

import (
	"bufio"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/dsqltest"
)

func TestTheLogShowsOnlyOnFailure(t *testing.T) {
	work := func(t testing.TB) {
		db := seats.Fork(t, dsqltest.LogLevel(slog.LevelDebug))
		for i := range 600 {
			try(t, db, fmt.Sprintf("SELECT %d AS number", i))
		}
		db.Submit(t, soldOnce)
	}
	want(t, "the output of a test that passes", outputOf("TestInner", work), "")
	wantFailure(t, func(t testing.TB) {
		work(t)
		t.Fatal("on purpose")
	}, "earlier lines are left out", "SELECT 599 AS number", "job submitted")
}

func TestKeepOpen(t *testing.T) {
	if os.Getenv("DSQLTEST_CHILD") != "" {
		seats.Fork(t).Exec(t, "DELETE FROM seats WHERE id = 1")
		t.Fatal("on purpose")
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestKeepOpen$", "-test.v")
	child.Env = append(os.Environ(), "DSQLTEST_CHILD=1", "DSQL_LOCAL_KEEP_OPEN=1")
	stderr, err := child.StderrPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	var url string
	for lines, found := bufio.NewScanner(stderr), false; !found && lines.Scan(); {
		_, url, found = strings.Cut(lines.Text(), "psql ")
	}
	if url == "" {
		t.Fatal("the failed test printed no URL")
	}
	var id int
	err = connect(t, strings.Trim(url, "'")).QueryRow(t.Context(), "SELECT min(id) FROM seats").Scan(&id)
	if err != nil || id != 2 {
		t.Errorf("the database that was kept gave %d, %v", id, err)
	}
	want(t, "interrupting", child.Process.Signal(os.Interrupt), nil)
	_, _ = io.Copy(io.Discard, stderr)
	want(t, "the end", fmt.Sprint(child.Wait()), "exit status 1")
}

func TestKeepOpenRefusesOtherValues(t *testing.T) {
	t.Setenv("DSQL_LOCAL_KEEP_OPEN", "please")
	wantFailure(t, func(t testing.TB) { dsqltest.New(t) }, `DSQL_LOCAL_KEEP_OPEN is "please"`)
}
