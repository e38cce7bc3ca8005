package datetime

import (
	"bytes"
	"strconv"
	"time"
)

// Settings are those of a connection that input and output follow.
type Settings struct {
	Zone *time.Location
	// Style is ISO, SQL, Postgres or German, and Order MDY, DMY or YMD.
	Style, Order string
	// Now is what the input 'now' means.
	Now time.Time
}

// maxAbbreviation bounds the bytes of a zone's name in output.
const maxAbbreviation = 10

// AppendPadded appends a number that is not negative, with zeros before it.
func AppendPadded(dst []byte, n, width int) []byte {
	if width == 2 && n < 100 {
		return append(dst, byte('0'+n/10), byte('0'+n%10))
	}
	for limit := 10; width > 1; width, limit = width-1, limit*10 {
		if n < limit {
			dst = append(dst, '0')
		}
	}
	return strconv.AppendInt(dst, int64(n), 10)
}

func appendInfinity(dst []byte, negative bool) []byte {
	if negative {
		dst = append(dst, '-')
	}
	return append(dst, "infinity"...)
}

func appendEra(dst []byte, bc bool) []byte {
	if bc {
		return append(dst, " BC"...)
	}
	return dst
}

// AppendDate appends a date in the DateStyle.
func (s Settings) AppendDate(dst []byte, d Date) []byte {
	if !d.Finite() {
		return appendInfinity(dst, d < 0)
	}
	return appendEra(s.appendDay(dst, d))
}

func (s Settings) appendDay(dst []byte, d Date) (_ []byte, bc bool) {
	year, month, day := d.Civil()
	year, bc = EraYear(year)
	first, second, separator := month, day, byte('-')
	switch s.Style {
	case "SQL":
		separator = '/'
	case "German":
		separator = '.'
	case "Postgres":
	default:
		dst = append(AppendPadded(dst, year, 4), '-')
		return AppendPadded(append(AppendPadded(dst, month, 2), '-'), day, 2), bc
	}
	if s.Order == "DMY" || s.Style == "German" {
		first, second = day, month
	}
	dst = append(AppendPadded(dst, first, 2), separator)
	return AppendPadded(append(AppendPadded(dst, second, 2), separator), year, 4), bc
}

// Append appends hh:mm:ss and any fraction, for a time that is not negative.
func (t Time) Append(dst []byte) []byte { return appendClock(dst, t, 2) }

// appendClock appends the magnitude of t.
func appendClock(dst []byte, t Time, hourWidth int) []byte {
	hour, minute, second, micro := t.Clock()
	dst = append(AppendPadded(dst, abs(hour), hourWidth), ':')
	dst = append(AppendPadded(dst, abs(minute), 2), ':')
	return appendFraction(AppendPadded(dst, abs(second), 2), abs(micro))
}

func appendFraction(dst []byte, micro int) []byte {
	if micro == 0 {
		return dst
	}
	return bytes.TrimRight(AppendPadded(append(dst, '.'), micro, MaxPrecision), "0")
}

// Append appends the time and its offset.
func (t TimeTZ) Append(dst []byte) []byte { return appendOffset(t.Time.Append(dst), t.Offset, false) }

// appendOffset appends +hh, and minutes and seconds where they are needed.
func appendOffset(dst []byte, offset int, withMinutes bool) []byte {
	sign := byte('+')
	if offset < 0 {
		sign, offset = '-', -offset
	}
	dst = AppendPadded(append(dst, sign), offset/3600, 2)
	if withMinutes || offset%3600 != 0 {
		dst = AppendPadded(append(dst, ':'), offset/60%60, 2)
	}
	if offset%60 != 0 {
		dst = AppendPadded(append(dst, ':'), offset%60, 2)
	}
	return dst
}

// AppendTimestamp appends a timestamp in the DateStyle, and if it is zoned, in
// the connection's zone.
func (s Settings) AppendTimestamp(dst []byte, ts Timestamp, zoned bool) []byte {
	if !ts.Finite() {
		return appendInfinity(dst, ts < 0)
	}
	offset := 0
	if zoned {
		offset = ts.Offset(s.Zone)
	}
	d, t := ts.Shift(offset).Split()
	var bc bool
	if s.Style == "Postgres" {
		dst, bc = s.appendInWords(dst, d, t)
	} else {
		dst, bc = s.appendDay(dst, d)
		dst = t.Append(append(dst, ' '))
	}
	switch {
	case !zoned:
	case s.Style == "ISO":
		dst = appendOffset(dst, offset, false)
	default:
		name, _ := ts.ZoneAt(s.Zone)
		dst = append(append(dst, ' '), name[:min(len(name), maxAbbreviation)]...)
	}
	return appendEra(dst, bc)
}

// appendInWords appends the likes of Wed Dec 17 07:37:16 1997.
func (s Settings) appendInWords(dst []byte, d Date, t Time) (_ []byte, bc bool) {
	year, month, day := d.Civil()
	year, bc = EraYear(year)
	dst = append(append(dst, DayNames[d.Weekday()][:3]...), ' ')
	if name := MonthNames[month-1][:3]; s.Order == "DMY" {
		dst = append(append(AppendPadded(dst, day, 2), ' '), name...)
	} else {
		dst = AppendPadded(append(append(dst, name...), ' '), day, 2)
	}
	return AppendPadded(append(t.Append(append(dst, ' ')), ' '), year, 4), bc
}

// AppendISO8601 appends a timestamp as JSON shows it. The zone is nil for a
// timestamp without one.
func (ts Timestamp) AppendISO8601(dst []byte, zone *time.Location) []byte {
	if !ts.Finite() {
		return appendInfinity(dst, ts < 0)
	}
	offset := 0
	if zone != nil {
		offset = ts.Offset(zone)
	}
	d, t := ts.Shift(offset).Split()
	dst, bc := Settings{}.appendDay(dst, d)
	dst = t.Append(append(dst, 'T'))
	if zone != nil {
		dst = appendOffset(dst, offset, true)
	}
	return appendEra(dst, bc)
}
