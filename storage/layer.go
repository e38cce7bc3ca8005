package storage

import (
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/dsql-local/dsql-local/internal/budget"
)

// layer is an engine that keeps its changes in memory, over a snapshot of
// another engine.
type layer struct {
	origin, current *layerState
	// users counts the layers over one snapshot: this one and its forks.
	users   *atomic.Int64
	base    Snapshot
	tracker *budget.Tracker
}

// layerState is a snapshot of a layer.
type layerState struct {
	overlay
	// lens has the length of each of the overlay's sets.
	lens []int
}

// Layer returns an engine in memory that starts from a snapshot, and owns it. It
// is how an engine that cannot copy itself forks. Reads of the snapshot after
// its release must fail, not crash.
func Layer(base Snapshot) Engine {
	l := &layer{current: &layerState{overlay: overlay{under: base}}, users: new(atomic.Int64), base: base}
	l.origin = l.current
	l.users.Add(1)
	return l
}

func (s *layerState) index(space Space) int {
	return slices.IndexFunc(s.sets, func(w writeSet) bool { return w.space == space })
}

func (s *layerState) Len(space Space) int {
	if i := s.index(space); i >= 0 {
		return s.lens[i]
	}
	return s.under.Len(space)
}

func (s *layerState) Release() {}

func (l *layer) Snapshot() Snapshot { return l.current }
func (l *layer) Reset()             { l.current = l.origin }
func (l *layer) Sync() error        { return nil }

func (l *layer) SetTracker(t *budget.Tracker) { l.tracker = t }

// tracked returns a copy of a write, in one string that stands for its entry's memory.
func tracked(t *budget.Tracker, w Write) Write {
	const treeOverhead = 80
	both := strings.Join([]string{w.Key, w.Value}, "")
	t.Track(both, treeOverhead)
	return Write{Key: both[:len(w.Key)], Value: both[len(w.Key):], Delete: w.Delete}
}

func (l *layer) Apply(batch Batch) error {
	old := l.current
	next := &layerState{overlay{old.under, slices.Clone(old.sets)}, slices.Clone(old.lens)}
	for _, change := range batch {
		i := next.writable(change)
		for w := range change.Writes {
			if err := next.write(i, tracked(l.tracker, w)); err != nil {
				return err
			}
		}
	}
	l.current = next
	return nil
}

// writable returns the index of a set for a change's writes that no other state shares.
func (s *layerState) writable(change SpaceChange) int {
	i := s.index(change.Space)
	if i < 0 {
		i = len(s.sets)
		s.sets = append(s.sets, writeSet{space: change.Space, entries: newEntries()})
		s.lens = append(s.lens, s.under.Len(change.Space))
	}
	switch set := &s.sets[i]; {
	case change.Attach != nil:
		*set = change.Attach.(*layerStaging).writeSet
		set.space, s.lens[i] = change.Space, set.entries.Len()
	case change.Clear:
		*set, s.lens[i] = clearedSet(change.Space), 0
	default:
		// Copy writes to its receiver, which forks may be copying too.
		header := *set.entries
		set.entries = header.Copy()
	}
	return i
}

func (s *layerState) write(i int, w Write) error {
	_, had, err := s.Get(s.sets[i].space, w.Key)
	if had {
		s.lens[i]--
	}
	if !w.Delete {
		s.lens[i]++
	}
	s.sets[i].write(w)
	return err
}

func (l *layer) Fork(from Snapshot) (Engine, error) {
	l.users.Add(1)
	return &layer{origin: from.(*layerState), current: from.(*layerState), users: l.users, base: l.base}, nil
}

func (l *layer) Close() error {
	if l.users.Add(-1) == 0 {
		l.base.Release()
	}
	return nil
}

type layerStaging struct {
	writeSet
	tracker *budget.Tracker
}

func (l *layer) Stage() Staging    { return &layerStaging{clearedSet(0), l.tracker} }
func (l *layer) RunBytes() int     { return math.MaxInt }
func (l *layer) ReadsCopies() bool { return true }

func (s *layerStaging) Load(key, value string) error { return s.Write(Write{Key: key, Value: value}) }
func (s *layerStaging) Discard()                     {}

func (s *layerStaging) Write(w Write) error {
	s.write(tracked(s.tracker, w))
	return nil
}
