package backfill

import (
	"context"
	"fmt"

	"github.com/dsql-local/dsql-local/internal/migrate/client"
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

// retry repeats an attempt as the client does, and shrinks the batch on the way.
// After a limit was exceeded, it makes the smaller attempt at once.
func (s *sweep) retry(ctx context.Context, attempt func() error) error {
	conflicts := 0
	return s.db.Retry(ctx, func() error {
		err := attempt()
		for ; client.ExceedsLimit(err); err = attempt() {
			if s.size.rows == 1 {
				return fmt.Errorf("even a batch of one row exceeds a limit: %w", err)
			}
			s.size.shrink(calmAfterLimit)
			s.db.Retries++
			s.db.Notify(fmt.Sprintf("shrinking the batch to %d: %v", s.size.rows, err))
		}
		if client.IsConflict(err) {
			conflicts++
			if conflicts >= conflictsToShrink {
				s.size.shrink(calmAfterConflicts)
			}
		}
		return err
	})
}
