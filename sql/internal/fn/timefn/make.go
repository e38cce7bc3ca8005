package timefn

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/datetime"
)

func registerConstructors(r *fn.Registry) {
	add := func(name, argNames string, result *types.Type, eval fn.Eval) *fn.Func {
		f := r.Scalar(name, nil, result, eval)
		f.ArgNames = strings.Fields(argNames)
		for _, arg := range f.ArgNames {
			switch arg {
			case "sec", "secs":
				f.Args = append(f.Args, types.Float8)
			case "timezone":
				f.Args = append(f.Args, types.Text)
			default:
				f.Args = append(f.Args, types.Int4)
			}
		}
		return f
	}
	add("make_date", "year month day", types.Date, func(_ fn.Call, args []types.Value) (types.Value, error) {
		return date.result(makeDate(args, false))
	})
	add("make_time", "hour min sec", types.Time, func(_ fn.Call, args []types.Value) (types.Value, error) {
		return timeOfDay.result(makeTime(args))
	})
	const fields = "year month mday hour min sec"
	add("make_timestamp", fields, types.Timestamp, func(_ fn.Call, args []types.Value) (types.Value, error) {
		return timestamp.result(makeTimestamp(args))
	})
	add("make_timestamptz", fields, types.TimestampTZ, makeTimestampTZ).Volatility = catalog.Stable
	add("make_timestamptz", fields+" timezone", types.TimestampTZ, makeTimestampTZ).Volatility = catalog.Stable
	add("make_interval", "years months weeks days hours mins secs", types.Interval, makeInterval).Defaults =
		append(slices.Repeat([]types.Value{types.NewInt(0)}, 6), types.NewFloat(0))

	unary(r.Scalar, "to_timestamp", float8, timestampTZ, fromUnixSeconds)
	binary(r.Scalar, "timestamp", date, timeOfDay, timestamp, joinTime)
	binary(r.Scalar, "timestamptz", date, timeTZ, timestampTZ, joinTimeTZ)
	zoned(r.Scalar, "timestamptz", date, timeOfDay, timestampTZ,
		func(d datetime.Date, t datetime.Time, zone *time.Location) (datetime.Timestamp, error) {
			wall, err := joinTime(d, t)
			if err != nil {
				return 0, err
			}
			return instantOf(wall, zone)
		})
}

// makeDate takes a negative year for one BC. The messages of make_date count
// such a year from 0, and those of make_timestamp show it as written.
func makeDate(args []types.Value, showWritten bool) (datetime.Date, error) {
	written, month, day := int4.get(args[0]), int4.get(args[1]), int4.get(args[2])
	year := written
	if year < 0 {
		year++
	}
	shown := year
	if showWritten {
		shown = written
	}
	if written == 0 || month < 1 || month > 12 || day < 1 || day > datetime.DaysInMonth(year, month) {
		return 0, outOfRange("date field value out of range: %d-%02d-%02d", shown, month, day)
	}
	d := datetime.DateOf(year, month, day)
	if !d.Valid() {
		return 0, outOfRange("date out of range: %d-%02d-%02d", shown, month, day)
	}
	return d, nil
}

func makeTime(args []types.Value) (datetime.Time, error) {
	hour, minute, micros := int4.get(args[0]), int4.get(args[1]), math.RoundToEven(args[2].Float()*datetime.Second)
	if 0 <= hour && hour <= 24 && 0 <= minute && minute < 60 && 0 <= micros && micros <= datetime.Minute {
		if t := datetime.TimeOf(hour, minute, 0, int(micros)); t <= datetime.Day {
			return t, nil
		}
	}
	return 0, outOfRange("time field value out of range: %s", clockText(args))
}

func clockText(args []types.Value) string {
	return fmt.Sprintf("%d:%02d:%02s", args[0].Int(), args[1].Int(), types.ShortFloat(args[2].Float()))
}

func makeTimestamp(args []types.Value) (datetime.Timestamp, error) {
	d, err := makeDate(args, true)
	if err != nil {
		return 0, err
	}
	t, err := makeTime(args[3:])
	if err != nil {
		return 0, err
	}
	ts := d.At(t)
	if !ts.Valid() {
		return 0, outOfRange("timestamp out of range: %d-%02d-%02d %s", args[0].Int(), args[1].Int(), args[2].Int(), clockText(args[3:]))
	}
	return ts, nil
}

func makeTimestampTZ(c fn.Call, args []types.Value) (types.Value, error) {
	wall, err := makeTimestamp(args)
	if err != nil {
		return types.Null, err
	}
	if len(args) == 6 {
		return timestampTZ.result(instantOf(wall, c.Format.Zone))
	}
	zone, err := datetime.FindZoneOrOffset(args[6].Str())
	if err != nil {
		return types.Null, err
	}
	return timestampTZ.result(wall.Shift(-zone.WallOffset(wall)).Checked())
}

func makeInterval(_ fn.Call, args []types.Value) (types.Value, error) {
	months, days := args[0].Int()*12+args[1].Int(), args[2].Int()*7+args[3].Int()
	minutes, micros := args[4].Int()*60+args[5].Int(), math.RoundToEven(args[6].Float()*datetime.Second)
	iv, err := datetime.IntervalOf(months, days, minutes*datetime.Minute)
	if err != nil || iv.Micros/datetime.Minute != minutes || !(math.Abs(micros) < math.MaxInt64) {
		return types.Null, datetime.ErrIntervalRange
	}
	return interval.result(iv.Add(datetime.Interval{Micros: int64(micros)}))
}

func fromUnixSeconds(seconds float64) (datetime.Timestamp, error) {
	switch {
	case math.IsNaN(seconds):
		return 0, outOfRange("timestamp cannot be NaN")
	case math.IsInf(seconds, 1):
		return datetime.Infinity, nil
	case math.IsInf(seconds, -1):
		return datetime.NegativeInfinity, nil
	}
	micros := math.RoundToEven((seconds + float64(datetime.UnixEpoch/datetime.Second)) * datetime.Second)
	if math.Abs(micros) >= math.MaxInt64 || !datetime.Timestamp(micros).Valid() {
		return 0, outOfRange(`timestamp out of range: "%s"`, types.ShortFloat(seconds))
	}
	return datetime.Timestamp(micros), nil
}
