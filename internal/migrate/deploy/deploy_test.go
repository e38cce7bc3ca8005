package deploy_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/migrate/deploy"
	"github.com/dsql-local/dsql-local/internal/testserver"
)

// project is a folder of migrations and a database.
type project struct {
	*testing.T
	dir     string
	options deploy.Options
	db      *client.Conn
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newProject takes files' names and texts in turn. Jobs move only when they are awaited.
func newProject(t *testing.T, files ...string) *project {
	return projectOn(t, testserver.Start(t, "--job-delay=1h"), files...)
}

func projectOn(t *testing.T, dsn string, files ...string) *project {
	server := client.Options{DSN: dsn, RetryTimeout: time.Minute}
	db, err := client.Connect(t.Context(), server)
	check(t, err)
	t.Cleanup(db.Close)
	p := &project{t, t.TempDir(), deploy.Options{Server: server, HistoryTable: deploy.DefaultHistoryTable, Lease: time.Hour}, db}
	p.write(files...)
	return p
}

func (p *project) write(files ...string) {
	for i := 0; i < len(files); i += 2 {
		check(p.T, os.WriteFile(filepath.Join(p.dir, files[i]), []byte(files[i+1]), 0o644))
	}
}

// run returns the names reported, with a star for each that is adopted.
func (p *project) run(ctx context.Context, o deploy.Options) (names string, err error) {
	source, err := migrate.ReadMigrations(p.dir, migrate.DSQLLocal)
	if err != nil {
		return "", err
	}
	o.Report = func(e deploy.Event) {
		names = strings.TrimSpace(names + " " + e.Name)
		if e.Adopted {
			names += "*"
		}
	}
	err = deploy.Run(ctx, source, o)
	return names, err
}

func (p *project) applies(want string) {
	p.Helper()
	if names, err := p.run(p.Context(), p.options); err != nil || names != want {
		p.Fatalf("got %q, %v; want %q", names, err, want)
	}
}

func (p *project) fails(wants ...string) (message string) {
	p.Helper()
	_, err := p.run(p.Context(), p.options)
	for _, want := range wants {
		if !errors.As(err, new(deploy.Failure)) || !strings.Contains(err.Error(), want) {
			p.Fatalf("got %v, want a failure with %q", err, want)
		}
	}
	return err.Error()
}

func (p *project) query(sql string) string {
	p.Helper()
	rows, err := p.db.Query(p.Context(), sql)
	check(p.T, err)
	return fmt.Sprint(rows)
}

func (p *project) want(sql, want string) {
	p.Helper()
	if got := p.query(sql); got != want {
		p.Errorf("%s: got %s, want %s", sql, got, want)
	}
}

const (
	members = "CREATE TABLE m (id int PRIMARY KEY, mail text);\nINSERT INTO m VALUES (1, 'a'), (2, 'a');\n"
	indexes = "SELECT indexrelid::regclass, indisvalid FROM pg_index WHERE indrelid = 'm'::regclass AND NOT indisprimary"
)

func TestOnlyPendingFilesAreApplied(t *testing.T) {
	p := newProject(t, "1.sql", members, "3.sql", "CREATE SCHEMA admin; SET search_path = admin; CREATE TABLE a (v int)", "4.sql", "")
	p.options.DryRun = true
	p.applies("1.sql 3.sql 4.sql")
	p.want("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'", "[[0]]")
	p.options.DryRun = false
	p.applies("1.sql 3.sql 4.sql")
	p.applies("")
	p.write("1.sql", "\ufeff\r\n"+strings.ReplaceAll(members, "\n", " \r\n"), "2.sql", "SET search_path = ''; DELETE FROM public.m", "5.sql", "INSERT INTO m VALUES (1)")
	p.applies("2.sql 5.sql")
	p.want("SELECT count(*) FROM m", "[[1]]")
}

func TestChangedFileIsAnError(t *testing.T) {
	p := newProject(t, "1.sql", members)
	p.applies("1.sql")
	p.write("1.sql", members+"DROP TABLE m")
	p.followCure("1.sql has changed since it was applied")
	p.applies("")
	check(t, os.Rename(filepath.Join(p.dir, "1.sql"), filepath.Join(p.dir, "1_it's.sql")))
	p.followCure("the same text was applied as 1.sql")
	p.applies("")
}

func TestRepeatableMigrationRunsWhenItChanges(t *testing.T) {
	p := newProject(t, "V1__m.sql", members, "R__view.sql", "CREATE OR REPLACE VIEW v AS SELECT 1 AS n")
	p.applies("V1__m.sql R__view.sql")
	p.write("R__view.sql", "CREATE OR REPLACE VIEW v AS SELECT 2 AS n")
	p.applies("R__view.sql")
	p.applies("")
	p.want("TABLE v", "[[2]]")
}

func TestFailedStatementCanBeEdited(t *testing.T) {
	p := newProject(t, "1.sql", members+"ALTER TABLE m ADD note text NOT NULL")
	p.fails("1.sql:3: ERROR:")
	p.query("ALTER TABLE m ADD other int")
	p.write("1.sql", strings.Replace(members, "'a'", "'b'", 1))
	p.fails("the part of 1.sql that has been applied has changed")
	p.write("1.sql", members+"ALTER TABLE m ADD note text")
	p.applies("1.sql")
	p.want("SELECT count(*), count(note) FROM m", "[[2 0]]")
}

func TestFailedBuildIsReplaced(t *testing.T) {
	for create, name := range map[string]string{"one": "one", "IF NOT EXISTS one": "one", "": "m_mail_idx"} {
		p := newProject(t, "1.sql", members+"CREATE UNIQUE INDEX ASYNC "+create+" ON m (mail);\nINSERT INTO m VALUES (3, 'c')")
		for range 2 {
			p.fails("1.sql:3: the build of public."+name+" has failed", "(mail) = (a) in 2 rows")
			p.want(indexes, "[["+name+" f]]")
			p.query("CALL emulator.advance_clock('31 minutes')")
		}
		p.query("DELETE FROM m WHERE id = 2")
		p.applies("1.sql")
		p.want(indexes, "[["+name+" t]]")
		p.want("SELECT id FROM m ORDER BY 1", "[[1] [3]]")
	}
}

func TestFailedBuildIsMendedByTheFile(t *testing.T) {
	const create = "CREATE UNIQUE INDEX ASYNC one ON m (mail)"
	p := newProject(t, "1.sql", members+create)
	p.fails("has failed")
	p.write("1.sql", members+"-- dsql-local: backfill\nDELETE FROM m WHERE id > 1;\n"+create)
	p.applies("1.sql")
	p.want(indexes, "[[one t]]")
}

func TestFailedValidationIsRepeated(t *testing.T) {
	p := newProject(t, "1.sql", members+"ALTER TABLE m ADD CONSTRAINT small CHECK (id < 2) NOT VALID;\nALTER TABLE ASYNC m VALIDATE CONSTRAINT small")
	p.fails("1.sql:4: the validation of small on public.m has failed", "(id) = (2)")
	p.query("DELETE FROM m WHERE id = 2")
	p.applies("1.sql")
	p.want("SELECT convalidated FROM pg_constraint WHERE conname = 'small'", "[[t]]")
}

func TestAdoption(t *testing.T) {
	p := newProject(t, "1_a.up.sql", members, "2_b.up.sql", "CREATE UNIQUE INDEX ASYNC IF NOT EXISTS one ON m (id)")
	// The other tool has left an invalid index of that name.
	for sql := range strings.SplitSeq(members+"CREATE UNIQUE INDEX ASYNC one ON m (mail)", ";") {
		p.query(sql)
	}
	p.options.From = "2"
	p.applies("1_a.up.sql* 2_b.up.sql")
	p.applies("")
	p.want(indexes, "[[one t]]")
	p.write("3_c.up.sql", "SELECT 1")
	p.options.From = "end"
	p.fails("has been adopted already")
}

// The history's row does not take one of the 3,000 rows away from a statement.
func TestFullTransaction(t *testing.T) {
	p := newProject(t, "1.sql", members+"INSERT INTO m SELECT generate_series(3, 3002);\nDELETE FROM m")
	p.fails("1.sql:4: ERROR: transaction row limit exceeded")
	p.write("1.sql", members+"INSERT INTO m SELECT generate_series(3, 3002);\nDELETE FROM m WHERE id > 2")
	p.applies("1.sql")
}

func TestRoutineThatCommits(t *testing.T) {
	const loop = "DO $$ BEGIN FOR n IN 3..4 LOOP INSERT INTO m VALUES (n); COMMIT; END LOOP; END $$"
	p := newProject(t, "1.sql", members+loop)
	p.applies("1.sql")
	p.write("2.sql", strings.Replace(loop, "3..4", "REVERSE 5..4", 1))
	p.fails("duplicate key", "--unknown-outcome")
	p.want("SELECT count(*) FROM m", "[[5]]")
}

func TestJobsOfARoutineAreAwaited(t *testing.T) {
	const constraint = "ALTER TABLE m ADD CONSTRAINT small CHECK (id < 2) NOT VALID;"
	for body, want := range map[string]string{
		"EXECUTE 'CREATE UNIQUE INDEX ASYNC one ON m (mail)';":         "(mail) = (a) in 2 rows",
		"EXECUTE 'CREATE UNIQUE INDEX ASYNC one ON m (mail)'; COMMIT;": "(mail) = (a) in 2 rows",
		"EXECUTE 'ALTER TABLE ASYNC m VALIDATE CONSTRAINT small';":     "(id) = (2)",
	} {
		p := newProject(t, "1.sql", members+constraint+"DO $$ BEGIN "+body+" END $$")
		p.fails(want)
		p.query("DELETE FROM m WHERE id = 2")
		p.query("DROP INDEX IF EXISTS one")
		p.options.UnknownOutcome = deploy.Rerun
		p.applies("1.sql")
	}
}
