// Package server speaks the PostgreSQL wire protocol, version 3.0, and leaves
// the meaning of statements to package sql. Each connection has one goroutine,
// which reads a message, runs it and writes the answer.
package server

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/server/cert"
	"github.com/dsql-local/dsql-local/server/internal/socket"
	"github.com/dsql-local/dsql-local/sql"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

const (
	defaultLoginTimeout = time.Minute
	// shutdownGrace is how long a client may take to read its last messages.
	shutdownGrace = time.Second
	// acceptPause follows a failed accept, as when file descriptors run out.
	acceptPause = 50 * time.Millisecond
)

var (
	errCancelled = pgerr.New(pgerrcode.QueryCanceled, "canceling statement due to user request")
	errShutdown  = fatal(pgerr.New(pgerrcode.AdminShutdown, "terminating connection due to administrator command"))
	errHungUp    = fatal(pgerr.New(pgerrcode.ConnectionFailure, "connection to client lost"))
)

// Options configures a Server. The zero value is ready to use.
type Options struct {
	// Logger gets refusals and faults, and at debug level each statement.
	Logger *slog.Logger
	// LoginTimeout bounds the time from connecting to the first ReadyForQuery.
	LoginTimeout time.Duration
	// Trace, if set, is told what clients send and what comes of it. It runs on the
	// connection's goroutine, before the client hears of the event.
	Trace func(Event)
	// Certificate is called at each TLS handshake. By default the servers of a
	// process share one for the loopback names, made when it is first needed.
	Certificate cert.Source
	// RequireToken demands TLS, and an IAM token for a password, as DSQL does.
	// RequireSNI adds to that DSQL's demand for a server name in the handshake.
	RequireToken, RequireSNI bool
	// Password, unless it is empty or RequireToken is set, is every role's password.
	Password string
}

// Server serves a database, and the forks that its clients make, on one listener.
type Server struct {
	db       *sql.Database
	listener net.Listener
	options  Options
	// ctx ends, with errShutdown, when the server closes.
	ctx     context.Context
	stop    context.CancelCauseFunc
	running sync.WaitGroup

	mu     sync.Mutex
	conns  map[uint32]*conn // by process id
	lastID uint32
}

// Start serves db on listener, in the background, until Close.
func Start(db *sql.Database, listener net.Listener, options Options) *Server {
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	options.LoginTimeout = cmp.Or(options.LoginTimeout, defaultLoginTimeout)
	if options.Certificate == nil {
		options.Certificate = defaultCertificate
	}
	s := &Server{db: db, listener: socket.Direct(listener), options: options, conns: map[uint32]*conn{}}
	s.ctx, s.stop = context.WithCancelCause(context.Background())
	s.running.Go(s.accept)
	return s
}

// Addr returns the address on which the server listens.
func (s *Server) Addr() net.Addr { return s.listener.Addr() }

// URL returns the address at which the administrator connects.
func (s *Server) URL() string { return url(s.listener.Addr()) }

func url(address net.Addr) string {
	return "postgres://" + sql.AdminUser + "@" + address.String() + "/" + sql.DatabaseName
}

// Close stops listening, ends every connection and its transaction, and waits
// for them. The database stays open.
func (s *Server) Close() {
	s.stop(errShutdown)
	_ = s.listener.Close() // fails only if it is closed already
	s.mu.Lock()
	for _, c := range s.conns {
		c.terminate(errShutdown)
	}
	s.mu.Unlock()
	s.running.Wait()
}

func (s *Server) accept() {
	for {
		accepted, err := s.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			s.options.Logger.Warn("cannot accept a connection", "error", err)
			time.Sleep(acceptPause)
			continue
		}
		c := s.register(accepted)
		s.running.Go(func() {
			defer s.unregister(c)
			c.serve()
		})
	}
}

func (s *Server) register(socket net.Conn) *conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Clients read the id as a positive int4.
	for ok := true; ok; _, ok = s.conns[s.lastID] {
		s.lastID = s.lastID%(1<<31-1) + 1
	}
	c := newConn(s, socket, s.lastID)
	s.conns[c.id] = c
	return c
}

func (s *Server) unregister(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conns, c.id)
}

// cancel serves a cancel request. The protocol gives it no answer.
func (s *Server) cancel(id uint32, secret []byte) {
	s.mu.Lock()
	c := s.conns[id]
	s.mu.Unlock()
	if c != nil && subtle.ConstantTimeCompare(c.secret[:], secret) == 1 {
		c.in.interrupt(errCancelled)
	}
}

// fatal returns a copy of e that ends the connection.
func fatal(e *pgerr.Error) *pgerr.Error {
	c := *e
	c.Severity = "FATAL"
	return &c
}
