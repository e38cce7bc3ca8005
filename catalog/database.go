package catalog

import (
	"maps"
	"sync"
	"sync/atomic"

	"github.com/dsql-local/dsql-local/storage"
)

// Database is a store, the catalog that describes it, and the numbers that are
// handed out outside transactions. It is safe for concurrent use.
type Database struct {
	store *storage.Store
	// initial is the version of the states that carry none.
	initial *version

	lastOID   atomic.Uint32
	lastRowID atomic.Uint64

	mu        sync.Mutex
	sequences map[OID]SequenceState
}

// version is what each state of the store carries, so a snapshot comes with its
// catalog for free. It is immutable.
type version struct {
	catalog *Catalog
	// changes counts, for each scope, the commits that have changed it.
	changes map[OID]uint64
}

// Counters are the numbers that a database has handed out. No rollback takes
// them back, so they live outside the store's transactions.
type Counters struct {
	LastOID   OID
	LastRowID uint64
	Sequences map[OID]SequenceState
}

// NewDatabase returns an empty database, which owns the empty store.
func NewDatabase(store *storage.Store) *Database {
	return newDatabase(store, &version{catalog: New()}, Counters{LastOID: FirstUserID - 1})
}

// OpenDatabase returns the database that a store holds. The counters must be no
// older than the store's last commit.
func OpenDatabase(store *storage.Store, counters Counters) (*Database, error) {
	txn := store.Begin()
	defer txn.Rollback()
	cat, err := load(txn)
	if err != nil {
		return nil, err
	}
	counters.Sequences = maps.Clone(counters.Sequences)
	return newDatabase(store, &version{catalog: cat}, counters), nil
}

func newDatabase(store *storage.Store, initial *version, counters Counters) *Database {
	db := &Database{store: store, initial: initial, sequences: counters.Sequences}
	if db.sequences == nil {
		db.sequences = map[OID]SequenceState{}
	}
	db.lastOID.Store(uint32(counters.LastOID))
	db.lastRowID.Store(counters.LastRowID)
	return db
}

// Counters returns a copy of the database's counters.
func (db *Database) Counters() Counters {
	db.mu.Lock()
	defer db.mu.Unlock()
	return Counters{LastOID: OID(db.lastOID.Load()), LastRowID: db.lastRowID.Load(), Sequences: maps.Clone(db.sequences)}
}

// Fork returns an independent copy of the database, which shares unchanged data
// with it.
func (db *Database) Fork() (*Database, error) {
	// The store first: then the counters cover every number that it holds.
	store, err := db.store.Fork()
	if err != nil {
		return nil, err
	}
	return newDatabase(store, db.initial, db.Counters()), nil
}

// Close closes the store.
func (db *Database) Close() error { return db.store.Close() }

// Catalog returns the newest catalog.
func (db *Database) Catalog() *Catalog { return db.newest().catalog }

// NewRowID returns a hidden row id, greater than all before it.
func (db *Database) NewRowID() uint64 { return db.lastRowID.Add(1) }

func (db *Database) newest() *version { return db.versionOf(db.store.Meta()) }

func (db *Database) versionOf(meta any) *version {
	if v, ok := meta.(*version); ok {
		return v
	}
	return db.initial
}
