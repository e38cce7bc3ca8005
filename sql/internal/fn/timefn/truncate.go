package timefn

import (
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/datetime"
)

func registerTruncation(r *fn.Registry) {
	binary(r.Scalar, "date_trunc", text, timestamp, timestamp, inUTC(truncator(types.Timestamp)))
	zoned(r.Scalar, "date_trunc", text, timestampTZ, timestampTZ, truncator(types.TimestampTZ))
	ternary(r.Scalar, "date_trunc", text, timestampTZ, text, timestampTZ, inNamedZone(truncator(types.TimestampTZ)))
	binary(r.Scalar, "date_trunc", text, interval, interval, truncateInterval)
	ternary(r.Scalar, "date_bin", interval, timestamp, timestamp, timestamp, bin)
	ternary(r.Scalar, "date_bin", interval, timestampTZ, timestampTZ, timestampTZ, bin)
}

func truncationUnit(name string, t *types.Type) (datetime.Unit, error) {
	name = lowerUnit(name)
	switch unit := datetime.FindUnit(name); {
	case unit == datetime.NoUnit:
		return 0, unknownUnit(name, t)
	case unit > datetime.Millennia:
		return 0, unsupportedUnit(name, t)
	case unit == datetime.Weeks && t == types.Interval:
		return 0, unsupportedUnit(name, t).WithDetail("Months usually have fractional weeks.")
	default:
		return unit, nil
	}
}

func truncator(t *types.Type) func(string, datetime.Timestamp, *time.Location) (datetime.Timestamp, error) {
	return func(name string, ts datetime.Timestamp, zone *time.Location) (datetime.Timestamp, error) {
		if !ts.Finite() {
			return ts, nil
		}
		unit, err := truncationUnit(name, t)
		if err != nil {
			return 0, err
		}
		d, clock := ts.Wall(zone).Split()
		if unit <= datetime.Hours {
			// The offset stays, so that an hour that came twice stays two hours.
			return (ts - datetime.Timestamp(int64(clock)%unit.Micros())).Checked()
		}
		return truncateDate(d, unit).At(0).Instant(zone).Checked()
	}
}

func truncateDate(d datetime.Date, unit datetime.Unit) datetime.Date {
	switch unit {
	case datetime.Days:
		return d
	case datetime.Weeks:
		return d - datetime.Date(d.ISOWeekday()-1)
	}
	year, month, _ := d.Civil()
	origin := 0
	if unit >= datetime.Centuries {
		origin = 12 // these start with the year 1
	}
	months := year*12 + month - 1
	_, excess := datetime.FloorDiv(months-origin, unit.Months())
	year, month = datetime.FloorDiv(months-excess, 12)
	return datetime.DateOf(year, month+1, 1)
}

func truncateInterval(name string, iv datetime.Interval) (datetime.Interval, error) {
	unit, err := truncationUnit(name, types.Interval)
	if err != nil {
		return iv, err
	}
	return iv.Truncate(unit), nil
}

func bin(stride datetime.Interval, ts, origin datetime.Timestamp) (datetime.Timestamp, error) {
	switch {
	case !ts.Finite():
		return ts, nil
	case !origin.Finite():
		return 0, outOfRange("origin out of range")
	case stride.Months != 0:
		return 0, pgerr.New(pgerrcode.FeatureNotSupported, "timestamps cannot be binned into intervals containing months or years")
	}
	days, micros := stride.Span()
	width := days*datetime.Day + micros
	if check, _ := datetime.FloorDiv(width, datetime.Day); check != days {
		return 0, datetime.ErrIntervalRange
	}
	if width <= 0 {
		return 0, outOfRange("stride must be greater than zero")
	}
	if _, err := ts.Sub(origin); err != nil {
		return 0, err
	}
	_, excess := datetime.FloorDiv(int64(ts-origin), width)
	return ts.Add(datetime.Interval{Micros: -excess}, time.UTC)
}
