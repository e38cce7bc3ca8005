package dsqltest

import (
	"crypto/tls"
	"errors"
	"hash/fnv"
	"log/slog"
	"net"
	"net/url"
	"strconv"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/dsql-local/dsql-local/internal/service"
	"github.com/dsql-local/dsql-local/server"
	"github.com/dsql-local/dsql-local/sql"
)

// DB is a database in memory with a server of its own, on a free loopback port.
// It shares nothing that changes with any other, and is safe for concurrent use.
type DB struct {
	// owner is the test at whose end the database closes. A template has none.
	owner   testing.TB
	config  config
	service *service.Service
	engine  *sql.Database
	log     *journal
	// dynamoURL starts the endpoint, so that other tests pay nothing for it.
	dynamoURL func() (string, error)

	poolOnce sync.Once
	pool     *pgxpool.Pool
	poolErr  error
}

// New returns an empty database, which closes when the test ends.
func New(t testing.TB, options ...Option) *DB {
	t.Helper()
	return open(t, sql.Open, testDefaults(t), options)
}

// Fork returns a copy of the database as last committed, which closes when t
// ends. It takes the same time however many rows there are.
//
// The copy starts with the same sequences, jobs and time, and its jobs are paused
// if the original's are. It has the original's options, and then those given. A
// pending [DB.FailCommits] is not copied.
func (db *DB) Fork(t testing.TB, options ...Option) *DB {
	t.Helper()
	db.mustBeOpen(t)
	return open(t, db.engine.Fork, db.config, options)
}

// Reset takes a fork back to where it began: its rows, schema, sequences, jobs and
// time. Its connections stay. The test fails if the database came from [New].
func (db *DB) Reset(t testing.TB) {
	t.Helper()
	db.mustBeOpen(t)
	check(t, db.engine.Reset())
}

func open(t testing.TB, from service.Source, c config, options []Option) *DB {
	t.Helper()
	for _, option := range options {
		if option.set != nil {
			option.set(&c)
		}
	}
	c.joinRun(t)
	keep, err := keepOpenWanted()
	check(t, err)
	db, err := start(from, c, t.Name())
	check(t, err)
	db.owner = t
	t.Cleanup(func() {
		t.Helper()
		defer db.close()
		if !t.Failed() {
			return
		}
		if text := db.log.String(); text != "" {
			t.Logf("dsqltest: the log of the server at %s:\n%s", db.service.Server.Addr(), text)
		}
		if keep {
			db.keepOpen(t)
		}
	})
	return db
}

// start serves a new database. Its name varies the seed, so that tests do not
// all meet the same draws, and each meets the same in whatever order they run.
func start(from service.Source, c config, name string) (*DB, error) {
	if err := c.Check(); err != nil {
		return nil, errors.New(optionNames.Replace(err.Error()))
	}
	limitHeap()
	db := &DB{config: c, log: new(journal)}
	c.Logger = slog.New(slog.NewTextHandler(db.log, &slog.HandlerOptions{Level: c.logLevel}))
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(name)) // never fails
	c.Database.Seed ^= hash.Sum64()
	s, err := service.StartOnLoopback(from, c.Config)
	if err != nil {
		return nil, err
	}
	db.service, db.engine, db.dynamoURL = s, s.DB, sync.OnceValues(db.serveDynamoDB)
	return db, nil
}

func (db *DB) close() {
	db.closePool()
	db.service.Close()
}

// URL returns the URL at which admin connects, with any password that it needs.
func (db *DB) URL() string { return db.URLFor(sql.AdminUser) }

// URLFor is [DB.URL] for another role, which must have been created with LOGIN.
func (db *DB) URLFor(role string) string {
	u := url.URL{Scheme: "postgres", User: url.User(role), Host: net.JoinHostPort(db.Host(), strconv.Itoa(db.Port())), Path: db.Database()}
	// A handshake would take longer than the rest of a fork.
	u.RawQuery = "sslmode=disable"
	switch options := db.config.Server; {
	case options.RequireToken:
		u.User, u.RawQuery = url.UserPassword(role, server.UnsignedToken(role)), "sslmode=require"
	case options.Password != "":
		u.User = url.UserPassword(role, options.Password)
	}
	return u.String()
}

// Host returns the server's host, for a client that takes no URL.
func (db *DB) Host() string {
	if db.config.Server.RequireSNI {
		return "localhost" // a client sends no SNI for an IP address
	}
	return "127.0.0.1"
}

// Port returns the server's port.
func (db *DB) Port() int { return db.service.Server.Addr().(*net.TCPAddr).Port }

// Database returns the database's name.
func (db *DB) Database() string { return sql.DatabaseName }

// TLSConfig returns a new configuration with which a client verifies the server.
// The server accepts TLS whatever its options.
func (db *DB) TLSConfig() *tls.Config {
	db.owner.Helper()
	config, err := db.service.Server.ClientTLS()
	check(db.owner, err)
	return config
}

// mustBeOpen also counts as a use of a fork, whose open jobs then move.
func (db *DB) mustBeOpen(t testing.TB) {
	t.Helper()
	if db.engine.Context().Err() != nil {
		t.Fatalf("dsqltest: the database closed when %s ended; tests can share a Template", db.owner.Name())
	}
	db.engine.Jobs().Wake()
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("dsqltest: %s", explain(err))
	}
}
