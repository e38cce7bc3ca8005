package main

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/internal/script"
)

var makeFormat = flag.Bool("make-format", false, "make "+formatDir+" anew; never after a release has written that format")

const (
	formatDir = "testdata/format-1"
	// standStill is a --job-delay that is still running for jobs of any age.
	standStill = "1000000h"
)

// unfinishedJobs maps statements to the phases at which their jobs are left.
var unfinishedJobs = [][2]string{
	{"CREATE INDEX ASYNC in_activate ON notes (w) WHERE v > 1", "activate"},
	{"CREATE UNIQUE INDEX ASYNC in_validate ON notes (v, w)", "validate"},
	{"CREATE INDEX ASYNC in_backfill ON notes ((v + 1))", "backfill"},
	{"CREATE UNIQUE INDEX ASYNC in_submitted ON notes (w)", "submitted"},
	{"ALTER TABLE ASYNC notes VALIDATE CONSTRAINT small", "validate"},
}

func leaveUnfinished(t *testing.T, server *running) {
	conn := server.connect()
	for _, job := range unfinishedJobs {
		mustQuery(t, conn, "CALL emulator.run_job('%s', '%s')", mustQuery(t, conn, "%s", job[0]), job[1])
	}
	mustQuery(t, conn, "DROP TABLE doomed")
}

// makeFormatDir restarts the server once and then kills it, so that the directory
// has data both in tables and in a log.
func makeFormatDir(t *testing.T, check *script.File) {
	dir, init := filepath.Join(formatDir, "data"), filepath.Join(formatDir, "make.sql")
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	serveDir(t, dir, "--init", init).stop()
	server := serveDir(t, dir, withDynamo...)
	leaveUnfinished(t, server)
	fillDynamo(t, server)
	server.kill()
	err := check.Record(func([]string) (string, func(), error) {
		server := launch(t, process(t, nil, "--init", init, "--job-delay", standStill))
		leaveUnfinished(t, server)
		return server.url, server.kill, nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

// TestFormat1 opens a directory that an earlier build wrote. Every release must pass it.
func TestFormat1(t *testing.T) {
	t.Parallel()
	check, err := script.Read(filepath.Join(formatDir, "check.case"))
	if err != nil {
		t.Fatal(err)
	}
	if *makeFormat {
		makeFormatDir(t, check)
	}
	var server *running
	err = check.Check(func([]string) (string, func(), error) {
		dir := t.TempDir()
		err := os.CopyFS(dir, os.DirFS(filepath.Join(formatDir, "data")))
		server = serveDir(t, dir, append(withDynamo, "--job-delay", standStill)...)
		return server.url, func() {}, err
	})
	if err != nil {
		t.Fatal("\n", err)
	}

	conn := server.connect()
	open := strings.Split(mustQuery(t, conn, "SELECT job_id FROM sys.jobs WHERE status IN ('submitted', 'processing')"), ";")
	if len(open) != len(unfinishedJobs)+1 {
		t.Fatalf("the open jobs are %v", open)
	}
	for _, job := range open {
		mustQuery(t, conn, "CALL sys.wait_for_job('%s')", job)
	}
	wantRows(t, conn, "public.in_submitted|failed", "SELECT object_name, status FROM sys.jobs WHERE status <> 'completed' AND job_id IN ('%s')", strings.Join(open, "', '"))
	wantRows(t, conn, "failed;in_submitted", "SELECT indexrelid::regclass::text FROM pg_index WHERE NOT indisvalid ORDER BY 1")
	wantRows(t, conn, "", "SELECT c.* FROM pg_index, emulator.check_index(indexrelid) c WHERE indrelid = 'notes'::regclass AND NOT indisprimary")
	wantRows(t, conn, "t", "SELECT convalidated FROM pg_constraint WHERE conname = 'small'")
	checkDynamo(t, server)
}

// TestFormat1Views reads and alters views that an earlier build stored in another form.
func TestFormat1Views(t *testing.T) {
	t.Parallel()
	const source = "testdata/format-1-views"
	check, err := script.Read(filepath.Join(source, "check.case"))
	if err != nil {
		t.Fatal(err)
	}
	err = check.Check(func([]string) (string, func(), error) {
		dir := t.TempDir()
		err := os.CopyFS(dir, os.DirFS(filepath.Join(source, "data")))
		return serveDir(t, dir).url, func() {}, err
	})
	if err != nil {
		t.Fatal("\n", err)
	}
}
