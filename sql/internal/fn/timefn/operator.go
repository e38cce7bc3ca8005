package timefn

import (
	"time"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types/datetime"
)

func registerOperators(r *fn.Registry) {
	op := r.Operator
	commutative(op, "+", date, int4, date, addDays)
	binary(op, "-", date, int4, date, func(d datetime.Date, n int) (datetime.Date, error) { return addDays(d, -n) })
	binary(op, "-", date, date, int4, daysBetween)
	commutative(op, "+", date, interval, timestamp, fromMidnight(datetime.Timestamp.Add))
	binary(op, "-", date, interval, timestamp, fromMidnight(subtractInterval))
	commutative(op, "+", date, timeOfDay, timestamp, joinTime)
	commutative(op, "+", date, timeTZ, timestampTZ, joinTimeTZ)

	commutative(op, "+", timestamp, interval, timestamp, inUTC(datetime.Timestamp.Add))
	binary(op, "-", timestamp, interval, timestamp, inUTC(subtractInterval))
	binary(op, "-", timestamp, timestamp, interval, datetime.Timestamp.Sub)
	zoned(op, "+", timestampTZ, interval, timestampTZ, datetime.Timestamp.Add)
	zoned(op, "+", interval, timestampTZ, timestampTZ,
		func(iv datetime.Interval, ts datetime.Timestamp, zone *time.Location) (datetime.Timestamp, error) {
			return ts.Add(iv, zone)
		})
	zoned(op, "-", timestampTZ, interval, timestampTZ, subtractInterval)
	binary(op, "-", timestampTZ, timestampTZ, interval, datetime.Timestamp.Sub)

	commutative(op, "+", timeOfDay, interval, timeOfDay, moveTime(1))
	binary(op, "-", timeOfDay, interval, timeOfDay, moveTime(-1))
	binary(op, "-", timeOfDay, timeOfDay, interval, func(a, b datetime.Time) (datetime.Interval, error) {
		return datetime.Interval{Micros: int64(a - b)}, nil
	})
	commutative(op, "+", timeTZ, interval, timeTZ, moveTimeTZ(1))
	binary(op, "-", timeTZ, interval, timeTZ, moveTimeTZ(-1))

	unary(op, "-", interval, interval, datetime.Interval.Neg)
	binary(op, "+", interval, interval, interval, datetime.Interval.Add)
	binary(op, "-", interval, interval, interval, datetime.Interval.Sub)
	commutative(op, "*", interval, float8, interval, datetime.Interval.Mul)
	binary(op, "/", interval, float8, interval, datetime.Interval.Div)

	zoned(r.Scalar, "date_add", timestampTZ, interval, timestampTZ, datetime.Timestamp.Add)
	zoned(r.Scalar, "date_subtract", timestampTZ, interval, timestampTZ, subtractInterval)
	ternary(r.Scalar, "date_add", timestampTZ, interval, text, timestampTZ, inNamedZone(datetime.Timestamp.Add))
	ternary(r.Scalar, "date_subtract", timestampTZ, interval, text, timestampTZ, inNamedZone(subtractInterval))
}

// commutative adds an operator with its operands in both orders.
func commutative[A, B, R any](add adder, name string, a sqlType[A], b sqlType[B], r sqlType[R], f func(A, B) (R, error)) {
	binary(add, name, a, b, r, f)
	binary(add, name, b, a, r, func(y B, x A) (R, error) { return f(x, y) })
}

func addDays(d datetime.Date, n int) (datetime.Date, error) {
	if !d.Finite() {
		return d, nil
	}
	d += datetime.Date(n)
	if !d.Valid() {
		return 0, outOfRange("date out of range")
	}
	return d, nil
}

func daysBetween(a, b datetime.Date) (int, error) {
	if !a.Finite() || !b.Finite() {
		return 0, outOfRange("cannot subtract infinite dates")
	}
	return int(a - b), nil
}

func subtractInterval(ts datetime.Timestamp, iv datetime.Interval, zone *time.Location) (datetime.Timestamp, error) {
	negated, err := iv.Neg()
	if err != nil && ts.Finite() {
		return 0, datetime.ErrTimestampRange
	}
	return ts.Add(negated, zone)
}

func fromMidnight(
	move func(datetime.Timestamp, datetime.Interval, *time.Location) (datetime.Timestamp, error),
) func(datetime.Date, datetime.Interval) (datetime.Timestamp, error) {
	return func(d datetime.Date, iv datetime.Interval) (datetime.Timestamp, error) {
		ts, err := midnight(d, time.UTC)
		if err != nil {
			return 0, err
		}
		return move(ts, iv, time.UTC)
	}
}

func joinTime(d datetime.Date, t datetime.Time) (datetime.Timestamp, error) {
	if ts, err := midnight(d, time.UTC); err != nil || !ts.Finite() {
		return ts, err
	}
	return d.At(t).Checked()
}

func joinTimeTZ(d datetime.Date, t datetime.TimeTZ) (datetime.Timestamp, error) {
	if ts, err := midnight(d, time.UTC); err != nil || !ts.Finite() {
		return ts, err
	}
	ts := d.At(t.Time).Shift(-t.Offset)
	if !ts.Valid() {
		return 0, errDateTooLate
	}
	return ts, nil
}

func moveTime(sign int64) func(datetime.Time, datetime.Interval) (datetime.Time, error) {
	return func(t datetime.Time, iv datetime.Interval) (datetime.Time, error) {
		return t.Add(iv.Micros % datetime.Day * sign), nil
	}
}

func moveTimeTZ(sign int64) func(datetime.TimeTZ, datetime.Interval) (datetime.TimeTZ, error) {
	return func(t datetime.TimeTZ, iv datetime.Interval) (datetime.TimeTZ, error) {
		t.Time = t.Time.Add(iv.Micros % datetime.Day * sign)
		return t, nil
	}
}
