package sql

import (
	"strconv"
	"sync"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/emulator"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// ForkPrefix starts the name of each database that emulator.fork makes.
const ForkPrefix = "fork_"

// maxForks bounds the named forks that a database and its forks have at a time.
const maxForks = 10_000

// Fork returns a copy of the database as last committed, at a cost that does not
// depend on its rows. The copy starts with the same sequences, open jobs, job
// mode and time, but with no pending FailCommits, and from then on the two are
// independent. Its jobs move once it has had a connection, or [jobs.Runner.Wake].
// The caller must close it.
func (db *Database) Fork(options Options) (*Database, error) {
	data, err := db.shared.Data.Fork()
	if err != nil {
		return nil, err
	}
	return start(data, options, db)
}

// Named returns the database that a client means by a name: db itself, or one of
// the forks that clients have made of it or of them. It returns nil if
// there is none.
func (db *Database) Named(name string) *Database {
	if name == DatabaseName {
		return db
	}
	db.forks.mu.Lock()
	defer db.forks.mu.Unlock()
	return db.forks.byName[name]
}

// namedForks are the forks that clients have made. They all share it with the
// database that they descend from, its root, and close when that does.
type namedForks struct {
	root *Database

	mu     sync.Mutex
	byName map[string]*Database
	made   uint64
}

// add makes a fork, and returns its name. If none is given, the name is one that
// emulator.fork never uses again.
func (f *namedForks) add(name string, open func(Options) (*Database, error)) (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.root.ctx.Err() != nil {
		return "", emulator.ErrClosed
	}
	if len(f.byName) >= maxForks {
		return "", pgerr.New(pgerrcode.ProgramLimitExceeded, "cannot have more than %d forks", maxForks).
			WithHint("Free each one with CALL emulator.drop_fork(name).")
	}
	if name == DatabaseName || isEmptyTemplate(name) || f.byName[name] != nil {
		return "", pgerr.New(pgerrcode.DuplicateDatabase, `database "%s" already exists`, name)
	}
	if name == "" {
		name = ForkPrefix + strconv.FormatUint(f.made+1, 10)
	}
	options := f.root.options
	options.Logger = f.root.log.With("database", name)
	// With one seed, every short test would meet the same few draws.
	options.Seed += f.made + 1
	fork, err := open(options)
	if err != nil {
		return "", err
	}
	if f.byName == nil {
		f.byName = map[string]*Database{}
	}
	if f.root.OnFork != nil {
		fork.detach = f.root.OnFork(name, fork)
	}
	f.made++
	fork.id = catalog.FirstUserID + catalog.OID(f.made)
	fork.forks, f.byName[name] = f, fork
	return name, nil
}

var _ emulator.Connection = host{}

func (h host) Controls() *emulator.Controls { return h.db.Controls }

func (h host) Fork() (string, error) { return h.db.forks.add("", h.db.Fork) }

func (h host) DropFork(name string) error {
	switch name {
	case DatabaseName:
		return pgerr.New(pgerrcode.WrongObjectType, `database "%s" is not a fork`, name)
	case h.session.Login.Database:
		return pgerr.New(pgerrcode.ObjectInUse, "cannot drop the currently open database").
			WithHint("Drop it from a connection to %s.", DatabaseName)
	}
	fork, err := h.db.forks.remove(name)
	if err != nil {
		return err
	}
	fork.Close()
	return nil
}

func (f *namedForks) remove(name string) (*Database, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	fork := f.byName[name]
	switch {
	case fork == nil:
		return nil, errNoDatabase(name)
	case fork.isTemplate.Load():
		return nil, pgerr.New(pgerrcode.WrongObjectType, "cannot drop a template database")
	}
	delete(f.byName, name)
	return fork, nil
}

func (f *namedForks) dropAll() {
	f.mu.Lock()
	forks := f.byName
	f.byName = nil
	f.mu.Unlock()
	for _, fork := range forks {
		fork.Close()
	}
}
