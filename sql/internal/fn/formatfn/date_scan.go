package formatfn

import (
	"cmp"
	"math"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/ascii"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// dateScan reads an input by a template. Unless the template has FX, spaces
// around fields are free, and any separator matches any other or none.
type dateScan struct {
	ascii.Cursor
	input string
	fixed bool
	// skipped counts the characters taken since the last field, beyond those
	// that the template asked for.
	skipped int
	found   scanned
}

// scanned is what an input said. As in PostgreSQL, a field of 0 is not set.
type scanned struct {
	fields     [julianField + 1]int
	convention convention
	twelveHour bool
	yearDigits int
	// precision is the n of FFn, and offsetSign 0 without an offset.
	precision, offsetSign int
}

func badInput(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerrcode.InvalidDatetimeFormat, format, args...)
}

func scanDate(c fn.Call, input, text string) (scanned, error) {
	items, err := fn.Cached(c.Site, text, parseDateTemplate)
	s := dateScan{Cursor: ascii.Cursor{Rest: input}, input: input}
	for i := 0; err == nil && i < len(items) && s.Rest != ""; i++ {
		item := &items[i]
		if item.field != fixedField && (i == 0 || item.field != literalField) {
			s.skipSpaces()
		}
		if item.field == literalField {
			s.skipLiteral(item)
			continue
		}
		err = s.readField(item, isOpen(items, i))
		s.skipped = 0
		s.skipSpaces()
	}
	return s.found, err
}

// isOpen reports whether the number of items[i] may have any count of digits.
func isOpen(items []dateItem, i int) bool {
	return items[i].fill || items[i].ordinal != "" || i+1 == len(items) || !items[i+1].startsWithDigit()
}

func (item *dateItem) startsWithDigit() bool {
	return item.field >= offsetMinuteField || item.field == literalField && ascii.IsDigit(item.name[0])
}

func (s *dateScan) skipSpaces() {
	if !s.fixed {
		s.skipped += len(s.Span(ascii.Space))
	}
}

func isSeparator(c byte) bool { return ' ' <= c && c <= '~' && !ascii.IsAlnum(c) || ascii.IsSpace(c) }

func (s *dateScan) skipLiteral(item *dateItem) {
	separator := !item.quoted && isSeparator(item.name[0])
	switch {
	case s.fixed:
		s.Rest = skipChars(s.Rest, 1)
	case separator && s.Rest != "" && isSeparator(s.Rest[0]):
		s.Rest = s.Rest[1:]
	case separator || s.skipped > 0:
		s.skipped--
	default:
		s.Rest = skipChars(s.Rest, 1)
	}
}

// readField reads one field. A number that is open takes all the digits there
// are; one that another number follows takes exactly its width.
func (s *dateScan) readField(item *dateItem, open bool) error {
	if item.convention != eitherConvention {
		if s.found.convention != eitherConvention && s.found.convention != item.convention {
			return badInput("invalid combination of date conventions").
				WithHint("Do not mix Gregorian and ISO week date conventions in a formatting template.")
		}
		s.found.convention = item.convention
	}
	switch item.field {
	case fixedField:
		s.fixed = true
		return nil
	case zoneNameField, offsetField:
		return pgerr.New(pgerrcode.FeatureNotSupported, `formatting field "%s" is only supported in to_char`, item.name)
	case meridiemField, eraField, monthNameField, dayNameField, romanMonthField:
		return s.readWord(item)
	case offsetHourField:
		s.readOffsetSign()
	case offsetMinuteField:
		s.found.offsetSign = cmp.Or(s.found.offsetSign, 1)
	}
	n, length, err := s.readNumber(item, open)
	if err != nil {
		return err
	}
	if item.ordinal != "" && item.field > offsetMinuteField {
		s.Rest = skipChars(s.Rest, 2)
	}
	return s.found.setNumber(item, n, length)
}

// readOffsetSign also finds a minus sign that was just taken for a separator.
func (s *dateScan) readOffsetSign() {
	s.found.offsetSign = 1
	switch {
	case s.SeesAny("+- "):
		s.Rest = s.Rest[1:]
	case s.skipped <= 0:
		return
	}
	if s.input[len(s.input)-len(s.Rest)-1] == '-' {
		s.found.offsetSign = -1
	}
}

func (s *dateScan) readWord(item *dateItem) error {
	best, length := 0, 0
	for i := range item.words() {
		if word := item.word(i); len(word) > length && strings.EqualFold(word, s.Rest[:min(len(word), len(s.Rest))]) {
			best, length = i, len(word)
		}
	}
	if length == 0 {
		word := s.Rest[:strings.IndexAny(s.Rest+" ", ascii.Space)]
		return badInput(`invalid value "%s" for "%s"`, word, item.name).
			WithDetail("The given value did not match any of the allowed values for this field.")
	}
	s.Rest = s.Rest[length:]
	switch item.field {
	case monthNameField, romanMonthField:
		return s.found.set(item, monthField, best+1)
	case dayNameField:
		err := s.found.set(item, weekdayField, best)
		s.found.fields[weekdayField]++
		return err
	case meridiemField:
		s.found.twelveHour = true
	}
	return s.found.set(item, item.field, best)
}

