package formatfn

import (
	"cmp"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/datetime"
)

func toDate(c fn.Call, args []types.Value) (types.Value, error) {
	input := args[0].Str()
	_, d, _, err := readMoment(c, input, args[1].Str())
	return types.NewInt(int64(d)), cmp.Or(err, checkDate(d, input))
}

func checkDate(d datetime.Date, input string) error {
	if !d.Valid() {
		return pgerr.New(pgerrcode.DatetimeFieldOverflow, `date out of range: "%s"`, input)
	}
	return nil
}

func toTimestamp(c fn.Call, args []types.Value) (types.Value, error) {
	found, d, t, err := readMoment(c, args[0].Str(), args[1].Str())
	if err != nil {
		return types.Null, err
	}
	ts := d.At(t)
	if found.offsetSign == 0 {
		ts = ts.Instant(c.Format.Zone)
	} else {
		ts = ts.Shift(-found.offset())
	}
	ts, err = ts.Checked()
	if found.precision != 0 {
		ts = ts.Round(found.precision)
	}
	return types.NewInt(int64(ts)), err
}

func readMoment(c fn.Call, input, text string) (found scanned, d datetime.Date, t datetime.Time, err error) {
	found, err = scanDate(c, input, text)
	if err != nil {
		return found, 0, 0, err
	}
	d, t, err = found.moment(input)
	return found, d, t, err
}

// offset returns the seconds east of Greenwich that the input gave.
func (f *scanned) offset() int {
	return f.offsetSign * (f.fields[offsetHourField]*3600 + f.fields[offsetMinuteField]*60)
}

// moment joins the fields, and checks their ranges.
func (f *scanned) moment(input string) (datetime.Date, datetime.Time, error) {
	t, timeOK, err := f.time()
	if err != nil {
		return 0, 0, err
	}
	d, dateOK, err := f.date()
	switch {
	case err != nil:
	case !timeOK || !dateOK:
		err = datetime.FieldRangeError(input)
	case !below(f.fields[offsetHourField], 16) || !below(f.fields[offsetMinuteField], 60):
		err = datetime.OffsetRangeError(input)
	}
	return d, t, err
}

func below(n, limit int) bool { return 0 <= n && n < limit }

func (f *scanned) time() (t datetime.Time, ok bool, err error) {
	seconds := f.fields[daySecondsField]
	hour := cmp.Or(f.fields[hour24Field], seconds/3600)
	minute := cmp.Or(f.fields[minuteField], seconds/60%60)
	second := cmp.Or(f.fields[secondField], seconds%60)
	micro := f.fields[milliField]*1000 + f.fields[microField]
	if f.twelveHour {
		if hour < 1 || hour > 12 {
			return 0, false, badInput(`hour "%d" is invalid for the 12-hour clock`, hour).
				WithHint("Use the 24-hour clock, or give an hour between 1 and 12.")
		}
		hour = hour%12 + 12*f.fields[meridiemField]
	}
	ok = below(hour, 24) && below(minute, 60) && below(second, 60) && below(micro, datetime.Second)
	return datetime.TimeOf(hour, minute, second, micro), ok, nil
}

// year joins the year, the century and the era. Without any it is 1 BC.
func (f *scanned) year() int {
	year, century, sign := f.fields[yearField], f.fields[centuryField], 1-2*f.fields[eraField]
	century *= sign
	switch {
	case century == 0 || year != 0 && f.yearDigits > 2:
		year *= sign
	case year == 0 && century > 0:
		year = century*100 - 99
	case year%100 == 0:
		year = century * 100
	case century > 0:
		year = (century-1)*100 + year%100
	default:
		year = (century+1)*100 - year%100
	}
	if year < 0 {
		year++
	}
	return year
}

// date lets each more exact field override the others.
func (f *scanned) date() (d datetime.Date, ok bool, err error) {
	year, month, day := f.year(), 1, 1
	week, yearDay := f.fields[weekField], f.fields[yearDayField]
	if julian := f.fields[julianField]; julian != 0 {
		year, month, day = (datetime.JulianEpoch + datetime.Date(julian)).Civil()
	}
	switch {
	case week == 0:
	case f.convention == isoWeeks:
		year, month, day = (datetime.ISOWeekStart(year, week) + f.daysFromMonday()).Civil()
	default:
		yearDay = week*7 - 6
	}
	month, day = cmp.Or(f.fields[monthField], month), cmp.Or(f.fields[dayField], day)
	if monthWeek := f.fields[monthWeekField]; monthWeek != 0 {
		day = monthWeek*7 - 6
	}
	switch {
	case yearDay == 0 || month > 1 && day > 1:
	case year == 0 && f.fields[eraField] == 0:
		return 0, false, badInput("cannot calculate day of year without year information")
	case f.convention == isoWeeks:
		year, month, day = (datetime.ISOWeekStart(year, 1) + datetime.Date(yearDay-1)).Civil()
	default:
		month, day = fillFromYearDay(year, month, day, yearDay)
	}
	if !below(month-1, 12) || !below(day-1, 31) {
		return 0, false, nil
	}
	// Without a year, the 31st of any month passes, and runs into the next.
	hasYear := f.fields[yearField] != 0 || f.fields[centuryField] != 0 || f.fields[julianField] != 0
	return datetime.DateOf(year, month, day), !hasYear || day <= datetime.DaysInMonth(year, month), nil
}

func (f *scanned) daysFromMonday() datetime.Date {
	switch weekday := f.fields[weekdayField]; {
	case weekday == 0:
		return 0
	case weekday > 1:
		return datetime.Date(weekday - 2)
	}
	return 6
}

// fillFromYearDay sets the month and the day where they are still the first.
func fillFromYearDay(year, month, day, yearDay int) (int, int) {
	foundMonth := 1
	for ; foundMonth <= 12 && yearDay > datetime.DaysInMonth(year, foundMonth); foundMonth++ {
		yearDay -= datetime.DaysInMonth(year, foundMonth)
	}
	if month <= 1 {
		month = foundMonth
	}
	if day <= 1 {
		day = yearDay
	}
	return month, day
}
