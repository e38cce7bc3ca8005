package formatfn

import (
	"cmp"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/datetime"
)

// moment is a timestamp or an interval, taken apart for printing. An
// interval's fields may be zero or negative.
type moment struct {
	isInterval                  bool
	date                        datetime.Date
	year, month, day, yearDay   int
	hour, minute, second, micro int
	offset                      int
	zoneName                    string
}

func timestampMoment(ts datetime.Timestamp, zone *time.Location) (m moment) {
	if zone != nil {
		m.zoneName, m.offset = ts.ZoneAt(zone)
	}
	d, t := ts.Shift(m.offset).Split()
	m.date, m.yearDay = d, d.YearDay()
	m.year, m.month, m.day = d.Civil()
	m.hour, m.minute, m.second, m.micro = t.Clock()
	return m
}

func intervalMoment(iv datetime.Interval) moment {
	m := moment{isInterval: true, year: int(iv.Months / 12), month: int(iv.Months % 12), day: int(iv.Days)}
	m.date, m.yearDay = datetime.DateOf(m.year, m.month, m.day), int(iv.Months)*datetime.DaysPerMonth+m.day
	m.hour, m.minute, m.second, m.micro = datetime.Time(iv.Micros).Clock()
	return m
}

func momentToChar(c fn.Call, args []types.Value) (types.Value, error) {
	items, err := fn.Cached(c.Site, args[1].Str(), parseDateTemplate)
	if err != nil || args[1].Str() == "" {
		return types.Null, err
	}
	var m moment
	switch t := c.ArgTypes[0]; {
	case t == types.Interval:
		m = intervalMoment(args[0].Interval())
	case !datetime.Timestamp(args[0].Int()).Finite():
		return types.Null, nil
	case t == types.TimestampTZ:
		m = timestampMoment(datetime.Timestamp(args[0].Int()), c.Format.Zone)
	default:
		m = timestampMoment(datetime.Timestamp(args[0].Int()), nil)
	}
	out := make([]byte, 0, 64)
	for i := range items {
		if m.isInterval && items[i].field.needsCalendar() {
			return types.Null, pgerr.New(pgerrcode.InvalidDatetimeFormat, "invalid format specification for an interval value").
				WithHint("Intervals are not tied to specific calendar dates.")
		}
		out = m.appendItem(out, &items[i])
	}
	return types.NewString(string(out)), nil
}

func (f dateField) needsCalendar() bool {
	switch f {
	case eraField, monthNameField, dayNameField, weekdayField, zoneNameField, offsetField, offsetHourField, offsetMinuteField:
		return true
	}
	return false
}

func (m *moment) appendItem(dst []byte, item *dateItem) []byte {
	switch item.field {
	case literalField:
		return append(dst, item.name...)
	case fixedField:
		return dst
	case meridiemField:
		return appendWord(dst, item, max(m.hour%24/12, 0))
	case eraField:
		if m.year <= 0 {
			return appendWord(dst, item, 1)
		}
		return appendWord(dst, item, 0)
	case monthNameField:
		return appendWord(dst, item, m.month-1)
	case dayNameField:
		return appendWord(dst, item, m.date.Weekday())
	case romanMonthField:
		return m.appendRomanMonth(dst, item)
	case zoneNameField:
		if item.name == "tz" {
			return append(dst, strings.ToLower(m.zoneName)...)
		}
		return append(dst, m.zoneName...)
	case offsetField, offsetHourField, offsetMinuteField:
		return m.appendOffset(dst, item)
	}
	start := len(dst)
	dst = m.appendNumber(dst, item)
	if item.ordinal != "" && len(dst) > start {
		dst = append(dst, ordinalSuffix(string(dst[start:]), item.ordinal == "TH")...)
	}
	return dst
}

// appendWord writes a word in the pattern's case.
func appendWord(dst []byte, item *dateItem, n int) []byte {
	word := item.word(n)
	switch {
	case item.name[0] >= 'a':
		word = strings.ToLower(word)
	case item.name[1] < 'a':
		word = strings.ToUpper(word)
	}
	dst = append(dst, word...)
	if !item.fill && (!item.translated || item.field == romanMonthField) {
		for range item.width - len(word) {
			dst = append(dst, ' ')
		}
	}
	return dst
}

