package convert_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/convert"
	"github.com/dsql-local/dsql-local/internal/testserver"
	"github.com/dsql-local/dsql-local/sql"
)

// files holds the texts of a folder, by their paths.
type files map[string]string

func (f files) write(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range f {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(text), 0o644))
	}
	return dir
}

func read(t testing.TB, dir string) files {
	t.Helper()
	f := files{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		f[name] = string(data)
		return err
	}))
	return f
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// result is a conversion's report and output.
type result struct {
	*convert.Report
	dir   string
	files files
}

func convertFolder(t testing.TB, dir string) result {
	t.Helper()
	out := filepath.Join(t.TempDir(), "out")
	report, err := convert.Run(t.Context(), convert.Options{Paths: []string{dir}, Out: out})
	must(t, err)
	return result{report, out, read(t, out)}
}

// converted also checks that a second conversion changes nothing, and has the same verdict.
func converted(t *testing.T, input files) result {
	t.Helper()
	first := convertFolder(t, input.write(t))
	second := convertFolder(t, first.dir)
	if !maps.Equal(first.files, second.files) {
		t.Errorf("a second conversion has made\n%s\nof\n%s", second.files, first.files)
	}
	if s := second.Summary; s.Exact+s.Changed > 0 || second.Passed() != first.Passed() {
		t.Errorf("a second conversion reports\n%s", second)
	}
	return first
}

func (r result) String() string {
	var text strings.Builder
	_ = r.WriteText(&text, false) // a Builder takes all
	return fmt.Sprint(text.String(), r.files)
}

func (r result) mustPass(t *testing.T) result {
	t.Helper()
	if !r.Passed() {
		t.Fatal(r)
	}
	return r
}

// load returns a connection to a database that the output has built.
func (r result) load(t *testing.T) *pgx.Conn {
	t.Helper()
	url, db := testserver.StartWith(t, sql.Options{})
	source, err := migrate.ReadPath(r.dir)
	must(t, err)
	failed, err := migrate.Load(t.Context(), db, nil, source)
	if err != nil || failed != nil {
		t.Fatal(err, failed, r)
	}
	return testserver.Connect(t, url)
}

// answer returns a statement's rows, its tag if it has no columns, or its SQLSTATE.
func answer(t *testing.T, conn *pgx.Conn, statement string) string {
	t.Helper()
	result := conn.PgConn().ExecParams(t.Context(), statement, nil, nil, nil, nil).Read()
	if e, isServers := errors.AsType[*pgconn.PgError](result.Err); isServers {
		return "ERROR " + e.Code
	}
	must(t, result.Err)
	if len(result.FieldDescriptions) == 0 {
		return result.CommandTag.String()
	}
	var rows []string
	for _, row := range result.Rows {
		rows = append(rows, string(bytes.Join(row, []byte("|"))))
	}
	return strings.Join(rows, "\n")
}

// expect takes statements and their answers in turn.
func expect(t *testing.T, conn *pgx.Conn, pairs ...string) {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if got := answer(t, conn, pair[0]); got != pair[1] {
			t.Errorf("%s gives %q, want %q", pair[0], got, pair[1])
		}
	}
}