// cutInt reads a signed integer after any spaces. Without digits it reads
// nothing, and with too many it gives the nearest int.
func cutInt(s string) (n int, rest string) {
	number := strings.TrimLeft(s, ascii.Space)
	wide, rest, _ := ascii.CutInt(number)
	if rest == number {
		return 0, s
	}
	return int(wide), rest
}

// readNumber also returns how many bytes it took.
func (s *dateScan) readNumber(item *dateItem, open bool) (n, length int, err error) {
	const hint = `If your source string is not fixed-width, try using the "FM" modifier.`
	if item.field == groupedYearField {
		n, err = s.readGroupedYear()
		return n, 4, err
	}
	before, trimmed := s.Rest, strings.TrimLeft(s.Rest, ascii.Space)
	window := trimmed[:min(item.width, len(trimmed))]
	invalid := func() *pgerr.Error {
		return badInput(`invalid value "%s" for "%s"`, strings.ToValidUTF8(window, ""), item.name)
	}
	switch {
	case open:
		n, s.Rest = cutInt(before)
	case len(window) < item.width:
		return 0, 0, badInput(`source string too short for "%s" formatting field`, item.name).
			WithDetail("Field requires %d characters, but only %d remain.", item.width, len(window)).WithHint(hint)
	default:
		var unread string
		n, unread = cutInt(window)
		used := len(window) - len(unread)
		if used > 0 && unread != "" {
			return 0, 0, invalid().WithDetail("Field requires %d characters, but only %d could be parsed.", item.width, used).WithHint(hint)
		}
		s.Rest = trimmed[used:]
	}
	if len(s.Rest) == len(before) {
		return 0, 0, invalid().WithDetail("Value must be an integer.")
	}
	if n != int(int32(n)) {
		return 0, 0, valueOutOfRange(item.name).WithDetail("Value must be in the range %d to %d.", math.MinInt32, math.MaxInt32)
	}
	return n, len(before) - len(s.Rest), nil
}

func valueOutOfRange(pattern string) *pgerr.Error {
	return pgerr.New(pgerrcode.DatetimeFieldOverflow, `value for "%s" in source string is out of range`, pattern)
}

func (s *dateScan) readGroupedYear() (int, error) {
	thousands, rest := cutInt(s.Rest)
	if after, ok := strings.CutPrefix(rest, ","); ok && len(rest) < len(s.Rest) {
		after = strings.TrimLeft(after, ascii.Space)
		window := after[:min(3, len(after))]
		if years, unread := cutInt(window); len(unread) < len(window) {
			s.Rest = after[len(window)-len(unread):]
			if max(thousands, -thousands) > math.MaxInt32/1000 {
				return 0, valueOutOfRange("Y,YYY")
			}
			return thousands*1000 + years, nil
		}
	}
	return 0, badInput(`invalid input string for "Y,YYY"`)
}

func (f *scanned) set(item *dateItem, field dateField, n int) error {
	if old := f.fields[field]; old != 0 && old != n {
		return badInput(`conflicting values for "%s" field in formatting string`, item.name).
			WithDetail("This value contradicts a previous setting for the same field type.")
	}
	f.fields[field] = n
	return nil
}

func (f *scanned) setNumber(item *dateItem, n, length int) error {
	field, meant := item.field, n
	switch field {
	case quarterField:
		return nil
	case hour12Field:
		field, f.twelveHour = hour24Field, true
	case milliField:
		meant *= powersOfTen[max(3-length, 0)]
	case fractionField:
		f.precision = item.width
		fallthrough
	case microField:
		field, meant = microField, n*powersOfTen[max(6-length, 0)]
	case groupedYearField:
		field, f.yearDigits = yearField, 4
	case yearField:
		f.yearDigits = item.width
		if item.width < 4 && length < 4 {
			meant = nearestYear(n)
		}
	case weekdayField:
		if item.convention == isoWeeks {
			meant++
			if meant > 7 {
				meant = 1
			}
		}
	}
	err := f.set(item, field, n)
	f.fields[field] = meant
	return err
}

// nearestYear completes a short year to the one nearest 2020.
func nearestYear(year int) int {
	switch {
	case year < 70:
		return year + 2000
	case year < 100:
		return year + 1900
	case year < 520:
		return year + 2000
	}
	return year + 1000
}
