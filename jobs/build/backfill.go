package build

import (
	"context"
	"errors"
	"runtime"

	"github.com/dsql-local/dsql-local/storage"
)

// ErrDuplicate reports that a unique index holds a key twice.
var ErrDuplicate = errors.New("build: duplicate key")

// The points that a build tells its [Monitor] of.
const (
	// PointSnapshot: the backfill has its snapshot, and has read nothing yet.
	PointSnapshot = "backfill-snapshot"
	// PointStaged: the entries are ready, and no reader or writer sees them yet.
	PointStaged = "backfill-staged"
	// PointValidated: validation has found no duplicate in its snapshot.
	PointValidated = "validated"
)

// Monitor follows a build; *jobs.Work is one.
type Monitor interface {
	// At marks a point. An error stops the build.
	At(point string) error
	// Memory returns how many bytes the build may sort at a time.
	Memory() int
	// Expect and Advance count rows. Advance is called concurrently.
	Expect(total int)
	Advance(rows int)
}

// reportEvery is how many keys a loop handles between looks at its context.
const reportEvery = 4096

// Backfill computes the entries of all rows in txn's snapshot, on every core, and
// attaches them to txn, whose commit publishes them. The snapshot must be from
// after the commit that made writers maintain the index. The caller adds a check
// that the index still exists.
func Backfill(ctx context.Context, txn *storage.Txn, x Index, m Monitor) error {
	if err := m.At(PointSnapshot); err != nil {
		return err
	}
	source, err := newSource(txn.View(), x, m)
	if err != nil {
		return err
	}
	// A table need not fit in the build's memory: each run of it is sorted by itself.
	for !source.done {
		entries, err := source.encodeRun(ctx, min(txn.RunBytes(), m.Memory()))
		if err != nil {
			return err
		}
		if err := entries.sort(ctx); err != nil {
			return err
		}
		if err := awaitRoom(ctx, txn, int(source.held.Load())); err != nil {
			return err
		}
		if err := txn.Attach(x.Entries, entries.shares(ctx)...); err != nil {
			return err
		}
		// A cancelled stream ends early, and must not be published.
		if err := context.Cause(ctx); err != nil {
			return err
		}
	}
	return m.At(PointStaged)
}

// awaitRoom waits until the store can take a run of entries.
func awaitRoom(ctx context.Context, txn *storage.Txn, bytes int) error {
	if bytes == 0 {
		return nil
	}
	return txn.Budget().AwaitRoom(ctx, bytes)
}

// Validate returns [ErrDuplicate] if a unique index holds one. The snapshot must
// be from after the backfill's commit.
func Validate(ctx context.Context, from storage.Reader, index storage.Space, m Monitor) error {
	m.Expect(from.Len(index))
	err := eachDuplicate(ctx, from, index, m.Advance, func(Duplicate) error { return ErrDuplicate })
	if err != nil {
		return err
	}
	return m.At(PointValidated)
}

// breathe lets clients' goroutines run. A build keeps every core busy, and they
// would otherwise wait for it to be preempted, for 10 ms at a time.
func breathe(ctx context.Context) error {
	runtime.Gosched()
	return context.Cause(ctx)
}
