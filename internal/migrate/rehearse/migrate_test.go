package rehearse_test

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/migrate/deploy"
	"github.com/dsql-local/dsql-local/internal/migrate/finding"
	"github.com/dsql-local/dsql-local/internal/migrate/rehearse"
	"github.com/dsql-local/dsql-local/internal/testserver"
	"github.com/dsql-local/dsql-local/sql"
)

// A verdict is one of these, or the file and line of the statement that fails.
const (
	passes   = "passes"
	notBegun = "not begun"
)

func TestARehearsalHasTheVerdictOfMigrate(t *testing.T) {
	const (
		unique    = "CREATE UNIQUE INDEX ASYNC one_mail ON users (lower(mail))"
		again     = "CREATE UNIQUE INDEX ASYNC IF NOT EXISTS one_mail ON users (lower(mail));\n"
		upsert    = "INSERT INTO users (id) VALUES (9) ON CONFLICT (lower(mail)) DO NOTHING;"
		positive  = "ALTER TABLE users ADD CONSTRAINT positive CHECK (age > 0) NOT VALID;\n"
		validate  = "ALTER TABLE ASYNC users VALIDATE CONSTRAINT positive"
		manyTeams = "INSERT INTO teams SELECT i FROM generate_series(10, %d + 9) i;"
		step      = "-- dsql-local: backfill\n"
	)
	for _, c := range []struct {
		name string
		scene
		want string
	}{
		{"DDL and rows in turn", files("CREATE TABLE a (id int PRIMARY KEY);\nINSERT INTO a VALUES (1);\nDROP TABLE a;"), passes},
		{"refused DDL", files("SELECT 1;", "SELECT 1;\nCREATE INDEX i ON users (mail);"), "2.sql:2"},
		{"DDL with rows", files("BEGIN; CREATE TABLE a (id int PRIMARY KEY); DELETE FROM teams; COMMIT;"), "1.sql:1"},
		{"a transaction without an end", files("SELECT 1;\nBEGIN;\nDELETE FROM teams;"), "1.sql:2"},
		{"a rollback", files("BEGIN; INSERT INTO teams VALUES (3); ROLLBACK;\nINSERT INTO teams VALUES (3);"), passes},
		{"a chain of transactions", files("BEGIN; DELETE FROM teams; COMMIT AND CHAIN; INSERT INTO teams VALUES (1); COMMIT;"), "1.sql:1"},
		{"goose's transaction", files("-- +goose Up\nCREATE TABLE a (id int PRIMARY KEY);\nCREATE TABLE b (id int PRIMARY KEY);"), passes},
		{"duplicates", files("SELECT 1;\n" + unique + ";"), "1.sql:2"},
		{"duplicates that are removed first", files("DELETE FROM users WHERE id = 2;\n" + unique + ";"), passes},
		{"duplicates that are removed too late", files(unique + ";\nDELETE FROM users WHERE id = 2;"), "1.sql:1"},
		{"an invalid index that is built again", files(again).on(unique), "1.sql:1"},
		{"the same in a transaction", files("BEGIN;\n" + again + "COMMIT;").on(unique), "1.sql:2"},
		{"the same on mended rows", files("DELETE FROM users WHERE id = 2;\n" + again + upsert).on(unique), passes},
		{"a build in a block of code", files("DO $$ BEGIN " + unique + "; END $$;"), "1.sql:1"},
		{"an index that is needed at once", files("CREATE UNIQUE INDEX ASYNC ON teams (code);\nINSERT INTO teams VALUES (3, 'red') ON CONFLICT (code) DO NOTHING;"), passes},
		{"a wait of the file's own", files("CREATE INDEX ASYNC i ON users (mail) \\gset\nCALL sys.wait_for_job(:'job_id');"), passes},
		{"a failed validation", files(positive + validate + ";"), "1.sql:2"},
		{"a validation of mended rows", files(positive + "UPDATE users SET age = 4 WHERE id = 2;\n" + validate + ";"), passes},
		{"as many rows as allowed", files(fmt.Sprintf(manyTeams, 3000)), passes},
		{"a row too many", files(fmt.Sprintf(manyTeams, 3001)), "1.sql:1"},
		{"a backfill", files(step + "UPDATE events SET w = v WHERE w IS NULL;").on(crowd), passes},
		{"a backfill that never ends", files(step + "UPDATE users SET age = age WHERE age > 0;"), "1.sql:2"},
		{"commits in a block of code", files("DO $$ BEGIN DELETE FROM teams; COMMIT; DELETE FROM users; END $$;"), passes},
		{"a setting within its file", files("SET search_path = sys;\nDELETE FROM teams;"), "1.sql:2"},
		{"a setting after its file", files("SET search_path = sys;", "DELETE FROM teams;"), passes},
		{"a refused setting", files("SET ROLE admin;"), "1.sql:1"},
		{"a sequence's value after its file", files("SELECT nextval('s');", "SELECT currval('s');").on("CREATE SEQUENCE s CACHE 1;"), "2.sql:1"},
		{"a variable after its file", files("SELECT 1 AS n \\gset\nSELECT :n;", "SELECT :n;"), "2.sql:1"},
		{"a migration in code", folder("1_a.sql", "-- +goose Up\nSELECT 1;", "2_b.go", "package migrations"), notBegun},
	} {
		t.Run(c.name, func(t *testing.T) {
			o := c.by("dsql-local").prepare(t)
			if got, cause := verdictOfRehearsal(t, o); got != c.want {
				t.Errorf("rehearse: got %q (%v), want %q", got, cause, c.want)
			}
			if got, cause := verdictOfMigrate(t, o); got != c.want {
				t.Errorf("migrate: got %q (%v), want %q", got, cause, c.want)
			}
		})
	}
}

func verdictOfRehearsal(t *testing.T, o rehearse.Options) (verdict string, cause error) {
	report, err := rehearse.Run(t.Context(), o)
	if err != nil {
		return notBegun, err
	}
	i := slices.IndexFunc(report.Findings, func(f finding.Finding) bool { return f.Level == finding.Error })
	if i < 0 {
		return passes, nil
	}
	first := report.Findings[i]
	return finding.Where(filepath.Base(first.File), first.Line), errors.New(first.Message)
}

func verdictOfMigrate(t *testing.T, o rehearse.Options) (verdict string, cause error) {
	url, db := testserver.StartWith(t, sql.Options{})
	rows, baselineErr := migrate.ReadPath(o.Baseline[0])
	source, err := migrate.ReadMigrations(o.Paths[0], migrate.DSQLLocal)
	if err := cmp.Or(baselineErr, err); err != nil {
		t.Fatal(err)
	}
	if _, err := migrate.Load(t.Context(), db, nil, rows); err != nil {
		t.Fatal(err)
	}
	err = deploy.Run(t.Context(), source, deploy.Options{
		Server: client.Options{DSN: url, RetryTimeout: time.Minute}, HistoryTable: deploy.DefaultHistoryTable, Report: func(deploy.Event) {},
	})
	if err == nil {
		return passes, nil
	}
	if at, isPlaced := errors.AsType[*migrate.Error](err); isPlaced {
		return finding.Where(filepath.Base(at.File), at.Line), err
	}
	return notBegun, err
}
