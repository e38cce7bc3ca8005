package script_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/internal/script"
	"github.com/dsql-local/dsql-local/internal/testserver"
)

func read(t *testing.T, text string) (*script.File, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "x.case")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return script.Read(path)
}

const recorded = `# flags: --job-delay 1h
a> SELECT NULL AS a, 'NULL' AS b,
     '' AS c
: a text|b text|c text
NULL|'NULL'|''

a> CREATE TABLE t (v int)
= CREATE TABLE
a> CREATE INDEX ASYNC ON t (v)
: job_id text
$job
= CREATE INDEX
b& SELECT '$job' AS id, 1.50 AS n
a> SELECT 1 / 0
! 22012 division by zero
b<
: id text|n numeric
$job|1.50
# The end.
`

func TestRecordReplacesOnlyAnswers(t *testing.T) {
	f, err := read(t, strings.NewReplacer("= CREATE TABLE\n", "", "$job|1.50", "wrong\nlines").Replace(recorded))
	if err == nil {
		err = f.Record(testserver.Open)
	}
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(f.Path); string(got) != recorded {
		t.Errorf("recorded:\n%s", got)
	}
}

func TestCheckReportsEveryMismatch(t *testing.T) {
	f, err := read(t, strings.NewReplacer("NULL|'NULL'", "NULL|NULL", "22012", "22013").Replace(recorded))
	if err != nil {
		t.Fatal(err)
	}
	err = f.Check(testserver.Open)
	if err == nil || strings.Count(err.Error(), "want:") != 2 {
		t.Fatalf("got %v", err)
	}
	for _, want := range []string{"x.case:2", "x.case:14", "SELECT 1 / 0", "! 22013", "! 22012"} {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("no %q in:\n%v", want, err)
		}
	}
}

func TestMalformedScripts(t *testing.T) {
	for _, text := range []string{"SELECT 1", "a> SELECT 1\n\n1", "a> COPY t FROM STDIN\n<x 0g", "a<", "a& SELECT 1", "a& SELECT 1\na> SELECT 2"} {
		f, err := read(t, text)
		if err == nil {
			err = f.Record(testserver.Open)
		}
		if err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
