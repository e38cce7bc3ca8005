package capacity

import (
	"sync"
	"time"
)

// Burst is for how long unused capacity is banked.
const Burst = 300 * time.Second

// Bucket holds the write units that an index has left. A write needs one unit to
// start, and may leave a debt, so that one larger than a second's worth can pass.
// It is safe for concurrent use.
type Bucket struct {
	mu      sync.Mutex
	balance float64
	filled  time.Time
}

// NewBucket returns a bucket that had a second's worth of units at a time.
func NewBucket(since time.Time) *Bucket { return &Bucket{filled: since.Add(-time.Second)} }

// Take takes units, if any are left. The bucket gains rate units a second, and
// holds no more than it gains in bank.
func (b *Bucket) Take(units, rate float64, bank time.Duration, now time.Time) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	// After a restart, a clock that had been moved may lie before the last fill.
	elapsed := now.Sub(b.filled)
	if elapsed < -time.Second {
		elapsed = time.Second
	}
	b.balance, b.filled = min(b.balance+rate*elapsed.Seconds(), rate*bank.Seconds()), now
	if b.balance < 1 {
		return false
	}
	b.balance -= units
	return true
}

// Refund gives back the units of a write that did not happen.
func (b *Bucket) Refund(units float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.balance += units
}
