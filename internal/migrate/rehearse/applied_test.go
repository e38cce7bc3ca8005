package rehearse_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/dsqltest"
	folders "github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/migrate/deploy"
	"github.com/dsql-local/dsql-local/internal/migrate/rehearse"
)

// deployed applies a folder to a database, and returns the scene of that folder on it.
func deployed(t *testing.T, db *dsqltest.DB, dir string) (scene, error) {
	t.Helper()
	return deployedWith(t, db, dir, deploy.DefaultHistoryTable)
}

func deployedWith(t *testing.T, db *dsqltest.DB, dir, historyTable string) (scene, error) {
	t.Helper()
	source, err := folders.ReadMigrations(dir, folders.DSQLLocal)
	if err != nil {
		t.Fatal(err)
	}
	server := client.Options{DSN: db.URL(), RetryTimeout: time.Minute}
	err = deploy.Run(t.Context(), source, deploy.Options{Server: server, HistoryTable: historyTable, Report: func(deploy.Event) {}})
	return scene{noBaseline: true, options: rehearse.Options{Baseline: []string{db.URL()}, Server: server, Paths: []string{dir}}}, err
}

func TestAppliedMigrationsAreLeftOut(t *testing.T) {
	dir := t.TempDir()
	first := write(t, filepath.Join(dir, "1_a.up.sql"), "CREATE TABLE t (id int PRIMARY KEY);")
	live, err := deployed(t, dsqltest.New(t), dir)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, live.run(t), "", "0 of 1 migration", "Rehearsed 0 statements")

	// golang-migrate, which the names suggest, would fail on two DDL statements.
	write(t, filepath.Join(dir, "2_b.up.sql"), "ALTER TABLE t ADD v int;\nCREATE UNIQUE INDEX ASYNC ON t (v);")
	expect(t, live.run(t), "", "1 of 2 migrations", "Rehearsed 2 statements")

	write(t, first, "CREATE TABLE t (id bigint PRIMARY KEY);")
	expect(t, live.run(t), "failed@1_a.up:0", "has changed since")
}

func TestARenamedMigrationIsNotRehearsedAsNew(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "1.sql"), tableA)
	second := write(t, filepath.Join(dir, "2.sql"), tableB)
	live, err := deployed(t, dsqltest.New(t), dir)
	if err := errors.Join(err, os.Rename(second, filepath.Join(dir, "3.sql"))); err != nil {
		t.Fatal(err)
	}
	expect(t, live.run(t), "failed@3:0", "SET name = '3.sql'")
}

func TestAFailedMigrationIsResumed(t *testing.T) {
	dir, db := t.TempDir(), dsqltest.New(t)
	write(t, filepath.Join(dir, "1.sql"), `CREATE SCHEMA s;
SET search_path = s;
CREATE TABLE t (id int PRIMARY KEY, v int);
INSERT INTO t VALUES (1, 7), (2, 7);
CREATE UNIQUE INDEX ASYNC one_v ON t (v);
ALTER TABLE t ADD w int;`)
	live, err := deployed(t, db, dir)
	if !errors.As(err, new(deploy.Failure)) {
		t.Fatalf("got %v, want a failed build", err)
	}
	expect(t, live.run(t), "duplicate-keys@1:5", "the unfinished index s.one_v is dropped")

	db.Exec(t, "UPDATE s.t SET v = id")
	expect(t, live.run(t), "", "Rehearsed 3 statements")
}

func TestADamagedHistoryStopsTheRehearsalAsItWouldTheDeploy(t *testing.T) {
	dir, db := t.TempDir(), dsqltest.New(t)
	write(t, filepath.Join(dir, "1.sql"), tableA)
	live, err := deployed(t, db, dir)
	if err != nil {
		t.Fatal(err)
	}
	db.Exec(t, "UPDATE dsql_local_migrations SET checksum = NULL, progress = '{'")
	if _, err := rehearse.Run(t.Context(), live.options); err == nil || !strings.Contains(err.Error(), "is damaged") {
		t.Errorf("got %v, want the damaged row", err)
	}
}

func TestAnyHistoryTableIsFound(t *testing.T) {
	db, ours, theirs, unknown := dsqltest.New(t), t.TempDir(), t.TempDir(), t.TempDir()
	write(t, filepath.Join(ours, "1.sql"), "CREATE TABLE a (id int PRIMARY KEY);")
	write(t, filepath.Join(theirs, "1.sql"), "CREATE TABLE b (id int PRIMARY KEY);")
	write(t, filepath.Join(unknown, "1.sql"), "CREATE TABLE c (id int PRIMARY KEY);")
	live, err := deployedWith(t, db, ours, `"Our history"`)
	if err != nil {
		t.Fatal(err)
	}
	other := live.with(func(o *rehearse.Options) { o.Paths = []string{unknown} })
	expect(t, other.run(t), "", "Rehearsed 1 statement")

	if _, err := deployed(t, db, theirs); err != nil {
		t.Fatal(err)
	}
	expect(t, live.run(t), "", `in public."Our history"`, "0 of 1 migration")
}

func TestAnInvalidIndexStaysSoWhenItsRowsAreMended(t *testing.T) {
	db := dsqltest.New(t)
	failing := t.TempDir()
	write(t, filepath.Join(failing, "old.sql"), "CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 7), (2, 7); CREATE UNIQUE INDEX ASYNC one_v ON t (v);")
	live, err := deployed(t, db, failing)
	if !errors.As(err, new(deploy.Failure)) {
		t.Fatalf("got %v, want a failed build", err)
	}
	db.Exec(t, "UPDATE t SET v = id")
	live.options.Paths, live.files = nil, []string{"CREATE UNIQUE INDEX ASYNC IF NOT EXISTS one_v ON t (v)"}
	live = live.serving("INSERT INTO t VALUES ($1, $2) ON CONFLICT (v) DO NOTHING")
	expect(t, live.run(t), "index-name-reused@1:1 query-broken@q:1", "but is invalid")
	expect(t, live.by("dsql-local").allowing(rehearse.FullScan).run(t), "", "to be built again")
}

func TestABaselineInTheOtherFormOfConnectionString(t *testing.T) {
	db := dsqltest.New(t)
	db.Exec(t, "CREATE TABLE t (id int PRIMARY KEY)")
	config, err := pgconn.ParseConfig(db.URL())
	if err != nil {
		t.Fatal(err)
	}
	s := files("ALTER TABLE t ADD v int").bare()
	s.options.Server.RetryTimeout = time.Minute
	s.options.Baseline = []string{fmt.Sprintf("host=%s port=%d user=admin dbname=%s password='%s'", config.Host, config.Port, config.Database, config.Password)}
	expect(t, s.run(t), "")
}
