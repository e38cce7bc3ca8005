package sql

import (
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
	// forever outlasts any move of the clock, and still fits a time.Duration.
	forever = 120 * 365 * 24 * time.Hour
	// MaxSilence is the age at which a transaction block ends though its client
	// says nothing. No block that begins now has a [Conn.Deadline] nearer than that.
	MaxSilence   = maxTransactionAge + silenceGrace
	silenceGrace = 15 * time.Second
)

// errConnectionAge ends a procedure that would go on committing for ever.
var errConnectionAge = pgerr.New(pgerrcode.AdminShutdown, "terminating connection because it is older than %d minutes", maxConnectionAge/time.Minute)

// Clock returns the clock of the connection's database.
func (c *Conn) Clock() *jobs.Clock { return c.session.DB.Clock }

func (t *transaction) now() time.Duration { return t.session.DB.Clock.Elapsed() }

// Deadline returns the reading of [jobs.Clock.Elapsed] from which [Conn.Expired] holds
// for a connection that waits for its client.
func (c *Conn) Deadline() time.Duration {
	t := c.txn
	deadline := t.opened + t.limits.connectionAge
	if c.session.Txn == nil && t.status == idle {
		return deadline
	}
	return min(deadline, t.began+t.limits.transactionAge+silenceGrace)
}

// Expired reports whether a connection has waited for its client past a limit,
// and must be closed. It returns the errors to send first, if there are any.
func (c *Conn) Expired() (expired bool, last []*pgerr.Error) {
	t := c.txn
	switch now := c.Clock().Elapsed(); {
	case c.session.Txn != nil && now-t.began > t.limits.transactionAge:
		lost := pgerr.New(pgerrcode.ProtocolViolation, "terminating connection because protocol synchronization was lost")
		lost.Severity = "FATAL"
		return true, []*pgerr.Error{tooOld(now - t.began), lost}
	case t.status == failed && now-t.began >= t.limits.transactionAge+silenceGrace:
		timeout := rules.IdleFailedBlock.Err()
		timeout.Severity = "FATAL"
		return true, []*pgerr.Error{timeout}
	case now-t.opened >= t.limits.connectionAge:
		return true, nil
	}
	return false, nil
}

// CheckAge fails if the transaction is past its limit.
func (t *transaction) CheckAge() error {
	if t.movedClock {
		t.movedClock = false
		return nil
	}
	if age := t.now() - t.began; t.session.Txn != nil && age > t.limits.transactionAge {
		return tooOld(age)
	}
	return nil
}

func tooOld(age time.Duration) *pgerr.Error {
	return rules.TransactionAge.Err().WithDetail("Current transaction age %ds exceeds 300s", age/time.Second)
}

// ForgiveClockMove is for a statement that has moved the clock. That ages neither
// the statement nor its connection, only a block around it.
func (t *transaction) ForgiveClockMove(d time.Duration) {
	t.opened, t.movedClock = t.opened+d, true
	if t.status == idle {
		t.began += d
	}
}
