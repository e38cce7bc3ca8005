package parse

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

func TestOutlineKindsAndNames(t *testing.T) {
	for text, want := range map[string]string{
		`create unique index async if not exists "I x" on only S.t (a)`:          `CREATE INDEX ["I x"] on s.t async`,
		`CREATE INDEX ASYNC ON t (a)`:                                            `CREATE INDEX [] on t async`,
		`CREATE INDEX "async" ON t (a)`:                                          `CREATE INDEX [async] on t`,
		`ALTER TABLE ASYNC t VALIDATE CONSTRAINT c`:                              `ALTER TABLE [t] async`,
		`ALTER TABLE async VALIDATE CONSTRAINT c`:                                `ALTER TABLE [async]`,
		`ALTER TABLE async.t VALIDATE CONSTRAINT c`:                              `ALTER TABLE [async.t]`,
		`ALTER TABLE IF EXISTS ONLY postgres.s./* */T ADD c int`:                 `ALTER TABLE [s.t]`,
		`CREATE OR REPLACE RECURSIVE VIEW v (a) AS SELECT 1`:                     `CREATE VIEW [v]`,
		`DROP FUNCTION IF EXISTS f(int, text), "a""b".g CASCADE`:                 `DROP FUNCTION [f "a""b".g]`,
		`DROP MATERIALIZED VIEW m`:                                               `DROP MATERIALIZED VIEW [m]`,
		`ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO r`:                      `ALTER DEFAULT PRIVILEGES []`,
		`WITH update AS (SELECT 1), delete (a) AS (SELECT 2) DELETE FROM ONLY t`: `DELETE [t]`,
		`INSERT INTO t (a) SELECT 1`:                                             `INSERT [t]`,
		`UPDATE t SET a = 1`:                                                     `UPDATE [t]`,
		`TRUNCATE a, b`:                                                          `TRUNCATE [a b]`,
		`COPY (SELECT 1 FROM stdin) TO stdout`:                                   `COPY []`,
		`(SELECT 1)`:                                                             `SELECT []`,
		`slect 2`:                                                                `SLECT []`,
		`\restrict a'b`:                                                          `\restrict []`,
	} {
		outlines, err := Outlines(text)
		if err != nil || len(outlines) != 1 {
			t.Fatalf("%s: %v, %v", text, outlines, err)
		}
		o := outlines[0]
		got := fmt.Sprint(o.Kind, " ", o.Objects)
		if o.Table.Name != "" {
			got += " on " + o.Table.String()
		}
		if o.Async {
			got += " async"
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestOutlinesGoOnAfterBadStatementsAndCopyRows(t *testing.T) {
	const file = "SELECT 1a, \"\"); slect 2;\nCOPY t (a) FROM STDIN; -- rows\nit's; \"\n\\\\.\n\\.\nSELECT 3 \\gset\nSELECT 'open"
	outlines, err := Outlines(file)
	var got []string
	for _, o := range outlines {
		got = append(got, file[o.Offset:][:len(o.Text)]+"|"+file[o.DataOffset:][:len(o.Data)])
	}
	want := []string{`SELECT 1a, "")|`, "slect 2|", "COPY t (a) FROM STDIN|it's; \"\n\\\\.\n", "SELECT 3|", `\gset|`}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if e := pgerr.From(err); e.Message != "unterminated quoted string" || file[e.Offset-1:] != "'open" {
		t.Errorf("got %v at %d", e, e.Offset)
	}
}

func TestOutlinesCutWhereTheGrammarDoes(t *testing.T) {
	statements := []string{
		`SELECT ';', 'a''; b', '\'`, `SELECT E'\';', e'\\'`, "SELECT E'a'\n'\\';'", `SELECT $$;$$, $a$ $$; $b$ $a$, $1`,
		`SELECT 1 AS "a;""b", 2 AS a$b$`, `SELECT /* ; /* ; */ ' */ 1`, "SELECT 1 -- ;'\n+-- ;\n2", `SELECT U&'\0041;', date'\'`,
		`CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; SELECT 2; END`,
		`CREATE OR REPLACE PROCEDURE p() BEGIN ATOMIC END`, `SELECT begin atomic`, `BEGIN`, `END`,
		`CREATE RULE r AS ON INSERT TO t DO (SELECT 1; SELECT 2)`, `CREATE INDEX ASYNC é ON t (a)`,
	}
	gaps := []string{";", " ;;\r\n", "; -- it's\n", ";/* $$ */"}
	rapid.Check(t, func(t *rapid.T) {
		var file strings.Builder
		for _, s := range rapid.SliceOf(rapid.SampledFrom(statements)).Draw(t, "statements") {
			file.WriteString(s + rapid.SampledFrom(gaps).Draw(t, "gap"))
		}
		want, err := Script(file.String())
		if err != nil {
			t.Fatal(err)
		}
		got, err := Outlines(file.String())
		if err != nil || !slices.EqualFunc(got, want, func(o Outline, s Statement) bool { return o.Text == s.Text && o.Offset == s.Offset }) {
			t.Fatalf("got %v, %v", got, err)
		}
	})
}

func TestOutlinesOfAnyTextLieInIt(t *testing.T) {
	pieces := strings.Fields(`' " $ $a$ E' \ \. ; ( ) , . /* */ -- copy from stdin create alter drop index table async with begin atomic end é`)
	rapid.Check(t, func(t *rapid.T) {
		file := strings.Join(rapid.SliceOf(rapid.SampledFrom(append(pieces, "\n", " ", " "))).Draw(t, "pieces"), rapid.SampledFrom([]string{"", " "}).Draw(t, "gap"))
		outlines, _ := Outlines(file)
		for _, o := range outlines {
			if !strings.HasPrefix(file[o.Offset:], o.Text) || !strings.HasPrefix(file[o.DataOffset:], o.Data) {
				t.Fatalf("%+v is not in the file", o)
			}
		}
	})
}
