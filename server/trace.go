package server

import (
	"bytes"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/dsql-local/dsql-local/sql"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// EventKind says what has happened on a connection.
type EventKind uint8

// The kinds of Event.
const (
	// Started precedes a simple query, of any number of statements, or an Execute.
	Started EventKind = iota
	// Completed follows each statement that succeeds. In the extended protocol
	// its implicit transaction is not committed yet.
	Completed
	// Failed reports an error: that of a statement, or of a Parse, Bind or Sync.
	Failed
	// Ready precedes each ReadyForQuery, the first of which ends the login.
	Ready
)

// Event is what Options.Trace is told.
type Event struct {
	Kind EventKind
	// Conn is the connection's process id.
	Conn uint32
	// Query is the text that the connection last worked on.
	Query string
	// Status and SearchPath are the connection's, as of the event.
	Status     byte
	SearchPath string
	// Params is set for Started, Tag for Completed and Err for Failed.
	Params Params
	Tag    sql.Tag
	Err    *pgerr.Error
}

// Params are a statement's parameters, as its client sent them.
type Params struct {
	Values  [][]byte
	OIDs    []uint32
	Formats []int16
}

func (c *conn) trace(e Event) {
	if trace := c.server.options.Trace; trace != nil && c.sql != nil {
		e.Conn, e.Query, e.Status, e.SearchPath = c.id, c.query, c.sql.Status(), c.sql.SearchPath()
		trace(e)
	}
}

// traceBind keeps a portal's parameters, which alias the read buffer, for the
// event of its Execute.
func (c *conn) traceBind(stmt *sql.Prepared, m *pgproto3.Bind) {
	if c.server.options.Trace == nil {
		return
	}
	p := Params{OIDs: stmt.ParameterOIDs(), Formats: slices.Clone(m.ParameterFormatCodes)}
	for _, value := range m.Parameters {
		p.Values = append(p.Values, bytes.Clone(value))
	}
	if c.bound == nil {
		c.bound = map[string]Params{}
	}
	c.bound[m.DestinationPortal] = p
}

func (c *conn) traceExecute(portal string) {
	if c.server.options.Trace != nil {
		c.trace(Event{Kind: Started, Params: c.bound[portal]})
		delete(c.bound, portal)
	}
}
