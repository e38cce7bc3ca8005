package server

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/sql"
)

// busyRecheck is how soon the watcher looks again at a connection that is at work.
const busyRecheck = time.Second

// expiry ends a connection that waits for its client past one of DSQL's limits on
// time. A message costs it a few stores and no timer: the connection publishes its
// deadline, and a watcher, which mostly sleeps, breaks the wait once that passes.
type expiry struct {
	// deadline is a reading of jobs.Clock.Elapsed, or 0 while busy.
	deadline atomic.Int64
	// stall numbers a wait inside a cycle, to read or to write, and is 0 for the
	// wait between cycles. A client that is at work makes many such waits, so one
	// counts only if the watcher finds it twice.
	stall  atomic.Uint64
	stalls uint64
	// midCycle is set from a client's message to the next ReadyForQuery.
	midCycle bool
}

// watchExpiry starts the watcher of a connection that has logged in.
func (c *conn) watchExpiry() (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	clock := c.sql.Clock()
	c.beforeWait(false)
	c.out.socket = watchedWriter{c}
	c.server.running.Go(func() {
		if c.expiry.await(ctx, clock) {
			c.breakWaits()
		}
	})
	return stop
}

// await reports whether the deadline has passed, or returns false when ctx ends.
func (e *expiry) await(ctx context.Context, clock *jobs.Clock) bool {
	var overdue uint64
	for {
		// The time is read before the deadline, so a connection that has
		// become busy since then has found itself expired.
		moved, now, pause := clock.Moved(), clock.Elapsed(), busyRecheck
		if deadline := e.deadline.Load(); deadline != 0 {
			pause = min(time.Duration(deadline)-now, sql.MaxSilence)
		}
		if pause <= 0 {
			stall := e.stall.Load()
			if stall == 0 || stall == overdue {
				return true
			}
			overdue, moved, pause = stall, nil, busyRecheck
		}
		select {
		case <-ctx.Done():
			return false
		case <-moved:
		case <-time.After(pause):
		}
	}
}

// beforeWait publishes how long the connection may wait for its client.
func (c *conn) beforeWait(midCycle bool) {
	e := &c.expiry
	e.stalls++
	if midCycle {
		e.stall.Store(e.stalls)
	} else {
		e.stall.Store(0)
	}
	e.deadline.Store(int64(c.sql.Deadline()))
}

// watchedWriter is the socket of a client that may stop reading.
type watchedWriter struct{ c *conn }

func (w watchedWriter) Write(p []byte) (int, error) {
	w.c.beforeWait(true)
	defer w.c.expiry.deadline.Store(0)
	return w.c.in.socket.Write(p)
}

// receiveInTime is receive for a connection that has logged in. To one that has
// expired it sends DSQL's last words, and returns an error that sends no more.
func (c *conn) receiveInTime() (pgproto3.FrontendMessage, error) {
	midCycle := c.expiry.midCycle
	if midCycle && c.in.holdsMessage() {
		return c.receive()
	}
	c.beforeWait(midCycle)
	msg, err := c.receive()
	c.expiry.deadline.Store(0)
	c.expiry.midCycle = true
	if err == nil && midCycle {
		return msg, nil
	}
	expired, last := c.sql.Expired()
	if !expired {
		return msg, err
	}
	for _, e := range last {
		c.sendError(e)
	}
	return nil, errHungUp
}
