package server

import (
	"context"
	"errors"
	"net"
	"os"
	"sync"
	"time"
)

const (
	// watchInterval is how long a statement runs, at least, before we look for
	// a client that has hung up.
	watchInterval = 100 * time.Millisecond
	maxReadAhead  = 1 << 20
)

// input is a connection's incoming bytes, and the context of its statements.
//
// Nobody reads the socket while a statement runs, so a hang-up would go
// unnoticed. A goroutine that always read ahead would cost every message a
// hand-over. Instead a timer starts reading ahead once a statement has proved
// slow, and the end of that statement stops it.
type input struct {
	socket net.Conn
	parent context.Context
	ahead  []byte // belongs to readAhead while that runs

	mu       sync.Mutex
	ctx      context.Context
	cancel   context.CancelCauseFunc
	busy     bool
	borrowed bool
	begun    uint64 // counts calls of begin
	seen     uint64 // begun, when the timer last fired
	timer    *time.Timer
	armed    bool
	reading  chan struct{} // closed when readAhead returns
}

func newInput(parent context.Context, socket net.Conn) *input {
	in := &input{socket: socket, parent: parent, armed: true}
	in.ctx, in.cancel = context.WithCancelCause(parent)
	in.mu.Lock()
	defer in.mu.Unlock()
	in.timer = time.AfterFunc(watchInterval, in.watch)
	return in
}

// Read must not be called between begin and end, except after borrow.
func (in *input) Read(p []byte) (int, error) {
	if len(in.ahead) == 0 {
		return in.socket.Read(p)
	}
	n := copy(p, in.ahead)
	in.ahead = in.ahead[n:]
	return n, nil
}

// begin marks the start of work on a message, and returns the context that a
// cancel request or a hang-up ends. One context serves until it is cancelled.
func (in *input) begin() context.Context {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.ctx.Err() != nil {
		in.ctx, in.cancel = context.WithCancelCause(in.parent)
	}
	in.busy = true
	in.begun++
	in.arm()
	return in.ctx
}

func (in *input) arm() {
	if !in.armed {
		in.armed = true
		in.timer.Reset(watchInterval)
	}
}

// end marks the end of that work.
func (in *input) end() {
	in.mu.Lock()
	in.busy = false
	in.mu.Unlock()
	in.stopReadingAhead()
}

// stopReadingAhead gives the socket back to the connection's goroutine.
func (in *input) stopReadingAhead() {
	in.mu.Lock()
	reading := in.reading
	in.reading = nil
	in.mu.Unlock()
	if reading != nil {
		_ = in.socket.SetReadDeadline(time.Now())
		<-reading
		in.clearDeadline()
	}
}

// clearDeadline lets reads wait for ever, unless the server is closing: Close
// wakes them with a deadline, which must not be lost.
func (in *input) clearDeadline() {
	_ = in.socket.SetReadDeadline(time.Time{})
	if in.parent.Err() != nil {
		_ = in.socket.SetReadDeadline(time.Now())
	}
}

// borrow lets a running statement read from the client, until giveBack.
func (in *input) borrow() (giveBack func()) {
	in.mu.Lock()
	in.borrowed = true
	in.mu.Unlock()
	in.stopReadingAhead()
	return func() {
		in.mu.Lock()
		defer in.mu.Unlock()
		in.borrowed = false
		in.arm()
	}
}

// interrupt stops the running statement, if there is one.
func (in *input) interrupt(cause error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.busy {
		in.cancel(cause)
	}
}

// interruption returns why the running statement was interrupted, or nil. It is
// for the connection's goroutine, which alone replaces the context.
func (in *input) interruption() error { return context.Cause(in.ctx) }

func (in *input) close() {
	in.end()
	in.mu.Lock()
	defer in.mu.Unlock()
	in.timer.Stop()
	in.cancel(nil)
}

// watch runs when the timer fires.
func (in *input) watch() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.armed = false
	switch {
	case !in.busy || in.borrowed || in.reading != nil:
	case in.seen != in.begun:
		in.seen = in.begun
		in.arm()
	default:
		in.reading = make(chan struct{})
		go in.readAhead(in.reading)
	}
}

func (in *input) readAhead(done chan struct{}) {
	defer close(done)
	buf := make([]byte, 4096)
	for len(in.ahead) < maxReadAhead {
		n, err := in.socket.Read(buf)
		in.ahead = append(in.ahead, buf[:n]...)
		if err != nil {
			if !errors.Is(err, os.ErrDeadlineExceeded) {
				in.interrupt(errHungUp)
			}
			return
		}
	}
}
