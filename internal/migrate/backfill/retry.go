package backfill

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgerrcode"
)

const (
	// After so many conflicts in a row, a batch is likely too wide to get past
	// the application's writes.
	conflictsToShrink = 3
	// How many batches must succeed before the size doubles again. A limit is
	// likelier than contention to be met again.
	calmAfterConflicts = 4
	calmAfterLimit     = 32
)

// batchSize halves under trouble, and grows back once that has passed.
type batchSize struct{ rows, most, wait int }

func (b *batchSize) shrink(calm int) {
	b.rows, b.wait = max(1, b.rows/2), max(b.wait, calm)
}

func (b *batchSize) succeeded() {
	if b.wait > 0 {
		b.wait--
	} else {
		b.rows += min(b.rows, b.most-b.rows)
	}
}

// retry makes attempts on a live connection until one succeeds, one fails for
// good, or the time is up.
func (s *sweep) retry(ctx context.Context, attempt func() error) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.Multiplier, pauses.MaxInterval = 5*time.Millisecond, 2, 2*time.Second
	conflicts, passing := 0, false
	_, err := backoff.Retry(ctx, func() (none struct{}, err error) {
		if err = s.fitted(ctx, attempt); err == nil {
			return none, nil
		}
		if passing = ctx.Err() == nil && s.mayPass(err); !passing {
			return none, backoff.Permanent(err)
		}
		if isConflict(err) {
			if conflicts++; conflicts >= conflictsToShrink {
				s.size.shrink(calmAfterConflicts)
			}
		}
		return none, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(s.options.RetryTimeout),
		backoff.WithNotify(func(error, time.Duration) { s.result.Retries++ }))
	switch {
	case err != nil && ctx.Err() != nil:
		return ctx.Err()
	case err != nil && passing:
		return fmt.Errorf("still failing after --retry-timeout of %v: %w", s.options.RetryTimeout, err)
	}
	return err
}

// fitted makes an attempt, and at once makes smaller ones while it exceeds a limit.
func (s *sweep) fitted(ctx context.Context, attempt func() error) error {
	for {
		if s.db.lost() {
			if err := s.db.connect(ctx); err != nil {
				return fmt.Errorf("reconnecting: %w", err)
			}
		}
		err := attempt()
		if s.db.lost() && ctx.Err() == nil {
			s.notify("lost the connection: %v", err)
		}
		if code := sqlState(err); code != pgerrcode.ProgramLimitExceeded && code != pgerrcode.OutOfMemory {
			return err
		}
		if s.size.rows == 1 {
			return fmt.Errorf("even a batch of one row exceeds a limit: %w", err)
		}
		s.size.shrink(calmAfterLimit)
		s.result.Retries++
		s.notify("shrinking the batch to %d: %v", s.size.rows, err)
	}
}

func isConflict(err error) bool {
	code := sqlState(err)
	return code == pgerrcode.SerializationFailure || code == pgerrcode.DeadlockDetected || code == pgerrcode.LockNotAvailable
}

// mayPass reports whether the same attempt could succeed later. A refused
// password, such as a token that has expired, will not.
func (s *sweep) mayPass(err error) bool {
	refused := pgerrcode.IsInvalidAuthorizationSpecification(sqlState(err)) || errors.Is(err, errDSN)
	return isConflict(err) || s.db.lost() && !refused
}

func (s *sweep) notify(format string, args ...any) {
	if s.options.Notify != nil {
		s.options.Notify(fmt.Sprintf(format, args...))
	}
}
