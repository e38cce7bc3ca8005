package table

import (
	"sync"
	"time"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/storage"
)

// Options configures a DB.
type Options struct {
	// Lag is how late the readers of a global index see a write.
	Lag time.Duration
	// CollectionLimit is the most bytes that an item collection may have.
	CollectionLimit int64
	// Throttle holds writes to the write capacity of global indexes.
	Throttle bool
}

// DB runs transactions on the tables of one database. It is safe for concurrent use.
type DB struct {
	Lag     Lag
	data    *catalog.Database
	runner  *jobs.Runner
	options Options
	// turn is shared by writers on their first try. One that met a conflict takes
	// it alone, so that however hot an item is, nobody starves.
	turn sync.RWMutex
	// decoded maps a name to the *Table that was last read under it.
	decoded sync.Map
	// buckets maps an index's space to its *capacity.Bucket.
	buckets sync.Map
	expiry  expirySchedule
}

// Open returns the tables of a database, whose runner needs [JobKinds].
func Open(data *catalog.Database, runner *jobs.Runner, options Options) *DB {
	return &DB{Lag: Lag{db: data, clock: runner.Clock()}, data: data, runner: runner, options: options}
}

// Forget drops what is known of the tables beyond their stored state: the lag, the
// capacity that has been used, and when items expire. Nothing may run meanwhile.
func (db *DB) Forget() {
	db.Lag.Release()
	db.decoded.Clear()
	db.buckets.Clear()
	db.expiry = expirySchedule{}
}

// Txn is one try at a transaction.
type Txn struct {
	db  *DB
	txn *catalog.Txn
	// written lists the tables whose items were written or claimed.
	written []*Table
	growth  []growth
	// lagging lists the entries that readers are to see late.
	lagging []storage.Space
	charges []charge
	// bytesRead sums the items that Get has returned.
	bytesRead int
	// expiring says that the writes delete expired items. They use no capacity, and
	// have no lag, as they stand for deletions that were due earlier.
	expiring bool
}

// Read runs f on a snapshot.
func (db *DB) Read(f func(*Txn) error) error {
	tx := &Txn{db: db, txn: db.data.Begin()}
	defer tx.txn.Rollback()
	return f(tx)
}

// Write runs f, and commits unless it fails. After a conflict it runs f again.
func (db *DB) Write(f func(*Txn) error) error {
	err := db.try(db.turn.RLocker(), f)
	for catalog.IsConflict(err) {
		err = db.try(&db.turn, f)
	}
	return err
}

func (db *DB) try(turn sync.Locker, f func(*Txn) error) error {
	turn.Lock()
	defer turn.Unlock()
	return db.Read(func(tx *Txn) error {
		err := f(tx)
		if err == nil {
			err = tx.commit()
		}
		if err != nil {
			tx.refundFrom(0)
		}
		return err
	})
}

func (tx *Txn) commit() error {
	if tx.written != nil {
		tx.txn.Store.Check(tx.checkDescriptors)
		tx.txn.Store.Check(tx.saveSizes)
	}
	lag := tx.db.options.Lag
	if tx.expiring {
		lag = 0
	}
	for _, space := range tx.lagging {
		tx.db.Lag.delay(space, lag)
	}
	return tx.txn.Commit()
}

// checkDescriptors stops a writer that has missed a change of its table, such as
// a new index. Claiming the descriptor would instead let writers fail that change.
func (tx *Txn) checkDescriptors(c *storage.Commit) error {
	for _, t := range tx.written {
		stored, _, err := c.Before().Get(storage.DynamoTableSpace, t.Name)
		if err != nil {
			return err
		}
		if stored != t.stored {
			return catalog.SchemaConflict()
		}
	}
	return nil
}

// Now reads the database's clock.
func (db *DB) Now() time.Time { return db.runner.Clock().Now() }

// Now reads the database's clock.
func (tx *Txn) Now() time.Time { return tx.db.Now() }
