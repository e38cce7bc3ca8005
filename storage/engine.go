package storage

import (
	"iter"

	"github.com/dsql-local/dsql-local/internal/budget"
)

// Engine holds the bytes. It knows nothing of transactions: a [Store] decides
// what commits, and hands the engine one batch at a time.
type Engine interface {
	// Snapshot returns the state after the last Apply.
	Snapshot() Snapshot
	// Apply makes all of a batch's changes or none, and need not make them
	// durable. Calls of Apply and Snapshot never overlap.
	Apply(Batch) error
	// Sync returns once every batch applied before the call is durable. It is
	// called concurrently, outside the commit lock, so commits can share a sync.
	Sync() error
	// Stage starts the contents of a space that no snapshot sees yet.
	Stage() Staging
	// RunBytes is how many bytes a caller should gather and sort, at most, before
	// it loads them into a staging.
	RunBytes() int
	// Fork returns an independent engine that starts from one of this engine's
	// snapshots.
	Fork(Snapshot) (Engine, error)
	// SetTracker names the tracker of the keys and values that are stored in memory
	// from now on.
	SetTracker(*budget.Tracker)
	// ReadsCopies reports whether reads return copies, which that tracker does not count.
	// A part of one keeps all of it alive, and perhaps its neighbours.
	ReadsCopies() bool
	// Close frees the engine, and any snapshot that is still open.
	Close() error
}

// Resetter is an engine that can go back to the state in which it was made, as
// every fork can. Reset never overlaps Apply or Snapshot.
type Resetter interface{ Reset() }

// Snapshot is an immutable state of an engine, safe for concurrent use.
type Snapshot interface {
	Reader
	// Release frees the snapshot. It is called once, after the last read.
	Release()
}

// Staging is the future contents of a space. One goroutine uses it at a time.
type Staging interface {
	// Load adds a key that is not there yet. Ascending keys are the fast case.
	Load(key, value string) error
	// Write changes any key. It follows the last Load.
	Write(Write) error
	// Discard frees contents that will never be attached.
	Discard()
}

// ParallelStaging is a staging that several cores can fill.
type ParallelStaging interface {
	// LoadFirst takes the place of the first calls of Load. The keys ascend within
	// each share, and from one share to the next.
	LoadFirst(shares []iter.Seq2[string, string])
}

// Batch is the changes of one commit. Each space appears at most once.
type Batch []SpaceChange

// SpaceChange is what one commit does to one space, in the order of its fields.
type SpaceChange struct {
	Space Space
	// Clear removes every key.
	Clear bool
	// Attach, unless nil, replaces the contents. The engine then owns it.
	Attach Staging
	// Writes come in ascending order of their keys.
	Writes iter.Seq[Write]
}

// Write sets or deletes one key. Deleting an absent key does nothing.
type Write struct {
	Key, Value string
	Delete     bool
}
