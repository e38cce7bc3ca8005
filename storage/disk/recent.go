package disk

import (
	"hash/maphash"
	"strings"
	"sync"
)

const (
	recentSlots = 256
	// maxRecentBytes bounds a key and its value.
	maxRecentBytes = 1 << 10
)

// recent remembers the latest reads. An UPDATE reads its row twice, and its commit
// looks for it again, which would be three searches of Pebble's levels.
type recent struct {
	seed  maphash.Seed
	slots [recentSlots]slot
}

// slot holds the last read of the keys that hash to it. None of those keys has
// changed from the snapshot numbered since on, so the read holds for all such snapshots.
type slot struct {
	mu    sync.Mutex
	since uint64
	read
}

// read is the outcome of looking for a key. The zero read, of no area, stands for none.
type read struct {
	area       area
	key, value string
	found      bool
}

func (r *recent) slot(a area, key string) *slot {
	return &r.slots[(maphash.String(r.seed, key)+uint64(a))%recentSlots]
}

func (s *slot) recall(snapshot uint64, a area, key string) (_ read, known bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.read, snapshot >= s.since && s.area == a && s.key == key
}

func (s *slot) remember(snapshot uint64, r read) {
	if len(r.key)+len(r.value) > maxRecentBytes {
		return
	}
	r.key = strings.Clone(r.key)
	s.mu.Lock()
	defer s.mu.Unlock()
	if snapshot >= s.since {
		s.read = r
	}
}

// change precedes a write of a key, which the given snapshot will be the first to
// see. It reports whether the key exists now, if that is known.
func (s *slot) change(snapshot uint64, a area, key string) (found, known bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	found, known = s.found, s.area == a && s.key == key
	s.since, s.read = max(s.since, snapshot), read{}
	return found, known
}
