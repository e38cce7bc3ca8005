package emulator

import (
	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/activity"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// Fault is what becomes of a commit on purpose. The zero Fault lets it go ahead.
type Fault struct {
	Err *pgerr.Error
	// Applies says that the commit takes effect all the same.
	Applies bool
}

// faults are those that a test has asked for. Controls.mu guards them.
type faults struct {
	// commits counts those that have written. The ones after passing, up to failing,
	// meet the fault.
	commits, passing, failing int
	fault                     Fault
	// refusedConnections is how many more find the cluster waking up.
	refusedConnections int
}

// conflicts are the errors that a test can ask for, by DSQL's codes.
var conflicts = map[string]func() *pgerr.Error{"OC000": catalog.DataConflict, "OC001": catalog.SchemaConflict}

// NextFault returns the fault of the next commit that writes, which may be the first of its kind.
func (c *Controls) NextFault(isFirst bool) Fault {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.commits++
	switch {
	case c.passing < c.commits && c.commits <= c.failing:
		return c.fault
	case c.options.ConflictOnce && isFirst:
		return Fault{Err: catalog.DataConflict().WithHint("--conflict-once asked for this conflict.")}
	case c.options.ConflictRate > 0 && c.random.Float64() < c.options.ConflictRate:
		return Fault{Err: catalog.DataConflict().WithHint("--conflict-rate asked for this conflict.")}
	}
	return Fault{}
}

// Commits counts the attempts of clients to commit a write.
func (c *Controls) Commits() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.commits
}

// FailCommits makes n commits of clients that write fail with a conflict, OC000 or
// OC001, once so many have passed. It replaces what is left of an earlier fault.
func (c *Controls) FailCommits(after, n int, code string) error {
	conflict, ok := conflicts[code]
	if !ok {
		return pgerr.New(pgerrcode.InvalidParameterValue, `there is no conflict "%s"`, code).
			WithHint("Use OC000 for a conflict over data, or OC001 for one over the schema.")
	}
	return c.setFault(after, n, Fault{Err: conflict().WithHint("emulator.fail_commits asked for this conflict.")})
}

// InterruptCommits makes the next n such commits fail with "server unavailable",
// which leaves a client unsure of their outcome. It too replaces an earlier fault.
func (c *Controls) InterruptCommits(n int, applied bool) error {
	err := pgerr.New(pgerrcode.InternalError, activity.Unavailable).WithHint("emulator.interrupt_commits asked for this error.")
	return c.setFault(0, n, Fault{err, applied})
}

func (c *Controls) setFault(after, n int, fault Fault) error {
	if n < 0 {
		return pgerr.New(pgerrcode.InvalidParameterValue, "the number of commits must not be negative")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.passing, c.failing, c.fault = c.commits+after, c.commits+after+n, fault
	return nil
}

// FailConnections makes the next n connections find a cluster that is waking up.
func (c *Controls) FailConnections(n int) error {
	if n < 0 {
		return pgerr.New(pgerrcode.InvalidParameterValue, "the number of connections must not be negative")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.refusedConnections = n
	return nil
}

// NextConnectionFault returns the error of the next connection, or nil to let it in.
func (c *Controls) NextConnectionFault() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.refusedConnections == 0 {
		return nil
	}
	c.refusedConnections--
	return pgerr.New(pgerrcode.CannotConnectNow, "unable to accept connection, waking up cluster, please retry later").
		WithHint("emulator.fail_connections asked for this error.")
}
