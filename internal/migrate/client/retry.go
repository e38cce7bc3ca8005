package client

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
)

// DefaultRetryTimeout is the default of [Options.RetryTimeout].
const DefaultRetryTimeout = time.Minute

// Retry makes attempts on a live connection until one succeeds, one fails for
// good, or the time is up. An attempt must be safe to repeat after [ErrUnconfirmed].
func (c *Conn) Retry(ctx context.Context, attempt func() error) error {
	return c.repeat(ctx, c.mayPass, func() error {
		if c.Lost() {
			if err := c.reconnect(ctx); err != nil {
				return fmt.Errorf("reconnecting: %w", err)
			}
		}
		err := attempt()
		if c.Lost() && ctx.Err() == nil {
			c.Notify(fmt.Sprint("lost the connection: ", err))
		}
		return err
	})
}

// repeat counts the time from the first failure, so that an attempt that is
// slower than the timeout still gets another.
func (c *Conn) repeat(ctx context.Context, mayPass func(error) bool, attempt func() error) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.Multiplier, pauses.MaxInterval = 5*time.Millisecond, 2, 2*time.Second
	var deadline time.Time
	for {
		err := attempt()
		switch {
		case err != nil && ctx.Err() != nil:
			return ctx.Err()
		case err == nil || !mayPass(err):
			return err
		case deadline.IsZero():
			deadline = time.Now().Add(c.options.RetryTimeout)
		case time.Now().After(deadline):
			return fmt.Errorf("still failing after --retry-timeout of %v: %w", c.options.RetryTimeout, err)
		}
		c.Retries++
		if err := Sleep(ctx, pauses.NextBackOff()); err != nil {
			return err
		}
	}
}

// Sleep waits, unless ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// mayPass reports whether the same attempt could succeed later.
func (c *Conn) mayPass(err error) bool {
	if c.Lost() {
		return !c.borrowed && !isRefusal(err)
	}
	return IsConflict(err) || isUnavailable(err)
}

// IsConflict reports whether a transaction failed because of another.
func IsConflict(err error) bool {
	code := SQLState(err)
	return code == pgerrcode.SerializationFailure || code == pgerrcode.DeadlockDetected || code == pgerrcode.LockNotAvailable
}

// ExceedsLimit reports whether a smaller piece of the same work could succeed.
func ExceedsLimit(err error) bool {
	code := SQLState(err)
	return code == pgerrcode.ProgramLimitExceeded || code == pgerrcode.OutOfMemory
}

// isUnavailable recognises DSQL's passing failure, which only its message tells
// from an internal error. The connection survives it.
func isUnavailable(err error) bool {
	return SQLState(err) == pgerrcode.InternalError && Says(err, "server unavailable")
}

// isBusy recognises the answers with which DSQL asks a client to connect again:
// too many new connections, and a cluster that is waking up.
func isBusy(err error) bool {
	return SQLState(err) == pgerrcode.ConfigurationLimitExceeded || Says(err, "waking up cluster") || isUnavailable(err)
}

// isRefusal recognises a login that will not work later either. DSQL answers a
// wrong or expired token with 08006, the code of a broken connection.
func isRefusal(err error) bool {
	return pgerrcode.IsInvalidAuthorizationSpecification(SQLState(err)) || Says(err, "access denied") || errors.Is(err, errDSN)
}

// Says reports whether the message of the server's error holds a text.
func Says(err error, text string) bool {
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && strings.Contains(e.Message, text)
}
