package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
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

func (c *Conn) repeat(ctx context.Context, mayPass func(error) bool, attempt func() error) error {
	return Retrier{Timeout: c.options.RetryTimeout, FirstPause: 5 * time.Millisecond, MayPass: mayPass, OnRetry: func() { c.Retries++ }}.Run(ctx, attempt)
}

// Retrier repeats an attempt after ever longer pauses.
type Retrier struct {
	// Timeout counts from the first failure, so that an attempt that is slower than
	// that still gets another.
	Timeout, FirstPause time.Duration
	// MayPass reports whether a failed attempt could succeed later.
	MayPass func(error) bool
	OnRetry func()
	// Successes, if set, counts those of others at the same work. Each starts the timeout again.
	Successes *atomic.Int64
}

// Run makes attempts until one succeeds, one fails for good, or the time is up.
func (r Retrier) Run(ctx context.Context, attempt func() error) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.Multiplier, pauses.MaxInterval = r.FirstPause, 2, 2*time.Second
	var deadline time.Time
	successes, seen := cmp.Or(r.Successes, new(atomic.Int64)), int64(0)
	for {
		err := attempt()
		switch {
		case err != nil && ctx.Err() != nil:
			return ctx.Err()
		case err == nil || !r.MayPass(err):
			return err
		case deadline.IsZero() || seen != successes.Load():
			seen, deadline = successes.Load(), time.Now().Add(r.Timeout)
		case time.Now().After(deadline):
			return fmt.Errorf("still failing after --retry-timeout of %v: %w", r.Timeout, err)
		}
		r.OnRetry()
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
