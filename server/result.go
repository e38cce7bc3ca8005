package server

import (
	"cmp"
	"encoding/binary"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/dsql-local/dsql-local/sql"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Describe announces the rows of a statement in a simple query.
func (c *conn) Describe(d sql.Description) {
	c.columns, c.formats = d.Columns, d.Formats
	c.sendRowDescription(d)
}

func (c *conn) sendRowDescription(d sql.Description) {
	buf := binary.BigEndian.AppendUint16(c.out.start('T'), uint16(len(d.Columns)))
	for i, column := range d.Columns {
		var origin sql.Origin
		if i < len(d.Origins) {
			origin = d.Origins[i]
		}
		buf = append(append(buf, column.Name...), 0)
		buf = binary.BigEndian.AppendUint32(buf, uint32(origin.Table))
		buf = binary.BigEndian.AppendUint16(buf, uint16(origin.Column))
		buf = binary.BigEndian.AppendUint32(buf, uint32(column.Type.OID))
		buf = binary.BigEndian.AppendUint16(buf, uint16(column.Type.Len))
		buf = binary.BigEndian.AppendUint32(buf, uint32(column.Typmod))
		buf = binary.BigEndian.AppendUint16(buf, uint16(d.Formats.Of(i)))
	}
	c.out.finish(buf)
}

// Row encodes a DataRow straight into the output buffer.
func (c *conn) Row(row []types.Value, format *types.Format) error {
	const null = math.MaxUint32
	buf := binary.BigEndian.AppendUint16(c.out.start('D'), uint16(len(c.columns)))
	for i, column := range c.columns {
		buf = binary.BigEndian.AppendUint32(buf, null)
		if row[i].IsNull() {
			continue
		}
		start := len(buf)
		if c.formats.Of(i) == pgproto3.BinaryFormat {
			buf = column.Type.AppendBinary(buf, row[i])
		} else {
			buf = column.Type.AppendText(buf, row[i], format)
		}
		binary.BigEndian.PutUint32(buf[start-4:], uint32(len(buf)-start))
		if len(buf)-len(c.out.buf) > maxRowLength {
			return pgerr.New(pgerrcode.ProgramLimitExceeded, "result row is larger than %d bytes", maxRowLength)
		}
	}
	if len(buf) > 1<<20 {
		// The row stays in memory for as long as its client takes to read it.
		defer c.memory.Add(-cap(buf)) //nolint:errcheck // Giving back never fails.
		if err := c.memory.Add(cap(buf)); err != nil {
			return err
		}
	}
	c.out.finish(buf)
	return c.out.flushIfFull()
}

// maxRowLength leaves room for the largest value in hexadecimal. Without it, a
// row that repeats one large value would take memory without bound.
const maxRowLength = 2*types.MaxValueSize + 1<<20

// Complete ends a statement's result.
func (c *conn) Complete(tag sql.Tag) {
	c.trace(Event{Kind: Completed, Tag: tag})
	if tag.Command == "" {
		c.out.sendBytes(emptyQuery)
		return
	}
	buf := append(c.out.start('C'), tag.Command...)
	if tag.Counted {
		buf = strconv.AppendInt(append(buf, ' '), tag.Count, 10)
	}
	c.out.finish(append(buf, 0))
	_ = c.out.flushIfFull() // the error is kept
}

// Notice sends a notice at once, because the statement may go on for long.
func (c *conn) Notice(e *pgerr.Error) {
	c.out.send((*pgproto3.NoticeResponse)(c.errorResponse(e)))
	_ = c.out.flush() // the error is kept
}

// sendError sends an error at once: a Flush that follows it would be skipped.
func (c *conn) sendError(e *pgerr.Error) {
	if e.Message == errHungUp.Message { // COPY adds its context to a copy
		return
	}
	c.trace(Event{Kind: Failed, Err: e})
	if e.Routine != "" && c.sql != nil { // logRefusal has logged a refused login
		c.server.options.Logger.Info("refused", "connection", c.id, "rule", e.Routine, "message", e.Message, "sql", abbreviate(c.query))
	}
	c.out.send(c.errorResponse(e))
	_ = c.out.flush() // the error is kept
}

func (c *conn) errorResponse(e *pgerr.Error) *pgproto3.ErrorResponse {
	severity := cmp.Or(e.Severity, "ERROR")
	response := &pgproto3.ErrorResponse{
		Severity: severity, SeverityUnlocalized: severity, Code: e.Code,
		Message: printable(e.Message), Detail: printable(e.Detail), Hint: printable(e.Hint), Where: printable(e.Where),
		SchemaName: e.Schema, TableName: e.Table, ColumnName: e.Column, DataTypeName: e.DataType, ConstraintName: e.Constraint,
		Routine: e.Routine,
	}
	if e.Offset > 0 && e.Offset <= len(c.query)+1 {
		response.Position = int32(utf8.RuneCountInString(c.query[:e.Offset-1])) + 1
	}
	if e.InternalOffset > 0 && e.InternalOffset <= len(e.InternalQuery)+1 {
		response.InternalQuery = printable(e.InternalQuery)
		response.InternalPosition = int32(utf8.RuneCountInString(e.InternalQuery[:e.InternalOffset-1])) + 1
	}
	return response
}

// printable makes text that quotes bad input fit for a message, whose fields
// are UTF-8 and end at a zero byte.
func printable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "?"), "?")
}