// appendRomanMonth counts a negative interval's months back from December.
func (m *moment) appendRomanMonth(dst []byte, item *dateItem) []byte {
	switch {
	case m.month > 0:
		return appendWord(dst, item, m.month-1)
	case m.month < 0:
		return appendWord(dst, item, m.month+12)
	case m.year > 0:
		return appendWord(dst, item, 11)
	case m.year < 0:
		return appendWord(dst, item, 0)
	}
	return dst
}

func (m *moment) appendOffset(dst []byte, item *dateItem) []byte {
	sign, seconds, width := byte('+'), m.offset, 2
	if seconds < 0 {
		sign, seconds = '-', -seconds
	}
	if item.field == offsetMinuteField {
		return datetime.AppendPadded(dst, seconds/60%60, 2)
	}
	if item.field == offsetField && item.fill {
		width = 0
	}
	dst = datetime.AppendPadded(append(dst, sign), seconds/3600, width)
	if item.field == offsetField && seconds%3600 != 0 {
		dst = datetime.AppendPadded(append(dst, ':'), seconds/60%60, 2)
	}
	return dst
}

// appendSigned pads a number with zeros to a width that counts its sign.
func appendSigned(dst []byte, n, width int) []byte {
	if n < 0 {
		return datetime.AppendPadded(append(dst, '-'), -n, width-1)
	}
	return datetime.AppendPadded(dst, n, width)
}

var powersOfTen = [...]int{1, 10, 100, 1e3, 1e4, 1e5, 1e6}

func (m *moment) appendNumber(dst []byte, item *dateItem) []byte {
	switch item.field {
	case milliField, microField, fractionField:
		return appendSigned(dst, m.micro/powersOfTen[6-item.width], item.width)
	case daySecondsField:
		return appendSigned(dst, m.hour*3600+m.minute*60+m.second, 0)
	case groupedYearField:
		year := m.written(m.year)
		return appendSigned(append(appendSigned(dst, year/1000, 0), ','), year%1000, 3)
	case quarterField:
		if m.month == 0 {
			return dst
		}
	}
	n, negative := m.number(item)
	switch {
	case item.fill || item.width == 1:
		return appendSigned(dst, n, 0)
	case negative:
		return appendSigned(dst, n, item.width+1)
	}
	return appendSigned(dst, n, item.width)
}

// number returns a field, and whether it is given a place for a minus sign.
func (m *moment) number(item *dateItem) (n int, negative bool) {
	iso := item.convention == isoWeeks
	switch item.field {
	case hour12Field:
		return cmp.Or(m.hour%12, 12), m.hour < 0
	case hour24Field:
		n = m.hour
	case minuteField:
		n = m.minute
	case secondField:
		n = m.second
	case monthField:
		n = m.month
	case centuryField:
		n = m.century()
	case yearField:
		n = m.year
		if iso {
			n, _ = m.date.ISOWeek()
		}
		n = m.written(n)
		if item.width < 4 {
			n %= powersOfTen[item.width]
		}
		return n, m.written(m.year) < 0
	default:
		return m.count(item.field, iso), false
	}
	return n, n < 0
}

// count returns one of the fields that count days, weeks or quarters.
func (m *moment) count(field dateField, iso bool) int {
	switch {
	case field == dayField:
		return m.day
	case field == quarterField:
		return (m.month-1)/3 + 1
	case field == monthWeekField:
		return (m.day-1)/7 + 1
	case field == julianField:
		return int(m.date - datetime.JulianEpoch)
	case field == weekdayField && iso:
		return m.date.ISOWeekday()
	case field == weekdayField:
		return m.date.Weekday() + 1
	case field == weekField && !iso:
		return (m.yearDay-1)/7 + 1
	case !iso:
		return m.yearDay
	}
	_, week := m.date.ISOWeek()
	if field == weekField {
		return week
	}
	return (week-1)*7 + m.date.ISOWeekday()
}

func (m *moment) written(year int) int {
	if !m.isInterval {
		year, _ = datetime.EraYear(year)
	}
	return year
}

func (m *moment) century() int {
	if m.isInterval {
		return m.year / 100
	}
	return datetime.Ordinal(m.year, 100)
}
