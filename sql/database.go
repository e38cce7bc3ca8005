// Package sql is the engine as a server sees it: a [Database], its connections
// ([Conn]) and their transactions. It knows the protocol's concepts (prepared
// statements, portals, Sync) but none of its messages. What happens inside one
// statement is in internal/statement.
package sql

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/budget"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/sql/internal/emulator"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plpgsql"
	"github.com/dsql-local/dsql-local/sql/internal/schemajob"
	"github.com/dsql-local/dsql-local/sql/internal/statement"
	"github.com/dsql-local/dsql-local/sql/internal/table"
	"github.com/dsql-local/dsql-local/storage"
	"github.com/dsql-local/dsql-local/storage/memory"
)

// The names that every DSQL cluster has.
const (
	DatabaseName = "postgres"
	AdminUser    = "admin"
)

// DefaultJobDelay is long enough that code which forgets to wait for an index
// meets the invalid one, as it would in production.
const DefaultJobDelay = time.Second

// Options configures a Database.
type Options struct {
	// JobDelay is the least time that a job takes when nobody waits for it.
	JobDelay time.Duration
	// Logger, if set, gets a line for each change of a job.
	Logger *slog.Logger
	// Memory is the budget that the database shares with others. If it is nil, a fork
	// has its source's, and any other database has [budget.Default].
	Memory *budget.Budget
	// JobHook, if set, lets a test act at named points inside jobs.
	JobHook jobs.Hook
	// JobKinds are further kinds of job, for what shares the database with SQL.
	JobKinds map[jobs.Type]jobs.Kind
	// NoEmulatorSchema keeps the test controls from clients.
	NoEmulatorSchema bool
	// TestDatabases makes CREATE DATABASE and DROP DATABASE act on forks, and lets
	// clients of the database postgres do a test runner's bookkeeping.
	TestDatabases bool
	// StaleCatalog makes a connection fail once with OC001 after another has changed
	// the schema of a table that it has used, as DSQL's catalog cache can.
	StaleCatalog bool
	// ConflictRate is the share, from 0 to 1, of clients' writing commits that fail
	// with OC000. Seed decides which.
	ConflictRate float64
	Seed         uint64
	// ConflictOnce fails the first commit of each distinct transaction in the same way.
	ConflictOnce bool
	// CommitLatency is how long a client's writing commit takes at least.
	CommitLatency time.Duration
	// LimitConnectionRate enforces DSQL's quota on new connections.
	LimitConnectionRate bool
	// BeforeClose, if set, is called with the database, and with each fork that a
	// client makes of it, while that can still be read and forked. A reset
	// ends the record of activity as closing does, so it is called before that too.
	BeforeClose func(*Database)
}

// Database is data, catalog, jobs and clock, with the plans made for them.
// A fork shares those plans with its source, and nothing else that changes. It is safe for concurrent use.
type Database struct {
	*emulator.Controls
	// OnFork, if it is set before any client connects, is told of each fork that
	// emulator.fork makes. That fork calls detach before its store closes.
	OnFork func(name string, fork *Database) (detach func())
	detach func()

	options   Options
	shared    statement.Database
	log       *slog.Logger
	forks     *namedForks
	admission admission
	locks     advisoryLocks
	// isTemplate is pg_database.datistemplate.
	isTemplate atomic.Bool
	// id is the oid of a fork that has a name.
	id catalog.OID
	// origin is nil unless the database is a fork.
	origin *origin
	ctx    context.Context
	stop   context.CancelFunc
}

// JobState is a row of emulator.jobs.
type JobState = emulator.JobState

// Open returns an empty database in memory. The caller must close it.
func Open(options Options) (*Database, error) {
	return start(emptyData(), options, nil)
}

func emptyData() *catalog.Database { return catalog.NewDatabase(storage.Open(memory.New())) }

