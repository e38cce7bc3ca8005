package exec

import (
	"bytes"
	"cmp"
	"math"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

var (
	errNegativeLimit  = pgerr.New(pgerrcode.InvalidRowCountInLimitClause, "LIMIT must not be negative")
	errNegativeOffset = pgerr.New(pgerrcode.InvalidRowCountInResultOffsetClause, "OFFSET must not be negative")
)

func (c *compiler) project(n *plan.Project, next step) step {
	exprs, columns := c.exprs(n.Exprs), n.Columns
	return c.node(n.Input, func(r *run) error {
		bytes := 0
		for i, e := range exprs {
			v := e(r)
			r.frame[columns[i]], bytes = v, widen(bytes, v)
		}
		return next(r)
	})
}

// noLimit is the count of a LIMIT that is absent or NULL.
const noLimit = math.MaxInt64

// rowCount evaluates a LIMIT or an OFFSET.
func rowCount(r *run, e expr, absent int64, negative error) int64 {
	if e == nil {
		return absent
	}
	v := e(r)
	if v.IsNull() {
		return absent
	}
	if v.Int() < 0 {
		pgerr.Raise(negative)
	}
	return v.Int()
}

func (c *compiler) limit(n *plan.Limit, next step) step {
	count, offset, toSkip, toPass := c.expr(n.Count), c.expr(n.Offset), c.counter(), c.counter()
	ties, last := c.tuple(n.Ties), newState[[]byte](c)
	input := c.stoppable(n.Input, func(stop error) step {
		return func(r *run) error {
			if r.counters[toSkip] > 0 {
				r.counters[toSkip]--
				return nil
			}
			r.counters[toPass]--
			switch left := r.counters[toPass]; {
			case left > 0:
			case len(n.Ties) == 0:
				return cmp.Or(next(r), stop)
			case left == 0:
				*last.in(r) = appendKeys(nil, ties.types, ties.eval(r))
			case !bytes.Equal(*last.in(r), r.encode(ties.types, ties.eval(r))):
				return stop
			}
			return next(r)
		}
	})
	return func(r *run) error {
		r.counters[toSkip] = rowCount(r, offset, 0, errNegativeOffset)
		r.counters[toPass] = rowCount(r, count, noLimit, errNegativeLimit)
		if r.counters[toPass] == 0 {
			return nil
		}
		return input(r)
	}
}

func (c *compiler) distinct(n *plan.Distinct, next step) step {
	keys, seen := c.tuple(n.Keys), newState[keyTable](c)
	input := c.node(n.Input, func(r *run) error {
		if _, added := seen.in(r).insert(r, r.encode(keys.types, keys.eval(r))); !added {
			return nil
		}
		return next(r)
	})
	return func(r *run) error {
		defer seen.in(r).reset(r)
		return input(r)
	}
}
