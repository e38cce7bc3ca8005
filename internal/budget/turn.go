package budget

import (
	"context"
	"time"
)

const (
	// retryEvery is how often a waiting build looks for room.
	retryEvery = 250 * time.Millisecond
	// patience is how many times in a row tracked memory alone must leave no room,
	// before a build gives up. Some of that is the values of running statements.
	patience = 12
)

// MaxTurn returns the most working memory that one build gets. All builds together
// get twice that, which fits in the eighth that large work leaves free.
func (b *Budget) MaxTurn() int { return b.limit / 16 }

// TakeTurn waits until a build may have so many bytes to work in, up to
// [Budget.MaxTurn]. Builds are served in the order of their calls.
func (b *Budget) TakeTurn(ctx context.Context, bytes int) (release func(), err error) {
	size := int64(bytes)
	if b.turns.Acquire(ctx, size) != nil {
		return nil, context.Cause(ctx)
	}
	if err := b.AwaitRoom(ctx, 0); err != nil {
		b.turns.Release(size)
		return nil, err
	}
	b.building.Add(size)
	b.reserved.Add(size)
	return func() {
		b.reserved.Add(-size)
		b.building.Add(-size)
		b.turns.Release(size)
	}, nil
}

// AwaitRoom waits until a build may add so many bytes to the stored data. It waits
// for statements and transactions to end, but fails if what is stored leaves no room.
// No build waits for another's working memory, so they cannot block each other.
func (b *Budget) AwaitRoom(ctx context.Context, bytes int) error {
	ceiling := b.largeCeiling() - bytes
	for full := 0; b.reserve(0, b.besideBuilds(ceiling)) != nil; {
		full++
		if b.Bytes() <= ceiling-b.limit/64 {
			full = 0
		}
		if full > patience {
			return b.shortage(bytes)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(retryEvery):
		}
	}
	return nil
}
