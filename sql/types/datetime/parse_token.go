package datetime

import (
	"strings"

	"github.com/dsql-local/dsql-local/internal/ascii"
)

// readToken takes in one token, and returns the parts that it gave. leadingDate
// matters only in a time, which otherwise has no date.
func (r *reading) readToken(t token, leadingDate bool) (parts, error) {
	switch t.shape {
	case wordShape:
		return r.readWord(t.text)
	case signedShape:
		return zonePart, r.readOffset(t.text)
	case clockShape:
		return timePart, r.readClock(t.text)
	case compoundShape:
		return r.readCompound(t.text, leadingDate)
	}
	if r.prefix != noPrefix {
		return r.readPrefixedNumber(t.text)
	}
	point := strings.IndexByte(t.text, '.')
	switch {
	case r.timeOnly && point >= 0 && leadingDate, !r.timeOnly && point >= 0 && r.seen&dateParts == 0:
		return r.readDate(t.text)
	case r.timeOnly:
		return r.readRunTogether(t.text, r.seen|dateParts)
	case point > 2, len(t.text) >= 6 && (r.seen&dateParts == 0 || !r.seen.has(timePart)):
		return r.readRunTogether(t.text, r.seen)
	}
	return r.readNumber(t.text, r.seen, r.namedMonth)
}

func (r *reading) readOffset(s string) error {
	offset, err := parseOffset(s)
	r.zone = FixedZone(offset)
	return err
}

// takeTimePrefix uses up a t, and fails on any other prefix.
func (r *reading) takeTimePrefix() error {
	if r.prefix != noPrefix && r.prefix != timePrefix {
		return errSyntax
	}
	r.prefix = noPrefix
	return nil
}

func (r *reading) readClock(s string) error {
	if err := r.takeTimePrefix(); err != nil {
		return err
	}
	c, err := parseClock(s, false)
	if err != nil {
		return err
	}
	if !fits32(c.hour) {
		return errFieldRange
	}
	r.hour, r.minute, r.second, r.micro = int(c.hour), c.minute, c.second, c.micro
	if r.timeOnly {
		return nil
	}
	return r.checkTime()
}

// clock is hh:mm:ss.f as it was written. An interval's hours have no limit.
type clock struct {
	hour                  int64
	minute, second, micro int
}

// parseClock reads two or three numbers. Two are minutes and seconds if a
// fraction follows, or if the caller says so.
func parseClock(s string, noHours bool) (c clock, err error) {
	var ok bool
	c.hour, s, ok = ascii.CutInt(s)
	if !ok {
		return c, errFieldRange
	}
	if ascii.At(s, 0) != ':' {
		return c, errSyntax
	}
	c.minute, s, ok = leadingInt(s[1:])
	if !ok {
		return c, errFieldRange
	}
	switch next := ascii.At(s, 0); {
	case next == ':':
		c.second, s, ok = leadingInt(s[1:])
		if !ok {
			return c, errFieldRange
		}
	case next == '.' || noHours:
		c = clock{minute: int(min(c.hour, 60)), second: c.minute}
	}
	if s != "" {
		if s[0] != '.' {
			return c, errSyntax
		}
		c.micro, err = parseMicros(s)
		if err != nil {
			return c, err
		}
	}
	if c.minute < 0 || c.minute > 59 || c.second < 0 || c.second > 60 {
		return c, errFieldRange
	}
	return c, nil
}

// readCompound reads a date; or once that is known, a zone's name or a time
// with an offset joined to it.
func (r *reading) readCompound(s string, leadingDate bool) (parts, error) {
	switch {
	case r.timeOnly && leadingDate:
		return r.readDate(s)
	case r.timeOnly && ascii.IsDigit(s[0]):
		return r.readTimeAndOffset(s, r.seen|dateParts)
	case r.timeOnly:
	case r.prefix == julianPrefix:
		day, rest, ok := leadingInt(s)
		if !ok {
			return 0, errFieldRange
		}
		r.setJulianDay(day)
		return dateParts | timePart | zonePart, r.readOffset(rest)
	case r.prefix == noPrefix && !r.seen.has(monthPart|dayPart):
		return r.readDate(s)
	case r.prefix != noPrefix || ascii.IsDigit(s[0]):
		if err := r.takeTimePrefix(); err != nil {
			return 0, err
		}
		return r.readTimeAndOffset(s, r.seen)
	}
	if !r.readPlace(s) {
		return 0, unknownZone(s)
	}
	return zonePart, nil
}

