package datetime

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/ascii"
)

// ParseInterval reads an interval in PostgreSQL's, SQL's or ISO 8601's syntax.
// The fields give the unit of a last number that has none. Under the SQL
// standard's style, a lone leading minus sign holds for all parts.
func ParseInterval(input string, fields Fields, standard bool) (Interval, error) {
	r := intervalReading{fields: fields}
	err := r.read(input, standard)
	sum := r.tally
	if errors.Is(err, errSyntax) && !sum.overflow {
		sum, err = parseISOInterval(input)
	}
	if sum.overflow || errors.Is(err, errFieldRange) {
		err = errIntervalField
	}
	if err != nil {
		return Interval{}, describe(err, "interval", input)
	}
	return IntervalOf(sum.years*12+sum.months, sum.days, sum.micros)
}

// tally sums an interval's quantities. Years, months and days must each keep
// to 32 bits, and overflow records that something did not fit.
type tally struct {
	years, months, days, micros int64
	overflow                    bool
}

// quantity is a number whose parts have one sign.
type quantity struct {
	whole    int64
	fraction float64
}

// unitSizes gives each unit in microseconds, days, months or years.
var unitSizes = [...]int64{
	Microseconds: 1, Milliseconds: 1000, Seconds: Second, Minutes: Minute, Hours: Hour,
	Days: 1, Weeks: 7, Months: 1, Years: 1, Decades: 10, Centuries: 100, Millennia: 1000,
}

// add passes a fraction down to smaller units, but that of a year only to months.
func (t *tally) add(q quantity, unit Unit) {
	size := unitSizes[unit]
	switch {
	case unit <= Hours:
		t.addMicros(q.whole, size)
		t.addFractionalMicros(q.fraction * float64(size))
	case unit <= Weeks:
		t.add32(&t.days, q.whole, size)
		t.addFractionalDays(q.fraction * float64(size))
	case unit == Months:
		t.add32(&t.months, q.whole, size)
		t.addFractionalDays(q.fraction * DaysPerMonth)
	default:
		t.add32(&t.years, q.whole, size)
		t.add32(&t.months, int64(math.RoundToEven(q.fraction*float64(size)*12)), 1)
	}
}

func (t *tally) add32(sum *int64, n, size int64) {
	*sum += n * size
	t.overflow = t.overflow || !fits32(n) || !fits32(n*size) || !fits32(*sum)
}

func (t *tally) addMicros(n, size int64) {
	product, productFits := mul64(n, size)
	sum, sumFits := add64(t.micros, product)
	t.micros, t.overflow = sum, t.overflow || !productFits || !sumFits
}

// addFractionalMicros rounds halves towards zero.
func (t *tally) addFractionalMicros(micros float64) {
	whole, rest := math.Modf(micros)
	if math.Abs(rest) > 0.5 {
		whole += math.Copysign(1, rest)
	}
	t.addMicros(int64(whole), 1)
}

func (t *tally) addFractionalDays(days float64) {
	whole, rest := math.Modf(days)
	t.add32(&t.days, int64(whole), 1)
	t.addFractionalMicros(rest * Day)
}

func (t *tally) negate() {
	var negated tally
	negated.add32(&negated.years, t.years, -1)
	negated.add32(&negated.months, t.months, -1)
	negated.add32(&negated.days, t.days, -1)
	negated.addMicros(t.micros, -1)
	*t = negated
}

// unitSet has a bit for each Unit.
type unitSet uint32

const (
	secondUnits unitSet = 1<<Seconds | 1<<Milliseconds | 1<<Microseconds
	clockUnits          = secondUnits | 1<<Minutes | 1<<Hours
)

// intervalReading reads tokens from the right, so that a unit precedes its number.
type intervalReading struct {
	tally
	fields Fields
	// unit is that of the next number.
	unit             Unit
	allNegative, ago bool
}

func (r *intervalReading) read(input string, standard bool) error {
	var buffer [maxTokens]token
	tokens, err := tokenize(buffer[:0], input, maxIntervalBytes)
	if err != nil || len(tokens) == 0 {
		return errSyntax
	}
	signed := func(t token) bool { return t.text[0] == '-' || t.text[0] == '+' }
	r.allNegative = standard && tokens[0].text[0] == '-' && !slices.ContainsFunc(tokens[1:], signed)
	r.unit = r.fields.finest()
	var seen unitSet
	for i := len(tokens) - 1; i >= 0; i-- {
		said, err := r.readToken(tokens[i])
		if err != nil || r.overflow {
			return err
		}
		if said&seen != 0 {
			return errSyntax
		}
		seen |= said
	}
	if seen == 0 {
		return errSyntax
	}
	if r.ago {
		r.negate()
	}
	return nil
}

func (r *intervalReading) readToken(t token) (unitSet, error) {
	switch t.shape {
	case wordShape:
		r.unit = FindUnit(t.text)
		if t.text == "ago" {
			r.ago = true
		} else if r.unit == NoUnit {
			return 0, errSyntax
		}
		return 0, nil
	case clockShape:
		return clockUnits, r.readClock(t.text, r.allNegative)
	case signedShape:
		if strings.Contains(t.text, ":") && r.readClock(t.text[1:], r.allNegative || t.text[0] == '-') == nil {
			return clockUnits, nil
		}
	}
	return r.readQuantity(t.text)
}

// readClock replaces the time so far. A number before a clock counts days.
func (r *intervalReading) readClock(s string, negative bool) error {
	c, err := parseClock(s, r.fields == MinuteField|SecondField)
	if err != nil {
		return err
	}
	span := tally{micros: int64(TimeOf(0, c.minute, c.second, c.micro))}
	span.addMicros(c.hour, Hour)
	if span.overflow {
		return errFieldRange
	}
	r.micros, r.unit = span.micros, Days
	if negative {
		r.micros = -r.micros
	}
	return nil
}

func (r *intervalReading) readQuantity(s string) (unitSet, error) {
	q, err := r.parseQuantity(s)
	if err != nil {
		return 0, err
	}
	unit := r.unit
	if unit > Millennia || unitSizes[unit] == 0 {
		return 0, errSyntax
	}
	if r.allNegative {
		q = quantity{min(q.whole, -q.whole), -math.Abs(q.fraction)}
	}
	r.add(q, unit)
	switch {
	case unit == Hours:
		r.unit = Days
	case unit == Seconds && q.fraction != 0:
		return secondUnits, nil
	}
	return 1 << unit, nil
}

// parseQuantity reads a decimal number, or years-months, which sets the unit.
func (r *intervalReading) parseQuantity(s string) (q quantity, err error) {
	whole, rest, ok := ascii.CutInt(s)
	sign := int64(1)
	if s[0] == '-' {
		sign = -1
	}
	switch {
	case !ok:
		return q, errFieldRange
	case rest == "":
		return quantity{whole: whole}, nil
	case rest[0] == '.':
		fraction, err := parseFraction(rest)
		return quantity{whole, fraction * float64(sign)}, err
	case rest[0] != '-':
		return q, errSyntax
	}
	months, rest, ok := ascii.CutInt(rest[1:])
	switch {
	case !ok || months < 0 || months > 11:
		return q, errFieldRange
	case rest != "":
		return q, errSyntax
	case !fits32(whole):
		return q, errFieldRange
	}
	r.unit = Months
	return quantity{whole: whole*12 + months*sign}, nil
}
