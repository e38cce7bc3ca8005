package sql

import (
	"io"

	"github.com/dsql-local/dsql-local/sql/internal/statement"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Client receives what a connection's statements produce.
type Client interface {
	// Describe precedes the rows of a statement in a simple query.
	Describe(Description)
	// Row takes a row, which is valid only during the call, and the format to print it in.
	Row([]types.Value, *types.Format) error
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
	statement.Result
	Formats Formats
}

type (
	// Origin is the table and column that a result's column comes from.
	Origin = statement.Origin
	// Tag is a command tag.
	Tag = statement.Tag
)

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
