// Package dynamo serves DynamoDB's JSON protocol over the storage and the job
// runner of a database. It needs nothing of the SQL engine.
//
// This package is the protocol. Below it, admin and items have the operations,
// table stores tables and builds indexes, expr has the expressions, attr the
// values, capacity their cost, check the constraints and fault the errors.
package dynamo

import (
	"cmp"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/budget"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/table"
	"github.com/dsql-local/dsql-local/server/internal/socket"
)

const (
	// DefaultLag is long enough that code which reads its own write from a global
	// index misses it, as it sometimes would in production.
	DefaultLag = 100 * time.Millisecond
	// DefaultCollectionLimit is DynamoDB's limit on an item collection, in bytes.
	DefaultCollectionLimit = 10 << 30

	headerTimeout = time.Minute
)

// Options configures a Server. The zero value has no lag.
type Options struct {
	// Lag is how late the readers of a global index see a write.
	Lag time.Duration
	// CollectionLimit, unless zero, replaces [DefaultCollectionLimit].
	CollectionLimit int64
	// Throttle refuses writes for which a global index has no write capacity left.
	Throttle bool
	// SecretKey, unless it is empty, is the key with which each request must be signed.
	SecretKey string
	// ForkPrefix, unless it is empty, starts the access keys that choose a fork.
	ForkPrefix string
	// Logger gets refusals and faults, and at debug level each request.
	Logger *slog.Logger
}

// JobKinds returns the jobs on global indexes. Any runner of a database that may
// hold tables needs them, whether or not a Server serves it.
func JobKinds() map[jobs.Type]jobs.Kind { return table.JobKinds() }

// Server serves the tables of one database, and of its forks.
type Server struct {
	*Database
	// forks maps a name to its *Database.
	forks        sync.Map
	forkPrefix   string
	tableOptions table.Options

	log       *slog.Logger
	secretKey string
	memory    *budget.Budget
	http      http.Server
}

// New returns the server of a database, whose runner needs [JobKinds]. The caller
// must close it before the database.
func New(data *catalog.Database, runner *jobs.Runner, options Options) *Server {
	s := &Server{
		memory: data.Budget(), secretKey: options.SecretKey, forkPrefix: options.ForkPrefix,
		log: cmp.Or(options.Logger, slog.New(slog.DiscardHandler)),
		tableOptions: table.Options{
			Lag: options.Lag, CollectionLimit: cmp.Or(options.CollectionLimit, DefaultCollectionLimit), Throttle: options.Throttle,
		},
	}
	s.Database = s.open(data, runner)
	s.http.Handler, s.http.ReadHeaderTimeout = http.HandlerFunc(s.serve), headerTimeout
	s.http.ErrorLog = slog.NewLogLogger(s.log.Handler(), slog.LevelWarn)
	return s
}

// Serve takes requests from a listener, in the background, until Close. It returns
// the endpoint, for an SDK's configuration.
func (s *Server) Serve(listener net.Listener) (url string) {
	go func() {
		if err := s.http.Serve(socket.Direct(listener)); !errors.Is(err, http.ErrServerClosed) {
			s.log.Error("the DynamoDB endpoint has stopped", "error", err)
		}
	}()
	return "http://" + listener.Addr().String()
}

// Close waits for the operations that are running, and ends every connection.
func (s *Server) Close() {
	s.close()
	_ = s.http.Close() // fails only if the listener is closed already
}
