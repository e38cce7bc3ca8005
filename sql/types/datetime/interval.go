package datetime

import (
	"cmp"
	"math"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// Interval keeps months, days and time apart, because their lengths vary.
type Interval struct {
	Months, Days int32
	Micros       int64
}

// ErrIntervalRange reports a result that no interval can hold.
var ErrIntervalRange = pgerr.New(pgerrcode.DatetimeFieldOverflow, "interval out of range")

// IntervalOf returns an interval if its parts fit.
func IntervalOf(months, days, micros int64) (Interval, error) {
	if !fits32(months) || !fits32(days) {
		return Interval{}, ErrIntervalRange
	}
	return Interval{int32(months), int32(days), micros}, nil
}

func fits32(n int64) bool { return n == int64(int32(n)) }

// Span returns the length by which intervals compare, with months of 30 days:
// whole days, and a remainder that is not negative.
func (iv Interval) Span() (days, micros int64) {
	days, micros = FloorDiv(iv.Micros, Day)
	return days + int64(iv.Months)*DaysPerMonth + int64(iv.Days), micros
}

// Compare orders intervals by their Span.
func (iv Interval) Compare(other Interval) int {
	days, micros := iv.Span()
	otherDays, otherMicros := other.Span()
	return cmp.Or(cmp.Compare(days, otherDays), cmp.Compare(micros, otherMicros))
}

// Duration returns the Span, or the nearest that a Duration can hold.
func (iv Interval) Duration() time.Duration {
	const maxDays = math.MaxInt64 / (Day * 1000)
	days, micros := iv.Span()
	switch {
	case days >= maxDays:
		return math.MaxInt64
	case days < -maxDays:
		return math.MinInt64
	}
	return time.Duration(days*Day+micros) * time.Microsecond
}

// Add returns the sum, part by part.
func (iv Interval) Add(other Interval) (Interval, error) {
	micros, ok := add64(iv.Micros, other.Micros)
	if !ok {
		return Interval{}, ErrIntervalRange
	}
	return IntervalOf(int64(iv.Months)+int64(other.Months), int64(iv.Days)+int64(other.Days), micros)
}

// Sub returns the difference, part by part.
func (iv Interval) Sub(other Interval) (Interval, error) {
	micros := iv.Micros - other.Micros
	if (micros < iv.Micros) != (other.Micros > 0) {
		return Interval{}, ErrIntervalRange
	}
	return IntervalOf(int64(iv.Months)-int64(other.Months), int64(iv.Days)-int64(other.Days), micros)
}

// Neg returns the interval with each part negated.
func (iv Interval) Neg() (Interval, error) { return Interval{}.Sub(iv) }

// Mul multiplies by a factor.
func (iv Interval) Mul(factor float64) (Interval, error) {
	return scaled(float64(iv.Months)*factor, float64(iv.Days)*factor, float64(iv.Micros)*factor)
}

// Div divides by a number, as avg does by its count.
func (iv Interval) Div(divisor float64) (Interval, error) {
	if divisor == 0 {
		return Interval{}, pgerr.ErrDivisionByZero
	}
	return scaled(float64(iv.Months)/divisor, float64(iv.Days)/divisor, float64(iv.Micros)/divisor)
}

// scaled passes fractions of months down to days, and of days down to time.
// Each is rounded to six places, so that a third of three months is not a hair
// short of one. The conversions keep a compiler from fusing the steps.
func scaled(months, days, micros float64) (Interval, error) {
	if !(math.Abs(months) <= 1<<31 && math.Abs(days) <= 1<<31) {
		return Interval{}, ErrIntervalRange
	}
	sixPlaces := func(x float64) float64 { return math.RoundToEven(x*1e6) / 1e6 }
	wholeMonths, wholeDays := math.Trunc(months), math.Trunc(days)
	monthDays := sixPlaces((months - wholeMonths) * DaysPerMonth)
	seconds := sixPlaces((days - wholeDays + monthDays - math.Trunc(monthDays)) * secondsPerDay)
	carried := math.Trunc(seconds / secondsPerDay)
	micros = math.RoundToEven(micros + float64((seconds-carried*secondsPerDay)*Second))
	if !(micros >= math.MinInt64 && micros < math.MaxInt64) {
		return Interval{}, ErrIntervalRange
	}
	return IntervalOf(int64(wholeMonths), int64(wholeDays+carried+math.Trunc(monthDays)), int64(micros))
}

// Fields is the set of fields that an interval type names, as in DAY TO SECOND.
// The bits are those of PostgreSQL's grammar and type modifiers.
type Fields int32

// The fields of an interval type. AllFields is for one that names none.
const (
	MonthField  Fields = 1 << 1
	YearField   Fields = 1 << 2
	DayField    Fields = 1 << 3
	HourField   Fields = 1 << 10
	MinuteField Fields = 1 << 11
	SecondField Fields = 1 << 12
	AllFields   Fields = 0x7fff
)

func (f Fields) finest() Unit {
	switch {
	case f&SecondField != 0:
		return Seconds
	case f&MinuteField != 0:
		return Minutes
	case f&HourField != 0:
		return Hours
	case f&DayField != 0:
		return Days
	case f&MonthField != 0:
		return Months
	}
	return Years
}

// Restrict drops what is finer than the fields, and rounds the seconds to a
// number of fractional digits.
func (iv Interval) Restrict(fields Fields, digits int) (Interval, error) {
	if unit := fields.finest(); unit != Seconds {
		return iv.Truncate(unit), nil
	}
	rounded := roundMicros(iv.Micros, digits)
	if rounded != 0 && (rounded < 0) != (iv.Micros < 0) {
		return Interval{}, ErrIntervalRange
	}
	iv.Micros = rounded
	return iv, nil
}

// Truncate drops what is finer than a unit of length other than Weeks.
func (iv Interval) Truncate(unit Unit) Interval {
	switch {
	case unit <= Hours:
		iv.Micros -= iv.Micros % unit.Micros()
	case unit == Days:
		iv.Micros = 0
	default:
		iv = Interval{Months: iv.Months - iv.Months%int32(unit.Months())}
	}
	return iv
}
