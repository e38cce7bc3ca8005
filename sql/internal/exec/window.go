package exec

import (
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// window is a compiled plan.Window. It keeps its keys and its aggregates' arguments
// with the row, so that a call can look at any row of its partition.
type window struct {
	*plan.Window
	// by is the partition's keys, and then the order's.
	by         ordering
	start, end frameBound
	calls      []windowCall
}

type windowCall struct {
	*plan.AggregateCall
	// args and filter are positions in the row.
	args    []int
	filter  int
	scratch span
	// computed has those arguments of a window function that are no plain columns.
	// They are evaluated only on the rows for which the function asks.
	computed []expr
}

func (c *compiler) windowCall(call *plan.AggregateCall, l *layout) windowCall {
	n := len(call.Args)
	compiled := windowCall{AggregateCall: call, args: make([]int, n), filter: none, scratch: c.scratch(n), computed: make([]expr, n)}
	if call.Filter != nil {
		compiled.filter = l.position(call.Filter)
	}
	for i, arg := range call.Args {
		_, plain := arg.(*plan.Column)
		switch {
		case plain:
			compiled.args[i] = l.position(arg)
		case call.Func.Window != nil:
			compiled.computed[i] = c.expr(arg)
		default:
			compiled.args[i] = l.guardedPosition(arg, compiled.filter)
		}
	}
	return compiled
}

// runningTotal is an aggregate over some rows of a partition.
type runningTotal struct {
	total  fn.Aggregate
	room   allowance
	rows   interval
	result types.Value
}

func (c *compiler) window(n *plan.Window, next step) step {
	l := &layout{carry: n.Carry}
	w := &window{Window: n, by: l.ordering(n.SortKeys())}
	w.start, w.end = c.frameBound(n, n.Frame.Start, "starting", l), c.frameBound(n, n.Frame.End, "ending", l)
	for _, call := range n.Calls {
		w.calls = append(w.calls, c.windowCall(call, l))
	}
	capture, place := c.capture(l), newState[partition](c)
	input := c.node(n.Input, func(r *run) error {
		place.in(r).rows.push(r, capture(r))
		return nil
	})
	return func(r *run) error {
		p := place.in(r)
		defer p.rows.reset(r)
		if p.window == nil {
			p.window, p.r, p.totals = w, r, make([]runningTotal, len(w.calls))
		}
		p.startOffset, p.endOffset = w.start.evalOffset(r), w.end.evalOffset(r)
		if err := input(r); err != nil {
			return err
		}
		p.rows.sortUnstably(r, w.by)
		for first := 0; first < p.rows.len; first += p.Len() {
			p.open(r, first)
			if err := p.emit(r, next); err != nil {
				return err
			}
		}
		return nil
	}
}

// partition is the state of a window, and implements fn.Partition.
type partition struct {
	*window
	r                      *run
	rows                   sorter
	startOffset, endOffset int64
	// first is the partition's place among rows. All else counts from there.
	first int
	// peers has the first row of each group of peers, and then the length.
	peers          []int
	current, group int
	// frame is the current row's frame, in pieces that an exclusion leaves.
	frame  [3]interval
	totals []runningTotal
	call   *windowCall
}

// open moves to the partition that starts with a row.
func (p *partition) open(r *run, first int) {
	same, order := p.by[:len(p.Partition)], p.by[len(p.Partition):]
	p.first, p.peers = first, append(p.peers[:0], 0)
	n := 1
	for ; first+n < p.rows.len && same.compare(p.row(0), p.row(n)) == 0; n++ {
		r.tick()
		if order.compare(p.row(n-1), p.row(n)) != 0 {
			p.peers = append(p.peers, n)
		}
	}
	p.peers = append(p.peers, n)
	for i := range p.totals {
		p.totals[i].total = nil
	}
}

func (p *partition) row(i int) []types.Value { return p.rows.nth(p.first + i) }

func (p *partition) emit(r *run, next step) error {
	for p.current, p.group = 0, 0; p.current < p.Len(); p.current++ {
		r.tick()
		if p.current == p.peers[p.group+1] {
			p.group++
		}
		p.findFrame()
		r.load(p.Carry, p.row(p.current))
		for i := range p.calls {
			p.call = &p.calls[i]
			if p.call.Func.Window != nil {
				r.frame[p.call.Column] = r.computed(p.call.Func.Window(fn.Call{Env: r.env, Site: p.call.Site}, p))
			} else {
				r.frame[p.call.Column] = p.aggregate(r, &p.totals[i])
			}
		}
		if err := next(r); err != nil {
			return err
		}
	}
	return nil
}

// aggregate computes the current call over the frame. It goes on from the last
// row's total if the frame has only moved forward, and the rows that have left it
// can be taken out.
func (p *partition) aggregate(r *run, t *runningTotal) types.Value {
	whole := p.frame[0]
	switch {
	case t.total == nil || p.Frame.Exclude != plan.ExcludeNothing || whole.end < t.rows.end || !p.shrink(r, t, whole.start):
		t.room.release(r)
		t.total = t.room.newAggregate(r, p.call.Func, p.call.Site)
		if movable, ok := t.total.(fn.Movable); ok && whole.start > 0 {
			t.total = movable.Moving()
		}
		for _, piece := range p.frame {
			p.accumulate(r, t.total, piece)
		}
	case whole.end > t.rows.end:
		p.accumulate(r, t.total, interval{t.rows.end, whole.end})
	case whole.start == t.rows.start:
		return t.result
	}
	t.rows, t.result = whole, r.computed(t.total.Result(nil))
	return t.result
}

// shrink takes the rows before start out of a total, which is spoilt if that fails.
func (p *partition) shrink(r *run, t *runningTotal, start int) bool {
	if start == t.rows.start {
		return true
	}
	total, ok := t.total.(fn.MovingAggregate)
	if !ok || start < t.rows.start || start >= t.rows.end {
		return false
	}
	for i := t.rows.start; i < start; i++ {
		if args, counts := p.input(r, i); counts && !total.Remove(args) {
			return false
		}
	}
	return true
}

func (p *partition) accumulate(r *run, total fn.Aggregate, rows interval) {
	for i := rows.start; i < rows.end; i++ {
		if args, counts := p.input(r, i); counts {
			pgerr.Check(total.Add(args))
		}
	}
}

// input returns the current call's arguments on a row, and whether it takes them.
func (p *partition) input(r *run, i int) (args []types.Value, counts bool) {
	r.tick()
	call, args, row := p.call, p.call.scratch.in(r), p.row(i)
	for j, at := range call.args {
		args[j] = row[at]
	}
	return args, (call.filter == none || row[call.filter].IsTrue()) && (call.Func.CalledOnNull || !hasNull(args))
}

func (p *partition) Len() int { return p.peers[len(p.peers)-1] }

func (p *partition) Row() int { return p.current }

func (p *partition) Peers() (first, end, group int) {
	return p.peers[p.group], p.peers[p.group+1], p.group
}

func (p *partition) FrameLen() int { return p.frame[0].len() + p.frame[1].len() + p.frame[2].len() }

func (p *partition) FrameRow(n int) int {
	piece := 0
	for ; n >= p.frame[piece].len(); piece++ {
		n -= p.frame[piece].len()
	}
	return p.frame[piece].start + n
}

func (p *partition) Arg(arg, row int) types.Value {
	compute := p.call.computed[arg]
	switch {
	case compute == nil:
		return p.row(row)[p.call.args[arg]]
	case row == p.current:
		return compute(p.r)
	}
	p.r.load(p.Carry, p.row(row))
	v := compute(p.r)
	p.r.load(p.Carry, p.row(p.current))
	return v
}
