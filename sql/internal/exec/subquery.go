package exec

import (
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

var errSecondRow = pgerr.New(pgerrcode.CardinalityViolation, "more than one row returned by a subquery used as an expression")

func (c *compiler) subquery(e *plan.Subquery) expr {
	defer func(outer bool) { c.oneShot = outer }(c.oneShot)
	c.oneShot = false
	switch {
	case e.Kind == plan.Scalar:
		return c.remember(e, c.scalarSubquery(e))
	case e.Kind == plan.Exists:
		return c.remember(e, c.exists(e))
	case e.Kind == plan.ArrayOfRows:
		return c.remember(e, c.arraySubquery(e))
	case len(e.Keys) > 0:
		return c.hashedSubquery(e)
	case len(e.Free) == 0:
		return c.bufferedSubquery(e)
	}
	return c.streamedSubquery(e)
}

// remember keeps a subquery's value while its outer columns keep theirs. A
// correlated one that is volatile runs for each row, as in PostgreSQL.
func (c *compiler) remember(e *plan.Subquery, compute expr) expr {
	if len(e.Free) > 0 && plan.NodeVolatility(e.Plan) == catalog.Volatile {
		return compute
	}
	place, slot := newState[memo](c), c.scratch(1).start
	return func(r *run) types.Value {
		if place.in(r).stale(r, e.Free) {
			r.frame[slot] = compute(r)
		}
		return r.frame[slot]
	}
}

func (c *compiler) scalarSubquery(e *plan.Subquery) expr {
	columns, at, seen := plan.IDs(e.Columns), c.scratch(len(e.Columns)), c.counter()
	input := c.node(e.Plan, func(r *run) error {
		r.counters[seen]++
		if r.counters[seen] > 1 {
			return errSecondRow
		}
		r.save(columns, at.in(r))
		return nil
	})
	return func(r *run) types.Value {
		r.counters[seen] = 0
		pgerr.Check(input(r))
		switch {
		case r.counters[seen] == 0:
			return types.Null
		case len(columns) == 1:
			return r.frame[at.start]
		}
		return types.NewRecord(e.T, slices.Clone(at.in(r)))
	}
}

func (c *compiler) exists(e *plan.Subquery) expr {
	seen := c.counter()
	input := c.stoppable(e.Plan, func(stop error) step {
		return func(r *run) error {
			r.counters[seen] = 1
			return stop
		}
	})
	return func(r *run) types.Value {
		r.counters[seen] = 0
		pgerr.Check(input(r))
		return types.NewBool(r.counters[seen] == 1)
	}
}

func (c *compiler) arraySubquery(e *plan.Subquery) expr {
	place, nested := newState[buffer](c), e.Columns[0].T.Elem != nil
	input := c.gather(e.Plan, plan.IDs(e.Columns), place.in)
	return func(r *run) types.Value {
		pgerr.Check(input(r))
		rows := place.in(r)
		values := slices.Concat(rows.chunks...)
		rows.reset(r)
		if nested && len(values) > 0 {
			return stack(r, e.T, values)
		}
		return types.NewList(e.T.Elem, values)
	}
}

// stack joins arrays of type t as array_agg does, whose errors it shares.
func stack(r *run, t *types.Type, arrays []types.Value) types.Value {
	var room allowance
	defer room.release(r)
	candidates := r.env.Registry.Funcs("array_agg")
	f := candidates[slices.IndexFunc(candidates, func(f *fn.Func) bool { return f.Args[0] == types.AnyArray })]
	total := room.newAggregate(r, f, &fn.Site{ArgTypes: fn.Args(t), ResultType: t})
	for i := range arrays {
		pgerr.Check(total.Add(arrays[i : i+1]))
	}
	return pgerr.Must(total.Result(nil))
}

// cached is the rows of a subquery, while its outer columns keep their values.
type cached[T any] struct {
	memo
	rows T
}

func (c *compiler) hashedSubquery(e *plan.Subquery) expr {
	place, keys, probes := newState[cached[valueSet]](c), c.tuple(e.Keys), c.tuple(e.Probes)
	input := c.node(e.Plan, func(r *run) error {
		place.in(r).rows.insert(r, keys.types, keys.eval(r))
		return nil
	})
	return func(r *run) types.Value {
		s := place.in(r)
		if s.stale(r, e.Free) {
			s.rows.reset(r)
			pgerr.Check(input(r))
		}
		if s.rows.keys.len() == 0 {
			return types.NewBool(false)
		}
		return s.rows.contains(r, probes.types, probes.eval(r))
	}
}

// bufferedSubquery compiles an uncorrelated ANY or ALL, which runs only once.
func (c *compiler) bufferedSubquery(e *plan.Subquery) expr {
	place, columns, test := newState[cached[buffer]](c), plan.IDs(e.Columns), c.expr(e.Test)
	input := c.gather(e.Plan, columns, func(r *run) *buffer { return &place.in(r).rows })
	return func(r *run) types.Value {
		s := place.in(r)
		if s.stale(r, nil) {
			pgerr.Check(input(r))
		}
		d := verdict{decisive: e.Kind == plan.AnyRow}
		for i := range s.rows.len {
			r.tick()
			r.load(columns, s.rows.row(i))
			if d.add(test(r)) {
				break
			}
		}
		return d.result()
	}
}

// streamedSubquery compiles a correlated ANY or ALL.
func (c *compiler) streamedSubquery(e *plan.Subquery) expr {
	place, test := newState[verdict](c), c.expr(e.Test)
	input := c.stoppable(e.Plan, func(stop error) step {
		return func(r *run) error {
			if place.in(r).add(test(r)) {
				return stop
			}
			return nil
		}
	})
	return func(r *run) types.Value {
		d := place.in(r)
		*d = verdict{decisive: e.Kind == plan.AnyRow}
		pgerr.Check(input(r))
		return d.result()
	}
}
