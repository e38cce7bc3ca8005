package rehearse_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/internal/migrate/rehearse"
)

func TestAllow(t *testing.T) {
	const wipe = "DELETE FROM teams;\n"
	runAll(t, []example{
		{"flag", files(wipe).allowing(rehearse.UnboundedWrite), "", says("1 allowed")},
		{"comment", files("-- dsql-local: allow quota, unbounded-write (two rows, for ever)\n-- More.\n" + wipe + wipe), "unbounded-write@1:4", nil},
		{"a block comment, in capitals", files("/* DSQL-LOCAL: Allow Unbounded-Write */\n" + wipe), "", says("1 allowed")},
		{"another code", files("-- dsql-local: allow quota\n" + wipe), "unbounded-write@1:2", nil},
		{"a job's finding", files("\ufeff--dsql-local: allow duplicate-keys\r\n" + uniqueMail), "uniqueness-gap@1:2", nil},
		{"inside a string", files("SELECT '\n-- dsql-local: allow unbounded-write\n';\n" + wipe), "unbounded-write@1:4", nil},
	})
}

func TestAwkwardFiles(t *testing.T) {
	const script = "\ufeff\\restrict key\r\n/* a; b */ SELECT 'c;d', $x$e;\r\nf$x$; -- g;\r\n" +
		"COPY teams FROM stdin;\r\n3\tgreen\r\n\\.\r\nSELECT typo"
	expect(t, files(script).run(t), "failed@1:7", "(1 row)")
}

func TestFrom(t *testing.T) {
	s := files("CREATE TABLE a (id int); CREATE TABLE b (id int)", "DELETE FROM a").bare()
	for _, name := range []string{"2.sql", "2", "0002"} {
		s.options.From = name
		expect(t, s.run(t), "unbounded-write@2:1", "Rehearsed 1 statement:")
	}
	s = files("CREATE TABLE users (id int)", "ALTER TABLE users ADD w int")
	s.options.From = "2"
	expect(t, s.run(t), "")

	dir := t.TempDir()
	write(t, filepath.Join(dir, "20260101_init", "migration.sql"), "CREATE TABLE a (id int)")
	write(t, filepath.Join(dir, "20260202_more", "migration.sql"), "DELETE FROM a")
	s = scene{noBaseline: true, options: rehearse.Options{Paths: []string{dir}, From: "20260202_more"}}
	expect(t, s.run(t), "unbounded-write@migration:1", "Rehearsed 1 statement:")
}

func TestFlywayScriptOptsOut(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "V1__a.sql"), "CREATE TABLE a (id int)")
	write(t, filepath.Join(dir, "V1__a.sql.conf"), "encoding=UTF-8\r\nexecuteInTransaction = false\r\n")
	write(t, filepath.Join(dir, "V2__b.sql"), "CREATE TABLE b (id int)")
	write(t, filepath.Join(dir, "V2__b.sql.conf"), "# executeInTransaction=false\n")
	s := scene{options: rehearse.Options{Paths: []string{dir}}}.wrapped()
	expect(t, s.run(t), "transaction-rule@V2__b:1", "executeInTransaction=false")
}

func TestCannotRun(t *testing.T) {
	with := func(o rehearse.Options) scene { return scene{files: []string{"SELECT 1"}, options: o} }
	for want, s := range map[string]scene{
		"give either":                 {},
		"no such file":                {options: rehearse.Options{Paths: []string{"absent.sql"}}},
		"holds no SQL files":          {options: rehearse.Options{Paths: []string{t.TempDir()}}},
		`no migration is called "7"`:  with(rehearse.Options{From: "7"}),
		"must be statement or file":   with(rehearse.Options{Transaction: "never"}),
		"must be never, statement":    with(rehearse.Options{RunnerWaits: "always"}),
		`--allow: there is no`:        with(rehearse.Options{Allow: []rehearse.Code{"typo"}}),
		"1.sql:2: in the comment":     files("-- dsql-local: allow typo\nSELECT 1"),
		"1.sql:2: unterminated":       files("SELECT 1;\nSELECT 'a"),
		`\i is a command of psql`:     files(`\i other.sql`),
		"loading the baseline":        files("SELECT 1").on("SELECT typo"),
		"q.sql holds no query":        files("SELECT 1").serving("-- none\nBEGIN; COMMIT;"),
		"q.sql:1: only SELECT":        files("SELECT 1").serving("DROP TABLE users"),
		"--tool: no tool is called":   files("SELECT 1").by("make"),
		"give those with --queries":   files("SELECT 1").asApp(),
		`there is no role "app"`:      files("SELECT 1").serving("SELECT 1").asApp(),
		"a COMMAND decides that":      {options: rehearse.Options{Command: []string{"true"}, From: "1"}},
		"cannot run ./absent-command": {options: rehearse.Options{Command: []string{"./absent-command"}}},
	} {
		if _, err := s.try(t); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
