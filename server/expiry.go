package server

import (
	"context"
	"io"
	"sync/atomic"
	"time"

	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/sql"
)

// busyRecheck is how soon the watcher looks again at a connection that is at work.
const busyRecheck = time.Second

// expiry ends a connection that waits for its client past one of DSQL's limits on
// time. A message costs it two stores and no timer: the connection publishes its
// deadline, and a watcher, which mostly sleeps, breaks the read once that passes.
type expiry struct {
	// deadline is in Unix nanoseconds on the database's clock, or 0 while busy.
	deadline atomic.Int64
	// midCycle is set from a client's message to the next ReadyForQuery.
	midCycle bool
}

// watchExpiry starts the watcher of a connection that has logged in.
func (c *conn) watchExpiry() (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	clock := c.sql.Clock()
	c.expiry.deadline.Store(c.sql.Deadline(true).UnixNano())
	c.server.running.Go(func() {
		if c.expiry.await(ctx, clock) {
			_ = c.socket.SetReadDeadline(time.Now())
		}
	})
	return stop
}

// await reports whether the deadline has passed, or returns false when ctx ends.
func (e *expiry) await(ctx context.Context, clock *jobs.Clock) bool {
	for {
		// The time is read before the deadline, so a connection that has
		// become busy since then has found itself expired.
		moved, now, pause := clock.Moved(), clock.Now().UnixNano(), busyRecheck
		if deadline := e.deadline.Load(); deadline != 0 {
			pause = min(time.Duration(deadline-now), sql.MaxSilence)
		}
		if pause <= 0 {
			return true
		}
		select {
		case <-ctx.Done():
			return false
		case <-moved:
		case <-time.After(pause):
		}
	}
}

// beforeReceive publishes how long the connection may wait for a message.
func (c *conn) beforeReceive() {
	c.expiry.deadline.Store(c.sql.Deadline(!c.expiry.midCycle).UnixNano())
}

// afterReceive takes the outcome of that wait. For a connection that has expired
// it sends DSQL's last words, and returns an error that sends no more.
func (c *conn) afterReceive(err error) error {
	c.expiry.deadline.Store(0)
	first := !c.expiry.midCycle
	c.expiry.midCycle = true
	if err == nil && !first {
		return nil
	}
	expired, last := c.sql.Expired()
	if !expired {
		return err
	}
	for _, e := range last {
		c.sendError(e)
	}
	return io.EOF
}
