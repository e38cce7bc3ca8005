package exec

import (
	"slices"
	"sync"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/table"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/storage"
)

// run is the state of one execution. No node is entered again before it has
// returned, so each needs only one place here.
type run struct {
	// frame holds the statement's columns, and then scratch values.
	frame    []types.Value
	counters []int64
	states   []any
	cursors  []*cursor
	// key is scratch for encoding values that are already evaluated.
	key []byte

	env    *fn.Env
	txn    *table.Txn
	view   storage.Reader
	writes *table.Statement
	params []types.Value
	yield  func(row []types.Value) error
	feed   Feed
	count  int64
	// part is set in a worker of a parallel aggregation.
	part *part

	ticks          uint32
	held, reserved int
	realBytes      int
}

// shape says how much of each kind of state a run needs.
type shape struct{ values, counters, states, cursors int }

// runs serves all programs, because many a program runs only once.
var runs = sync.Pool{New: func() any { return new(run) }}

func (r *run) fit(s shape) {
	r.frame = slices.Grow(r.frame[:0], s.values)[:s.values]
	r.counters = slices.Grow(r.counters[:0], s.counters)[:s.counters]
	r.states = slices.Grow(r.states[:0], s.states)[:s.states]
	r.cursors = slices.Grow(r.cursors[:0], s.cursors)[:s.cursors]
}

// finish gives back the run's memory, and the run itself.
func (r *run) finish() {
	r.unreserve(r.reserved)
	_ = r.env.Hold(-r.realBytes) // giving back cannot fail
	clear(r.frame)
	clear(r.states)
	for _, c := range r.cursors {
		c.release()
	}
	*r = run{frame: r.frame, counters: r.counters, states: r.states, cursors: r.cursors, key: reusable(r.key)}
	runs.Put(r)
}

// reusable empties a buffer, or drops one too large to keep between statements.
func reusable(buf []byte) []byte {
	if cap(buf) > 4<<10 {
		return nil
	}
	return buf[:0]
}

// span is a range of scratch values in the frame.
type span struct{ start, end int }

func (s span) in(r *run) []types.Value { return r.frame[s.start:s.end:s.end] }

// state is the place of a node's own T, which starts as zero in each run.
type state[T any] int

func newState[T any](c *compiler) state[T] {
	c.states++
	return state[T](c.states - 1)
}

func (s state[T]) in(r *run) *T {
	t, ok := r.states[s].(*T)
	if !ok {
		t = new(T)
		r.states[s] = t
	}
	return t
}

// setNull sets columns to NULL.
func (r *run) setNull(columns []plan.ColumnID) {
	for _, id := range columns {
		r.frame[id] = types.Null
	}
}

// load sets columns from the start of a row. A 0 among them is a slot that nothing reads.
func (r *run) load(columns []plan.ColumnID, row []types.Value) {
	for i, id := range columns {
		r.frame[id] = row[i]
	}
}

// save is the inverse of load.
func (r *run) save(columns []plan.ColumnID, row []types.Value) {
	for i, id := range columns {
		row[i] = r.frame[id]
	}
}

// ticksPerPoll is how many turns of any loop pass between looks at the context.
const ticksPerPoll = 16

// tick raises the cause of a cancellation, sooner or later. Every loop whose
// length the data decides calls it.
func (r *run) tick() {
	r.ticks++
	if r.ticks%ticksPerPoll == 0 {
		r.poll()
	}
}

func (r *run) poll() { pgerr.Check(r.env.Interrupted()) }

// computed takes the outcome of a function or a cast.
func (r *run) computed(v types.Value, err error) types.Value {
	pgerr.Check(err)
	if v.Size() > fn.SmallValue {
		pgerr.Check(r.env.Computed(v))
	}
	r.tick()
	return v
}

// memo tells when a result that depends on outer columns must be computed again.
type memo struct {
	valid bool
	seen  []types.Value
}

// stale reports whether the columns have changed since the last call.
func (m *memo) stale(r *run, free []plan.ColumnID) bool {
	if !m.valid {
		m.valid, m.seen = true, make([]types.Value, len(free))
		r.save(free, m.seen)
		return true
	}
	for i, id := range free {
		if !types.Identical(m.seen[i], r.frame[id]) {
			r.save(free, m.seen)
			return true
		}
	}
	return false
}
