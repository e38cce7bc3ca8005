// Package emulator holds the controls through which a test drives a database: its
// jobs, its clock and the conflicts of its commits. Go tests call [Controls], and
// tests in any language reach the same through the schema emulator.
package emulator

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/statement"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// Controls are the controls of one database. They are safe for concurrent use.
type Controls struct {
	// DynamoDB is set before any client connects. No endpoint serves a named fork.
	DynamoDB Lag

	db           *statement.Database
	conflictRate float64
	// failuresLeft is read without the lock, which a database with no faults never takes.
	failuresLeft atomic.Int64

	mu       sync.Mutex
	conflict func() *pgerr.Error
	random   *rand.Rand
}

// Lag is what the controls ask of a DynamoDB endpoint.
type Lag interface {
	HoldLag()
	ReleaseLag()
}

// NewControls returns the controls of a database, in which that share of the
// writing commits fails. The seed decides which.
func NewControls(db *statement.Database, conflictRate float64, seed uint64) *Controls {
	return &Controls{db: db, conflictRate: conflictRate, random: rand.New(rand.NewPCG(seed, 0))}
}

// conflicts are the errors that a test can ask for, by DSQL's codes.
var conflicts = map[string]func() *pgerr.Error{"OC000": catalog.DataConflict, "OC001": catalog.SchemaConflict}

// NextFault returns the error of the next commit that writes, or nil to let it go ahead.
func (c *Controls) NextFault() *pgerr.Error {
	if c.conflictRate == 0 && c.failuresLeft.Load() == 0 {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.failuresLeft.Load() > 0:
		c.failuresLeft.Add(-1)
		return c.conflict().WithHint("emulator.fail_commits asked for this conflict.")
	case c.random.Float64() < c.conflictRate:
		return catalog.DataConflict().WithHint("--conflict-rate asked for this conflict.")
	}
	return nil
}

// FailCommits makes the next n commits of clients that write fail with a
// conflict, OC000 or OC001. It replaces what is left of an earlier call.
func (c *Controls) FailCommits(n int, code string) error {
	conflict, ok := conflicts[code]
	if !ok {
		return pgerr.New(pgerrcode.InvalidParameterValue, `there is no conflict "%s"`, code).
			WithHint("Use OC000 for a conflict over data, or OC001 for one over the schema.")
	}
	if n < 0 {
		return pgerr.New(pgerrcode.InvalidParameterValue, "the number of commits must not be negative")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.conflict = conflict
	c.failuresLeft.Store(int64(n))
	return nil
}

// maxClockYears keeps the clock's lead well within a time.Duration.
const maxClockYears = 100

// AdvanceClock moves the database's clock forward.
func (c *Controls) AdvanceClock(d time.Duration) error {
	if d < 0 {
		return pgerr.New(pgerrcode.InvalidParameterValue, "the clock cannot go back")
	}
	c.mu.Lock() // so that two calls cannot pass the check together
	defer c.mu.Unlock()
	if c.db.Clock.Now().Add(d).After(time.Now().AddDate(maxClockYears, 0, 0)) {
		return pgerr.New(pgerrcode.DatetimeFieldOverflow, "the clock cannot run more than %d years ahead", maxClockYears)
	}
	c.db.Clock.Advance(d)
	return nil
}
