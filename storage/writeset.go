package storage

import "github.com/tidwall/btree"

// writeSetDegree is small because each statement's view freezes the tree, and
// the next write then copies a path of it.
const writeSetDegree = 8

type operation uint8

const (
	opLock operation = iota // a claim alone
	opPut
	opDelete
)

type entry struct {
	value  string
	mark   Mark // of the last put or delete
	op     operation
	intent Intent
}

// writeSet is what one transaction does to one space.
type writeSet struct {
	space   Space
	entries *btree.Map[string, entry]
	// keyBytes sums the lengths of the keys that have been added.
	keyBytes int
	// greatest is the greatest of them. Bulk writes ascend, and need no search beyond it.
	greatest string
	// claims and changes say whether any entry has an intent, or is a write.
	claims, changes bool
	// cleared hides every key of the snapshot.
	cleared bool
}

func clearedSet(space Space) writeSet {
	return writeSet{space: space, entries: newEntries(), changes: true, cleared: true}
}

// write makes a change that claims nothing.
func (w *writeSet) write(write Write) {
	switch {
	case !write.Delete:
		w.add(write.Key, entry{value: write.Value, op: opPut})
	case w.cleared:
		w.entries.Delete(write.Key)
	default:
		w.add(write.Key, entry{op: opDelete})
	}
}

// entryOverhead estimates the memory of an entry beyond its key and its value. It
// covers what the layers above note of the same write.
const entryOverhead = 96

// add returns by how many bytes the set has grown.
func (w *writeSet) add(key string, e entry) int {
	w.claims = w.claims || e.intent != NoIntent
	w.changes = w.changes || e.op != opLock
	old, had := w.set(key, e)
	if !had {
		w.keyBytes += len(key)
		return entryOverhead + len(key) + len(e.value)
	}
	merged := e
	if e.op == opLock {
		merged = old
	}
	merged.intent = max(old.intent, e.intent)
	if merged != e {
		w.entries.Set(key, merged)
	}
	return len(e.value)
}

func (w *writeSet) set(key string, e entry) (old entry, had bool) {
	if key <= w.greatest {
		return w.entries.Set(key, e)
	}
	w.greatest = key
	return w.entries.Load(key, e)
}

// get returns a key's entry, or the zero one.
func (w *writeSet) get(key string) (e entry) {
	if key <= w.greatest {
		e, _ = w.entries.Get(key)
	}
	return e
}

// writes yields the puts and deletes in key order.
func (w *writeSet) writes(yield func(Write) bool) {
	w.entries.Scan(func(key string, e entry) bool {
		return e.op == opLock || yield(Write{Key: key, Value: e.value, Delete: e.op == opDelete})
	})
}

// next returns the first write of r, in r's direction.
func (w *writeSet) next(r Range) (found Write, ok bool) {
	visit := func(key string, e entry) bool {
		if r.End != "" && key >= r.End {
			return r.Reverse
		}
		if key < r.Start {
			return false
		}
		if e.op != opLock {
			found, ok = Write{Key: key, Value: e.value, Delete: e.op == opDelete}, true
		}
		return !ok
	}
	switch {
	case !r.Reverse:
		w.entries.Ascend(r.Start, visit)
	case r.End == "":
		w.entries.Reverse(visit)
	default:
		w.entries.Descend(r.End, visit)
	}
	return found, ok
}

// after returns the write of r that follows key, in r's direction.
func (w *writeSet) after(key string, r Range) (Write, bool) {
	switch {
	case !r.Reverse:
		r.Start = key + "\x00"
	case key == "":
		return Write{}, false
	default:
		r.End = key
	}
	return w.next(r)
}

// writeSets holds a write set for each space that a transaction touched. There
// are few, so a search beats a map.
type writeSets []writeSet

func (ws writeSets) find(space Space) *writeSet {
	for i := range ws {
		if ws[i].space == space {
			return &ws[i]
		}
	}
	return nil
}

// open returns a space's write set, which it adds if there is none.
func (ws *writeSets) open(space Space) *writeSet {
	if w := ws.find(space); w != nil {
		return w
	}
	*ws = append(*ws, writeSet{space: space, entries: newEntries()})
	return &(*ws)[len(*ws)-1]
}
