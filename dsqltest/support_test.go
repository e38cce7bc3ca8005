package dsqltest_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/dsqltest"
)

// standIn is a test that the testing package does not run: one for an example,
// for one turn of a benchmark, or that is meant to fail.
type standIn struct {
	testing.TB
	name     string
	failed   bool
	output   []string
	cleanups []func()
}

type stopped string

func (s *standIn) Helper()                  {}
func (s *standIn) Name() string             { return s.name }
func (s *standIn) Failed() bool             { return s.failed }
func (s *standIn) Context() context.Context { return context.Background() }
func (s *standIn) Cleanup(f func())         { s.cleanups = append(s.cleanups, f) }
func (s *standIn) Fatal(args ...any)        { s.Fatalf("%s", fmt.Sprint(args...)) }

func (s *standIn) Logf(format string, args ...any) {
	s.output = append(s.output, fmt.Sprintf(format, args...))
}

func (s *standIn) Fatalf(format string, args ...any) {
	s.Logf(format, args...)
	s.failed = true
	panic(stopped(s.output[len(s.output)-1]))
}

func (s *standIn) end() {
	for _, f := range slices.Backward(s.cleanups) {
		f()
	}
}

// outputOf runs body as a test of that name, and returns what the test printed.
func outputOf(name string, body func(t testing.TB)) (output string) {
	s := &standIn{name: name}
	defer func() {
		if p := recover(); p != nil && !s.failed {
			panic(p)
		}
		s.end()
		output = strings.Join(s.output, "\n")
	}()
	body(s)
	return ""
}

// wantFailure checks that body fails its test, with all of those words.
func wantFailure(t *testing.T, body func(t testing.TB), words ...string) {
	t.Helper()
	output := outputOf("TestInner", body)
	for _, w := range words {
		if !strings.Contains(output, w) {
			t.Errorf("want %q in the output:\n%s", w, output)
		}
	}
}

// code returns the SQLSTATE of an error, or "ok" if there is none.
func code(_ pgconn.CommandTag, err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	}
	if err != nil {
		return err.Error()
	}
	return "ok"
}

func try(t testing.TB, db *dsqltest.DB, statement string) string {
	return code(db.Pool().Exec(t.Context(), statement))
}

// column returns a query's one column, joined with commas.
func column(t testing.TB, db *dsqltest.DB, query string) string {
	t.Helper()
	rows, _ := db.Pool().Query(context.Background(), query) // cleanups call it too
	values, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return strings.Join(values, ",")
}

func connect(t testing.TB, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func want[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

var seats = dsqltest.NewTemplate(dsqltest.Script(`
	CREATE TABLE seats (id int PRIMARY KEY, seat int);
	INSERT INTO seats VALUES (1, 10), (2, 20)`))

const soldOnce = "CREATE UNIQUE INDEX ASYNC sold_once ON seats (seat)"
