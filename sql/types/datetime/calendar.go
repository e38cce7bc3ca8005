// Package datetime is the calendar behind SQL's date and time types: their
// ranges, arithmetic, time zones, and the text that PostgreSQL reads and prints.
//
// The calendar is the proleptic Gregorian one. Years are astronomical, so 1 BC
// is year 0, and offsets count seconds east of Greenwich.
package datetime

import "math"

// Lengths of time in microseconds.
const (
	Second = 1_000_000
	Minute = 60 * Second
	Hour   = 60 * Minute
	Day    = 24 * Hour
)

const (
	secondsPerDay = 86400
	// DaysPerMonth is the length of a month where an interval needs one.
	DaysPerMonth = 30
)

// Date counts days from 2000-01-01. It is wider than a stored date, so that
// arithmetic can overshoot and be checked afterwards.
type Date int64

// Landmarks among dates.
const (
	NegativeInfiniteDate Date = math.MinInt32
	InfiniteDate         Date = math.MaxInt32
	// JulianEpoch is Julian day 0, 4714-11-24 BC, and the first valid date.
	JulianEpoch Date = -2451545
	// UnixEpochDate is 1970-01-01.
	UnixEpochDate Date = -10957

	endDate          Date = 2145031949 // 5874898-01-01
	endTimestampDate Date = 106751983  // 294277-01-01
)

// MonthNames lists the months from January, and DayNames the days from Sunday.
var (
	MonthNames = []string{
		"January", "February", "March", "April", "May", "June",
		"July", "August", "September", "October", "November", "December",
	}
	DayNames = []string{"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"}
)

// The calendar repeats every 400 years. Counting years from March puts each
// leap day at a year's end, and 2000-03-01 starts such a cycle.
const (
	daysPerCycle = 146097
	cycleStart   = 60
)

// DateOf returns a day of a month from 1 to 12. Days past its end run on.
func DateOf(year, month, day int) Date {
	month -= 3
	if month < 0 {
		year, month = year-1, month+12
	}
	cycle, y := FloorDiv(year-2000, 400)
	return Date(cycle*daysPerCycle + y*365 + y/4 - y/100 + (153*month+2)/5 + day - 1 + cycleStart)
}

// Civil is the inverse of DateOf.
func (d Date) Civil() (year, month, day int) {
	cycle, n := FloorDiv(int(d)-cycleStart, daysPerCycle)
	y := (n - n/1460 + n/36524 - n/146096) / 365
	n -= y*365 + y/4 - y/100
	m := (5*n + 2) / 153
	year, month, day = 2000+cycle*400+y, m+3, n-(153*m+2)/5+1
	if month > 12 {
		return year + 1, month - 12, day
	}
	return year, month, day
}

// FloorDiv divides by a positive b, and leaves a remainder in [0, b).
func FloorDiv[N ~int | ~int64](a, b N) (quotient, remainder N) {
	quotient, remainder = a/b, a%b
	if remainder < 0 {
		return quotient - 1, remainder + b
	}
	return quotient, remainder
}

// Finite reports whether d is neither infinity.
func (d Date) Finite() bool { return d != InfiniteDate && d != NegativeInfiniteDate }

// Valid reports whether d is a finite date that the type can hold.
func (d Date) Valid() bool { return JulianEpoch <= d && d < endDate }

// Weekday counts from Sunday, 0.
func (d Date) Weekday() int {
	_, day := FloorDiv(int(d)+6, 7)
	return day
}

// ISOWeekday counts from Monday, 1.
func (d Date) ISOWeekday() int { return (d.Weekday()+6)%7 + 1 }

// YearDay counts from the first of January, 1.
func (d Date) YearDay() int {
	year, _, _ := d.Civil()
	return int(d - DateOf(year, 1, 0))
}

// ISOWeek returns the ISO 8601 week of d, which belongs to its Thursday's year.
func (d Date) ISOWeek() (year, week int) {
	thursday := d + Date(4-d.ISOWeekday())
	year, _, _ = thursday.Civil()
	return year, int(thursday-DateOf(year, 1, 1))/7 + 1
}

// ISOWeekStart returns the Monday of an ISO 8601 week.
func ISOWeekStart(year, week int) Date {
	fourth := DateOf(year, 1, 4)
	return fourth + Date((week-1)*7+1-fourth.ISOWeekday())
}

// DaysInMonth returns the length of a month from 1 to 12.
func DaysInMonth(year, month int) int {
	if month == 2 && year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		return 29
	}
	return [...]int{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}[month-1]
}

// EraYear returns a year as it is written, and whether BC follows it.
func EraYear(year int) (written int, bc bool) {
	if year <= 0 {
		return 1 - year, true
	}
	return year, false
}

// Ordinal numbers a year's period of so many years, such as its century. There is no period 0.
func Ordinal(year, length int) int {
	if year > 0 {
		return (year-1)/length + 1
	}
	return year/length - 1
}

// addMonths moves by whole months, and stops at the end of a shorter month.
func (d Date) addMonths(n int) Date {
	year, month, day := d.Civil()
	year, month = FloorDiv(year*12+month-1+n, 12)
	return DateOf(year, month+1, min(day, DaysInMonth(year, month+1)))
}
