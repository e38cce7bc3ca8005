package exec

import (
	"cmp"
	"errors"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

func (c *compiler) valuesNode(n *plan.Values, next step) step {
	outer := c.oneShot
	c.oneShot = true
	rows := lists.Map(n.Rows, c.exprs)
	c.oneShot = outer
	return func(r *run) error {
		for _, row := range rows {
			r.tick()
			for i, e := range row {
				r.frame[n.Columns[i]] = e(r)
			}
			if err := next(r); err != nil {
				return err
			}
		}
		return nil
	}
}

func feed(n *plan.Feed, next step) step {
	columns := plan.IDs(n.Columns)
	return func(r *run) error {
		return r.feed(func(row []types.Value) (err error) {
			defer pgerr.Catch(&err)
			r.tick()
			r.load(columns, row)
			return next(r)
		})
	}
}

// generate streams the first function's rows, beside the others' from buffers.
func (c *compiler) generate(n *plan.Generate, next step) step {
	sources, repeated := orderSources(n)
	place, position := newState[[]buffer](c), c.counter()
	emit := func(r *run) error {
		i := int(r.counters[position])
		r.counters[position]++
		r.frame[n.Ordinality] = types.NewInt(int64(i + 1))
		for j, s := range sources[1:] {
			if rows := &(*place.in(r))[j]; i < rows.len {
				r.load(s.Columns, rows.row(i))
			} else {
				r.setNull(s.Columns)
			}
		}
		return next(r)
	}
	first, others := c.source(sources[0], emit), make([]step, len(sources)-1)
	for j, s := range sources[1:] {
		at := c.scratch(len(s.Columns))
		others[j] = c.source(s, func(r *run) error {
			r.save(s.Columns, at.in(r))
			(*place.in(r))[j].push(r, at.in(r))
			return nil
		})
	}
	return c.node(n.Input, func(r *run) error {
		longest, err := fillBuffers(r, place.in(r), others, repeated-1)
		if err != nil {
			return err
		}
		r.counters[position] = 0
		for err = first(r); err == nil && r.counters[position] < longest; err = emit(r) {
			r.tick()
			r.setNull(sources[0].Columns)
		}
		return err
	})
}

// orderSources puts first the functions that are called for each input row, and counts
// them. In FROM, one that reads no column is called once, though it is beside a lateral one.
func orderSources(n *plan.Generate) (sources []plan.Source, repeated int) {
	var once []plan.Source
	for _, s := range n.Sources {
		if n.Alias != "" && plan.Reads(s.Expr).IsEmpty() {
			once = append(once, s)
		} else {
			sources = append(sources, s)
		}
	}
	if len(sources) == 0 {
		return once, len(once)
	}
	return slices.Concat(sources, once), len(sources)
}

// fillBuffers runs the steps that fill buffers, and returns the greatest length. After
// the first time, it runs only the first so many of them.
func fillBuffers(r *run, buffers *[]buffer, fill []step, repeated int) (longest int64, err error) {
	if *buffers == nil {
		*buffers, repeated = make([]buffer, len(fill)), len(fill)
	}
	for i := range fill {
		rows := &(*buffers)[i]
		if i < repeated {
			rows.reset(r)
			if err := fill[i](r); err != nil {
				return 0, err
			}
		}
		longest = max(longest, int64(rows.len))
	}
	return longest, nil
}

// errAbandoned stops a set-returning function. The real reason goes round it,
// because a user's function would claim an error as its own, and a recursive
// one could take its caller's LIMIT for its own.
var errAbandoned = errors.New("exec: the function's rows are no longer wanted")

// consumer takes the rows of a set-returning function.
type consumer struct {
	yield func(row []types.Value) error
	err   error
}

func (c *compiler) source(s plan.Source, next step) step {
	load := c.resultLoader(s)
	call, ok := s.Expr.(*plan.Call)
	if !ok || call.Func.Rows == nil {
		value := c.expr(s.Expr)
		return func(r *run) error {
			load(r, value(r))
			return next(r)
		}
	}
	args, place := c.tuple(call.Args), newState[consumer](c)
	take := func(r *run, row []types.Value) (err error) {
		defer pgerr.Catch(&err)
		r.tick()
		switch {
		case len(call.Func.Columns) <= 1 && len(row) == 1:
			load(r, row[0])
		case s.Expand:
			r.load(s.Columns, row)
		default:
			r.frame[s.Columns[0]] = types.NewRecord(call.Type(), slices.Clone(row))
		}
		return next(r)
	}
	return func(r *run) error {
		values := args.eval(r)
		if !call.Func.CalledOnNull && hasNull(values) {
			return nil
		}
		to := place.in(r)
		to.err = nil
		if to.yield == nil {
			to.yield = func(row []types.Value) error {
				to.err = take(r, row)
				if to.err != nil {
					return errAbandoned
				}
				return nil
			}
		}
		_, err := r.env.WithScratch(fn.StringBytes(values...), func() (types.Value, error) {
			return types.Null, call.Func.Rows(fn.Call{Env: r.env, Site: call.Site}, values, to.yield)
		})
		return cmp.Or(to.err, err)
	}
}

// resultLoader returns loadResult for a source, with its Check if it has one.
func (c *compiler) resultLoader(s plan.Source) func(*run, types.Value) {
	var check expr
	slot := c.withOperand(func() { check = c.expr(s.Check) })
	return func(r *run, v types.Value) {
		r.loadResult(s, v)
		if check != nil {
			r.frame[slot] = v
			check(r)
		}
	}
}

// loadResult sets a source's columns from one result of its function.
func (r *run) loadResult(s plan.Source, v types.Value) {
	switch t := s.Expr.Type(); {
	case !s.Expand || !t.IsComposite():
		r.frame[s.Columns[0]] = v
	case v.IsNull():
		r.setNull(s.Columns)
	default:
		pgerr.Check(MatchRecord(r.env, v.Record().Type, t))
		r.load(s.Columns, v.Record().Values)
	}
}

// MatchRecord checks a record against the column definition list that it fills.
func MatchRecord(env *fn.Env, have, want *types.Type) error {
	if have == want {
		return nil
	}
	mismatch := func(format string, args ...any) error {
		return pgerr.New(pgerrcode.DatatypeMismatch, "function return row and query-specified return row do not match").WithDetail(format, args...)
	}
	if n := len(have.Fields); n != len(want.Fields) {
		noun := "attributes"
		if n == 1 {
			noun = "attribute"
		}
		return mismatch("Returned row contains %d %s, but query expects %d.", n, noun, len(want.Fields))
	}
	for i, f := range have.Fields {
		if t := want.Fields[i].Type; f.Type.OID != t.OID && !(f.Type == types.Varchar && t == types.Text) {
			return mismatch("Returned type %s at ordinal position %d, but query expects %s.", f.Type, i+1, t)
		}
		if domain := want.Fields[i].Domain; domain != 0 && f.Domain != domain {
			name, _ := env.Format.Names.Name(types.RegType.OID, domain)
			return mismatch("Returned type %s at ordinal position %d, but query expects %s.", f.Type, i+1, name)
		}
	}
	return nil
}
