package server

import (
	"encoding/binary"
	"io"

	"github.com/jackc/pgx/v5/pgproto3"
)

// flushSize bounds the output that waits for a Sync, apart from one message.
const flushSize = 64 << 10

// output buffers a connection's messages. pgproto3's own buffer would copy each
// row once more, and is reallocated after every large flush.
type output struct {
	socket io.Writer
	buf    []byte
	err    error // fatal, and kept
}

func (o *output) send(msg pgproto3.BackendMessage) {
	buf, err := msg.Encode(o.buf)
	if err != nil {
		o.err = protocolViolation("cannot encode a message: %v", err)
		return
	}
	o.buf = buf
}

func (o *output) sendBytes(kind byte, body ...byte) { o.finish(append(o.start(kind), body...)) }

// start returns the buffer extended by a message's header. Nothing is sent
// unless the caller appends the body and passes the result to finish.
func (o *output) start(kind byte) []byte { return append(o.buf, kind, 0, 0, 0, 0) }

func (o *output) finish(buf []byte) {
	length := buf[len(o.buf)+1:]
	binary.BigEndian.PutUint32(length, uint32(len(length)))
	o.buf = buf
}

func (o *output) flushIfFull() error {
	if len(o.buf) < flushSize {
		return o.err
	}
	return o.flush()
}

func (o *output) flush() error {
	if o.err == nil && len(o.buf) > 0 {
		if _, err := o.socket.Write(o.buf); err != nil {
			o.err = errHungUp
		}
	}
	o.buf = o.buf[:0]
	if cap(o.buf) > 2*flushSize {
		o.buf = nil
	}
	return o.err
}