func (r *reading) readPlace(name string) bool {
	place, _, ok := LoadZone(name)
	r.zone, r.needsDate = Zone{place: place}, true
	return ok
}

func (r *reading) readTimeAndOffset(s string, seen parts) (parts, error) {
	minus := strings.IndexByte(s, '-')
	if minus < 0 || seen.has(timePart) {
		return 0, errSyntax
	}
	if err := r.readOffset(s[minus:]); err != nil {
		return 0, err
	}
	said, err := r.readRunTogether(s[:minus], seen)
	return said | zonePart, err
}

func (r *reading) setJulianDay(day int) {
	r.setDate(JulianEpoch + Date(day))
	r.exactYear, r.prefix = true, noPrefix
}

func (r *reading) readPrefixedNumber(s string) (parts, error) {
	n, fraction, ok := leadingInt(s)
	switch {
	case !ok:
		return 0, errFieldRange
	case r.prefix == unitPrefix:
		return 0, errSyntax
	case r.prefix == timePrefix:
		r.prefix = noPrefix
		return r.readRunTogether(s, r.seen|dateParts)
	}
	r.setJulianDay(n)
	if fraction == "" {
		return dateParts, nil
	}
	f, err := parseFraction(fraction)
	r.setTime(Time(f * Day))
	return dateParts | timePart, err
}

func (r *reading) readWord(word string) (parts, error) {
	if zone, ok := findAbbreviation(word); ok {
		return r.takeAbbreviation(zone), nil
	}
	switch k := keywords[word]; k.role {
	case noRole:
		if !r.readPlace(word) {
			return 0, errSyntax
		}
		return zonePart, nil
	case noiseRole:
		return 0, nil
	case meridiemRole:
		r.meridiem = k.value
		return meridiemPart, nil
	case eraRole:
		r.bc = k.value != 0
		return eraPart, nil
	case summerRole:
		r.zone.offset += 3600
		return summerPart | summerZonePart, nil
	case prefixRole:
		if r.prefix != noPrefix || prefix(k.value) == timePrefix && !r.timeOnly && !r.seen.has(dateParts) {
			return 0, errSyntax
		}
		r.prefix = prefix(k.value)
		return 0, nil
	case midnightRole:
		r.zone = FixedZone(0)
		return timePart | zonePart, nil
	case nowRole:
		return r.readNow(), nil
	default:
		return r.readDateWord(k)
	}
}

func (r *reading) takeAbbreviation(zone Zone) parts {
	r.zone = zone
	switch {
	case zone.summer:
		return zonePart | summerZonePart
	case zone.place != nil:
		return zonePart | movingZonePart
	}
	return zonePart
}

func (r *reading) readNow() parts {
	d, t := r.settings.wallNow().Split()
	r.setTime(t)
	if r.timeOnly {
		return timePart
	}
	r.setDate(d)
	r.zone = FixedZone(FromGo(r.settings.Now).Offset(r.settings.Zone))
	return dateParts | timePart | zonePart
}

// readDateWord reads the keywords that a time alone cannot have.
func (r *reading) readDateWord(k keyword) (parts, error) {
	switch {
	case r.timeOnly:
		return 0, errSyntax
	case k.role == weekdayRole:
		return weekdayPart, nil
	case k.role == specialRole:
		r.special = special(k.value)
		return dateParts | timePart | zonePart, nil
	case k.role == todayRole:
		today, _ := r.settings.wallNow().Split()
		r.setDate(today + Date(k.value))
		return dateParts, nil
	}
	said := monthPart
	if r.seen&(monthPart|dayPart) == monthPart && !r.namedMonth && 1 <= r.month && r.month <= 31 {
		// In 8 jan, the number taken for a month was the day.
		r.day, said = r.month, dayPart
	}
	r.month, r.namedMonth = k.value, true
	return said, nil
}
