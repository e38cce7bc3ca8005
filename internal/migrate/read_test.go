package migrate_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/dsql-local/dsql-local/internal/migrate"
)

type files = map[string]string

func read(name string, content files) (*migrate.Source, error) {
	fsys := fstest.MapFS{}
	for path, text := range content {
		fsys[path] = &fstest.MapFile{Data: []byte(text)}
	}
	return migrate.Read(fsys, name)
}

// named returns empty files.
func named(paths ...string) files {
	content := files{}
	for _, path := range paths {
		content[path] = ""
	}
	return content
}

func TestLayouts(t *testing.T) {
	const up = "-- +goose Up\n"
	const journal = "\ufeff" + `{"entries": [{"idx": 0, "tag": "0001_b"}, {"idx": 1, "tag": "0000_a"}]}`
	for _, c := range []struct {
		files files
		want  string
	}{
		{named("10.sql", "2.SQL", "b.sql", "A.sql", "C.sql", "2.down.sql", "notes.md", "old/1.sql", ".hidden.sql"),
			"plain SQL: 2.SQL 10.sql A.sql b.sql C.sql; 2.down.sql is a down migration; notes.md is not a .sql file; old is a subfolder"},
		{files{"10_b.sql": up, "9_a.sql": "\ufeff--+GOOSE UP", "11_c.go": "", "schema.sql": "'"},
			"goose: 9_a.sql 10_b.sql; 11_c.go is a migration in code, which only its own tool can run; schema.sql is not named VERSION_title.sql, as goose requires"},
		{named("10_b.up.sql", "10_b.down.sql", "000002_a.UP.sql", "seed.sql"),
			"golang-migrate: 000002_a.UP.sql 10_b.up.sql; 10_b.down.sql is a down migration; seed.sql is not named VERSION_title.up.sql, as golang-migrate requires"},
		{named("R__a_view.sql", "R__aB.sql", "V1.10__c.sql", "v1_2__b.sql", "V1__a.sql", "more/V1.9__x.sql", "V2.sql", "U1__a.sql", "V3_oops.sql"),
			"Flyway: V1__a.sql v1_2__b.sql more/V1.9__x.sql V1.10__c.sql V2.sql R__a_view.sql R__aB.sql; U1__a.sql is an undo migration; " +
				"V3_oops.sql is not named V1__title.sql or R__title.sql, as Flyway's migrations are"},
		{named("V1__a.sql", "B2__all.sql", "V2__b.sql", "V3__c.sql"),
			"Flyway: B2__all.sql V3__c.sql; V1__a.sql is covered by the baseline B2__all.sql; V2__b.sql is covered by the baseline B2__all.sql"},
		{named("20260102_b/migration.sql", "20260102_b/down.sql", "0_init/Migration.sql", "migration_lock.toml"),
			"Prisma: 0_init/Migration.sql 20260102_b/migration.sql; migration_lock.toml is not a .sql file; " +
				"20260102_b/down.sql is a down migration"},
		{named("2_b/migration.sql", "2_b/snapshot.json", "1_a/migration.sql", "1_a/snapshot.json"), "Drizzle: 1_a/migration.sql 2_b/migration.sql"},
		{named("001.do.a.sql", "001.undo.a.sql", "002.do.sql", "002.undo.sql"),
			"Postgrator: 001.do.a.sql 002.do.sql; 001.undo.a.sql is a down migration; 002.undo.sql is a down migration"},
		{named("1-a-up.sql", "1-a-down.sql", "2_drop_down.sql", "3.b.sql", "3.b.rollback.sql"),
			"plain SQL: 1-a-up.sql 2_drop_down.sql 3.b.sql; 1-a-down.sql is a down migration; 3.b.rollback.sql is a down migration"},
		{named("1_a.up.pgsql", "1_a.down.pgsql"), "golang-migrate: 1_a.up.pgsql; 1_a.down.pgsql is a down migration"},
		{files{"1_a.up.sql": "", "1_a.down.sql": "", "2_b.sql": "-- no-transaction\n"}, "sqlx: 1_a.up.sql 2_b.sql; 1_a.down.sql is a down migration"},
		{files{"V1__a.sql": "", "V2__b.sql": "", "V2__b.sql.conf": "executeInTransaction=true\r\nshouldExecute = false\r\n"},
			"Flyway: V1__a.sql; V2__b.sql is turned off by shouldExecute=false"},
		{files{"1_dump.sql": "SELECT '\n" + up + "'", "seed.sql": ""}, "plain SQL: 1_dump.sql seed.sql"},
		{files{"meta/_journal.json": journal, "0000_a.sql": "", "0001_b.sql": "", "0002_c.sql": ""},
			"Drizzle: 0001_b.sql 0000_a.sql; 0002_c.sql is not in Drizzle's journal"},
		{named("1_a.up.sql", "01_b.up.sql"), "01_b.up.sql: version 01 is also that of 1_a.up.sql"},
		{named("V1.0__a.sql", "V1__b.sql"), "V1__b.sql: version 1 is also that of V1.0__a.sql"},
		{files{"meta/_journal.json": journal, "0001_b.sql": ""}, "meta/_journal.json: the journal lists 0000_a.sql, which is missing"},
		{files{"meta/_journal.json": "{"}, "meta/_journal.json: cannot read Drizzle's journal: unexpected end of JSON input"},
		{named("2017-09-23-182408_b/up.sql", "20170309122510_a/up.sql"), "Diesel: 20170309122510_a/up.sql 2017-09-23-182408_b/up.sql"},
		{named("2024-01-02-000000_b/up.sql", "00000000000000_a/up.sql"), "Diesel: 00000000000000_a/up.sql 2024-01-02-000000_b/up.sql"},
		{named("migrations/1/migration.sql"), ".: the folder holds nothing to run; migrations is a subfolder"},
	} {
		source, err := read(".", c.files)
		got := fmt.Sprint(err)
		if err == nil {
			got = string(source.Tool) + ":"
			for _, f := range source.Files {
				got += " " + f.Path
			}
			for _, s := range source.Skipped {
				got += "; " + s.Path + " is " + s.Reason
			}
		}
		if got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

// outline prints each statement with its line.
func outline(source *migrate.Source, err error) string {
	if err != nil {
		return err.Error()
	}
	var parts []string
	if source.Files[0].NoTransaction {
		parts = append(parts, "no transaction")
	}
	for _, s := range source.Files[0].Statements {
		part := fmt.Sprintf("%d %s", s.Line, s.Text)
		if s.Joined {
			part = "+" + part
		}
		if s.CopyIn {
			part += fmt.Sprintf(" <%d %s>", s.DataLine, s.Data)
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " | ")
}

func TestScriptsReadAlikeHoweverTheyAreSaved(t *testing.T) {
	for text, want := range map[string]string{
		"": "",
		"-- a; b\nSELECT 'c;\nd'; /* ; */\n\nSELECT $x$;$x$ -- end":                                                                        "2 SELECT 'c;\nd' | 5 SELECT $x$;$x$",
		"\\restrict k\nCOPY t FROM stdin;\n1\tit's\n-- 2\n\\.\nSELECT 1;\n\\unrestrict k":                                                  "2 COPY t FROM stdin <3 1\tit's\n-- 2\n> | 6 SELECT 1",
		"-- +goose NO TRANSACTION\n-- +goose Up\nA;\n-- +goose StatementBegin\nB;\nC\n-- +goose statementend\nD\n--  +Goose  DOWN \nit's;": "no transaction | 3 A | 5 B | +6 C | 8 D",
		"-- +migrate Up notransaction\nA;\n-- +migrate Down\nB;":                                                                           "no transaction | 2 A",
		"-- migrate:up\nA;\n-- migrate:down\nB;":                                                                                           "2 A",
		"A;\n---- create above / drop below ----\nB;":                                                                                      "1 A",
		"A;\n-- //@UNDO\nB;": "1 A",
		"-- rambler up\nA;\n-- rambler down\nB;\n-- rambler up\nC;":             "2 A | 6 C",
		"# --- !Ups\nA;\n# --- !Downs\nB;":                                      "2 A",
		"-- Up Migration\nA\n-- Down Migration (lossy)\nB;":                     "2 A",
		"-- Down Migration\nB;\n-- Up Migration\nA;":                            "4 A",
		"A;\n-- down migration\nB;":                                             "1 A",
		"-- Down migration\nB;":                                                 "2 B",
		"A;\n-- Down migration is not needed\nB;":                               "1 A | 3 B",
		"A;--> statement-breakpoint B;\nC\n--> statement-breakpoint\nD":         "1 A | 1 B | 2 C | 4 D",
		"A '\n-- +goose Up\n--> statement-breakpoint\n';":                       "1 A '\n-- +goose Up\n--> statement-breakpoint\n'",
		"A;\nCOPY t FROM stdin;\n-- +goose Down\n\\.":                           "1 A | 2 COPY t FROM stdin <3 -- +goose Down\n>",
		"-- PostgreSQL database dump\nA;\n-- PostgreSQL database dump complete": "2 A",
		"/*\n-- dsql-local: backfill\n*/ A":                                     "3 A",

		"A;\n\\gset":                  `f:2: \gset must end a statement, in the place of its semicolon`,
		"-- dsql-local: backfill\nA;": `f:1: "-- dsql-local: backfill" must stand on a line of its own, above an UPDATE or DELETE`,
		"DELETE FROM t; -- dsql-local: backfill\nDELETE FROM u": `f:1: "-- dsql-local: backfill" must stand on a line of its own, above an UPDATE or DELETE`,
		"DELETE FROM t;\n-- dsql-local: backfill":               `f:2: "-- dsql-local: backfill" must stand on a line of its own, above an UPDATE or DELETE`,
		"-- dsql-local: backfill fast\nDELETE FROM t":           `f:1: only the word cascade may follow "-- dsql-local: backfill"`,
		"BEGIN;\n-- dsql-local: backfill\nDELETE FROM t;\nEND":  "f:3: a backfill commits batch by batch, so it cannot stand between BEGIN and COMMIT",
		"-- dsql-local: backfill\nDELETE FROM t USING u":        "f:2: a backfill takes no WITH, FROM or USING; read other tables in a subquery",
		"A;\n-- +goose Up\nB;":                                  "f:1: this statement stands before the Up annotation",
		"-- +goose Down\nA;":                                    "f: the file has a Down annotation but no Up",
		"-- +goose Up\n-- +goose StatementBegin\nA;":            "f:2: StatementBegin has no StatementEnd",
		"-- +goose Up\nA;\n-- +goose StatementEnd":              "f:3: StatementEnd has no StatementBegin",
		"-- +goose Up\nA;\n-- +goose Dwon\nB;":                  `f:3: unknown annotation "dwon"`,
		"-- +goose Up\n-- +goose ENVSUB ON":                     "f:2: dsql-local does not substitute environment variables (ENVSUB); run goose itself against the server",
		"A;\nB\n$a$ ;":                                          "f:3: unterminated dollar-quoted string",
		"A;\n/* /* */":                                          "f:2: unterminated /* comment",
		"A;\nCOPY t FROM stdin;\n1\n":                           `f:2: the rows of COPY FROM STDIN do not end with a line \. (is the file cut short?)`,
		"COPY t FROM stdin; \n\\N \n\\. ":                       `f:3: spaces stand around \., and in the rows above they would be data; remove them`,
		"COPY t FROM stdin; A;\n\\.":                            "f:1: the rows of COPY FROM STDIN must start on the next line",
		"\\set ON_ERROR_STOP on\n\\i other.sql":                 `f:2: \i is a command of psql, not SQL; remove it, or run the file with psql`,
		"A;\n\\connect shop":                                    `f:2: \connect changes the database, and DSQL has only one; use pg_dump without --create, and not pg_dumpall`,
		"A;\nSELECT 'caf\xe9'":                                  "f:2: the byte 0xe9 is not UTF-8; save the file as UTF-8, or dump with --encoding=UTF8",
	} {
		for _, saved := range []string{text, "\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r")} {
			if got := outline(read("f", files{"f": saved})); got != want {
				t.Errorf("%q:\ngot  %q\nwant %q", saved, got, want)
			}
		}
	}
}

func TestCarriageReturnInAFileOfLineFeedsIsData(t *testing.T) {
	if got := outline(read("f", files{"f": "--\nSELECT 'a\r\nb'"})); got != "2 SELECT 'a\r\nb'" {
		t.Errorf("got %q", got)
	}
}

func TestDrizzleBreakpointEndsAStatement(t *testing.T) {
	got := outline(read("d", files{
		"d/meta/_journal.json": `{"entries": [{"tag": "a"}]}`,
		"d/a.sql":              "A;--> statement-breakpoint\nB\n--> statement-breakpoint\nC",
	}))
	if got != "1 A | 2 B | 4 C" {
		t.Errorf("got %q", got)
	}
}

func TestOtherFormatsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"\xff\xfeA\x00": "UTF-16", "\xfe\xff\x00A": "UTF-16", "A\x00;\x00": "UTF-16", "PGDMP\x01": "pg_restore", "\x1f\x8b\x08": "gzip",
	} {
		if got := outline(read("f", files{"f": text})); !strings.Contains(got, want) {
			t.Errorf("%q: got %q, which lacks %q", text, got, want)
		}
	}
}
