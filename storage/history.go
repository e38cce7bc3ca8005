package storage

import (
	"sort"
	"strings"
	"sync/atomic"
	"unsafe"
	"weak"

	"github.com/dsql-local/dsql-local/internal/budget"
)

// record is one commit in the history, which is a list linked from older to
// newer. Only snapshots point into it, so the garbage collector frees a record
// as soon as no open transaction began before it, and beginning a transaction
// registers nothing. Only a record's link ever changes, so the list is read
// without the commit lock.
type record struct {
	sets []keySet
	// label is that of the transaction; see [Txn.Watch].
	label any
	next  atomic.Pointer[record]
}

// keySet is what the history keeps of a write set. It has no values, and its keys
// are copies, so it keeps no old row alive.
type keySet struct {
	space                    Space
	claims, changes, cleared bool
	// keys holds the keys one after another, in ascending order.
	keys    string
	entries []keyEntry
}

// keyEntry packs, from the top, where a key ends in keys, a byte of its operation and
// a byte of its intent. A struct would double it.
type keyEntry uint64

func (e keyEntry) end() int       { return int(e >> 16) }
func (e keyEntry) op() operation  { return operation(e >> 8) }
func (e keyEntry) intent() Intent { return Intent(e) }

func newRecord(sets writeSets, label any) *record {
	r := &record{label: label, sets: make([]keySet, len(sets))}
	for i := range sets {
		w := &sets[i]
		var keys strings.Builder
		keys.Grow(w.keyBytes)
		entries := make([]keyEntry, 0, w.entries.Len())
		w.entries.Scan(func(key string, e entry) bool {
			keys.WriteString(key)
			entries = append(entries, keyEntry(keys.Len())<<16|keyEntry(e.op)<<8|keyEntry(e.intent))
			return true
		})
		r.sets[i] = keySet{w.space, w.claims, w.changes, w.cleared, keys.String(), entries}
	}
	return r
}

func (r *record) size() int {
	size := int(unsafe.Sizeof(*r))
	for _, set := range r.sets {
		size += int(unsafe.Sizeof(set)) + len(set.keys) + len(set.entries)*int(unsafe.Sizeof(keyEntry(0)))
	}
	return size
}

func (r *record) find(space Space) *keySet {
	for i := range r.sets {
		if r.sets[i].space == space {
			return &r.sets[i]
		}
	}
	return nil
}

// later yields the commits after r, up to the newest at the time that it gets there.
func (r *record) later(yield func(*record) bool) {
	for next := r.next.Load(); next != nil && yield(next); {
		next = next.next.Load()
	}
}

func (k *keySet) key(i int) string {
	start := 0
	if i > 0 {
		start = k.entries[i-1].end()
	}
	return k.keys[start:k.entries[i].end()]
}

// search returns the position of the first key that is not less than key.
func (k *keySet) search(key string) (i int, found bool) {
	return sort.Find(len(k.entries), func(i int) int { return strings.Compare(key, k.key(i)) })
}

// conflicts returns a key on which two sets do. It looks up the keys of the smaller
// set in the larger.
func (k *keySet) conflicts(w *writeSet) (on string, clash bool) {
	if !k.claims || !w.claims {
		return "", false
	}
	if len(k.entries) < w.entries.Len() {
		for i := 0; i < len(k.entries) && !clash; i++ {
			e, _ := w.entries.Get(k.key(i))
			on, clash = k.key(i), e.intent.conflicts(k.entries[i].intent())
		}
		return on, clash
	}
	w.entries.Scan(func(key string, e entry) bool {
		i, found := k.search(key)
		on, clash = key, found && e.intent.conflicts(k.entries[i].intent())
		return !clash
	})
	return on, clash
}

// The history is counted and cut in stretches. It is cut an eighth of the memory
// budget behind the newest commit, or maxHistoryBytes if that is less, so that a
// transaction left open cannot keep all of it alive.
const (
	stretchBytes    = 128 << 10
	maxHistoryBytes = 256 << 20
)

// lost follows the last record before a cut. A writer that reaches it cannot be
// checked, and so conflicts.
var lost = new(record)

// trail marks where each stretch of the history ends, without keeping it alive.
type trail struct {
	stretches []stretch
	// marked counts the bytes of those stretches, and unmarked the bytes after them.
	marked, unmarked int
}

type stretch struct {
	last  weak.Pointer[record]
	bytes int
}

// extend notes the newest record.
func (t *trail) extend(r *record, memory *budget.Budget) {
	t.unmarked += r.size()
	if t.unmarked < stretchBytes {
		return
	}
	// The last record of a stretch lives as long as any of the others.
	budget.Keep(memory, r, t.unmarked)
	t.stretches = append(t.stretches, stretch{weak.Make(r), t.unmarked})
	t.marked, t.unmarked = t.marked+t.unmarked, 0
	// A cut comes after the oldest stretch, so the others must fill the bound.
	for t.marked-t.stretches[0].bytes > min(memory.Limit()/8, maxHistoryBytes) {
		oldest := t.stretches[0]
		if last := oldest.last.Value(); last != nil {
			last.next.Store(lost)
		}
		t.marked, t.stretches = t.marked-oldest.bytes, t.stretches[1:]
	}
}
