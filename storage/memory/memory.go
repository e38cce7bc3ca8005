// Package memory is the storage engine that keeps everything in memory, in one
// immutable B+tree for each space. A snapshot or a fork shares every node with
// its source, and so costs the same whatever the data's size.
package memory

import (
	"math"
	"slices"
	"sync"

	"github.com/dsql-local/dsql-local/internal/budget"
	"github.com/dsql-local/dsql-local/storage"
	"github.com/dsql-local/dsql-local/storage/internal/spacemap"
)

type engine struct {
	origin, current snapshot
	tracker         *budget.Tracker
}

// mergers keeps their scratch between commits. An idle fork holds none.
var mergers = sync.Pool{New: func() any { return new(merger) }}

// A bulk load is merged so many writes at a time, which bounds the scratch, and what
// is larger than maxPooledBytes stays out of the pool.
const (
	mergedWrites   = 16 << 10
	maxPooledBytes = 16 << 20
)

// New returns an empty engine.
func New() storage.Engine {
	empty := snapshot{new(spacemap.Map[tree])}
	return &engine{empty, empty, new(budget.Tracker)}
}

func (e *engine) SetTracker(t *budget.Tracker) { e.tracker = t }

func (e *engine) Snapshot() storage.Snapshot { return e.current }

// parallelWrites is how many writes to a space are worth a goroutine.
const parallelWrites = 256

func (e *engine) Apply(batch storage.Batch) error {
	if len(batch) == 0 {
		return nil
	}
	spaces, trees := *e.current.spaces, make([]tree, len(batch))
	var merging sync.WaitGroup
	for i, change := range batch {
		switch {
		case change.Attach != nil:
			trees[i] = change.Attach.(*staging).flush()
		case !change.Clear:
			trees[i] = spaces.Get(change.Space)
		}
		m := mergers.Get().(*merger)
		m.tracker, m.writes = e.tracker, slices.AppendSeq(m.writes, change.Writes)
		if len(m.writes) >= parallelWrites && i+1 < len(batch) {
			merging.Go(func() { m.finish(&trees[i]) })
		} else {
			m.finish(&trees[i])
		}
	}
	merging.Wait()
	for i, change := range batch {
		spaces.Set(change.Space, trees[i])
	}
	e.current = snapshot{&spaces}
	return nil
}

// finish makes the merger's own writes, and gives it back to the pool.
func (m *merger) finish(t *tree) {
	for writes := range slices.Chunk(m.writes, mergedWrites) {
		*t = m.apply(*t, writes)
	}
	m.tracker, m.writes = nil, slices.Delete(m.writes, 0, len(m.writes))
	if cap(m.draft.body) <= maxPooledBytes && cap(m.writes) <= 4*mergedWrites {
		mergers.Put(m)
	}
}

func (e *engine) RunBytes() int          { return math.MaxInt }
func (e *engine) ReadsCopies() bool      { return false }
func (e *engine) Reset()                 { e.current = e.origin }
func (e *engine) Sync() error            { return nil }
func (e *engine) Close() error           { return nil }
func (e *engine) Stage() storage.Staging { return &staging{merger: merger{tracker: e.tracker}} }

func (e *engine) Fork(from storage.Snapshot) (storage.Engine, error) {
	return &engine{from.(snapshot), from.(snapshot), e.tracker}, nil
}

// snapshot is an immutable state.
type snapshot struct {
	spaces *spacemap.Map[tree]
}

func (s snapshot) Get(space storage.Space, key string) (string, bool, error) {
	value, ok := s.spaces.Get(space).root.get(key)
	return value, ok, nil
}

func (s snapshot) Scan(space storage.Space, r storage.Range, yield func(key, value string) error) error {
	return s.spaces.Get(space).root.scan(r, yield)
}

func (s snapshot) Len(space storage.Space) int { return s.spaces.Get(space).len }

func (s snapshot) Release() {}
