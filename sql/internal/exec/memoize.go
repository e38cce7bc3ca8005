package exec

import "github.com/dsql-local/dsql-local/sql/internal/plan"

// maxMemoizedBytes is the size from which a Memoize forgets its rows and starts again.
const maxMemoizedBytes = 4 << 20

// memoized is the state of a plan.Memoize.
type memoized struct {
	keys keyTable
	rows buffer
	// ends has the end of each key's rows, which is the start of the next key's.
	ends []int
}

func (c *compiler) memoize(n *plan.Memoize, next step) step {
	place, keys := newState[memoized](c), c.tuple(n.Keys)
	fill := c.gather(n.Input, n.Carry, func(r *run) *buffer { return &place.in(r).rows })
	return func(r *run) error {
		m := place.in(r)
		if m.keys.bytes+m.rows.bytes > maxMemoizedBytes {
			m.keys.reset(r)
			m.rows.reset(r)
			m.ends = m.ends[:0]
		}
		key, added := m.keys.insert(r, r.encode(keys.types, keys.peek(r)))
		if added {
			if err := fill(r); err != nil {
				return err
			}
			m.ends = append(m.ends, m.rows.len)
		}
		start := 0
		if key > 0 {
			start = m.ends[key-1]
		}
		for i := start; i < m.ends[key]; i++ {
			r.tick()
			r.load(n.Carry, m.rows.row(i))
			if err := next(r); err != nil {
				return err
			}
		}
		return nil
	}
}
