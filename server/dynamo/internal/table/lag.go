package table

import (
	"slices"
	"sync"
	"time"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/storage"
)

// lagSteps is how many snapshots a space has at most, give or take one. Writes
// share them, so a write shows after between three quarters of its delay and all.
const lagSteps = 4

// Lag makes the readers of a space see its writes late. The writes themselves
// commit as any others do, and readers are given an older snapshot, so a fork or
// a restart loses none: it only catches up. Lag is safe for concurrent use.
type Lag struct {
	db    *catalog.Database
	clock *jobs.Clock

	mu   sync.Mutex
	held bool
	// past has each space's snapshots, oldest first.
	past map[storage.Space][]lagged
	// sweeper, unless nil, will free the snapshots that nobody comes to read.
	sweeper *time.Timer
}

type lagged struct {
	pin   *storage.Pin
	until time.Time
}

// delay hides the next write to a space from view for about d, on the
// database's clock. A writer calls it just before its commit.
func (l *Lag) delay(space storage.Space, d time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := l.clock.Now()
	past, until := l.expire(space, now), now.Add(d)
	covered := len(past) > 0 && (l.held || until.Sub(past[len(past)-1].until) < d/lagSteps)
	if covered || d <= 0 && !l.held {
		return
	}
	txn := l.db.Begin()
	defer txn.Rollback()
	if l.past == nil {
		l.past = map[storage.Space][]lagged{}
	}
	l.past[space] = append(past, lagged{txn.Store.Pin(), until})
	l.sweepIn(d)
}

// view returns the snapshot from which a space is to be read, which the caller
// must release. It returns nil if one that the caller took before will do.
func (l *Lag) view(space storage.Space) *storage.Pin {
	l.mu.Lock()
	defer l.mu.Unlock()
	if past := l.expire(space, l.clock.Now()); len(past) > 0 {
		return past[0].pin.Retain()
	}
	return nil
}

// Hold shows every write so far, and hides all later ones until [Lag.Release].
// It does nothing if the lag is held already.
func (l *Lag) Hold() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.held {
		l.catchUp()
		l.held = true
	}
}

// Release shows every write so far, and ends any hold.
func (l *Lag) Release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.catchUp()
	l.held = false
}

func (l *Lag) catchUp() {
	for _, past := range l.past {
		for _, p := range past {
			p.pin.Release()
		}
	}
	l.past = nil
	if l.sweeper != nil && l.sweeper.Stop() {
		l.sweeper = nil
	}
}

// expire frees a space's snapshots whose time is over, and returns the others.
func (l *Lag) expire(space storage.Space, now time.Time) []lagged {
	past := l.past[space]
	for !l.held && len(past) > 0 && !past[0].until.After(now) {
		past[0].pin.Release()
		past = slices.Delete(past, 0, 1)
		if len(past) > 0 {
			l.past[space] = past
		} else {
			delete(l.past, space)
		}
	}
	return past
}

func (l *Lag) sweepIn(d time.Duration) {
	if l.sweeper != nil || l.held || len(l.past) == 0 {
		return
	}
	l.sweeper = time.AfterFunc(d, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		for space := range l.past {
			l.expire(space, l.clock.Now())
		}
		l.sweeper = nil
		l.sweepIn(d)
	})
}
