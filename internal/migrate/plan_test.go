package migrate_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/internal/migrate"
)

// readAs reads a folder as a tool does.
func readAs(t *testing.T, tool migrate.Tool, content files) *migrate.Source {
	t.Helper()
	dir := t.TempDir()
	for name, text := range content {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	source, err := migrate.ReadMigrations(dir, tool)
	if err != nil {
		t.Fatal(err)
	}
	return source
}

// sketch prints what is sent, with brackets for the tool's transactions, H for
// its history row, a star for a sweep, and a bar between files.
func sketch(plans [][]migrate.Statement) string {
	var words []string
	for _, plan := range plans {
		for _, s := range plan {
			word, _, _ := strings.Cut(s.Text, " ")
			if s.Implied {
				word = map[string]string{"BEGIN": "[", "COMMIT": "]", "INSERT": "H"}[word]
			}
			if s.Backfill != nil {
				word += "*"
			}
			words = append(words, word)
		}
		words = append(words, "|")
	}
	return strings.Join(words[:len(words)-1], " ")
}

func TestPlan(t *testing.T) {
	const (
		up, noTransaction = "-- +goose Up\n", "-- +goose NO TRANSACTION\n"
		step              = "-- dsql-local: backfill\nDELETE FROM t;\n"
	)
	for _, c := range []struct {
		tool  migrate.Tool
		files files
		// The plans are the tool's own, and those under PerStatement and PerFile.
		want [3]string
	}{
		{"", files{"1.sql": "A; B", "2.sql": ""}, [3]string{"A B |", "A B |", "[ A B H ] |"}},
		{"", files{"1_a.sql": up + "A;\nB;", "2_b.sql": noTransaction + up + "C; D;\nE;-- on\nF; -- off\nG;"},
			[3]string{"[ A B H ] | [ C D ] [ E F ] G", "A B | [ C D ] [ E F ] G", "[ A B H ] | [ C D ] [ E F ] G"}},
		{"", files{"1_a.up.sql": "A; B", "2_b.up.sql": "C", "3_c.up.sql": "BEGIN; D; COMMIT; E; F"},
			[3]string{"[ A B ] | C | BEGIN D COMMIT [ E F ]", "A B | C | BEGIN D COMMIT E F", "[ A B ] | [ C ] | [ BEGIN D COMMIT [ E F ]"}},
		{"", files{"1_a/migration.sql": "A; B"}, [3]string{"[ A B ]", "A B", "[ A B ]"}},
		{"", files{"1_a/migration.sql": "A", "1_a/snapshot.json": "", "2_b/migration.sql": "B", "3_c/migration.sql": ""},
			[3]string{"[ A H | B H | ]", "A | B |", "[ A H ] | [ B H ] |"}},
		{"", files{"V1__a.sql": "A; B", "V2__b.sql": "C; D", "V2__b.sql.conf": "executeInTransaction=false"},
			[3]string{"[ A B ] | C D", "A B | C D", "[ A B H ] | C D"}},
		{"", files{"1_a.sql": "A; B", "2_b.sql": "-- no-transaction\nC", "3_c.sql": "-- no-transaction\nD; E"},
			[3]string{"[ A B H ] | C | [ D E ]", "A B | C | D E", "[ A B H ] | C | [ D E ]"}},
		{"", files{"log.sql": "--liquibase formatted sql\n--changeset a:1\nA;\nB;\n--changeset a:2 runInTransaction:false\nC;\nD;\n" +
			"--changeset a:3 dbms:oracle,h2\nE;\n--changeset a:4 dbms:!h2 runInTransaction:false endDelimiter:/\nF; G\n/\nI\n/"},
			[3]string{"[ A B ] | C D | [ F G ] I", "A B | C D | [ F G ] I", "[ A B H ] | C D | [ F G ] I"}},
		{migrate.Sqlx, files{"1_a.up.sql": "A"}, [3]string{"[ A H ]", "A", "[ A H ]"}},
		{migrate.Flyway, files{"1.sql": "A; B"}, [3]string{"[ A B ]", "A B", "[ A B H ]"}},
		{migrate.DSQLLocal, files{"1_a.sql": up + "A; B;\n" + step}, [3]string{"A B DELETE*", "A B DELETE*", "[ A B ] DELETE* [ DELETE H ]"}},
		{"", files{"1_a.sql": up + step, "2_b.sql": up + "CREATE TABLE u ();\n" + step},
			[3]string{"[ ] DELETE* [ DELETE H ] | [ CREATE DELETE* H ]", "DELETE* | CREATE DELETE*", "[ ] DELETE* [ DELETE H ] | [ CREATE DELETE* H ]"}},
	} {
		source := readAs(t, c.tool, c.files)
		for i, mode := range []migrate.Transaction{"", migrate.PerStatement, migrate.PerFile} {
			if got := sketch(migrate.Plan(source.Files, mode, "INSERT INTO history")); got != c.want[i] {
				t.Errorf("%s under %q:\ngot  %s\nwant %s", source.Tool, mode, got, c.want[i])
			}
		}
	}
}

func TestFaultsOfTheTool(t *testing.T) {
	const up = "-- +goose Up\n"
	for text, want := range map[string]string{
		up + "A $$\nB;\n$$;": "2: goose cuts this statement at line 3",
		up + "-- +goose StatementBegin\nA $$\nB;\n$$\n-- +goose StatementEnd": "",
		up + "/* A;\n*/ B;":               "2: goose cuts the comment",
		up + "A; -- B;\n-- C;\n":          "",
		up + "A;\nB":                      "3: goose takes the text from here on for an unfinished statement",
		up + "A;\n-- +goose Down\nB":      "4: goose takes the text",
		up + "A;\n \n-- the end":          "4: goose takes the text",
		up + "A;\n  -- +goose Down":       "3: goose refuses an annotation that is indented",
		up + "-- ask +goose\nA;":          "2: goose takes every comment",
		up + "A;\n" + up:                  "0: goose needs one line",
		"A;":                              "0: goose needs the line",
		"\ufeff" + up:                     "1: goose cannot read a file that starts with a byte order mark",
		up + "\\restrict x\nA;":           `2: \restrict is a command of psql`,
		up + "COPY t FROM stdin;\n\\.\n;": "2: goose cannot send the rows",
	} {
		got := ""
		for _, fault := range readAs(t, migrate.Goose, files{"1_a.sql": text}).Files[0].Faults {
			got += fmt.Sprintf("%d: %v\n", fault.Line, fault.Err)
		}
		if !strings.HasPrefix(got, want) || strings.Count(got, "\n") != min(len(want), 1) {
			t.Errorf("%q:\ngot  %s\nwant %s", text, got, want)
		}
	}
}

func TestDownParts(t *testing.T) {
	for want, content := range map[string]files{
		"1_a.sql:4 B":        {"1_a.sql": "-- +goose Up\nA;\n-- +goose Down\nB;"},
		"1_a.down.sql:1 B":   {"1_a.up.sql": "A", "1_a.down.sql": "B"},
		"1.down.sql:1 B":     {"1.sql": "A", "1.down.sql": "B"},
		"1.undo.a.sql:1 B":   {"1.do.a.sql": "A", "1.undo.a.sql": "B"},
		"U1.0__a.sql:1 B":    {"V1__a.sql": "A", "U1.0__a.sql": "B"},
		"down.sql:1 B":       {"1_a/migration.sql": "A", "1_a/down.sql": "B"},
		"tern.sql:3 B":       {"tern.sql": "A;\n---- create above / drop below ----\nB"},
		"log.sql:5 B\n\nC":   {"log.sql": "--liquibase formatted sql\n--changeset a:1\nA;\n\n--rollback B\n\n--rollback C;"},
		"unterminated quot":  {"1_a.up.sql": "A", "1_a.down.sql": "it's"},
		"unterminated /* co": {"1.sql": "-- migrate:up\nA;\n-- migrate:down\n/*"},
	} {
		down, got := readAs(t, "", content).Files[0].Down, ""
		for _, s := range down.Statements {
			got += fmt.Sprintf("%s:%d %s", filepath.Base(s.File), s.Line, s.Text)
		}
		for _, fault := range down.Faults {
			got += fault.Err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSuspectsAreTheFilesThatSeemMeantToRun(t *testing.T) {
	const up = "-- +goose Up\n"
	for want, content := range map[string]files{
		"3_c.go add.sql 0_zero.sql 2-dash.sql": {
			"0_zero.sql": up, "1_a.sql": up, "2-dash.sql": up, "3_c.go": "", "3_c_test.go": "", "embed.go": "", "add.sql": up, "README.md": "",
		},
		"v2__b.sql":  named("V1__a.sql", "v2__b.sql", "U1__a.sql"),
		"":           named("v1__a.sql", "v2__b.sql"),
		"2_b.UP.sql": named("1_a.up.sql", "1_a.down.sql", "2_b.UP.sql"),
	} {
		var got []string
		for _, s := range readAs(t, "", content).Skipped {
			if s.Suspect {
				got = append(got, filepath.Base(s.Path))
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}
