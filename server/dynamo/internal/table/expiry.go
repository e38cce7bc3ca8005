package table

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/attr"
	"github.com/dsql-local/dsql-local/storage"
)

const (
	// expiryGrace is how long an item that is written after its time can still be read.
	expiryGrace = time.Second
	// oldestExpiry is how far in the past a time may be. DynamoDB ignores an older one.
	oldestExpiry = 5 * 365 * 24 * time.Hour
	// restFactor keeps sweeps of large tables to a small share of the server's time.
	restFactor  = 10
	expiryBatch = 1000
	never       = math.MaxInt64
)

// expirySchedule says when the tables with a time to live must next be swept. Its
// times are Unix milliseconds on the database's clock. Nothing of it is stored:
// the zero value is due at once, and that sweep finds the next time.
type expirySchedule struct {
	due atomic.Int64
	// sweeping is held during a sweep, so that no request overtakes it.
	sweeping sync.Mutex

	mu sync.Mutex
	// earliest is the first expiry that has been noted since the last sweep began.
	earliest  int64
	restUntil int64
	// spared has the end of the grace of each item that would otherwise expire sooner.
	spared map[itemID]int64
}

type itemID struct {
	space storage.Space
	key   string
}

func (s *expirySchedule) spare(id itemID, until int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.spared == nil {
		s.spared = map[itemID]int64{}
	}
	s.spared[id] = until
}

func (s *expirySchedule) sparedUntil(id itemID) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.spared[id]
}

func (s *expirySchedule) note(at int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.earliest = min(s.earliest, at)
	s.due.Store(min(s.due.Load(), max(at, s.restUntil)))
}

func (s *expirySchedule) beginSweep(now int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.spared, func(_ itemID, until int64) bool { return until <= now })
	s.earliest = never
}

func (s *expirySchedule) endSweep(restUntil int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.restUntil = restUntil
	s.due.Store(max(s.earliest, restUntil))
}

// expiry returns when an item expires, in Unix milliseconds, as judged at a time.
func (t *Table) expiry(item attr.Item, now time.Time) int64 {
	v := item.Get(t.TTLAttribute)
	if v.Type != attr.N {
		return never
	}
	seconds, err := strconv.ParseFloat(v.Data, 64)
	if err != nil || seconds < float64(now.Add(-oldestExpiry).Unix()) || seconds >= never/1000 {
		return never
	}
	return int64(seconds * 1000)
}

// sweepAt asks for a sweep at a time, if the transaction commits.
func (tx *Txn) sweepAt(at int64) {
	if at != never {
		at = max(at, tx.Now().Add(expiryGrace).UnixMilli())
		tx.txn.AfterCommit(func() { tx.db.expiry.note(at) })
	}
}

// scheduleExpiry is for an item that is being written.
func (tx *Txn) scheduleExpiry(t *Table, key string, item attr.Item) {
	now := tx.Now()
	at := t.expiry(item, now)
	if graceEnds := now.Add(expiryGrace).UnixMilli(); at < graceEnds {
		tx.db.expiry.spare(itemID{t.Items, key}, graceEnds)
	}
	tx.sweepAt(at)
}

// deletionTime returns when a sweep may delete an item.
func (tx *Txn) deletionTime(t *Table, key string, item attr.Item, period sweepPeriod) int64 {
	return max(t.expiry(item, period.from), tx.db.expiry.sparedUntil(itemID{t.Items, key}))
}

// SetTTL names the attribute by which a table's items expire, or "" for none. The
// caller saves the descriptor.
func (tx *Txn) SetTTL(t *Table, attribute string) {
	t.TTLAttribute = attribute
	tx.sweepAt(0)
}

// Expire deletes the items whose time to live has passed. It is to be called before
// each request, so that items are gone as soon as a test has moved the clock. It
// costs next to nothing unless an item is due.
func (db *DB) Expire() error {
	clock, schedule := db.runner.Clock(), &db.expiry
	isDue := func() bool {
		due := schedule.due.Load()
		return due != never && due <= clock.Now().UnixMilli()
	}
	if !isDue() {
		return nil
	}
	schedule.sweeping.Lock()
	defer schedule.sweeping.Unlock()
	if !isDue() {
		return nil
	}
	start, began := clock.Now(), time.Now()
	period := sweepPeriod{from: start, to: start}
	if due := schedule.due.Load(); due != 0 {
		period.from = time.UnixMilli(due)
	}
	schedule.beginSweep(start.UnixMilli())
	err := db.sweep(period)
	if err != nil {
		schedule.note(start.Add(expiryGrace).UnixMilli())
	}
	schedule.endSweep(start.Add(restFactor * time.Since(began)).UnixMilli())
	return err
}

// sweepPeriod runs from when a sweep fell due to when it is made. An item's time
// is judged at the start, so that it cannot grow too old in one move of the clock.
type sweepPeriod struct{ from, to time.Time }

func (db *DB) sweep(period sweepPeriod) error {
	return db.Read(func(tx *Txn) error {
		names, err := tx.Names("", math.MaxInt)
		if err != nil {
			return err
		}
		for _, name := range names {
			keys, err := tx.findExpired(name, period)
			if err != nil {
				return err
			}
			for batch := range slices.Chunk(keys, expiryBatch) {
				if err := db.Write(func(tx *Txn) error { return tx.deleteExpired(name, batch, period) }); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// findExpired returns the keys of a table's expired items, and notes the next expiry.
func (tx *Txn) findExpired(name string, period sweepPeriod) (keys []string, err error) {
	t, err := tx.Table(name)
	if t == nil || t.TTLAttribute == "" {
		return nil, err
	}
	next := int64(never)
	err = tx.Scan(t, nil, storage.Range{}, func(key string, item attr.Item) error {
		if at := tx.deletionTime(t, key, item, period); at <= period.to.UnixMilli() {
			keys = append(keys, key)
		} else {
			next = min(next, at)
		}
		return nil
	})
	tx.db.expiry.note(next)
	return keys, err
}

// deleteExpired reads each item again, as a writer may have prolonged its life.
func (tx *Txn) deleteExpired(name string, keys []string, period sweepPeriod) error {
	t, err := tx.Table(name)
	if t == nil {
		return err
	}
	tx.expiring = true
	for _, key := range keys {
		item, err := tx.Get(t, key)
		if err == nil && tx.deletionTime(t, key, item, period) <= period.to.UnixMilli() {
			_, err = tx.Write(t, Change{Key: key, Old: item})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
