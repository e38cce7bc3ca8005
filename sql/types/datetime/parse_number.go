package datetime

import (
	"math"
	"strings"

	"github.com/dsql-local/dsql-local/internal/ascii"
)

// readDate reads a whole date whose parts are joined by punctuation. A month's
// name goes first wherever it stands, because it settles the numbers' order.
func (r *reading) readDate(s string) (parts, error) {
	var buffer [4]string
	pieces, ok := splitDate(buffer[:0], s)
	if !ok {
		return 0, errSyntax
	}
	seen, namedMonth := r.seen, false
	for _, piece := range pieces {
		if ascii.IsLetter(piece[0]) {
			k := keywords[piece]
			if k.role != monthRole || seen.has(monthPart) {
				return 0, errSyntax
			}
			r.month, namedMonth, seen = k.value, true, seen|monthPart
		}
	}
	for _, piece := range pieces {
		if ascii.IsDigit(piece[0]) {
			said, err := r.readNumber(piece, seen, namedMonth)
			if err != nil {
				return 0, err
			}
			seen |= said
		}
	}
	if seen&^(yearDayPart|zonePart) != dateParts {
		return 0, errSyntax
	}
	return seen &^ r.seen, nil
}

// splitDate appends the runs of digits and of letters. The byte after each run
// is its separator, whatever that byte is.
func splitDate(pieces []string, s string) (_ []string, ok bool) {
	for i := 0; i < len(s); i++ {
		start := ascii.Skip(s, i, func(c byte) bool { return !ascii.IsAlnum(c) })
		if start == len(s) {
			return nil, false
		}
		i = ascii.Skip(s, start, ascii.IsDigit)
		if i == start {
			i = ascii.Skip(s, start, ascii.IsLetter)
		}
		pieces = append(pieces, s[start:i])
	}
	return pieces, true
}

// readNumber takes a number for the next part of the date, or for the time once
// the date is whole.
func (r *reading) readNumber(s string, seen parts, namedMonth bool) (parts, error) {
	n, fraction, ok := leadingInt(s)
	switch {
	case !ok:
		return 0, errFieldRange
	case fraction == s:
		return 0, errSyntax
	case fraction != "":
		r.micro, _ = parseMicros(fraction) // a number's token has only digits there
	}
	long := len(s) >= 3
	said := nextDatePart(seen&dateParts, r.settings.Order, long, namedMonth)
	switch {
	case seen.has(dateParts):
		return r.readRunTogether(s, seen)
	case len(s) == 3 && seen&dateParts == yearPart && 1 <= n && n <= 366:
		r.yearDay = n
		return yearDayPart | monthPart | dayPart, nil
	case said == yearPart:
		r.year, r.shortYear = n, !long
	case said == monthPart:
		r.month = n
	case said != dayPart:
		return 0, errSyntax
	case seen.has(yearPart) && namedMonth && long && r.shortYear:
		// In 08-jan-1999, the number taken for a year was the day.
		r.day, r.year, r.shortYear = r.year, n, false
	default:
		r.day = n
	}
	return said, nil
}

// nextDatePart says what a number is. A long one has three digits or more.
func nextDatePart(seen parts, order string, long, namedMonth bool) parts {
	yearFirst := long || order == "YMD"
	switch seen {
	case 0:
		if yearFirst {
			return yearPart
		}
		if order == "DMY" {
			return dayPart
		}
		return monthPart
	case yearPart, dayPart:
		return monthPart
	case monthPart:
		if namedMonth && yearFirst {
			return yearPart
		}
		return dayPart
	case yearPart | monthPart:
		return dayPart
	case monthPart | dayPart:
		return yearPart
	}
	return 0
}

// readRunTogether reads yyyymmdd or yymmdd, or else hhmmss or hhmm.
func (r *reading) readRunTogether(s string, seen parts) (parts, error) {
	if point := strings.IndexByte(s, '.'); point >= 0 {
		r.micro, _ = parseMicros(s[point:ascii.Skip(s, point+1, ascii.IsDigit)])
		s = s[:point]
	} else if n := len(s); !seen.has(dateParts) && n >= 6 {
		r.year, r.month, r.day = digitsValue(s[:n-4]), digitsValue(s[n-4:n-2]), digitsValue(s[n-2:])
		r.shortYear = r.shortYear || n == 6
		return dateParts, nil
	}
	if seen.has(timePart) || len(s) != 4 && len(s) != 6 {
		return 0, errSyntax
	}
	r.hour, r.minute, r.second = digitsValue(s[:2]), digitsValue(s[2:4]), digitsValue(s[4:])
	return timePart, nil
}

// digitsValue reads the digits that start s, up to a value too large for any part.
func digitsValue(s string) int {
	n, _, ok := leadingInt(s)
	if !ok {
		return math.MaxInt32
	}
	return n
}
