package catalog

import (
	"maps"

	"github.com/dsql-local/dsql-local/internal/budget"
	"github.com/dsql-local/dsql-local/storage"
)

// Database is a store, the catalog that describes it, and the numbers that are
// handed out outside transactions. It is safe for concurrent use.
type Database struct {
	store *storage.Store
	// initial is the version of the states that carry none.
	initial  *version
	counters *counters
	// initialSequences is where the sequences stood when a fork was made.
	initialSequences map[OID]SequenceState
}

// version is what each state of the store carries, so a snapshot comes with its
// catalog for free. It is immutable.
type version struct {
	catalog *Catalog
	// changes counts, for each scope, the commits that have changed it.
	changes map[OID]uint64
}

// NewDatabase returns an empty database, which owns the empty store and will
// not outlive the process.
func NewDatabase(store *storage.Store) *Database {
	return &Database{store: store, initial: &version{catalog: New()}, counters: newCounters(lastIDs{}, map[OID]SequenceState{})}
}

// OpenDatabase returns the database that a durable store holds, if only an empty
// one. It owns the store.
func OpenDatabase(store *storage.Store) (*Database, error) {
	txn := store.Begin()
	defer txn.Rollback()
	cat, err := load(txn)
	if err != nil {
		return nil, err
	}
	counters, err := loadCounters(txn)
	if err != nil {
		return nil, err
	}
	return &Database{store: store, initial: &version{catalog: cat}, counters: counters}, nil
}

// Fork returns an independent copy of the database, which shares unchanged data
// with it.
func (db *Database) Fork() (*Database, error) {
	// The store first: then the counters cover every number that it holds.
	store, err := db.store.Fork()
	if err != nil {
		return nil, err
	}
	counters := db.counters.fork()
	return &Database{store, db.versionOf(store.Meta()), counters, maps.Clone(counters.sequences)}, nil
}

// Reset takes a database in memory back to the rows, catalog and sequences with
// which it began. Oids and hidden row ids go on growing, so none is used twice.
func (db *Database) Reset() error {
	return db.store.Reset(func(meta any) any {
		db.counters.restore(db.initialSequences)
		newest := db.versionOf(meta)
		if newest.catalog == db.initial.catalog {
			return newest
		}
		next := &version{catalog: db.initial.catalog, changes: maps.Clone(newest.changes)}
		for scope := range next.changes {
			next.changes[scope]++
		}
		return next
	})
}

// SetBudget is [storage.Store.SetBudget].
func (db *Database) SetBudget(memory *budget.Budget) { db.store.SetBudget(memory) }

// Budget returns the budget to which work on the database charges its memory.
func (db *Database) Budget() *budget.Budget { return db.store.Budget() }

// Close closes the store.
func (db *Database) Close() error { return db.store.Close() }

// Catalog returns the newest catalog.
func (db *Database) Catalog() *Catalog { return db.newest().catalog }

// NewRowID returns a hidden row id, greater than all before it.
func (db *Database) NewRowID() uint64 { return db.counters.lastRowID.Add(1) }

func (db *Database) newest() *version { return db.versionOf(db.store.Meta()) }

func (db *Database) versionOf(meta any) *version {
	if v, ok := meta.(*version); ok {
		return v
	}
	return db.initial
}