// OpenOn returns the database that a durable engine holds, if only an empty one,
// and resumes its jobs. It owns the engine. The caller must close it.
func OpenOn(engine storage.Engine, options Options) (*Database, error) {
	store := storage.Open(engine)
	data, err := catalog.OpenDatabase(store)
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	return start(data, options, nil)
}

// start returns a database that owns data. A fork names its source, and leaves its
// open jobs alone until it is used.
func start(data *catalog.Database, options Options, source *Database) (db *Database, err error) {
	db = &Database{options: options, log: cmp.Or(options.Logger, slog.New(slog.DiscardHandler))}
	if options.Memory != nil {
		data.SetBudget(options.Memory)
	}
	shared := &db.shared
	shared.Data, shared.Clock, shared.Registry = data, new(jobs.Clock), emulatorRegistry
	shared.PLpgSQL, shared.TestDatabases = plpgsql.Compile, options.TestDatabases
	if options.NoEmulatorSchema {
		shared.Registry = registry
	}
	db.Controls = emulator.NewControls(shared, emulator.Options{ConflictRate: options.ConflictRate, Seed: options.Seed, ConflictOnce: options.ConflictOnce})
	if options.LimitConnectionRate {
		db.admission.arrivals = rate.NewLimiter(rules.ConnectionsPerSecond, rules.MaxConnectionBurst)
	}
	mode := jobs.Running
	if source != nil {
		shared.Clock, mode = source.shared.Clock.Fork(), source.Jobs().Mode()
		db.origin = &origin{clock: shared.Clock.Fork(), mode: mode}
	}
	if source != nil && source.options.NoEmulatorSchema == options.NoEmulatorSchema && source.Data().Budget() == data.Budget() {
		// What is cached names the very catalog that it is for, so it serves a fork
		// until that changes its own.
		shared.Tables, shared.Plans = source.shared.Tables, source.shared.Plans
	} else {
		go shared.Registry() // It is then ready before the first client has connected.
		shared.Tables, shared.Plans = table.NewCache(statement.CompileStored), statement.NewCache(data.Budget())
	}
	db.forks = &namedForks{root: db}
	db.ctx, db.stop = context.WithCancel(context.Background())
	kinds := schemajob.Host{Tables: shared.Tables, NewEnv: func(ctx context.Context, txn *table.Txn, owner catalog.OID) *fn.Env {
		return &shared.JobContext(ctx, txn, owner).Env
	}}.Kinds()
	maps.Copy(kinds, options.JobKinds)
	shared.Jobs, err = jobs.NewRunner(data, jobs.Config{
		Kinds: kinds, Delay: options.JobDelay, Mode: mode, Clock: shared.Clock, Logger: db.log, Hook: options.JobHook,
		Dormant: source != nil,
	})
	if err != nil {
		return nil, errors.Join(err, data.Close())
	}
	return db, nil
}

// Close stops the database's jobs, and frees its data and the forks that its
// clients have made. Close its connections first.
func (db *Database) Close() {
	db.beforeRecordEnds()
	db.stop()
	if db.detach != nil {
		db.detach()
	}
	if db.forks.root == db {
		db.forks.dropAll()
	}
	db.shared.Jobs.Close()
	if err := db.shared.Data.Close(); err != nil {
		db.log.Error("cannot close the store", "error", err)
	}
}

func (db *Database) beforeRecordEnds() {
	if db.options.BeforeClose != nil && db.ctx.Err() == nil {
		db.options.BeforeClose(db)
	}
}

// Context ends when the database closes. A fork that a client drops closes under
// its connections, which can then commit nothing and should be ended.
func (db *Database) Context() context.Context { return db.ctx }

// Now reads the database's clock.
func (db *Database) Now() time.Time { return db.shared.Now() }

// Data returns the store and the catalog, for what shares them with SQL.
func (db *Database) Data() *catalog.Database { return db.shared.Data }

// Jobs returns the runner of the database's jobs, through which tests control them.
func (db *Database) Jobs() *jobs.Runner { return db.shared.Jobs }
