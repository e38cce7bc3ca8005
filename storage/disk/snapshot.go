package disk

import (
	"errors"
	"strings"

	"github.com/cockroachdb/pebble/v2"

	"github.com/dsql-local/dsql-local/storage"
	"github.com/dsql-local/dsql-local/storage/internal/spacemap"
)

// snapshot is an immutable state. Reading one that was released, or whose engine
// was closed, fails with storage.ErrClosed.
type snapshot struct {
	engine *Engine
	data   *pebble.Snapshot
	spaces *spacemap.Map[contents]
	// number is its place among the snapshots, and lastArea the newest area then.
	number   uint64
	lastArea area
	// refs counts the store, forks, and reads under way. The engine's lock guards it.
	refs int
}

// Snapshot implements [storage.Engine].
func (e *Engine) Snapshot() storage.Snapshot {
	s := &snapshot{engine: e, spaces: e.spaces}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.ctx.Err() == nil {
		s.data, s.refs = e.db.NewSnapshot(), 1
		e.taken++
		s.number, s.lastArea = e.taken, area(e.lastArea.Load())
		e.open[s] = struct{}{}
	}
	return s
}

// Fork implements [storage.Engine]. The fork's own changes live in memory.
func (e *Engine) Fork(from storage.Snapshot) (storage.Engine, error) {
	s := from.(*snapshot)
	if err := s.enter(); err != nil {
		return nil, err
	}
	e.busy.Done()
	return storage.Layer(s), nil
}

// enter keeps the snapshot and its engine open until leave.
func (s *snapshot) enter() error {
	e := s.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	if s.refs == 0 || e.ctx.Err() != nil {
		return storage.ErrClosed
	}
	s.refs++
	e.busy.Add(1)
	return nil
}

func (s *snapshot) leave() {
	s.Release()
	s.engine.busy.Done()
}

func (s *snapshot) Release() {
	e := s.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	s.refs--
	if s.refs == 0 && e.ctx.Err() == nil {
		delete(e.open, s)
		_ = s.data.Close() // never fails
	}
}

func (s *snapshot) Len(space storage.Space) int { return s.spaces.Get(space).len }

func (s *snapshot) Get(space storage.Space, key string) (string, bool, error) {
	c := s.spaces.Get(space)
	if c.len == 0 {
		return "", false, nil
	}
	if err := s.enter(); err != nil {
		return "", false, err
	}
	defer s.leave()
	slot := s.engine.recent.slot(c.area, key)
	if r, known := slot.recall(s.number, c.area, key); known {
		return r.value, r.found, nil
	}
	r, err := s.search(c.area, key)
	if err != nil {
		return "", false, err
	}
	slot.remember(s.number, r)
	return r.value, r.found, nil
}

func (s *snapshot) search(a area, key string) (read, error) {
	value, closer, err := s.data.Get(a.key(key))
	if errors.Is(err, pebble.ErrNotFound) {
		return read{area: a, key: key}, nil
	} else if err != nil {
		return read{}, err
	}
	r := read{a, key, string(value), true}
	return r, closer.Close()
}

func (s *snapshot) Scan(space storage.Space, r storage.Range, yield func(key, value string) error) (err error) {
	c := s.spaces.Get(space)
	if c.len == 0 || r.End != "" && r.Start >= r.End {
		return nil
	}
	if err := s.enter(); err != nil {
		return err
	}
	defer s.leave()
	bounds := pebble.IterOptions{LowerBound: c.area.key(r.Start), UpperBound: c.area.end()}
	if r.End != "" {
		bounds.UpperBound = c.area.key(r.End)
	}
	it, err := s.data.NewIter(&bounds)
	if err != nil {
		return err
	}
	defer func() {
		if failure := it.Close(); err == nil {
			err = failure
		}
	}()
	first, next := it.First, it.Next
	if r.Reverse {
		first, next = it.Last, it.Prev
	}
	var kept slab
	for ok := first(); ok; ok = next() {
		value, err := it.ValueAndErr()
		if err == nil {
			err = yield(kept.add(it.Key()[prefixLen:]), kept.add(value))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// slabBytes bounds what one row that a reader keeps can pin.
const slabBytes = 4 << 10

// slab turns an iterator's buffers into strings, with few allocations.
type slab struct{ strings.Builder }

func (s *slab) add(b []byte) string {
	if len(b) > slabBytes {
		return string(b) // In a slab, the next key could share its memory, and pin it.
	}
	if s.Cap()-s.Len() < len(b) {
		size := max(len(b), min(2*s.Cap(), slabBytes), 128)
		s.Reset()
		s.Grow(size)
	}
	s.Write(b)
	return s.String()[s.Len()-len(b):]
}
