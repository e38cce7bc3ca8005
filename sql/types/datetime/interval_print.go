package datetime

import "strconv"

// Append appends the interval in an IntervalStyle.
func (iv Interval) Append(dst []byte, style string) []byte {
	switch style {
	case "postgres_verbose":
		return iv.appendVerbose(dst)
	case "sql_standard":
		return iv.appendStandard(dst)
	case "iso_8601":
		return iv.appendISO(dst)
	}
	return iv.appendPostgres(dst)
}

// parts returns years, months, days, hours and minutes, and what is left.
func (iv Interval) parts() (whole [5]int64, micros int64) {
	months := int64(iv.Months)
	return [5]int64{months / 12, months % 12, int64(iv.Days), iv.Micros / Hour, iv.Micros % Hour / Minute}, iv.Micros % Minute
}

var partNames = [5]string{" year", " mon", " day", " hour", " min"}

func appendQuantity(dst []byte, n int64, name string) []byte {
	dst = append(strconv.AppendInt(dst, n, 10), name...)
	if n != 1 {
		dst = append(dst, 's')
	}
	return dst
}

func appendSeconds(dst []byte, micros int64) []byte {
	if micros < 0 {
		dst, micros = append(dst, '-'), -micros
	}
	return appendFraction(strconv.AppendInt(dst, micros/Second, 10), int(micros%Second))
}

// appendPostgres writes 1 year 2 mons -3 days +04:05:06, with a plus sign only
// after a negative part.
func (iv Interval) appendPostgres(dst []byte) []byte {
	whole, _ := iv.parts()
	var previous int64
	separate := func(n int64) {
		if previous != 0 {
			dst = append(dst, ' ')
		}
		if previous < 0 && n > 0 {
			dst = append(dst, '+')
		}
		previous = n
	}
	for i, n := range whole[:3] {
		if n != 0 {
			separate(n)
			dst = appendQuantity(dst, n, partNames[i])
		}
	}
	if iv.Micros == 0 && previous != 0 {
		return dst
	}
	separate(iv.Micros)
	if iv.Micros < 0 {
		dst = append(dst, '-')
	}
	return appendClock(dst, Time(iv.Micros), 2)
}

// appendVerbose writes @ 1 year 2 mons ago: "ago" negates all parts if the
// first is negative.
func (iv Interval) appendVerbose(dst []byte) []byte {
	if iv == (Interval{}) {
		return append(dst, "@ 0"...)
	}
	sign := int64(1)
	if iv.Months < 0 || iv.Months == 0 && (iv.Days < 0 || iv.Days == 0 && iv.Micros < 0) {
		sign = -1
	}
	dst = append(dst, '@')
	whole, micros := iv.parts()
	for i, n := range whole {
		if n != 0 {
			dst = appendQuantity(append(dst, ' '), n*sign, partNames[i])
		}
	}
	if micros != 0 {
		dst = append(appendSeconds(append(dst, ' '), micros*sign), " sec"...)
		if abs(micros) != Second {
			dst = append(dst, 's')
		}
	}
	if sign < 0 {
		dst = append(dst, " ago"...)
	}
	return dst
}

// appendStandard writes 1-2 or 3 4:05:06. What the standard cannot express
// gets all three parts, each with its sign.
func (iv Interval) appendStandard(dst []byte) []byte {
	months, days := int64(iv.Months), int64(iv.Days)
	negative, positive := min(months, days, iv.Micros) < 0, max(months, days, iv.Micros) > 0
	yearMonth := func(dst []byte) []byte {
		return strconv.AppendInt(append(strconv.AppendInt(dst, abs(months/12), 10), '-'), abs(months%12), 10)
	}
	switch {
	case !negative && !positive:
		return append(dst, '0')
	case negative && positive || months != 0 && (days != 0 || iv.Micros != 0):
		dst = append(yearMonth(append(dst, signOf(months))), ' ', signOf(days))
		dst = append(strconv.AppendInt(dst, abs(days), 10), ' ', signOf(iv.Micros))
		return appendClock(dst, Time(iv.Micros), 1)
	case negative:
		dst = append(dst, '-')
	}
	switch {
	case months != 0:
		return yearMonth(dst)
	case days != 0:
		dst = append(strconv.AppendInt(dst, abs(days), 10), ' ')
	}
	return appendClock(dst, Time(iv.Micros), 1)
}

func signOf(n int64) byte {
	if n < 0 {
		return '-'
	}
	return '+'
}

// appendISO writes P1Y2M3DT4H5M6S.
func (iv Interval) appendISO(dst []byte) []byte {
	if iv == (Interval{}) {
		return append(dst, "PT0S"...)
	}
	dst = append(dst, 'P')
	whole, micros := iv.parts()
	for i, n := range whole {
		designator := "YMDHM"[i]
		if designator == 'H' && iv.Micros != 0 {
			dst = append(dst, 'T')
		}
		if n != 0 {
			dst = append(strconv.AppendInt(dst, n, 10), designator)
		}
	}
	if micros != 0 {
		dst = append(appendSeconds(dst, micros), 'S')
	}
	return dst
}
