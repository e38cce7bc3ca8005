package server

import (
	"io"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// A message takes memory while it is served. These figures estimate how much.
const (
	// largeMessage is the size from which a message is charged to the budget.
	largeMessage = 16 << 10
	// messageCopies counts the bytes as read, as decoded and as a statement's values.
	messageCopies = 3
	// At its peak the parser takes so much for each token, and so many copies of the text,
	// in C and in Go.
	parserBytesPerToken = 600
	parserCopies        = 8
)

// refusedMessage stands for a message that was skipped for want of memory.
type refusedMessage struct {
	pgproto3.FrontendMessage
	kind  byte
	cause error
}

// decode reads the next message. Its memory is reserved until the next call of
// forgetMessage.
func (c *conn) decode() (pgproto3.FrontendMessage, error) {
	c.forgetMessage()
	size, err := c.in.peekSize()
	if err != nil {
		return nil, err
	}
	if size < headerSize {
		return nil, errMessageLength
	}
	c.message.N = int64(size)
	// The decoder refuses a message past the limit, and does not read it.
	if size >= largeMessage && size-headerSize <= c.maxBodyLength {
		if cause := c.memory.Add(messageCopies * size); cause != nil {
			c.memory.Release()
			refused := &refusedMessage{kind: c.in.ahead[0], cause: cause}
			_, err := io.CopyN(io.Discard, &c.message, int64(size))
			return refused, err
		}
	}
	return c.decoder.Receive()
}

// reserveForParser charges what parsing the connection's query will take.
func (c *conn) reserveForParser() error {
	if len(c.query) < largeMessage {
		return nil
	}
	return c.memory.Add(parserCopies*len(c.query) + parserBytesPerToken*parse.CountTokens(c.query))
}

// forgetMessage lets go of a large message, to which the decoder still points.
func (c *conn) forgetMessage() {
	if c.memory.Held() > 1<<20 {
		c.newDecoder(c.maxBodyLength)
	}
	c.memory.Release()
}

func (c *conn) newDecoder(maxBodyLength int) {
	c.decoder, c.maxBodyLength = pgproto3.NewBackend(&c.message, nil), maxBodyLength
	c.decoder.SetMaxBodyLen(maxBodyLength)
}
