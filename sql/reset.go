package sql

import (
	"errors"
	"sync"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/sql/internal/emulator"
	"github.com/dsql-local/dsql-local/sql/internal/table"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/storage"
)

// origin is how a fork began, beyond what its data remembers.
type origin struct {
	clock     *jobs.Clock
	mode      jobs.Mode
	resetting sync.Mutex
	// restoring keeps a transaction from beginning while only a part has been restored.
	restoring sync.RWMutex
}

// Reset takes a fork back to where it began, at a cost that does not depend on its
// rows. Its connections stay, with their settings and prepared statements. A
// transaction that is open keeps its snapshot, but cannot commit a write.
func (db *Database) Reset() error {
	if db.origin == nil {
		return pgerr.New(pgerrcode.WrongObjectType, `database "%s" is not a fork`, DatabaseName).
			WithHint("Only a fork can be reset. Make one of the migrated database, and run the tests there.")
	}
	db.origin.resetting.Lock()
	defer db.origin.resetting.Unlock()
	db.beforeRecordEnds()
	if db.DynamoDB != nil {
		resume := db.DynamoDB.Restart()
		defer resume()
	}
	db.origin.restoring.Lock()
	defer db.origin.restoring.Unlock()
	err := db.Jobs().Reset(db.origin.mode, func() error {
		db.shared.Clock.Set(db.origin.clock)
		db.shared.System.Reset()
		return db.Data().Reset()
	})
	if errors.Is(err, storage.ErrClosed) {
		return emulator.ErrClosed
	}
	db.Restart()
	return err
}

func (h host) Reset() error { return h.db.Reset() }

// takeSnapshot begins a transaction that is wholly before a reset, or wholly after it.
func (t *transaction) takeSnapshot() *table.Txn {
	if origin := t.db.origin; origin != nil {
		origin.restoring.RLock()
		defer origin.restoring.RUnlock()
	}
	t.noticeReset()
	txn := t.spare
	if txn == nil {
		return table.Begin(t.session.DB.Data, t.session.DB.Tables)
	}
	t.spare = nil
	t.session.DB.Data.BeginIn(txn.Txn)
	return txn
}

// noticeReset drops what the connection remembers from before the last reset. Each
// reset starts a new log, by which a connection can tell.
func (t *transaction) noticeReset() {
	log := t.db.Log()
	if log == t.log {
		return
	}
	t.log = log
	t.opened = min(t.opened, t.now()) // If the clock has gone back, the connection must still age.
	t.session.ForgetSequences()
	t.refreshCatalog()
	for _, p := range t.named.statements {
		p.entry = nil
	}
	if t.recorder != nil {
		t.recorder = log.NewRecorder(t.searchPath)
	}
}
