package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/testserver"
	"github.com/dsql-local/dsql-local/sql"
)

const example = "../../examples/products"

// reader follows docs/migrations.md, and plays the example's application.
type reader struct {
	*testing.T
	conn *pgx.Conn
	url  string
	// release names the newest file of app/ that the page has shown.
	release string
	// saved holds the cents of each product that the application has written.
	saved map[string]int64
}

var fencedBlock = regexp.MustCompile("(?s)```(sql|console)\n(.*?)```")

func TestMigrationGuide(t *testing.T) {
	url, db := testserver.StartWith(t, sql.Options{JobDelay: time.Hour})
	r := &reader{T: t, conn: testserver.Connect(t, url), url: url, saved: map[string]int64{}}
	today, err := migrate.ReadPath(filepath.Join(example, "today.sql"))
	must(t, err)
	_, err = migrate.Load(t.Context(), db, nil, today)
	must(t, err)

	for _, block := range fencedBlock.FindAllStringSubmatch(r.file("../../docs/migrations.md"), -1) {
		head, body, _ := strings.Cut(block[2], "\n")
		switch name, isFile := strings.CutPrefix(head, "-- "); {
		case block[1] == "console":
			r.console(block[2])
		case !isFile:
			r.statement(block[2])
		case !strings.Contains(r.file(name), body):
			t.Fatalf("%s does not hold:\n%s", name, body)
		case strings.HasPrefix(name, "app/"):
			r.deploy(name)
		}
		r.serve("ab-100", r.release)
		r.fillLazily()
	}

	// The rows that the application never wrote have come through too.
	var kept int
	must(t, r.conn.QueryRow(t.Context(), `SELECT count(*) FROM items WHERE code = 'AB-' || cents
		OR (code, cents) IN (('AB-7', 99), ('AB-7B', 7), ('AB-42', 999))`).Scan(&kept))
	if want := 5001 - len(r.saved); kept != want || r.release != "app/v7.sql" {
		t.Errorf("%d rows kept their price, want %d; the last release is %s", kept, want, r.release)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// shell returns a command line that finds dsql-local, and url in DATABASE_URL.
func shell(t *testing.T, url, line string) *exec.Cmd {
	self, err := os.Executable()
	must(t, err)
	bin := t.TempDir()
	must(t, os.Symlink(self, filepath.Join(bin, "dsql-local")))
	cmd := exec.CommandContext(t.Context(), "sh", "-c", line)
	cmd.Env = []string{asCommand + "=1", "PATH=" + bin, "DATABASE_URL=" + url}
	return cmd
}

func (r *reader) file(name string) string {
	data, err := os.ReadFile(filepath.Join(example, name))
	must(r.T, err)
	return string(data)
}

// statement runs SQL that answers with nothing, or with true.
func (r *reader) statement(text string) {
	rows, _ := r.conn.Query(r.Context(), text)
	answers, err := pgx.CollectRows(rows, pgx.RowTo[bool])
	must(r.T, err)
	if slices.Contains(answers, false) {
		r.Fatalf("got false from %s", text)
	}
}

var transcript = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*)\n((?:[^$].*\n)*)`)

// console runs each command. In its output, "..." stands for any text.
func (r *reader) console(block string) {
	for _, m := range transcript.FindAllStringSubmatch(block, -1) {
		cmd := shell(r.T, r.url, m[1])
		cmd.Dir = example
		out, err := cmd.CombinedOutput()
		want := regexp.MustCompile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(m[2]), `\.\.\.`, ".*") + "$")
		status := 0
		if strings.Contains(m[2], "Incomplete") || strings.Contains(m[2], "error[") {
			status = 1
		}
		if !want.Match(out) || cmd.ProcessState.ExitCode() != status {
			r.Fatalf("%s\nended with %v, and printed:\n%s\nwant status %d, and:\n%s", m[1], err, out, status, m[2])
		}
	}
}

// deploy is a rolling one, in which either release may write a product last.
func (r *reader) deploy(release string) {
	if r.release != "" && r.release != release {
		n := strings.TrimSuffix(strings.TrimPrefix(release, "app/v"), ".sql")
		r.serve("ab-10"+n, release, r.release)
		r.serve("ab-20"+n, r.release, release)
	}
	r.release = release
}

// serve has each release save a product in turn. After each write, all of them
// must read what was last saved, of every product.
func (r *reader) serve(sku string, releases ...string) {
	for _, writer := range releases {
		r.saved[sku]++
		_, err := r.conn.Exec(r.Context(), r.query(writer, "save"), sku, r.saved[sku])
		must(r.T, err)
		for _, release := range releases {
			for sku, want := range r.saved {
				var got int64
				if err := r.conn.QueryRow(r.Context(), r.query(release, "get"), sku).Scan(&got); got != want {
					r.Fatalf("after a write of %s, %s reads %d for %s, want %d: %v", writer, release, got, sku, want, err)
				}
			}
		}
	}
}

// fillLazily checks the statement that fills one row, once it is deployed.
func (r *reader) fillLazily() {
	if fill := r.query(r.release, "fill"); fill != "" {
		_, err := r.conn.Exec(r.Context(), fill, "ab-9")
		must(r.T, err)
		r.statement("SELECT cents = 9 FROM products WHERE sku = 'ab-9'")
	}
}

// query returns the statement below a comment in a release's file, or "".
func (r *reader) query(release, name string) string {
	_, rest, _ := strings.Cut(r.file(release), "-- "+name+"\n")
	text, _, _ := strings.Cut(rest, ";")
	return text
}
