package aggfn

import (
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

var integers = fn.Args(types.Int2, types.Int4, types.Int8)

func registerGeneral(r *fn.Registry) {
	add(r, "count", nil, types.Int8, counter(0))
	add(r, "count", fn.Args(types.Any), types.Int8, counter(0))
	for _, t := range fn.Args(
		types.Int2, types.Int4, types.Int8, types.Oid, types.Float4, types.Float8, types.Numeric, types.Text, types.Bpchar,
		types.Date, types.Time, types.TimeTZ, types.Timestamp, types.TimestampTZ, types.Interval, types.Inet, types.AnyArray,
		types.LSN, types.Xid8, types.Tid,
	) {
		r.Add(fn.Func{Name: "min", Args: fn.Args(t), Result: t, NewAggregate: newExtreme(t, -1)})
		r.Add(fn.Func{Name: "max", Args: fn.Args(t), Result: t, NewAggregate: newExtreme(t, 1)})
	}
	addFold := func(name string, t *types.Type, combine func(a, b types.Value) types.Value) {
		add(r, name, fn.Args(t), t, fold{combine: combine})
	}
	addFold("any_value", types.AnyElement, func(a, _ types.Value) types.Value { return a })
	// These are the least and the greatest of booleans, which a moving frame can follow.
	r.Add(fn.Func{Name: "bool_and", Args: fn.Args(types.Bool), Result: types.Bool, NewAggregate: newExtreme(types.Bool, -1)})
	r.Add(fn.Func{Name: "every", Args: fn.Args(types.Bool), Result: types.Bool, NewAggregate: newExtreme(types.Bool, -1)})
	r.Add(fn.Func{Name: "bool_or", Args: fn.Args(types.Bool), Result: types.Bool, NewAggregate: newExtreme(types.Bool, 1)})
	for _, t := range integers {
		addFold("bit_and", t, func(a, b types.Value) types.Value { return types.NewInt(a.Int() & b.Int()) })
		addFold("bit_or", t, func(a, b types.Value) types.Value { return types.NewInt(a.Int() | b.Int()) })
		addFold("bit_xor", t, func(a, b types.Value) types.Value { return types.NewInt(a.Int() ^ b.Int()) })
	}
	for i, name := range []string{"bit_and", "bit_or", "bit_xor"} {
		operator := "&|#"[i : i+1]
		r.Add(fn.Func{Name: name, Args: fn.Args(types.Bit), Result: types.Bit, NewAggregate: func(c fn.Call) fn.Aggregate {
			return &reduction{call: c, combine: c.Registry.ExactOperator(operator, types.Bit, types.Bit).Eval}
		}})
	}
}

type counter int64

func (c *counter) Add([]types.Value) error {
	*c++
	return nil
}

func (c *counter) Result([]types.Value) (types.Value, error) { return types.NewInt(int64(*c)), nil }

// fold starts with the first value, and combines each later one with it.
type fold struct {
	value   types.Value
	combine func(a, b types.Value) types.Value
}

func (f *fold) Add(args []types.Value) error {
	if f.value.IsNull() {
		f.value = args[0]
	} else {
		f.value = f.combine(f.value, args[0])
	}
	return nil
}

func (f *fold) Result([]types.Value) (types.Value, error) { return f.value, nil }

// reduction is fold for an operator, which may fail.
type reduction struct {
	value   types.Value
	call    fn.Call
	combine fn.Eval
}

func (r *reduction) Add(args []types.Value) (err error) {
	if r.value.IsNull() {
		r.value = args[0]
		return nil
	}
	r.value, err = r.combine(r.call, []types.Value{r.value, args[0]})
	return err
}

func (r *reduction) Result([]types.Value) (types.Value, error) { return r.value, nil }

// extreme is min or max.
type extreme struct {
	value types.Value
	*extremeRule
}

type extremeRule struct {
	compare func(a, b types.Value) int
	// A value wins if its order against the one held, times sign, reaches margin.
	sign, margin int
}

func (r *extremeRule) beats(v, held types.Value) bool { return r.compare(v, held)*r.sign >= r.margin }

// newExtreme keeps the last of equal values, such as 1.0 and 1.00, as
// PostgreSQL does for every type but character.
func newExtreme(t *types.Type, sign int) func(fn.Call) fn.Aggregate {
	rule := &extremeRule{sign: sign}
	if t == types.AnyArray {
		// Arrays compare by their own element type, whichever codec is asked.
		rule.compare = types.Text.ArrayOf().Comparer()
	} else {
		rule.compare = t.Comparer()
	}
	if t == types.Bpchar {
		rule.margin = 1
	}
	return func(c fn.Call) fn.Aggregate {
		if t == types.AnyArray && !c.ResultType.Comparable() {
			return failing{c.ResultType.Elem.NoOrderError()}
		}
		return &extreme{extremeRule: rule}
	}
}

func (e *extreme) Add(args []types.Value) error {
	if e.value.IsNull() || e.beats(args[0], e.value) {
		e.value = args[0]
	}
	return nil
}

func (e *extreme) Result([]types.Value) (types.Value, error) { return e.value, nil }

// failing is an aggregate that can take no row.
type failing struct{ err error }

func (f failing) Add([]types.Value) error                 { return f.err }
func (failing) Result([]types.Value) (types.Value, error) { return types.Null, nil }
