package datetime

import (
	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// ParseDate reads a date. A time and a zone after it are checked and dropped.
func (s Settings) ParseDate(input string) (Date, error) {
	r := reading{settings: s}
	if err := r.read(input, maxDateBytes); err != nil {
		return 0, describe(err, "date", input)
	}
	if r.special != notSpecial {
		return [...]Date{0, UnixEpochDate, InfiniteDate, NegativeInfiniteDate}[r.special], nil
	}
	if !r.date().Valid() {
		return 0, pgerr.New(pgerrcode.DatetimeFieldOverflow, `date out of range: "%s"`, input)
	}
	return r.date(), nil
}

// ParseTimestamp reads a timestamp. Unless it is zoned, any zone is dropped.
func (s Settings) ParseTimestamp(input string, zoned bool) (Timestamp, error) {
	r := reading{settings: s}
	if err := r.read(input, maxTimestampBytes); err != nil {
		return 0, describe(err, zonedName("timestamp", zoned), input)
	}
	if r.special != notSpecial {
		return [...]Timestamp{0, UnixEpoch, Infinity, NegativeInfinity}[r.special], nil
	}
	ts := r.date().At(r.time())
	if zoned {
		ts = ts.Shift(-r.zoneOrDefault().WallOffset(ts))
	}
	if !ts.Valid() {
		return 0, pgerr.New(pgerrcode.DatetimeFieldOverflow, `timestamp out of range: "%s"`, input)
	}
	return ts, nil
}

// ParseTime reads a time of day. Where its offset depends on a date and it has
// none, today's holds.
func (s Settings) ParseTime(input string, zoned bool) (TimeTZ, error) {
	r := reading{settings: s, timeOnly: true}
	if err := r.read(input, maxDateBytes); err != nil {
		return TimeTZ{}, describe(err, zonedName("time", zoned), input)
	}
	if !zoned {
		return TimeTZ{Time: r.time()}, nil
	}
	d := r.date()
	if !r.seen.has(dateParts) {
		d, _ = s.wallNow().Split()
	}
	return TimeTZ{r.time(), r.zoneOrDefault().WallOffset(d.At(r.time()))}, nil
}

func (s Settings) wallNow() Timestamp { return FromGo(s.Now).Wall(s.Zone) }

func zonedName(name string, zoned bool) string {
	if zoned {
		return name + " with time zone"
	}
	return name
}

// parts is a set of the things that an input can say, each at most once.
type parts uint16

const (
	yearPart parts = 1 << iota
	monthPart
	dayPart
	yearDayPart
	timePart
	zonePart
	summerZonePart // the zone is an abbreviation for summer time
	movingZonePart // the zone is an abbreviation whose meaning has changed
	summerPart     // the word dst
	meridiemPart
	eraPart
	weekdayPart

	dateParts = yearPart | monthPart | dayPart
)

func (p parts) has(all parts) bool { return p&all == all }

// reading is a date or a time, as far as it has been read. What a token means
// depends on the parts seen before it.
type reading struct {
	settings Settings
	timeOnly bool

	seen    parts
	prefix  prefix
	special special

	year, month, day, yearDay   int
	hour, minute, second, micro int
	// meridiem is the hours that am or pm adds.
	meridiem int
	zone     Zone
	// needsDate marks a place's name, which unlike an abbreviation has no
	// meaning for a time alone.
	needsDate                        bool
	namedMonth, shortYear, exactYear bool
	bc                               bool
}

func (r *reading) read(input string, room int) error {
	var buffer [maxTokens]token
	tokens, err := tokenize(buffer[:0], input, room)
	if err != nil {
		return err
	}
	for i, t := range tokens {
		said, err := r.readToken(t, i == 0 && startsWithDate(tokens))
		if err != nil {
			return err
		}
		if said&r.seen != 0 {
			return errSyntax
		}
		r.seen |= said
	}
	switch {
	case r.prefix != noPrefix:
		return errSyntax
	case r.special != notSpecial:
		return nil
	}
	if err := r.settleDate(); err != nil {
		return err
	}
	if err := r.settleTime(); err != nil {
		return err
	}
	if !r.complete() {
		return errSyntax
	}
	return nil
}

// startsWithDate reports whether the input of a time has a date first: one
// does if a zone's name ends it, or if a clock comes second.
func startsWithDate(tokens []token) bool {
	return len(tokens) > 1 &&
		(tokens[len(tokens)-1].shape == compoundShape || tokens[0].shape == compoundShape && tokens[1].shape == clockShape)
}

// settleDate gives the year its century and era, and checks the date's parts.
func (r *reading) settleDate() error {
	switch {
	case !r.seen.has(yearPart) || r.exactYear:
	case r.shortYear && !r.bc && r.year < 70:
		r.year += 2000
	case r.shortYear && !r.bc:
		r.year += 1900
	case r.year <= 0:
		return errFieldRange
	case r.bc:
		r.year = 1 - r.year
	}
	if r.seen.has(yearDayPart) {
		r.setDate(DateOf(r.year, 1, r.yearDay))
	}
	switch {
	case r.seen.has(monthPart) && (r.month < 1 || r.month > 12), r.seen.has(dayPart) && (r.day < 1 || r.day > 31):
		return errMonthOrDay
	case r.seen.has(dateParts) && r.day > DaysInMonth(r.year, r.month):
		return errFieldRange
	}
	return nil
}

func (r *reading) settleTime() error {
	if r.seen.has(meridiemPart) {
		if r.hour > 12 {
			return errFieldRange
		}
		r.hour = r.hour%12 + r.meridiem
	}
	if r.timeOnly {
		return r.checkTime()
	}
	return nil
}

// checkTime allows a leap second, and 24:00 but nothing later.
func (r *reading) checkTime() error {
	if r.hour > 24 || r.minute > 59 || r.second > 60 || r.time() > Day {
		return errFieldRange
	}
	return nil
}

func (r *reading) complete() bool {
	fixedZone := r.seen.has(zonePart) && r.zone.place == nil
	switch {
	case r.seen.has(summerPart) && !fixedZone:
		return false
	case !r.timeOnly:
		return r.seen.has(dateParts)
	case !r.seen.has(timePart):
		return false
	case r.seen.has(dateParts) || fixedZone:
		return true
	case r.needsDate:
		return r.zone.constant()
	}
	return r.seen&dateParts == 0
}

func (r *reading) date() Date { return DateOf(r.year, r.month, r.day) }
func (r *reading) time() Time { return TimeOf(r.hour, r.minute, r.second, r.micro) }

func (r *reading) setDate(d Date) { r.year, r.month, r.day = d.Civil() }
func (r *reading) setTime(t Time) { r.hour, r.minute, r.second, r.micro = t.Clock() }

func (r *reading) zoneOrDefault() Zone {
	if r.seen.has(zonePart) {
		return r.zone
	}
	return Zone{place: r.settings.Zone}
}
