package sql

import (
	"math"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// DSQL's limits on time, all on the database's clock.
const (
	maxTransactionAge = rules.MaxTransactionSeconds * time.Second
	maxConnectionAge  = rules.MaxConnectionSeconds * time.Second
	// MaxSilence is the age at which a transaction block ends though its client
	// says nothing. No block that begins now has a [Conn.Deadline] nearer than that.
	MaxSilence = maxTransactionAge + 15*time.Second
)

// Clock returns the clock of the connection's database.
func (c *Conn) Clock() *jobs.Clock { return c.db.clock }

// Deadline returns the time from which [Conn.Expired] holds for a connection that
// waits for its client.
func (c *Conn) Deadline() time.Time {
	if c.loading() {
		return time.Unix(0, math.MaxInt64)
	}
	deadline := c.opened.Add(maxConnectionAge)
	if end := c.began.Add(MaxSilence); (c.txn != nil || c.status != idle) && end.Before(deadline) {
		return end
	}
	return deadline
}

// Expired reports whether a connection has waited for its client past a limit,
// and must be closed. It returns the errors to send first, if there are any.
func (c *Conn) Expired() (expired bool, last []*pgerr.Error) {
	switch now := c.db.clock.Now(); {
	case c.loading():
	case c.txn != nil && now.Sub(c.began) > maxTransactionAge:
		lost := pgerr.New(pgerrcode.ProtocolViolation, "terminating connection because protocol synchronization was lost")
		lost.Severity = "FATAL"
		return true, []*pgerr.Error{tooOld(now.Sub(c.began)), lost}
	case c.status == failed && now.Sub(c.began) >= MaxSilence:
		timeout := rules.IdleFailedBlock.Err()
		timeout.Severity = "FATAL"
		return true, []*pgerr.Error{timeout}
	case now.Sub(c.opened) >= maxConnectionAge:
		return true, nil
	}
	return false, nil
}

// checkAge fails a statement that has ended in a transaction past its limit.
func (c *Conn) checkAge() error {
	if c.movedClock {
		c.movedClock = false
		return nil
	}
	if c.txn == nil || c.began.IsZero() || c.loading() {
		return nil
	}
	if age := c.db.clock.Now().Sub(c.began); age > maxTransactionAge {
		return tooOld(age)
	}
	return nil
}

func tooOld(age time.Duration) *pgerr.Error {
	return rules.TransactionAge.Err().WithDetail("Current transaction age %ds exceeds 300s", age/time.Second)
}

// forgiveClockMove is for a statement that has moved the clock. That ages neither
// the statement nor its connection, only a block around it.
func (c *Conn) forgiveClockMove(d time.Duration) {
	c.opened, c.movedClock = c.opened.Add(d), true
	if c.status == idle {
		c.began = c.began.Add(d)
	}
}
