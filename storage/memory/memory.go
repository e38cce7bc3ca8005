// Package memory is the storage engine that keeps everything in memory, in one
// immutable B+tree for each space. A snapshot or a fork shares every node with
// its source, and so costs the same whatever the data's size.
package memory

import (
	"math"
	"slices"
	"sync"

	"github.com/dsql-local/dsql-local/storage"
	"github.com/dsql-local/dsql-local/storage/internal/spacemap"
)

type engine struct {
	current snapshot
}

// mergers keeps their scratch between commits. An idle fork holds none.
var mergers = sync.Pool{New: func() any { return new(merger) }}

// New returns an empty engine.
func New() storage.Engine {
	return &engine{snapshot{new(spacemap.Map[tree])}}
}

func (e *engine) Snapshot() storage.Snapshot { return e.current }

func (e *engine) Apply(batch storage.Batch) error {
	if len(batch) == 0 {
		return nil
	}
	spaces, m := *e.current.spaces, mergers.Get().(*merger)
	for _, change := range batch {
		var t tree
		switch {
		case change.Attach != nil:
			t = change.Attach.(*staging).flush()
		case !change.Clear:
			t = spaces.Get(change.Space)
		}
		m.writes = slices.AppendSeq(m.writes[:0], change.Writes)
		spaces.Set(change.Space, m.apply(t, m.writes))
		clear(m.writes)
	}
	mergers.Put(m)
	e.current = snapshot{&spaces}
	return nil
}

func (e *engine) RunBytes() int          { return math.MaxInt }
func (e *engine) Sync() error            { return nil }
func (e *engine) Close() error           { return nil }
func (e *engine) Stage() storage.Staging { return new(staging) }

func (e *engine) Fork(from storage.Snapshot) (storage.Engine, error) {
	return &engine{from.(snapshot)}, nil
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
