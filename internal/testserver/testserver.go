// Package testserver runs dsql-local inside a test's process, on a free
// loopback port.
package testserver

import (
	"cmp"
	"flag"
	"log/slog"
	"os"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/dsql-local/dsql-local/internal/service"
	"github.com/dsql-local/dsql-local/sql"
)

// Open starts a server with an empty database. It takes the flags of the
// dsql-local command that shape a database.
func Open(flags []string) (url string, stop func(), err error) { return OpenFrom(sql.Open, flags) }

// OpenFrom is Open for a database that is not simply in memory.
func OpenFrom(from service.Source, flags []string) (url string, stop func(), err error) {
	c := config()
	set := flag.NewFlagSet("dsql-local", flag.ContinueOnError)
	c.ControlFlags(set)
	if err := set.Parse(flags); err != nil {
		return "", nil, err
	}
	s, err := service.StartOnLoopback(from, c)
	if err != nil {
		return "", nil, err
	}
	return s.Server.URL(), s.Close, nil
}

// config logs only faults, such as the stack of a panic.
func config() service.Config {
	c := service.Defaults()
	c.Logger = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
	return c
}

// StartWith is Start for a test that needs the database itself, to steer its jobs.
func StartWith(t testing.TB, options sql.Options) (string, *sql.Database) {
	t.Helper()
	c := config()
	c.Database, c.Logger = options, cmp.Or(options.Logger, c.Logger)
	s, err := service.StartOnLoopback(sql.Open, c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s.Server.URL(), s.DB
}

// Start is Open for a server that stops when the test ends. It returns the URL.
func Start(t testing.TB, flags ...string) string {
	t.Helper()
	url, stop, err := Open(flags)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return url
}

// Connect opens a connection that closes when the test ends.
func Connect(t testing.TB, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(t.Context()) })
	return conn
}
