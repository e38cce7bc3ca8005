package timefn

import (
	"cmp"
	"math"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/ascii"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/datetime"
)

// field is a request for one field: as a numeric for extract, or as a float8
// for date_part. The two round differently, so each has its own arithmetic.
type field struct {
	unit  datetime.Unit
	name  string
	of    *types.Type
	exact bool
}

func registerExtract(r *fn.Registry) {
	for _, t := range fn.Args(types.Date, types.Time, types.TimeTZ, types.Timestamp, types.TimestampTZ, types.Interval) {
		for _, form := range []struct {
			name   string
			result *types.Type
		}{{"extract", types.Numeric}, {"date_part", types.Float8}} {
			r.Scalar(form.name, fn.Args(types.Text, t), form.result, func(c fn.Call, args []types.Value) (types.Value, error) {
				name := lowerUnit(args[0].Str())
				return field{datetime.FindField(name), name, t, form.result == types.Numeric}.from(args[1], c.Format)
			}).Volatility = volatilityOf(t)
		}
	}
}

// lowerUnit folds a unit's name as an identifier is folded.
func lowerUnit(name string) string { return ascii.Lower(types.NewName(name).Str()) }

func unknownUnit(name string, t *types.Type) error {
	return pgerr.InvalidParameter(`unit "%s" not recognized for type %s`, name, t)
}

func unsupportedUnit(name string, t *types.Type) *pgerr.Error {
	return pgerr.New(pgerrcode.FeatureNotSupported, `unit "%s" not supported for type %s`, name, t)
}

func (f field) refuse() (types.Value, error) {
	hasDate := f.of == types.Date || f.of == types.Timestamp || f.of == types.TimestampTZ
	if f.unit == datetime.NoUnit || f.unit == datetime.Reserved && !hasDate {
		return types.Null, unknownUnit(f.name, f.of)
	}
	return types.Null, unsupportedUnit(f.name, f.of)
}

func (f field) from(v types.Value, format *types.Format) (types.Value, error) {
	switch f.of {
	case types.Date:
		return f.ofDate(date.get(v))
	case types.Time:
		return f.ofTime(datetime.TimeTZ{Time: timeOfDay.get(v)})
	case types.TimeTZ:
		return f.ofTime(v.TimeTZ())
	case types.Interval:
		return f.ofInterval(v.Interval())
	}
	return f.ofTimestamp(timestamp.get(v), zoneOf(f.of, format))
}

func (f field) whole(n int) (types.Value, error) {
	if f.exact {
		return types.NumericFromInt(int64(n)), nil
	}
	return types.NewFloat(float64(n)), nil
}

func (f field) decimal(coefficient int64, scale int32, approximate float64) (types.Value, error) {
	if f.exact {
		return types.NumericFromScaled(coefficient, scale), nil
	}
	return types.NewFloat(approximate), nil
}

func (f field) isClock() bool { return datetime.Microseconds <= f.unit && f.unit <= datetime.Hours }
func (f field) isZone() bool  { return datetime.ZoneOffset <= f.unit && f.unit <= datetime.ZoneMinute }

func (f field) ofClock(t datetime.Time) (types.Value, error) {
	hour, minute, second, micro := t.Clock()
	micros := int64(t % datetime.Minute)
	switch f.unit {
	case datetime.Hours:
		return f.whole(hour)
	case datetime.Minutes:
		return f.whole(minute)
	case datetime.Seconds:
		return f.decimal(micros, 6, float64(second)+float64(micro)/1e6)
	case datetime.Milliseconds:
		return f.decimal(micros, 3, float64(second*1000)+float64(micro)/1e3)
	}
	return f.whole(int(micros))
}

func (f field) ofOffset(offset int) (types.Value, error) {
	switch f.unit {
	case datetime.ZoneHour:
		return f.whole(offset / 3600)
	case datetime.ZoneMinute:
		return f.whole(offset / 60 % 60)
	}
	return f.whole(offset)
}

func (f field) ofTime(t datetime.TimeTZ) (types.Value, error) {
	switch {
	case f.isClock():
		return f.ofClock(t.Time)
	case f.isZone() && f.of == types.TimeTZ:
		return f.ofOffset(t.Offset)
	case f.unit == datetime.Epoch:
		return f.decimal(t.UTC(), 6, float64(t.Time)/1e6-float64(t.Offset))
	}
	return f.refuse()
}

func (f field) ofDate(d datetime.Date) (types.Value, error) {
	switch {
	case !f.exact:
		// date_part takes a date for a timestamp.
		ts, err := midnight(d, time.UTC)
		if err != nil {
			return types.Null, err
		}
		f.of = types.Timestamp
		return f.ofTimestamp(ts, time.UTC)
	case f.isClock() || f.isZone():
		return f.refuse()
	case !d.Finite():
		return f.ofInfinity(int(d))
	case f.unit == datetime.JulianDay:
		return f.whole(int(d - datetime.JulianEpoch))
	case f.unit == datetime.Epoch:
		return f.whole(int(d-datetime.UnixEpochDate) * 86400)
	}
	return f.ofCalendar(d)
}

