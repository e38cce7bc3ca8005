// Package memory is the storage engine that keeps everything in memory, in one
// copy-on-write B-tree for each space. A snapshot or a fork shares every node
// with its source, and so costs the same whatever the data's size.
package memory

import (
	"math"

	"github.com/tidwall/btree"

	"github.com/dsql-local/dsql-local/storage"
	"github.com/dsql-local/dsql-local/storage/internal/spacemap"
)

// A commit copies one path of each tree that it changes, so narrow nodes make
// commits cheap, and wide ones reads.
const keyDegree = 16

type tree = btree.Map[string, string]

// thaw returns a writable copy of a tree that snapshots share. Copy also writes
// to its receiver, to keep later changes of that from showing in the copy. A
// shared tree never changes but is read concurrently, so the write goes to a
// throwaway header.
func thaw(shared *tree) *tree {
	header := *shared
	return header.Copy()
}

type engine struct {
	current snapshot
}

// New returns an empty engine.
func New() storage.Engine {
	return &engine{snapshot{new(spacemap.Map[*tree])}}
}

func (e *engine) Snapshot() storage.Snapshot { return e.current }

func (e *engine) Apply(batch storage.Batch) error {
	if len(batch) == 0 {
		return nil
	}
	spaces := *e.current.spaces
	for _, change := range batch {
		keys := e.writable(change)
		for w := range change.Writes {
			if w.Delete {
				keys.Delete(w.Key)
			} else {
				keys.Set(w.Key, w.Value)
			}
		}
		if keys.Len() == 0 {
			keys = nil
		}
		spaces.Set(change.Space, keys)
	}
	e.current = snapshot{&spaces}
	return nil
}

// writable returns the tree that a change's writes go to.
func (e *engine) writable(change storage.SpaceChange) *tree {
	if change.Attach != nil {
		return change.Attach.(staging).keys
	}
	if keys := e.current.spaces.Get(change.Space); keys != nil && !change.Clear {
		return thaw(keys)
	}
	return btree.NewMap[string, string](keyDegree)
}

func (e *engine) RunBytes() int { return math.MaxInt }
func (e *engine) Sync() error   { return nil }
func (e *engine) Close() error  { return nil }

func (e *engine) Stage() storage.Staging {
	return staging{btree.NewMap[string, string](keyDegree)}
}

func (e *engine) Fork(from storage.Snapshot) (storage.Engine, error) {
	return &engine{from.(snapshot)}, nil
}

type staging struct {
	keys *tree
}

func (s staging) Load(key, value string) error {
	s.keys.Load(key, value)
	return nil
}

func (s staging) Write(w storage.Write) error {
	if w.Delete {
		s.keys.Delete(w.Key)
	} else {
		s.keys.Set(w.Key, w.Value)
	}
	return nil
}

func (s staging) Discard() {}
