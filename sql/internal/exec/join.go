package exec

import (
	"slices"

	"github.com/dsql-local/dsql-local/sql/internal/plan"
)

func (c *compiler) join(n *plan.Join, next step) step {
	switch n.Kind {
	case plan.InnerJoin:
		return c.node(n.Left, c.node(n.Right, c.where(n, n.On, next)))
	case plan.LeftJoin:
		return c.leftJoin(n, next, next, func(pair step) step { return c.node(n.Right, pair) })
	}
	return c.fullJoin(n, next)
}

// leftJoin takes matched for each pair, and unmatched for each left row without
// one. It leaves compiling the right side to its caller.
func (c *compiler) leftJoin(n *plan.Join, matched, unmatched step, compileRight func(pair step) step) step {
	pairs := c.counter()
	right := compileRight(c.where(n, n.On, func(r *run) error {
		r.counters[pairs]++
		return matched(r)
	}))
	return c.node(n.Left, func(r *run) error {
		r.counters[pairs] = 0
		if err := right(r); err != nil || r.counters[pairs] > 0 {
			return err
		}
		r.setNull(n.RightColumns)
		return unmatched(r)
	})
}

func (c *compiler) fullJoin(n *plan.Join, next step) step {
	h, place := c.hash(n.Right.(*plan.Hash)), newState[[]bool](c)
	h.keepsNulls = true
	mark := func(r *run) error {
		(*place.in(r))[r.counters[h.current]] = true
		return next(r)
	}
	left := c.leftJoin(n, mark, next, h.probe)
	return func(r *run) error {
		t, err := h.table(r)
		if err != nil {
			return err
		}
		matched := make([]bool, t.rows.len)
		*place.in(r) = matched
		err = left(r)
		for i := 0; i < len(matched) && err == nil; i++ {
			r.tick()
			if !matched[i] {
				r.setNull(n.LeftColumns)
				r.load(h.Carry, t.rows.row(i))
				err = next(r)
			}
		}
		return err
	}
}

// hash is a compiled plan.Hash.
type hash struct {
	*plan.Hash
	place  state[hashTable]
	probes *tuple
	fill   step
	stats  *Stats
	// keepsNulls keeps the rows that no probe can find.
	keepsNulls bool
	// current is the counter that has the number of the row in the frame.
	current int
}

// hashTable chains the rows that share a key, in their order.
type hashTable struct {
	memo
	keys keyTable
	rows buffer
	// first has a row for each key, and link the following row for each row.
	// While the table is filled, link has each row's key instead. If every row has a
	// key of its own, the two have the same number, and first is nil.
	first, link []int32
}

const none = -1

func (c *compiler) hash(n *plan.Hash) *hash {
	h := &hash{Hash: n, place: newState[hashTable](c), probes: c.tuple(n.Probes), stats: c.profile.of(n), current: c.counter()}
	if c.hashes == nil {
		c.hashes = map[*plan.Hash]*hash{}
	}
	c.hashes[n] = h
	keys, at := c.tuple(n.Keys), c.scratch(len(n.Carry))
	h.fill = c.node(n.Input, func(r *run) error {
		t, key := h.place.in(r), none
		switch values := keys.eval(r); {
		case hasNull(values):
			if !h.keepsNulls {
				return nil
			}
		case h.probes.isInteger:
			key, _ = t.keys.insertInteger(r, values[0].Int())
		default:
			key, _ = t.keys.insert(r, r.encode(keys.types, values))
		}
		r.save(n.Carry, at.in(r))
		t.rows.push(r, at.in(r))
		t.link = append(t.link, int32(key))
		return nil
	})
	return h
}

func (h *hash) table(r *run) (*hashTable, error) {
	t := h.place.in(r)
	if !t.stale(r, h.Free) {
		return t, nil
	}
	t.keys.reset(r)
	t.rows.reset(r)
	t.link = t.link[:0]
	if err := h.fill(r); err != nil {
		return nil, err
	}
	if h.stats != nil {
		h.stats.Buckets = max(h.stats.Buckets, len(t.keys.slots))
		h.stats.Memory = max(h.stats.Memory, t.keys.bytes+t.rows.bytes)
	}
	if h.probes.isInteger {
		t.keys.compact()
	}
	if t.keys.len() == t.rows.len {
		t.first = nil
		return t, nil
	}
	t.first = slices.Repeat([]int32{none}, t.keys.len())
	for row, key := range slices.Backward(t.link) {
		if key != none {
			t.link[row], t.first[key] = t.first[key], int32(row)
		}
	}
	return t, nil
}

func (h *hash) probe(next step) step {
	return func(r *run) error {
		t, err := h.table(r)
		if err != nil || t.keys.len() == 0 {
			return err
		}
		key := h.find(r, t)
		if key == none {
			return nil
		}
		if t.first == nil {
			return h.yield(r, t, int32(key), next)
		}
		for row := t.first[key]; row != none && err == nil; row = t.link[row] {
			r.tick()
			err = h.yield(r, t, row, next)
		}
		return err
	}
}

// find returns the number of the probes' key. With a NULL there is none, because no key has one.
func (h *hash) find(r *run, t *hashTable) int {
	switch values := h.probes.peek(r); {
	case !h.probes.isInteger:
		return t.keys.find(r.encode(h.probes.types, values))
	case values[0].IsNull():
		return none
	default:
		return t.keys.findInteger(values[0].Int())
	}
}

func (h *hash) yield(r *run, t *hashTable, row int32, next step) error {
	r.counters[h.current] = int64(row)
	r.load(h.Carry, t.rows.row(int(row)))
	return next(r)
}
