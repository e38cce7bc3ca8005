package datetime

import (
	"math"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// Timestamp counts microseconds from 2000-01-01 00:00: on a wall clock for
// timestamp, and in UTC for timestamptz.
type Timestamp int64

// Landmarks among timestamps. The valid range leaves more than a week to spare
// in an int64, so shifting a valid timestamp by a zone's offset cannot overflow.
const (
	NegativeInfinity Timestamp = math.MinInt64
	Infinity         Timestamp = math.MaxInt64
	UnixEpoch                  = Timestamp(UnixEpochDate * Day)

	firstTimestamp = Timestamp(JulianEpoch * Day)
	endTimestamp   = Timestamp(endTimestampDate * Day)
)

// ErrTimestampRange reports a result that no timestamp can hold.
var ErrTimestampRange = pgerr.New(pgerrcode.DatetimeFieldOverflow, "timestamp out of range")

// FromGo returns the instant of t, cut to microseconds.
func FromGo(t time.Time) Timestamp {
	return Timestamp((t.Unix()+int64(UnixEpoch/Second))*Second + int64(t.Nanosecond()/1000))
}

// Go returns the instant of ts in UTC.
func (ts Timestamp) Go() time.Time {
	seconds, micros := FloorDiv(int64(ts), Second)
	return time.Unix(seconds-int64(UnixEpoch/Second), micros*1000).UTC()
}

// Finite reports whether ts is neither infinity.
func (ts Timestamp) Finite() bool { return ts != Infinity && ts != NegativeInfinity }

// Valid reports whether ts is a finite timestamp that the type can hold.
func (ts Timestamp) Valid() bool { return firstTimestamp <= ts && ts < endTimestamp }

// Checked returns ts if it is valid.
func (ts Timestamp) Checked() (Timestamp, error) {
	if !ts.Valid() {
		return 0, ErrTimestampRange
	}
	return ts, nil
}

// Split returns the date and the time of day of a finite timestamp.
func (ts Timestamp) Split() (Date, Time) {
	days, micros := FloorDiv(int64(ts), Day)
	return Date(days), Time(micros)
}

// At joins a finite date and a time of day. A date far out of range gives a
// timestamp that is finite and invalid, and stays so when its zone is changed.
func (d Date) At(t Time) Timestamp {
	switch {
	case d > endTimestampDate:
		return endTimestamp + Day
	case d < JulianEpoch-30:
		return firstTimestamp - 30*Day
	}
	return Timestamp(int64(d)*Day + int64(t))
}

// Shift adds an offset in seconds.
func (ts Timestamp) Shift(offset int) Timestamp { return ts + Timestamp(offset)*Second }

// Round rounds to a number of fractional digits, halves away from 2000-01-01.
func (ts Timestamp) Round(digits int) Timestamp {
	if !ts.Finite() {
		return ts
	}
	return Timestamp(roundMicros(int64(ts), digits))
}

// MaxPrecision is the most fractional digits that seconds can have.
const MaxPrecision = 6

func roundMicros(n int64, digits int) int64 {
	unit := [...]int64{1e6, 1e5, 1e4, 1e3, 100, 10, 1}[min(max(digits, 0), MaxPrecision)]
	if n < 0 {
		return (n - unit/2) / unit * unit
	}
	return (n + unit/2) / unit * unit
}

// Add adds an interval's months and then its days on the wall clocks of zone,
// and then its time. A timestamp without a zone takes time.UTC.
func (ts Timestamp) Add(iv Interval, zone *time.Location) (Timestamp, error) {
	if !ts.Finite() {
		return ts, nil
	}
	if iv.Months != 0 {
		d, t := ts.Wall(zone).Split()
		ts = d.addMonths(int(iv.Months)).At(t).Instant(zone)
		if !ts.Valid() {
			return 0, ErrTimestampRange
		}
	}
	if iv.Days != 0 {
		d, t := ts.Wall(zone).Split()
		ts = (d + Date(iv.Days)).At(t).Instant(zone)
		if !ts.Valid() {
			return 0, ErrTimestampRange
		}
	}
	sum, ok := add64(int64(ts), iv.Micros)
	if !ok {
		return 0, ErrTimestampRange
	}
	return Timestamp(sum).Checked()
}

// Sub returns the time from other to ts, in days and less.
func (ts Timestamp) Sub(other Timestamp) (Interval, error) {
	if !ts.Finite() || !other.Finite() {
		return Interval{}, pgerr.New(pgerrcode.DatetimeFieldOverflow, "cannot subtract infinite timestamps")
	}
	micros, ok := add64(int64(ts), -int64(other))
	if !ok {
		return Interval{}, ErrIntervalRange
	}
	return Interval{Days: int32(micros / Day), Micros: micros % Day}, nil
}

func add64(a, b int64) (sum int64, ok bool) {
	sum = a + b
	return sum, (sum > a) == (b > 0)
}

func mul64(a, b int64) (product int64, ok bool) {
	product = a * b
	return product, b == 0 || product/b == a && (b != -1 || a != math.MinInt64)
}
