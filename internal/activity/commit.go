package activity

// A commit takes tens of milliseconds on DSQL and microseconds here, so statements that
// race for a row would hardly ever overlap. Failing a commit that overlapped nothing
// would be wrong, but delaying one is always right. So a commit waits a little if
// several connections have lately written one of its rows. Connections that take
// turns would then wait for nothing, so waits that no conflict follows are rationed.

import (
	"hash/maphash"
	"slices"
	"time"
)

const (
	// raceDelay is how long such a commit waits, and lately how long a write counts for.
	raceDelay = 500 * time.Microsecond
	lately    = 50 * time.Millisecond
	// Without a conflict, so many commits may wait, and then one in each delayInterval.
	delayRation   = 4
	delayInterval = 100 * time.Millisecond

	// HotWrites is how many transactions must write a row for the record to list it, after the firstUpdated.
	HotWrites    = 10
	firstUpdated = 64
	rowSlots     = 256
)

// rowTable remembers the rows that were written most, and most lately.
type rowTable struct {
	// slots are made as they are needed, since thousands of forks may each write a few rows.
	slots []*rowSlot
	// rationedUntil is when the waits so far will have been made up for.
	rationedUntil time.Time
}

type rowSlot struct {
	hash uint64
	// weight rises with each write of the row, and falls with each write of another
	// that wants the slot. writes only rises.
	weight, writes int
	// writer is the recorder that last wrote the row, in a transaction of that kind and at that time. shared is when another last followed it.
	writer          uint64
	kind            *Transaction
	written, shared time.Time
	hot             *HotRow
}

// RowKey is a row in storage.
type RowKey struct {
	Space uint64
	Key   string
}

var seed = maphash.MakeSeed()

// Commit is what the log has to say of a commit that is about to be made.
type Commit struct {
	// Kind is nil if the log is full.
	Kind *Transaction
	// IsFirst says that no transaction of its kind has tried to commit before.
	IsFirst bool
	Delay   time.Duration
}

// BeforeCommit notes that the transaction is about to commit writes of some rows.
func (r *Recorder) BeforeCommit(rows []RowKey, describe func(RowKey) Row) Commit {
	l, now := r.log, time.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	c := Commit{Kind: r.kind()}
	if c.Kind != nil {
		c.IsFirst, c.Kind.hasTriedCommit = !c.Kind.hasTriedCommit, true
	}
	updates := c.Kind != nil && slices.ContainsFunc(c.Kind.Statements, func(s *Statement) bool { return s.updates })
	l.record.Writers++
	isShared := false
	for _, row := range rows {
		slot := l.rows.slotOf(row)
		if slot == nil {
			continue
		}
		if slot.writer != r.id && now.Sub(slot.written) < lately {
			slot.shared = now
			if c.Kind != nil && c.Kind == slot.kind {
				c.Kind.hasRivals = true
			}
		}
		slot.kind = c.Kind
		slot.writer, slot.written, isShared = r.id, now, isShared || now.Sub(slot.shared) < lately
		listed := len(l.record.HotRows)
		if slot.hot == nil && c.Kind != nil && (slot.writes == HotWrites && listed < maxIncidents || updates && listed < firstUpdated) {
			slot.hot = &HotRow{Row: describe(row)}
			slot.hot.Statement = c.Kind.writing(slot.hot.Table)[0]
			l.record.HotRows = append(l.record.HotRows, slot.hot)
		}
		if slot.hot != nil {
			slot.hot.Writes = slot.writes
			if updates {
				slot.hot.Updates++
			}
		}
	}
	if isShared && l.rows.mayDelay(now) {
		c.Delay = raceDelay
	}
	return c
}

// slotOf counts a write of a row. It returns nil if a busier row keeps the slot.
func (t *rowTable) slotOf(row RowKey) *rowSlot {
	if t.slots == nil {
		t.slots = make([]*rowSlot, rowSlots)
	}
	hash := maphash.Comparable(seed, row)
	if t.slots[hash%rowSlots] == nil {
		t.slots[hash%rowSlots] = new(rowSlot)
	}
	slot := t.slots[hash%rowSlots]
	if slot.hash != hash {
		slot.weight--
		if slot.weight > 0 {
			return nil
		}
		*slot = rowSlot{hash: hash}
	}
	slot.weight++
	slot.writes++
	return slot
}

func (t *rowTable) mayDelay(now time.Time) bool {
	if t.rationedUntil.Before(now) {
		t.rationedUntil = now
	}
	if t.rationedUntil.Sub(now) >= delayRation*delayInterval {
		return false
	}
	t.rationedUntil = t.rationedUntil.Add(delayInterval)
	return true
}

// Lost notes that the commit has lost a row to a transaction of another kind, which
// may be nil. It returns the conflict as the record shows it.
func (r *Recorder) Lost(row Row, winner *Transaction) Conflict {
	l := r.log
	l.mu.Lock()
	defer l.mu.Unlock()
	l.rows.rationedUntil = time.Time{}
	if kind := r.kind(); kind != nil {
		kind.hasRivals = true
	}
	c := Conflict{Row: row}
	if writing := r.kind().writing(row.Table); writing != nil {
		c.Loser = writing[0]
	}
	if writing := winner.writing(row.Table); writing != nil {
		c.Winner = writing[0]
	}
	if known := entry(l, &l.conflicts, &l.record.Conflicts, maxIncidents, c, func() *Conflict { return new(c) }); known != nil {
		known.Count++
	}
	return c
}
