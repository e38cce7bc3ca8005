package exec

import (
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// The quota stands for DSQL's, so values count as what they would take there:
// a word each, and their content.
const (
	wordSize = 8
	// reserveStep is how much is reserved at a time. A run holds one step
	// unreserved, so a small statement never asks.
	reserveStep = 64 << 10
)

var valueOverhead = types.Null.Size() - wordSize

func sizeOf(v types.Value) int { return v.Size() - valueOverhead }

// maxRowBytes bounds the values of one row, or of one call's arguments. Each is
// bounded already, but no account holds them, and there can be hundreds.
const maxRowBytes = 512 << 20

var errRowTooLarge = pgerr.New(pgerrcode.ProgramLimitExceeded, "a computed row is larger than %d bytes", maxRowBytes)

// widen adds a value to a row of so many bytes.
func widen(bytes int, v types.Value) int {
	bytes += v.Size()
	if bytes > maxRowBytes {
		pgerr.Raise(errRowTooLarge)
	}
	return bytes
}

// detach replaces a column's string by a copy.
func (r *run) detach(id plan.ColumnID) {
	if bytes, _ := r.frame[id].Memory(); bytes != "" {
		r.frame[id] = r.computed(types.NewString(strings.Clone(bytes)), nil)
	}
}

// account counts the bytes of one holder of rows: those against DSQL's quota, and
// the real ones against the server's budget.
type account struct{ bytes, realBytes int }

// add counts an item of so many bytes by the quota, and raises an error past the
// quota or the budget. Its real size is a guess: pointers and spare room triple that
// of a small item.
func (a *account) add(r *run, bytes int) { a.addReal(r, bytes, bytes+min(2*bytes, 128)) }

func (a *account) addReal(r *run, bytes, realBytes int) {
	a.bytes, r.held = a.bytes+bytes, r.held+bytes
	a.realBytes, r.realBytes = a.realBytes+realBytes, r.realBytes+realBytes
	pgerr.Check(r.env.Hold(realBytes))
	if r.held > r.reserved+reserveStep {
		r.reserve()
	}
}

// release gives back all that was added.
func (a *account) release(r *run) {
	r.held, r.realBytes = r.held-a.bytes, r.realBytes-a.realBytes
	_ = r.env.Hold(-a.realBytes) // giving back cannot fail
	*a = account{}
	if spare := r.reserved - r.held; spare > reserveStep {
		r.unreserve(spare)
	}
}

func (r *run) reserve() {
	if r.env.Session != nil {
		// Bytes that are refused have been counted all the same.
		more := r.held - r.reserved
		r.reserved = r.held
		pgerr.Check(r.env.Session.Reserve(more))
	}
}

func (r *run) unreserve(bytes int) {
	if bytes > 0 {
		_ = r.env.Session.Reserve(-bytes) // giving back cannot fail
		r.reserved -= bytes
	}
}

// allowance is the fn.Session of aggregates. What they reserve goes to its
// account, so that it can be given back once they are done with.
type allowance struct {
	fn.Session
	account
	r   *run
	env fn.Env
}

func (a *allowance) newAggregate(r *run, f *fn.Func, site *fn.Site) fn.Aggregate {
	if a.r == nil {
		a.r, a.Session, a.env = r, r.env.Session, *r.env
		a.env.Session = a
	}
	return f.NewAggregate(fn.Call{Env: &a.env, Site: site})
}

// Reserve implements fn.Session.
func (a *allowance) Reserve(bytes int) error {
	a.addReal(a.r, bytes, fn.Growing*bytes)
	return nil
}

// chunkRows is how many rows share an allocation. Chunks never move, so a large
// buffer is not copied as it grows.
const chunkRows = 256

// sortOverhead is the real memory that sorting or hashing adds to a row.
const sortOverhead = 24

// buffer holds rows of one width.
type buffer struct {
	account
	chunks     [][]types.Value
	len, width int
}

// push appends a copy of row.
func (b *buffer) push(r *run, row []types.Value) {
	chunk := b.len / chunkRows
	if chunk == len(b.chunks) {
		b.chunks = append(b.chunks, make([]types.Value, 0, min(chunk, 1)*chunkRows*len(row)))
	}
	b.chunks[chunk] = append(b.chunks[chunk], row...)
	b.len, b.width = b.len+1, len(row)
	size := wordSize
	for _, v := range row {
		size += sizeOf(v)
	}
	b.addReal(r, size, size+len(row)*valueOverhead+sortOverhead)
}

func (b *buffer) row(i int) []types.Value {
	at := i % chunkRows * b.width
	return b.chunks[i/chunkRows][at : at+b.width]
}

// reset empties the buffer, and keeps its first chunk for the next rows.
func (b *buffer) reset(r *run) {
	if len(b.chunks) > 0 {
		clear(b.chunks[1:])
		b.chunks = append(b.chunks[:0], b.chunks[0][:0])
	}
	b.len = 0
	b.release(r)
}

// replay takes a step for each row, with the row in columns.
func (b *buffer) replay(r *run, columns []plan.ColumnID, next step) error {
	for i := range b.len {
		r.tick()
		r.load(columns, b.row(i))
		if err := next(r); err != nil {
			return err
		}
	}
	return nil
}
