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

	"github.com/dsql-local/dsql-local/internal/activity"
	"github.com/dsql-local/dsql-local/sql/internal/statement"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// Controls are the controls of one database. They are safe for concurrent use.
type Controls struct {
	// DynamoDB is set before any client connects.
	DynamoDB Endpoint

	log     atomic.Pointer[activity.Log]
	db      *statement.Database
	options Options

	mu sync.Mutex
	faults
	random *rand.Rand
}

// Options say which of the clients' writing commits fail with OC000.
type Options struct {
	// ConflictRate is a share of them, from 0 to 1. Seed decides which.
	ConflictRate float64
	Seed         uint64
	// ConflictOnce fails the first commit of each distinct transaction.
	ConflictOnce bool
}

// Endpoint is what the controls ask of a DynamoDB endpoint.
type Endpoint interface {
	HoldLag()
	ReleaseLag()
	// Restart forgets all that is not stored, and holds requests back until resume.
	Restart() (resume func())
}

// NewControls returns the controls of a database.
func NewControls(db *statement.Database, options Options) *Controls {
	c := &Controls{db: db, options: options, random: rand.New(rand.NewPCG(options.Seed, 0))}
	c.log.Store(new(activity.Log))
	return c
}

// Log returns the record of what the database's clients have done.
func (c *Controls) Log() *activity.Log { return c.log.Load() }

// Restart cancels the faults that a test has asked for, and begins a new log.
func (c *Controls) Restart() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.faults = faults{}
	c.log.Store(new(activity.Log))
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
