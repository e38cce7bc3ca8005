package client

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgerrcode"
)

// Retry makes attempts on a live connection until one succeeds, one fails for
// good, or the time is up. An attempt must be safe to repeat after [ErrUnconfirmed].
func (c *Conn) Retry(ctx context.Context, attempt func() error) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.Multiplier, pauses.MaxInterval = 5*time.Millisecond, 2, 2*time.Second
	_, err := backoff.Retry(ctx, func() (none struct{}, err error) {
		err = c.try(ctx, attempt)
		if err != nil && (ctx.Err() != nil || !c.mayPass(err)) {
			return none, backoff.Permanent(err)
		}
		return none, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(c.options.RetryTimeout),
		backoff.WithNotify(func(error, time.Duration) { c.Retries++ }))
	switch {
	case err != nil && ctx.Err() != nil:
		return ctx.Err()
	case err != nil && c.mayPass(err):
		return fmt.Errorf("still failing after --retry-timeout of %v: %w", c.options.RetryTimeout, err)
	}
	return err
}

func (c *Conn) try(ctx context.Context, attempt func() error) (err error) {
	if c.Lost() {
		if c.PgConn, err = c.options.dial(ctx); err != nil {
			return fmt.Errorf("reconnecting: %w", err)
		}
	}
	err = attempt()
	if c.Lost() && ctx.Err() == nil {
		c.options.Notify(fmt.Sprint("lost the connection: ", err))
	}
	return err
}

// IsConflict reports whether a transaction failed because of another.
func IsConflict(err error) bool {
	code := SQLState(err)
	return code == pgerrcode.SerializationFailure || code == pgerrcode.DeadlockDetected || code == pgerrcode.LockNotAvailable
}

// mayPass reports whether the same attempt could succeed later. A refused
// password, such as a token that has expired, will not.
func (c *Conn) mayPass(err error) bool {
	refused := pgerrcode.IsInvalidAuthorizationSpecification(SQLState(err)) || errors.Is(err, errDSN)
	return IsConflict(err) || c.Lost() && !refused
}
