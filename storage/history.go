package storage

import (
	"iter"
	"sync/atomic"
)

// record is one commit in the history, which is a list linked from older to
// newer. Only snapshots point into it, so the garbage collector frees a record
// as soon as no open transaction began before it, and beginning a transaction
// registers nothing. A record is immutable once linked, so the list is read
// without the commit lock.
type record struct {
	sets writeSets
	next atomic.Pointer[record]
}

// later yields the commits after r, up to the newest at the time that it gets there.
func (r *record) later(yield func(*record) bool) {
	for next := r.next.Load(); next != nil && yield(next); {
		next = next.next.Load()
	}
}

// Changes yields the writes to a space that others have committed since the
// transaction's snapshot, oldest commit first. Attaching and dropping a space
// write no keys.
func (t *Txn) Changes(space Space) iter.Seq[Write] {
	return func(yield func(Write) bool) {
		for r := range t.base.commit.later {
			w := r.sets.find(space)
			if w == nil {
				continue
			}
			for write := range w.writes {
				if !yield(write) {
					return
				}
			}
		}
	}
}
