package exec

import (
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/types"
)

// setOperation is what the two sides of a plan.SetOp share.
type setOperation struct {
	*plan.SetOp
	columns []plan.ColumnID
	types   []*types.Type
	at      span
	place   state[tally]
}

// tally holds the rows seen, and how many of each are left to be matched.
type tally struct {
	keys   keyTable
	counts []int
}

func (c *compiler) setOp(n *plan.SetOp, next step) step {
	s := &setOperation{SetOp: n, columns: plan.IDs(n.Columns), at: c.scratch(len(n.Columns)), place: newState[tally](c)}
	for _, column := range n.Columns {
		s.types = append(s.types, column.T)
	}
	var first, second step
	switch {
	case n.Work != 0:
		first, second = c.recursiveUnion(s, next)
	case n.Kind == plan.Union:
		first = c.node(n.Left, s.pass(n.LeftColumns, s.isNew, next))
		second = c.node(n.Right, s.pass(n.RightColumns, s.isNew, next))
	default:
		first = c.node(n.Right, s.count)
		second = c.node(n.Left, s.pass(n.LeftColumns, s.survives, next))
	}
	return func(r *run) error {
		t := s.place.in(r)
		defer t.keys.reset(r)
		t.counts = t.counts[:0]
		if err := first(r); err != nil {
			return err
		}
		return second(r)
	}
}

// pass yields those of one side's rows that accept takes.
func (s *setOperation) pass(from []plan.ColumnID, accept func(*run, []types.Value) bool, next step) step {
	return func(r *run) error {
		row := s.at.in(r)
		r.save(from, row)
		if !accept(r, row) {
			return nil
		}
		r.load(s.columns, row)
		return next(r)
	}
}

func (s *setOperation) isNew(r *run, row []types.Value) bool {
	if s.All {
		return true
	}
	_, added := s.place.in(r).keys.insert(r, r.encode(s.types, row))
	return added
}

// count takes a row from the right side of INTERSECT or EXCEPT.
func (s *setOperation) count(r *run) error {
	t, row := s.place.in(r), s.at.in(r)
	r.save(s.RightColumns, row)
	key, added := t.keys.insert(r, r.encode(s.types, row))
	if added {
		t.counts = append(t.counts, 1)
	} else if s.All {
		t.counts[key]++
	}
	return nil
}

// survives reports whether INTERSECT or EXCEPT yields a row of its left side.
func (s *setOperation) survives(r *run, row []types.Value) bool {
	if s.Kind == plan.Except && !s.All {
		return s.isNew(r, row)
	}
	t := s.place.in(r)
	key := t.keys.find(r.encode(s.types, row))
	matched := key != none && t.counts[key] > 0
	if matched {
		t.counts[key]--
	}
	return matched == (s.Kind == plan.Intersect)
}

// recursion holds the rows of a recursive union's last round, and of this one.
type recursion struct {
	last, added buffer
	rounds      int64
	// yielded counts all rows: PostgreSQL keeps them, so on DSQL a recursion
	// without end runs out of memory.
	yielded account
}

func (c *compiler) recursiveUnion(s *setOperation, next step) (seed, repeat step) {
	place := newState[recursion](c)
	if c.work == nil {
		c.work = map[plan.ColumnID]state[recursion]{}
	}
	c.work[s.Work] = place
	keep := func(r *run) error {
		w := place.in(r)
		before := w.added.bytes
		w.added.push(r, s.at.in(r))
		w.yielded.add(r, w.added.bytes-before)
		return next(r)
	}
	left := c.node(s.Left, s.pass(s.LeftColumns, s.isNew, keep))
	right := c.node(s.Right, s.pass(s.RightColumns, s.isNew, keep))
	seed = func(r *run) error {
		w := place.in(r)
		w.added.reset(r)
		w.yielded.release(r)
		return left(r)
	}
	return seed, func(r *run) error {
		for w := place.in(r); w.added.len > 0; {
			w.last.reset(r)
			w.last, w.added = w.added, w.last
			w.rounds++
			r.frame[s.Work] = types.NewInt(w.rounds)
			if err := right(r); err != nil {
				return err
			}
		}
		return nil
	}
}

func (c *compiler) workScan(n *plan.WorkScan, next step) step {
	place := c.work[n.Work]
	return func(r *run) error { return place.in(r).last.replay(r, n.Columns, next) }
}
