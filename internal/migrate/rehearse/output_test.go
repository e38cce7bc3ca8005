package rehearse_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/internal/migrate/finding"
	"github.com/dsql-local/dsql-local/internal/migrate/rehearse"
)

func TestText(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "m.sql", "CREATE INDEX ASYNC by_team ON users (team);\n\nSELECT typo FROM users;")
	report := scene{options: rehearse.Options{Paths: []string{"m.sql"}}}.run(t)
	const want = `m.sql:3: error[failed]: column "typo" does not exist
    3 | SELECT typo FROM users
      |        ^
      = help: Mend the statement, or the rows that it meets.

Timeline
  m.sql
      1  CREATE INDEX ASYNC by_team ON users (team)
    job  build of by_team: submitted
      3  SELECT typo FROM users (failed)
    job  build of by_team: backfill > validate > activate > completed

The files are taken to be plain SQL, with a transaction for each statement. Override that with --tool or --transaction.
Rehearsed 2 statements: 1 error, 0 warnings.
`
	if got := text(t, report); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	var coloured strings.Builder
	if err := report.WriteText(&coloured, true); err != nil || !strings.Contains(coloured.String(), "\x1b[1;31merror[failed]:\x1b[0m") {
		t.Errorf("got %q, %v; want a red label", &coloured, err)
	}
}

func TestRowsCannotSteerTheTerminal(t *testing.T) {
	report := files(`UPDATE teams SET code = chr(27) || '[2J' WHERE id IN (1, 2)`, uniqueCode).waiting(rehearse.File).run(t)
	expect(t, report, "duplicate-keys@2:1", "(code)=(\ufffd[2J)")
}

func TestJSON(t *testing.T) {
	decode := func(s scene) (got struct{ Findings []map[string]any }) {
		var b strings.Builder
		if err := finding.WriteJSON(&b, s.run(t)); err != nil {
			t.Fatal(err)
		}
		if err := json.Unmarshal([]byte(b.String()), &got); err != nil || strings.Contains(b.String(), ": null") {
			t.Fatalf("got %s, %v", &b, err)
		}
		return got
	}
	if got := decode(files("")).Findings; got == nil || len(got) != 0 {
		t.Errorf("a clean run has findings %v, want an empty list", got)
	}
	got := decode(files("\nCREATE INDEX ON users (team)")).Findings[0]
	for key, want := range map[string]any{"code": "refused", "level": "error", "line": 2.0, "sqlstate": "0A000", "rule": "sync-index"} {
		if got[key] != want {
			t.Errorf("%s is %v, want %v", key, got[key], want)
		}
	}
	if got["file"] == nil || got["message"] == nil || got["hint"] == nil {
		t.Errorf("%v lacks a file, message or hint", got)
	}
}

func annotations(t *testing.T, report *rehearse.Report) string {
	t.Helper()
	var b strings.Builder
	if err := report.WriteGitHub(&b); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestGitHubEscapes(t *testing.T) {
	got := annotations(t, &rehearse.Report{Findings: []rehearse.Finding{
		{Code: rehearse.FullScan, Level: finding.Warning, File: "a,b:c%.sql", Line: 3, Message: "100%: a,\r\n::error::b", Hint: "c"},
	}})
	if want := "::warning file=a%2Cb%3Ac%25.sql,line=3,title=full-scan::100%25: a,%0D%0A::error::b%0Ac\n"; !strings.HasPrefix(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestGitHubShowsNoRows(t *testing.T) {
	report := files(
		"CREATE UNIQUE INDEX ASYNC one_mail ON users (lower(mail))",
		"CREATE INDEX ASYNC ON users ((mail::int))",
		"SELECT mail::int FROM users",
		"INSERT INTO users (id, nick) SELECT 9, nick FROM users WHERE id = 1",
		"ALTER TABLE users ADD CHECK (length(mail) < 3)",
	).run(t)
	got := annotations(t, report)
	if !strings.Contains(text(t, report), "ann@example.org") || strings.Count(got, "::error ") != 6 {
		t.Fatalf("the errors are missing:\n%s", text(t, report))
	}
	if strings.Contains(got, "example.org") || strings.Contains(got, "(ann)") {
		t.Errorf("the annotations quote a row:\n%s", got)
	}
}

func TestGitHubShowsNoRowTakenForAName(t *testing.T) {
	report := files("SELECT nick::regclass FROM users WHERE id = 2;\nSELECT current_setting(nick) FROM users WHERE id = 2;\nSELECT typo").run(t)
	expect(t, report, "failed@1:1 failed@1:2 failed@1:3", `"anna"`)
	var b strings.Builder
	if err := report.WriteGitHub(&b); err != nil || strings.Contains(b.String(), "anna") || !strings.Contains(b.String(), `"typo"`) {
		t.Errorf("got %v:\n%s", err, &b)
	}
}

func TestNoFormatShowsAPassword(t *testing.T) {
	const statement = "CREATE ROLE app LOGIN PASSWORD 'hunter2'"
	for name, s := range map[string]scene{
		"a file":                      files(statement + ";\nALTER ROLE app PASSWORD 'hunter2'"),
		"a syntax error":              files(statement + " AND MORE"),
		"at the password":             files(statement + " 'hunter2'"),
		"without quotes":              files("CREATE ROLE app PASSWORD hunter2;\nCREATE ROLE app PASSWORD \"hunter2\""),
		"in a command's syntax error": migrator("send:CREATE ROLE app PASSWORD hunter2"),
		"a DO block":                  files("DO $$ BEGIN " + statement + "; END $$"),
		"a query":                     files("SELECT 1").serving("ALTER ROLE app PASSWORD 'hunter2'"),
		"a command":                   migrator("send:" + statement),
	} {
		report := s.run(t)
		var asJSON strings.Builder
		if err := finding.WriteJSON(&asJSON, report); err != nil {
			t.Fatal(err)
		}
		got := text(t, report) + asJSON.String() + annotations(t, report)
		if strings.Contains(got, "hunter2") || !strings.Contains(got, "'***'") {
			t.Errorf("%s: want the password hidden, got\n%s", name, got)
		}
	}
}
