package server

import (
	"context"
	"time"

	"github.com/dsql-local/dsql-local/sql"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// terminate ends the connection, idle or busy, with a fatal error. Any goroutine
// may call it.
func (c *conn) terminate(cause *pgerr.Error) {
	c.cancel(cause)
	c.breakWaits()
}

// breakWaits fails reads at once, and writes after time for some last words.
func (c *conn) breakWaits() {
	_ = c.socket.SetReadDeadline(time.Now())
	_ = c.socket.SetWriteDeadline(time.Now().Add(shutdownGrace))
}

// endWith terminates the connection when its database closes, as a dropped fork does.
func (c *conn) endWith(db *sql.Database) {
	stop := context.AfterFunc(db.Context(), func() { c.terminate(errShutdown) })
	context.AfterFunc(c.ctx, func() { stop() })
}
