package storage

import "sync/atomic"

// Pin is a counted hold on a snapshot. Unlike a transaction it keeps no history
// of later commits, so it may stay for long. It is safe for concurrent use.
type Pin struct {
	snapshot Snapshot
	refs     atomic.Int64
}

// Pin returns a hold on the transaction's snapshot, which outlasts the
// transaction. The caller must release it before the store closes.
func (t *Txn) Pin() *Pin { return t.base.Retain() }

// Reader returns the snapshot, which is valid until the hold is released.
func (p *Pin) Reader() Reader { return p.snapshot }

// Retain adds a hold to one that the caller has, and returns p.
func (p *Pin) Retain() *Pin {
	p.refs.Add(1)
	return p
}

// Release gives up one hold.
func (p *Pin) Release() {
	if p.refs.Add(-1) == 0 {
		p.snapshot.Release()
	}
}
