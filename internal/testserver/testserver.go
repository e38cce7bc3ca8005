// Package testserver runs dsql-local inside a test's process, on a free
// loopback port.
package testserver

import (
	"flag"
	"log/slog"
	"net"
	"os"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/dsql-local/dsql-local/server"
	"github.com/dsql-local/dsql-local/sql"
)

// Open starts a server with an empty database. It takes the flags of the
// dsql-local command that shape a database.
func Open(flags []string) (url string, stop func(), err error) { return OpenFrom(sql.Open, flags) }

// Source makes a server's database.
type Source func(sql.Options) (*sql.Database, error)

// OpenFrom is Open for a database that is not simply in memory.
func OpenFrom(from Source, flags []string) (url string, stop func(), err error) {
	var options sql.Options
	set := flag.NewFlagSet("dsql-local", flag.ContinueOnError)
	set.DurationVar(&options.JobDelay, "job-delay", sql.DefaultJobDelay, "the least duration of a job that nobody waits for")
	set.BoolVar(&options.NoEmulatorSchema, "no-emulator-schema", false, "leave out the test controls")
	set.BoolVar(&options.StaleCatalog, "stale-catalog", false, "fail a statement once after a change of its schema")
	set.Float64Var(&options.ConflictRate, "conflict-rate", 0, "the share of writing commits that fail")
	set.Uint64Var(&options.Seed, "seed", 0, "decides which commits those are")
	if err := set.Parse(flags); err != nil {
		return "", nil, err
	}
	url, _, stop, err = open(from, options)
	return url, stop, err
}

// open logs only faults, such as the stack of a panic.
func open(from Source, options sql.Options) (url string, db *sql.Database, stop func(), err error) {
	if db, err = from(options); err != nil {
		return "", nil, nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		db.Close()
		return "", nil, nil, err
	}
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
	srv := server.Start(db, listener, server.Options{Logger: log})
	return srv.URL(), db, func() { srv.Close(); db.Close() }, nil
}

// StartWith is Start for a test that needs the database itself, to steer its jobs.
func StartWith(t testing.TB, options sql.Options) (string, *sql.Database) {
	t.Helper()
	url, db, stop, err := open(sql.Open, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return url, db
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
