package jobs

import (
	"sync/atomic"
	"time"
)

// Clock is one database's time: the wall clock, plus however far a test has
// moved it. The zero Clock is the wall clock. It is safe for concurrent use.
type Clock struct {
	offset atomic.Int64
	// moved is closed by the next Advance.
	moved atomic.Pointer[chan struct{}]
}

// Now returns the database's time.
func (c *Clock) Now() time.Time { return time.Now().Add(time.Duration(c.offset.Load())) }

// processStart is where a reading of Elapsed counts from.
var processStart = time.Now()

// Elapsed reads the clock for what only measures ages, at half the cost of Now.
func (c *Clock) Elapsed() time.Duration {
	return time.Since(processStart) + time.Duration(c.offset.Load())
}

// Advance moves the clock by d.
func (c *Clock) Advance(d time.Duration) {
	c.offset.Add(int64(d))
	if moved := c.moved.Swap(nil); moved != nil {
		close(*moved)
	}
}

// Set makes the clock show the same time as another.
func (c *Clock) Set(to *Clock) { c.Advance(time.Duration(to.offset.Load() - c.offset.Load())) }

// Moved returns a channel that the next Advance closes. To sleep until a time
// on this clock, call Moved, then Now, and wait for the channel or a timer.
func (c *Clock) Moved() <-chan struct{} {
	for {
		if moved := c.moved.Load(); moved != nil {
			return *moved
		}
		moved := make(chan struct{})
		c.moved.CompareAndSwap(nil, &moved)
	}
}

// Fork returns a clock that shows the same time, and moves on its own.
func (c *Clock) Fork() *Clock {
	fork := new(Clock)
	fork.offset.Store(c.offset.Load())
	return fork
}