// ofInfinity is infinite for a field that only grows, and NULL for one that cycles.
func (f field) ofInfinity(sign int) (types.Value, error) {
	switch f.unit {
	case datetime.NoUnit, datetime.Reserved:
		return f.refuse()
	case datetime.Years, datetime.Decades, datetime.Centuries, datetime.Millennia, datetime.ISOYear, datetime.JulianDay, datetime.Epoch:
		if f.exact {
			return types.NumericInf(sign), nil
		}
		return types.NewFloat(math.Inf(sign)), nil
	}
	return types.Null, nil
}

func (f field) ofCalendar(d datetime.Date) (types.Value, error) {
	year, month, day := d.Civil()
	switch f.unit {
	case datetime.Days:
		return f.whole(day)
	case datetime.Months:
		return f.whole(month)
	case datetime.Quarters:
		return f.whole((month + 2) / 3)
	case datetime.Years:
		return f.whole(datetime.Ordinal(year, 1))
	case datetime.Decades:
		decade, _ := datetime.FloorDiv(year, 10)
		return f.whole(decade)
	case datetime.Centuries:
		return f.whole(datetime.Ordinal(year, 100))
	case datetime.Millennia:
		return f.whole(datetime.Ordinal(year, 1000))
	case datetime.Weeks:
		_, week := d.ISOWeek()
		return f.whole(week)
	case datetime.ISOYear:
		year, _ = d.ISOWeek()
		return f.whole(datetime.Ordinal(year, 1))
	case datetime.DayOfWeek:
		return f.whole(d.Weekday())
	case datetime.ISODayOfWeek:
		return f.whole(d.ISOWeekday())
	case datetime.DayOfYear:
		return f.whole(d.YearDay())
	}
	return f.refuse()
}

func (f field) ofTimestamp(ts datetime.Timestamp, zone *time.Location) (types.Value, error) {
	if !ts.Finite() {
		return f.ofInfinity(cmp.Compare(ts, 0))
	}
	if f.unit == datetime.Epoch {
		return f.epoch(ts)
	}
	offset := ts.Offset(zone)
	d, t := ts.Shift(offset).Split()
	switch {
	case f.isClock():
		return f.ofClock(t)
	case f.isZone() && f.of == types.TimestampTZ:
		return f.ofOffset(offset)
	case f.unit == datetime.JulianDay:
		return f.julian(int64(d-datetime.JulianEpoch), int64(t))
	}
	return f.ofCalendar(d)
}

func (f field) epoch(ts datetime.Timestamp) (types.Value, error) {
	if ts < datetime.Infinity+datetime.UnixEpoch {
		micros := int64(ts - datetime.UnixEpoch)
		return f.decimal(micros, 6, float64(micros)/1e6)
	}
	if !f.exact {
		return types.NewFloat((float64(ts) - float64(datetime.UnixEpoch)) / 1e6), nil
	}
	return types.NumericSub(types.NumericFromScaled(int64(ts), 6), types.NumericFromScaled(int64(datetime.UnixEpoch), 6))
}

func (f field) julian(day, micros int64) (types.Value, error) {
	if !f.exact {
		seconds := float64(micros/datetime.Second) + float64(micros%datetime.Second)/1e6
		return types.NewFloat(float64(day) + seconds/86400), nil
	}
	fraction, err := types.NumericDiv(types.NumericFromInt(micros), types.NumericFromInt(datetime.Day))
	if err != nil {
		return types.Null, err
	}
	return types.NumericAdd(types.NumericFromInt(day), fraction)
}

func (f field) ofInterval(iv datetime.Interval) (types.Value, error) {
	if f.isClock() {
		return f.ofClock(datetime.Time(iv.Micros))
	}
	months := int(iv.Months)
	switch f.unit {
	case datetime.Days:
		return f.whole(int(iv.Days))
	case datetime.Months:
		return f.whole(months % 12)
	case datetime.Quarters:
		return f.whole(months%12/3 + 1)
	case datetime.Years, datetime.Decades, datetime.Centuries, datetime.Millennia:
		return f.whole(months / f.unit.Months())
	case datetime.Epoch:
		return f.intervalEpoch(iv)
	}
	return f.refuse()
}

// intervalEpoch counts seconds, with years of 365.25 days and months of 30.
func (f field) intervalEpoch(iv datetime.Interval) (types.Value, error) {
	years := int64(iv.Months/12) * (365.25 * 86400)
	months := int64(iv.Months%12) * (datetime.DaysPerMonth * 86400)
	days := int64(iv.Days) * 86400
	if f.exact {
		return types.NumericAdd(types.NumericFromScaled(iv.Micros, 6), types.NumericFromInt(years+months+days))
	}
	return types.NewFloat(float64(iv.Micros)/1e6 + float64(years) + float64(months) + float64(days)), nil
}
