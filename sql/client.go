package sql

import (
	"io"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// MaxMessageLength is DSQL's limit on the length field of a client's message.
const MaxMessageLength = rules.MaxMessageSize

// MessageTooLong returns DSQL's answer to a message past that limit.
func MessageTooLong() *pgerr.Error { return rules.MessageSize.Err() }

// Client receives what a connection's statements produce.
type Client interface {
	// Describe precedes the rows of a statement in a simple query.
	Describe(Description)
	// Row takes a row, which is valid only during the call.
	Row([]types.Value) error
	// Complete ends a statement that succeeded.
	Complete(Tag)
	Notice(*pgerr.Error)
	// CopyIn asks for the data of COPY FROM STDIN, and passes it to read.
	CopyIn(binary bool, columns int, read func(io.Reader) error) error
	// CopyOut takes the data of COPY TO STDOUT, which write passes to CopyData.
	CopyOut(binary bool, columns int, write func() error) error
	CopyData([]byte) error
}

// Description is the shape of a statement's result.
type Description struct {
	// HasRows tells a result of no columns from no result.
	HasRows bool
	Columns []types.Field
	// Origins is empty, or has an entry for each column.
	Origins []Origin
	Formats Formats
}

// Origin is the table and column number that a result's column comes from, or
// zero for one that is computed.
type Origin struct {
	Table  catalog.OID
	Column int
}

// Formats holds the protocol's format codes: none if all values are text, one
// for all values, or one for each.
type Formats []int16

const (
	textFormat   = 0
	binaryFormat = 1
)

// Of returns the code for value i.
func (f Formats) Of(i int) int16 {
	switch len(f) {
	case 0:
		return textFormat
	case 1:
		return f[0]
	}
	return f[i]
}

// Arguments are the encoded values of a statement's parameters. Nil is NULL.
type Arguments struct {
	Values  [][]byte
	Formats Formats
}

// Tag is a command tag. That of an empty query has no Command.
type Tag struct {
	Command string
	// Count follows Command if the tag is Counted.
	Count   int64
	Counted bool
}

// Parameter is a setting of which clients are told.
type Parameter struct{ Name, Value string }
