package aggfn

import (
	"math"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// picker finds the value at a fraction of sorted values, of which there are some.
type picker func(sorted []types.Value, fraction float64) (types.Value, error)

func registerOrderedSets(r *fn.Registry) {
	addPercentile := func(name string, t, array *types.Type, pick picker) {
		f := fn.Func{Name: name, OrderedSet: true, DirectArgs: 1, NewAggregate: func(c fn.Call) fn.Aggregate {
			return &percentile{collected{call: c}, pick}
		}}
		f.Args, f.Result = fn.Args(types.Float8, t), t
		r.Add(f)
		f.Args, f.Result = fn.Args(types.Float8.ArrayOf(), t), array
		r.Add(f)
	}
	addPercentile("percentile_disc", types.AnyElement, types.AnyArray, discrete)
	addPercentile("percentile_cont", types.Float8, types.Float8.ArrayOf(), continuous(betweenFloats))
	addPercentile("percentile_cont", types.Interval, types.Interval.ArrayOf(), continuous(betweenIntervals))
	r.Add(fn.Func{Name: "mode", Args: fn.Args(types.AnyElement), Result: types.AnyElement, OrderedSet: true, NewAggregate: func(c fn.Call) fn.Aggregate {
		return &mode{typ: c.ResultType}
	}})
}

type percentile struct {
	collected
	pick picker
}

func (p *percentile) Result(direct []types.Value) (types.Value, error) {
	switch {
	case p.call.ArgTypes[0].Elem == nil:
		return p.at(direct[0])
	case direct[0].IsNull() || len(p.values) == 0:
		return types.Null, nil
	}
	return types.MapArray(direct[0], p.call.ResultType.Elem, p.at)
}

func (p *percentile) at(fraction types.Value) (types.Value, error) {
	switch {
	case fraction.IsNull():
		return types.Null, nil
	case !(fraction.Float() >= 0 && fraction.Float() <= 1):
		shown := types.ShortFloat(fraction.Float())
		return types.Null, pgerr.New(pgerrcode.NumericValueOutOfRange, "percentile value %s is not between 0 and 1", shown)
	case len(p.values) == 0:
		return types.Null, nil
	}
	return p.pick(p.values, fraction.Float())
}

func discrete(sorted []types.Value, fraction float64) (types.Value, error) {
	return sorted[max(int(math.Ceil(fraction*float64(len(sorted)))), 1)-1], nil
}

func continuous(between func(low, high types.Value, part float64) (types.Value, error)) picker {
	return func(sorted []types.Value, fraction float64) (types.Value, error) {
		row, part := math.Modf(fraction * float64(len(sorted)-1))
		if part == 0 {
			return sorted[int(row)], nil
		}
		return between(sorted[int(row)], sorted[int(row)+1], part)
	}
}

func betweenFloats(low, high types.Value, part float64) (types.Value, error) {
	return types.NewFloat(low.Float() + float64(part*(high.Float()-low.Float()))), nil
}

func betweenIntervals(low, high types.Value, part float64) (types.Value, error) {
	iv, err := high.Interval().Sub(low.Interval())
	if err == nil {
		iv, err = iv.Mul(part)
	}
	if err == nil {
		iv, err = iv.Add(low.Interval())
	}
	return types.NewInterval(iv), err
}

// mode finds the first of the longest runs in sorted values.
type mode struct {
	typ           *types.Type
	current, best run
}

type run struct {
	value  types.Value
	length int
}

func (m *mode) Add(args []types.Value) error {
	if m.current.length == 0 || m.typ.Compare(m.current.value, args[0]) != 0 {
		m.current = run{value: args[0]}
	}
	m.current.length++
	if m.current.length > m.best.length {
		m.best = m.current
	}
	return nil
}

func (m *mode) Result([]types.Value) (types.Value, error) { return m.best.value, nil }
