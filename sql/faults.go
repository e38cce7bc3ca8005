package sql

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// conflicts are the errors that a test can ask for, by DSQL's codes.
var conflicts = map[string]func() *pgerr.Error{"OC000": catalog.DataConflict, "OC001": catalog.SchemaConflict}

// faults decides which of the clients' writing commits fail on purpose.
type faults struct {
	rate float64
	// left is read without the lock, which a database with no faults never takes.
	left atomic.Int64

	mu       sync.Mutex
	conflict func() *pgerr.Error
	random   *rand.Rand
}

func newFaults(options Options) *faults {
	return &faults{rate: options.ConflictRate, random: rand.New(rand.NewPCG(options.Seed, 0))}
}

// next returns the error of the next commit, or nil to let it go ahead.
func (f *faults) next() *pgerr.Error {
	if f.rate == 0 && f.left.Load() == 0 {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.left.Load() > 0:
		f.left.Add(-1)
		return f.conflict().WithHint("emulator.fail_commits asked for this conflict.")
	case f.random.Float64() < f.rate:
		return catalog.DataConflict().WithHint("--conflict-rate asked for this conflict.")
	}
	return nil
}

// commitOrFail commits the connection's transaction, unless a fault is due.
func (c *Conn) commitOrFail() error {
	if !c.reliable && c.txn.Wrote() {
		if err := c.db.faults.next(); err != nil {
			c.db.log.Info("injected a conflict", "connection", c.identity.ProcessID, "error", err.Message)
			return err
		}
	}
	return c.txn.Commit(&c.env)
}

// FailCommits makes the next n commits of clients that write fail with a
// conflict, OC000 or OC001. It replaces what is left of an earlier call.
func (db *Database) FailCommits(n int, code string) error {
	conflict, ok := conflicts[code]
	if !ok {
		return pgerr.New(pgerrcode.InvalidParameterValue, `there is no conflict "%s"`, code).
			WithHint("Use OC000 for a conflict over data, or OC001 for one over the schema.")
	}
	if n < 0 {
		return pgerr.New(pgerrcode.InvalidParameterValue, "the number of commits must not be negative")
	}
	db.faults.mu.Lock()
	defer db.faults.mu.Unlock()
	db.faults.conflict = conflict
	db.faults.left.Store(int64(n))
	return nil
}

// maxClockYears keeps the clock's lead well within a time.Duration.
const maxClockYears = 100

// AdvanceClock moves the database's clock forward.
func (db *Database) AdvanceClock(d time.Duration) error {
	if d < 0 {
		return pgerr.New(pgerrcode.InvalidParameterValue, "the clock cannot go back")
	}
	db.faults.mu.Lock() // so that two calls cannot pass the check together
	defer db.faults.mu.Unlock()
	if db.clock.Now().Add(d).After(time.Now().AddDate(maxClockYears, 0, 0)) {
		return pgerr.New(pgerrcode.DatetimeFieldOverflow, "the clock cannot run more than %d years ahead", maxClockYears)
	}
	db.clock.Advance(d)
	return nil
}
