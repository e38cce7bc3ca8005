package server

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"github.com/dsql-local/dsql-local/sql"
)

const (
	// watchInterval is how long a statement runs, at least, before we look for
	// a client that has hung up.
	watchInterval = 100 * time.Millisecond
	maxReadAhead  = 1 << 20
	// headerSize is that of a message's type and length.
	headerSize     = 5
	readBufferSize = 8 << 10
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
	// canAbandon reports whether the running message is sure to commit nothing.
	canAbandon func() bool
	// These belong to readAhead while that runs. Ahead holds the bytes that have
	// been received and not read, mostly in buffer.
	ahead, buffer []byte
	hungUpAt      time.Time

	mu       sync.Mutex
	ctx      context.Context
	cancel   context.CancelCauseFunc
	busy     bool
	borrowed bool
	begun    uint64 // counts calls of begin
	seen     uint64 // begun, when the timer last fired
	timer    *time.Timer
	armed    bool
	// stopReading is set while readAhead runs, and returns once that has.
	stopReading func()
}

func newInput(parent context.Context, socket net.Conn) *input {
	in := &input{socket: socket, parent: parent, armed: true, buffer: make([]byte, readBufferSize)}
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

// peekSize waits for the header of the next message, and returns the message's size.
func (in *input) peekSize() (int, error) {
	if len(in.ahead) < headerSize {
		kept := copy(in.buffer, in.ahead)
		n, err := io.ReadAtLeast(in.socket, in.buffer[kept:], headerSize-kept)
		in.ahead = in.buffer[:kept+n]
		if err != nil {
			return 0, err
		}
	}
	return messageSize(in.ahead), nil
}

// holdsMessage reports whether all of the next message has come, so that reading it cannot wait.
func (in *input) holdsMessage() bool {
	return len(in.ahead) >= headerSize && len(in.ahead) >= messageSize(in.ahead)
}

// messageSize returns less than headerSize for a length that no message can have.
func messageSize(header []byte) int {
	return 1 + int(int32(binary.BigEndian.Uint32(header[1:])))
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
	in.unlockAndStopReading()
}

// unlockAndStopReading gives the socket back to the connection's goroutine.
func (in *input) unlockAndStopReading() {
	stop := in.stopReading
	in.stopReading = nil
	in.mu.Unlock()
	if stop != nil {
		stop()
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
	in.unlockAndStopReading()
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
	case !in.busy || in.borrowed || in.stopReading != nil:
	case in.seen != in.begun:
		in.seen = in.begun
		in.arm()
	default:
		stop, done := make(chan struct{}), make(chan struct{})
		in.stopReading = func() {
			close(stop)
			_ = in.socket.SetReadDeadline(time.Now())
			<-done
			in.clearDeadline()
		}
		go func() {
			defer close(done)
			in.readAhead(stop)
		}()
	}
}

func (in *input) readAhead(stop <-chan struct{}) {
	buf := make([]byte, 4096)
	for len(in.ahead) < maxReadAhead {
		n, err := in.socket.Read(buf)
		in.ahead = append(in.ahead, buf[:n]...)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return
		}
		if err != nil {
			in.afterHangUp(stop)
			return
		}
	}
}

// afterHangUp stops the running statement once nobody could tell that it did not
// end. PostgreSQL runs all that a client has sent, so a write that timed out may
// yet commit. That holds here until the transaction is too old to.
func (in *input) afterHangUp(stop <-chan struct{}) {
	if in.hungUpAt.IsZero() {
		in.hungUpAt = time.Now()
	}
	isLast := !holdsStatement(in.ahead)
	for !(isLast && in.canAbandon()) && time.Since(in.hungUpAt) < sql.MaxSilence {
		select {
		case <-stop:
			return
		case <-time.After(watchInterval):
		}
	}
	in.interrupt(errHungUp)
}

// holdsStatement reports whether any of some messages is a Query or an Execute.
func holdsStatement(messages []byte) bool {
	for len(messages) >= headerSize {
		if messages[0] == 'Q' || messages[0] == 'E' {
			return true
		}
		messages = messages[min(max(messageSize(messages), headerSize), len(messages)):]
	}
	return false
}
