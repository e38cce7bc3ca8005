package timefn

import (
	"time"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/datetime"
)

func registerSpans(r *fn.Registry) {
	unary(r.Scalar, "justify_hours", interval, interval, justifyHours)
	unary(r.Scalar, "justify_days", interval, interval, justifyDays)
	unary(r.Scalar, "justify_interval", interval, interval, justifyInterval)

	unary(r.Scalar, "isfinite", date, boolean, func(d datetime.Date) (bool, error) { return d.Finite(), nil })
	unary(r.Scalar, "isfinite", interval, boolean, func(datetime.Interval) (bool, error) { return true, nil })
	for _, t := range []sqlType[datetime.Timestamp]{timestamp, timestampTZ} {
		unary(r.Scalar, "isfinite", t, boolean, func(ts datetime.Timestamp) (bool, error) { return ts.Finite(), nil })
		// PostgreSQL calls this immutable even where it reads the zone.
		r.Scalar("age", fn.Args(t.Type, t.Type), types.Interval, func(c fn.Call, args []types.Value) (types.Value, error) {
			return interval.result(age(t.get(args[0]), t.get(args[1]), zoneOf(t.Type, c.Format)))
		})
		r.Scalar("age", fn.Args(t.Type), types.Interval, func(c fn.Call, args []types.Value) (types.Value, error) {
			zone := zoneOf(t.Type, c.Format)
			return interval.result(age(startOf(today(c.Format), zone), t.get(args[0]), zone))
		}).Volatility = catalog.Stable
	}
}

// carry moves whole large units out of small, and leaves both with one sign.
func carry(large, small, size int64) (int64, int64) {
	large, small = large+small/size, small%size
	switch {
	case large > 0 && small < 0:
		return large - 1, small + size
	case large < 0 && small > 0:
		return large + 1, small - size
	}
	return large, small
}

func justifyHours(iv datetime.Interval) (datetime.Interval, error) {
	days, micros := carry(int64(iv.Days), iv.Micros, datetime.Day)
	return datetime.IntervalOf(int64(iv.Months), days, micros)
}

func justifyDays(iv datetime.Interval) (datetime.Interval, error) {
	months, days := carry(int64(iv.Months), int64(iv.Days), datetime.DaysPerMonth)
	return datetime.IntervalOf(months, days, iv.Micros)
}

func justifyInterval(iv datetime.Interval) (datetime.Interval, error) {
	days, micros := carry(int64(iv.Months)*datetime.DaysPerMonth+int64(iv.Days), iv.Micros, datetime.Day)
	return datetime.IntervalOf(days/datetime.DaysPerMonth, days%datetime.DaysPerMonth, micros)
}

// wallClock reads infinity as the far date that its number spells, as age
// does in PostgreSQL 16, which has no infinite interval to give.
func wallClock(ts datetime.Timestamp, zone *time.Location) (datetime.Date, datetime.Time) {
	d, t := ts.Split()
	days, t := datetime.Timestamp(t).Shift(ts.Offset(zone)).Split()
	return d + days, t
}

// age subtracts wall clocks field by field. A borrowed month is as long as that
// of the earlier timestamp.
func age(late, early datetime.Timestamp, zone *time.Location) (datetime.Interval, error) {
	if min(late, early) == datetime.NegativeInfinity {
		return datetime.Interval{}, datetime.ErrTimestampRange
	}
	sign := int64(1)
	if late < early {
		late, early, sign = early, late, -1
	}
	lateDate, lateTime := wallClock(late, zone)
	earlyDate, earlyTime := wallClock(early, zone)
	lateYear, lateMonth, lateDay := lateDate.Civil()
	year, month, day := earlyDate.Civil()

	borrowed, micros := datetime.FloorDiv(int64(lateTime-earlyTime), datetime.Day)
	months, days := int64((lateYear-year)*12+lateMonth-month), int64(lateDay-day)+borrowed
	if days < 0 {
		months, days = months-1, days+int64(datetime.DaysInMonth(year, month))
	}
	return datetime.IntervalOf(months*sign, days*sign, micros*sign)
}
