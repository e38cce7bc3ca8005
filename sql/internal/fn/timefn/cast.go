package timefn

import (
	"time"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/datetime"
)

var errDateTooLate = outOfRange("date out of range for timestamp")

func registerCasts(r *fn.Registry) {
	cast(r, date, timestamp, fn.Implicit, func(d datetime.Date, _ *types.Format) (datetime.Timestamp, error) {
		return midnight(d, time.UTC)
	})
	cast(r, date, timestampTZ, fn.Implicit, func(d datetime.Date, f *types.Format) (datetime.Timestamp, error) {
		return midnight(d, f.Zone)
	})
	cast(r, timestamp, timestampTZ, fn.Implicit, func(ts datetime.Timestamp, f *types.Format) (datetime.Timestamp, error) {
		return instantOf(ts, f.Zone)
	})
	cast(r, timestampTZ, timestamp, fn.Assignment, func(ts datetime.Timestamp, f *types.Format) (datetime.Timestamp, error) {
		if !ts.Finite() {
			return ts, nil
		}
		return ts.Wall(f.Zone).Checked()
	})
	cast(r, timestamp, date, fn.Assignment, func(ts datetime.Timestamp, _ *types.Format) (datetime.Date, error) {
		return dateIn(ts, time.UTC), nil
	})
	cast(r, timestampTZ, date, fn.Assignment, func(ts datetime.Timestamp, f *types.Format) (datetime.Date, error) {
		return dateIn(ts, f.Zone), nil
	})
	registerTimeCasts(r)
}

func registerTimeCasts(r *fn.Registry) {
	cast(r, timeOfDay, interval, fn.Implicit, func(t datetime.Time, _ *types.Format) (datetime.Interval, error) {
		return datetime.Interval{Micros: int64(t)}, nil
	})
	cast(r, interval, timeOfDay, fn.Assignment, func(iv datetime.Interval, _ *types.Format) (datetime.Time, error) {
		return datetime.Time(0).Add(iv.Micros), nil
	})
	cast(r, timeOfDay, timeTZ, fn.Implicit, func(t datetime.Time, f *types.Format) (datetime.TimeTZ, error) {
		return datetime.TimeTZ{Time: t, Offset: today(f).At(t).WallOffset(f.Zone)}, nil
	})
	cast(r, timeTZ, timeOfDay, fn.Assignment, func(t datetime.TimeTZ, _ *types.Format) (datetime.Time, error) {
		return t.Time, nil
	})
	for _, pair := range [][2]*types.Type{{types.Timestamp, types.Time}, {types.TimestampTZ, types.Time}, {types.TimestampTZ, types.TimeTZ}} {
		from, to := pair[0], pair[1]
		addCast(r, from, to, fn.Assignment, func(env *fn.Env, v types.Value) (types.Value, error) {
			ts := timestamp.get(v)
			if !ts.Finite() {
				return types.Null, nil
			}
			offset := ts.Offset(zoneOf(from, env.Format))
			_, t := ts.Shift(offset).Split()
			if to == types.Time {
				return timeOfDay.put(t), nil
			}
			return timeTZ.put(datetime.TimeTZ{Time: t, Offset: offset}), nil
		})
	}
}

func cast[A, R any](r *fn.Registry, from sqlType[A], to sqlType[R], where fn.CastContext, f func(A, *types.Format) (R, error)) {
	addCast(r, from.Type, to.Type, where, func(env *fn.Env, v types.Value) (types.Value, error) {
		return to.result(f(from.get(v), env.Format))
	})
}

// addCast also adds the function that does the same, as in date(created_at).
func addCast(r *fn.Registry, from, to *types.Type, where fn.CastContext, convert fn.Convert) {
	c := r.AddCast(from, to, where, convert)
	if from == types.TimestampTZ || to == types.TimestampTZ || to == types.TimeTZ {
		c.Volatility = catalog.Stable
	}
	r.Scalar(to.Name, fn.Args(from), to, func(c fn.Call, args []types.Value) (types.Value, error) {
		return convert(c.Env, args[0])
	}).Volatility = c.Volatility
}

// zoneOf returns the zone on whose clocks values of a type are read.
func zoneOf(t *types.Type, f *types.Format) *time.Location {
	if t == types.TimestampTZ {
		return f.Zone
	}
	return time.UTC
}

// volatilityOf is that of a function that reads zoneOf(t).
func volatilityOf(t *types.Type) catalog.Volatility {
	if t == types.TimestampTZ {
		return catalog.Stable
	}
	return catalog.Immutable
}

func today(f *types.Format) datetime.Date { return dateIn(datetime.FromGo(f.Now), f.Zone) }

func dateIn(ts datetime.Timestamp, zone *time.Location) datetime.Date {
	switch ts {
	case datetime.Infinity:
		return datetime.InfiniteDate
	case datetime.NegativeInfinity:
		return datetime.NegativeInfiniteDate
	}
	d, _ := ts.Wall(zone).Split()
	return d
}

// startOf returns the first instant of a date, which may be out of range.
func startOf(d datetime.Date, zone *time.Location) datetime.Timestamp {
	switch d {
	case datetime.InfiniteDate:
		return datetime.Infinity
	case datetime.NegativeInfiniteDate:
		return datetime.NegativeInfinity
	}
	return d.At(0).Instant(zone)
}

func midnight(d datetime.Date, zone *time.Location) (datetime.Timestamp, error) {
	ts := startOf(d, zone)
	if d.Finite() && (!ts.Valid() || !d.At(0).Valid()) {
		return 0, errDateTooLate
	}
	return ts, nil
}

func instantOf(wall datetime.Timestamp, zone *time.Location) (datetime.Timestamp, error) {
	if !wall.Finite() {
		return wall, nil
	}
	return wall.Instant(zone).Checked()
}
