package rehearse_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/dsql-local/dsql-local/dsqltest"
	folders "github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/migrate/deploy"
	"github.com/dsql-local/dsql-local/internal/migrate/rehearse"
)

func TestAppliedMigrationsAreLeftOut(t *testing.T) {
	dir, url := t.TempDir(), dsqltest.New(t).URL()
	first := write(t, filepath.Join(dir, "1_a.up.sql"), "CREATE TABLE t (id int PRIMARY KEY);")
	source, err := folders.ReadMigrations(dir, folders.DSQLLocal)
	if err != nil {
		t.Fatal(err)
	}
	server := client.Options{DSN: url, RetryTimeout: time.Minute}
	options := deploy.Options{Server: server, HistoryTable: deploy.DefaultHistoryTable, Report: func(deploy.Event) {}}
	if err := deploy.Run(t.Context(), source, options); err != nil {
		t.Fatal(err)
	}
	live := scene{noBaseline: true, options: rehearse.Options{Baseline: []string{url}, Server: server, Paths: []string{dir}}}
	expect(t, live.run(t), "", "Left out 1 migration", "Rehearsed 0 statements")

	// golang-migrate, which the names suggest, would fail on two DDL statements.
	write(t, filepath.Join(dir, "2_b.up.sql"), "ALTER TABLE t ADD v int;\nCREATE UNIQUE INDEX ASYNC ON t (v);")
	expect(t, live.run(t), "", "Left out 1 migration", "Rehearsed 2 statements")

	write(t, first, "CREATE TABLE t (id bigint PRIMARY KEY);")
	expect(t, live.run(t), "failed@1_a.up:0", "has changed since it was applied")
}
