package timefn

import (
	"cmp"
	"slices"
	"time"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/datetime"
)

// registerComparisons adds those between date, timestamp and timestamptz. They
// do not cast, because a date too late for a timestamp still compares with one.
func registerComparisons(r *fn.Registry) {
	moments := fn.Args(types.Date, types.Timestamp, types.TimestampTZ)
	for _, left := range moments {
		for _, right := range moments {
			if left != right {
				addComparisons(r, left, right)
			}
		}
	}
}

func addComparisons(r *fn.Registry, left, right *types.Type) {
	common := types.Timestamp
	if left == types.TimestampTZ || right == types.TimestampTZ {
		common = types.TimestampTZ
	}
	for comparison := fn.Equal; comparison <= fn.GreaterOrEqual; comparison++ {
		f := r.Operator(comparison.String(), fn.Args(left, right), types.Bool, func(c fn.Call, args []types.Value) (types.Value, error) {
			zone := zoneOf(common, c.Format)
			order := cmp.Compare(momentOf(left, args[0], zone), momentOf(right, args[1], zone))
			return types.NewBool(comparison.Holds(order)), nil
		})
		f.Volatility, f.Mixed = volatilityOf(common), mixed(comparison, f.Args, common)
	}
}

func mixed(comparison fn.Comparison, operands []*types.Type, wide *types.Type) *fn.Mixed {
	position := 1 - slices.Index(operands, wide)
	narrow := operands[position]
	bound := func(extreme func([]datetime.Timestamp) datetime.Timestamp, unbounded datetime.Timestamp) fn.Convert {
		return func(env *fn.Env, v types.Value) (types.Value, error) {
			local := timestamp.get(v)
			if local.Finite() {
				local = extreme(wallTimes(local, zoneOf(wide, env.Format)))
			}
			if local.Finite() && !local.Valid() {
				local = unbounded
			}
			if narrow == types.Timestamp {
				return timestamp.put(local), nil
			}
			return env.Registry.Cast(types.Timestamp, narrow).Convert(env, timestamp.put(local))
		}
	}
	return &fn.Mixed{
		Comparison: comparison, Narrow: position,
		Widen: func(env *fn.Env, v types.Value) (types.Value, error) {
			return timestamp.put(momentOf(narrow, v, zoneOf(wide, env.Format))), nil
		},
		Least: bound(slices.Min, datetime.NegativeInfinity), Greatest: bound(slices.Max, datetime.Infinity),
	}
}

// wallTimes returns an instant's time under the offsets that a zone has within a day of it.
// A change of the clocks puts wall times out of order, so a bound must allow for each.
func wallTimes(ts datetime.Timestamp, zone *time.Location) (times []datetime.Timestamp) {
	for _, away := range []datetime.Timestamp{-datetime.Day, 0, datetime.Day} {
		times = append(times, (ts+away).Wall(zone)-away)
	}
	return times
}

func momentOf(t *types.Type, v types.Value, zone *time.Location) datetime.Timestamp {
	if t == types.Date {
		return startOf(date.get(v), zone)
	}
	ts := timestamp.get(v)
	if t == types.Timestamp && ts.Finite() {
		return ts.Instant(zone)
	}
	return ts
}

func registerOverlaps(r *fn.Registry) {
	addOverlaps(r, types.TimeTZ, types.TimeTZ, types.TimeTZ)
	for _, t := range fn.Args(types.Time, types.Timestamp, types.TimestampTZ) {
		for _, firstEnd := range fn.Args(t, types.Interval) {
			addOverlaps(r, t, firstEnd, t)
			addOverlaps(r, t, firstEnd, types.Interval)
		}
	}
}

func addOverlaps(r *fn.Registry, t, firstEnd, secondEnd *types.Type) {
	f := r.Scalar("overlaps", fn.Args(t, firstEnd, t, secondEnd), types.Bool, func(c fn.Call, args []types.Value) (types.Value, error) {
		first, err := periodOf(t, firstEnd, args[0], args[1], c.Format)
		if err != nil {
			return types.Null, err
		}
		second, err := periodOf(t, secondEnd, args[2], args[3], c.Format)
		if err != nil {
			return types.Null, err
		}
		return overlaps(t, first, second), nil
	})
	f.CalledOnNull = true
	if firstEnd != t || secondEnd != t {
		f.Volatility = volatilityOf(t)
	}
}

// period runs from start up to end. If only one is known, it is the start.
type period struct{ start, end types.Value }

func periodOf(t, endType *types.Type, start, end types.Value, f *types.Format) (p period, err error) {
	switch {
	case endType == t || end.IsNull():
	case start.IsNull():
		end = types.Null
	case t == types.Time:
		end = timeOfDay.put(timeOfDay.get(start).Add(end.Interval().Micros))
	default:
		end, err = timestamp.result(timestamp.get(start).Add(end.Interval(), zoneOf(t, f)))
	}
	if start.IsNull() || !end.IsNull() && t.Compare(start, end) > 0 {
		start, end = end, start
	}
	return period{start, end}, err
}

func overlaps(t *types.Type, early, late period) types.Value {
	if early.start.IsNull() || late.start.IsNull() {
		return types.Null
	}
	order := t.Compare(early.start, late.start)
	if order > 0 {
		early, late = late, early
	}
	switch {
	case early.end.IsNull():
		return types.Null
	case order != 0 && t.Compare(late.start, early.end) < 0:
		return types.NewBool(true)
	case late.end.IsNull():
		return types.Null
	}
	return types.NewBool(order == 0)
}
