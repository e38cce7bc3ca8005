// Package sql holds the state of databases and connections, and takes each
// statement through its life: parsing, DSQL's rules, planning, execution and
// commit. It knows the protocol's concepts (prepared statements, portals, Sync)
// but none of its messages.
package sql

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/exec"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/schemajob"
	"github.com/dsql-local/dsql-local/sql/internal/table"
	"github.com/dsql-local/dsql-local/sql/pgerr"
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
	// JobHook, if set, lets a test act at named points inside jobs.
	JobHook jobs.Hook
	// JobKinds are further kinds of job, for what shares the database with SQL.
	JobKinds map[jobs.Type]jobs.Kind
	// NoEmulatorSchema keeps the test controls from clients.
	NoEmulatorSchema bool
	// StaleCatalog makes a connection fail once with OC001 after another has changed
	// the schema of a table that it has used, as DSQL's catalog cache can.
	StaleCatalog bool
	// ConflictRate is the share, from 0 to 1, of clients' writing commits that fail
	// with OC000. Seed decides which.
	ConflictRate float64
	Seed         uint64
}

// Database is data, catalog, jobs and clock, with the plans made for them.
// A fork shares those plans with its source, and nothing else that changes. It is safe for concurrent use.
type Database struct {
	options    Options
	data       *catalog.Database
	tables     *table.Cache
	jobs       *jobs.Runner
	clock      *jobs.Clock
	statements statementCache
	system     systemSettings
	log        *slog.Logger
	faults     *faults
	forks      *namedForks
	ctx        context.Context
	stop       context.CancelFunc
}

var errClosed = pgerr.New(pgerrcode.AdminShutdown, "the database has been closed")

// Open returns an empty database in memory. The caller must close it.
func Open(options Options) (*Database, error) {
	return start(catalog.NewDatabase(storage.Open(memory.New())), options, nil)
}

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

// start returns a database that owns data, and resumes its open jobs. A fork
// names its source.
func start(data *catalog.Database, options Options, source *Database) (db *Database, err error) {
	db = &Database{
		options: options, data: data, clock: new(jobs.Clock),
		log: cmp.Or(options.Logger, slog.New(slog.DiscardHandler)), faults: newFaults(options),
	}
	mode := jobs.Running
	if source != nil {
		db.clock, mode = source.clock.Fork(), source.jobs.Mode()
	}
	if source != nil && source.options.NoEmulatorSchema == options.NoEmulatorSchema {
		// What is cached names the very catalog that it is for, so it serves a fork
		// until that changes its own.
		db.tables, db.statements = source.tables, source.statements
	} else {
		go db.builtins() // ready before the first client has connected
		db.tables = table.NewCache(compileStored)
		if db.statements, err = newStatementCache(); err != nil {
			return nil, errors.Join(err, data.Close())
		}
	}
	db.forks = &namedForks{root: db}
	db.ctx, db.stop = context.WithCancel(context.Background())
	host := schemajob.Host{Tables: db.tables, NewEnv: db.jobEnv}
	kinds := host.Kinds()
	maps.Copy(kinds, options.JobKinds)
	db.jobs, err = jobs.NewRunner(db.data, jobs.Config{
		Kinds: kinds, Delay: options.JobDelay, Mode: mode, Clock: db.clock, Logger: db.log, Hook: options.JobHook,
	})
	if err != nil {
		return nil, errors.Join(err, data.Close())
	}
	return db, nil
}

// Close stops the database's jobs, and frees its data and the forks that its
// clients have made. Close its connections first.
func (db *Database) Close() {
	db.stop()
	if db.forks.root == db {
		db.forks.dropAll()
	}
	db.jobs.Close()
	if err := db.data.Close(); err != nil {
		db.log.Error("cannot close the store", "error", err)
	}
}

// Context ends when the database closes. A fork that a client drops closes under
// its connections, which can then commit nothing and should be ended.
func (db *Database) Context() context.Context { return db.ctx }

// Now reads the database's clock.
func (db *Database) Now() time.Time { return db.now() }

// Jobs returns the runner of the database's jobs, through which tests steer them.
func (db *Database) Jobs() *jobs.Runner { return db.jobs }

// now reads the database's clock, as finely as a timestamp can hold.
func (db *Database) now() time.Time { return db.clock.Now().Truncate(time.Microsecond) }

// jobEnv returns the environment of a read-only connection without a client, in
// which a job evaluates stored expressions.
func (db *Database) jobEnv(ctx context.Context, txn *table.Txn) *fn.Env {
	c := db.newConn(nil, fn.Identity{Database: DatabaseName, SessionUser: catalog.AdminID}, initialSettings(catalog.AdminID, AdminUser))
	c.transaction, c.env.Trusted = transaction{txn: txn, readOnly: true}, true
	c.startStatement()
	c.format.Now = c.statementStart
	c.enter(ctx)
	return &c.env
}

// compileStored is the table.Compiler. Package table lies below the binder and
// the executor, and so cannot call them itself.
func compileStored(env *fn.Env, t *catalog.Table, e *catalog.Expr, want catalog.TypeRef) (table.Expr, error) {
	// Each stored expression is legal as a generated column of the wanted type,
	// once DDL has checked it.
	bound, err := bind.Stored(env, e, bind.Place{Clause: bind.Generated, Table: t, Target: &catalog.Column{Type: want}})
	if err != nil {
		return nil, err
	}
	return exec.CompileExpr(bound)
}
