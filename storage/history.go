package storage

import (
	"sync/atomic"
	"weak"
)

// record is one commit in the history, which is a list linked from older to
// newer. Only snapshots point into it, so the garbage collector frees a record
// as soon as no open transaction began before it, and beginning a transaction
// registers nothing. Only a record's link ever changes, so the list is read
// without the commit lock.
type record struct {
	sets writeSets
	next atomic.Pointer[record]
}

// The history is cut some 512 MiB behind the newest commit, so that a transaction
// left open cannot keep all of it alive. The other figures estimate its size.
const (
	stretchBytes  = 16 << 20
	keptStretches = 32
	setOverhead   = 256
	entryOverhead = 64
)

// lost follows the last record before a cut. A writer that reaches it cannot be
// checked, and so conflicts.
var lost = new(record)

// trail marks where each stretch of the history ends, without keeping it alive.
type trail struct {
	bytes int // since the last mark
	marks []weak.Pointer[record]
}

// extend notes the newest record, whose entries take so many bytes.
func (t *trail) extend(r *record, bytes int) {
	if t.bytes += bytes + setOverhead*(1+len(r.sets)); t.bytes < stretchBytes {
		return
	}
	t.bytes, t.marks = 0, append(t.marks, weak.Make(r))
	if len(t.marks) > keptStretches {
		if oldest := t.marks[0].Value(); oldest != nil {
			oldest.next.Store(lost)
		}
		t.marks = t.marks[1:]
	}
}

// later yields the commits after r, up to the newest at the time that it gets there.
func (r *record) later(yield func(*record) bool) {
	for next := r.next.Load(); next != nil && yield(next); {
		next = next.next.Load()
	}
}
