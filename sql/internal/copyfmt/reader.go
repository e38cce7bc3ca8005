package copyfmt

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Reader turns the data of one COPY FROM into rows.
type Reader struct {
	*Options
	table               string
	fields              []types.Field
	env                 *fn.Env
	notNull, nullQuoted []bool

	in  *bufio.Reader
	row []types.Value
	// line numbers the line or binary row that is being read, from 1.
	line int
	buf  []byte

	// These serve the text formats.
	ending lineEnding
	ended  bool
	cells  []cell
}

// readAhead is the size of a Reader's buffer.
const readAhead = 16 << 10

// maxShown is how many bytes of a line or a value an error's context quotes.
const maxShown = 100

var errTooLong = pgerr.New(pgerrcode.ProgramLimitExceeded, "out of memory").
	WithDetail("A row of COPY data is longer than %d bytes.", types.MaxValueSize)

// NewReader returns a reader of rows with the given fields, for a table.
func NewReader(o *Options, table string, fields []types.Field, env *fn.Env) (r *Reader, err error) {
	if o.freeze {
		// On DSQL no transaction both creates a table and writes to it.
		return nil, pgerr.New(pgerrcode.ObjectNotInPrerequisiteState,
			"cannot perform COPY FREEZE because the table was not created or truncated in the current subtransaction")
	}
	r = &Reader{Options: o, table: table, fields: fields, env: env, row: make([]types.Value, len(fields))}
	if o.defaultMark != nil {
		r.row = make([]types.Value, 2*len(fields))
	}
	r.notNull, err = o.mark("FORCE_NOT_NULL", o.forceNotNull, table, fields)
	if err != nil {
		return nil, err
	}
	r.nullQuoted, err = o.mark("FORCE_NULL", o.forceNull, table, fields)
	if err != nil {
		return nil, err
	}
	return r, nil
}

// Rows returns a function that yields the rows of data, in a slice that it
// reuses. It adds the place in the data to every error, those of yield too.
// With the DEFAULT option, a row goes on with a boolean for each field, which is
// true where the data asks for the column's default.
func (r *Reader) Rows(data io.Reader) func(yield func(row []types.Value) error) error {
	return func(yield func(row []types.Value) error) error {
		r.in = bufio.NewReaderSize(data, readAhead)
		if r.Binary {
			return r.readBinary(yield)
		}
		return r.readText(yield)
	}
}

// Line numbers the line or binary row that was yielded last.
func (r *Reader) Line() int { return r.line }

// Locate adds an earlier line to an error's context.
func (r *Reader) Locate(err error, line int) error { return r.locateAt(err, line, "") }

// locate adds the current line and then place to an error's context. A failure
// of the connection passes as it is.
func (r *Reader) locate(err error, place string) error { return r.locateAt(err, r.line, place) }

func (r *Reader) locateAt(err error, line int, place string) error {
	e, ok := errors.AsType[*pgerr.Error](err)
	if !ok {
		return err
	}
	located := *e
	located.Where = strings.TrimPrefix(fmt.Sprintf("%s\nCOPY %s, line %d%s", e.Where, r.table, line, place), "\n")
	return &located
}

func quoted(text string) string {
	if len(text) > maxShown {
		text = types.Clip(text, maxShown) + "..."
	}
	return `: "` + text + `"`
}

func (r *Reader) readText(yield func(row []types.Value) error) error {
	for header := r.header; !r.ended; header = false {
		line, err := r.readLine()
		switch {
		case err != nil:
			return r.locate(err, "")
		case header && r.matchHeader:
			err = r.locate(r.checkHeader(line), quoted(line))
		case header, r.ended && line == "":
		default:
			err = r.takeLine(line, yield)
		}
		if err != nil {
			return err
		}
	}
	_, err := io.Copy(io.Discard, r.in)
	return r.locate(err, "")
}

func (r *Reader) checkHeader(line string) error {
	if err := r.split(line); err != nil {
		return err
	}
	if len(r.cells) != len(r.fields) {
		return malformed("wrong number of fields in header line: got %d, expected %d", len(r.cells), len(r.fields))
	}
	for i, c := range r.cells {
		switch name := r.fields[i].Name; {
		case c.null:
			return malformed(`column name mismatch in header line field %d: got null value ("%s"), expected "%s"`, i+1, r.null, name)
		case c.text != name:
			return malformed(`column name mismatch in header line field %d: got "%s", expected "%s"`, i+1, c.text, name)
		}
	}
	return nil
}

func (r *Reader) parseLine(line string) error {
	err := r.split(line)
	if err == nil && len(r.cells) > len(r.fields) && (line != "" || len(r.fields) > 0) {
		err = malformed("extra data after last expected column")
	}
	if err != nil {
		return r.locate(err, quoted(line))
	}
	for i, field := range r.fields {
		if i == len(r.cells) {
			return r.locate(malformed(`missing data for column "%s"`, field.Name), quoted(line))
		}
		c := r.cells[i]
		if r.defaultMark != nil {
			r.row[len(r.fields)+i] = types.NewBool(c.isDefault)
		}
		if c.isDefault || c.null && !r.notNull[i] || !c.null && r.nullQuoted[i] && c.text == r.null {
			r.row[i] = types.Null
			continue
		}
		r.row[i], err = field.Parse(c.text, r.env.Format)
		if err != nil {
			return r.locate(err, ", column "+field.Name+quoted(c.text))
		}
	}
	return nil
}

func (r *Reader) takeLine(line string, yield func(row []types.Value) error) error {
	_, err := r.env.WithScratch(len(line), func() (types.Value, error) { return types.Null, r.parseLine(line) })
	if err != nil {
		return err
	}
	switch err := yield(r.row); {
	case err == nil:
		return nil
	case pgerr.Is(err, pgerrcode.UniqueViolation): // PostgreSQL fills indexes in batches, when the text is gone
		return r.locate(err, "")
	default:
		return r.locate(err, quoted(line))
	}
}
