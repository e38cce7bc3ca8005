package formatfn

import (
	"slices"
	"strings"
	"sync"

	"github.com/dsql-local/dsql-local/sql/types/datetime"
)

// dateField is what a pattern of a date template stands for.
type dateField uint8

const (
	literalField dateField = iota
	fixedField             // FX
	meridiemField
	eraField
	monthNameField
	dayNameField
	romanMonthField
	zoneNameField
	offsetField
	offsetHourField

	// The fields from here on start with a digit.
	offsetMinuteField
	hour12Field
	hour24Field
	minuteField
	secondField
	milliField
	microField
	fractionField // FF1 to FF6
	daySecondsField
	centuryField
	groupedYearField // Y,YYY
	yearField
	quarterField
	monthField
	weekField
	monthWeekField
	yearDayField
	dayField
	weekdayField
	julianField
)

// convention is the calendar that a pattern belongs to.
type convention uint8

const (
	eitherConvention convention = iota
	gregorian
	isoWeeks
)

type datePattern struct {
	name       string
	field      dateField
	convention convention
	// width is the usual number of digits, or the length to which names are cut.
	width int
}

// datePatterns has each pattern before any that is a prefix of it. All may also
// be written in lower case, and names of months and days with one capital.
var datePatterns = []datePattern{
	{"FX", fixedField, 0, 0},
	{"A.M.", meridiemField, 0, 0}, {"P.M.", meridiemField, 0, 0}, {"AM", meridiemField, 0, 0}, {"PM", meridiemField, 0, 0},
	{"A.D.", eraField, 0, 0}, {"B.C.", eraField, 0, 0}, {"AD", eraField, 0, 0}, {"BC", eraField, 0, 0},
	{"TZH", offsetHourField, 0, 2}, {"TZM", offsetMinuteField, 0, 2}, {"TZ", zoneNameField, 0, 0}, {"OF", offsetField, 0, 2},
	{"HH24", hour24Field, 0, 2}, {"HH12", hour12Field, 0, 2}, {"HH", hour12Field, 0, 2}, {"MI", minuteField, 0, 2},
	{"SSSSS", daySecondsField, 0, 5}, {"SSSS", daySecondsField, 0, 4}, {"SS", secondField, 0, 2},
	{"MS", milliField, 0, 3}, {"US", microField, 0, 6},
	{"FF1", fractionField, 0, 1}, {"FF2", fractionField, 0, 2}, {"FF3", fractionField, 0, 3},
	{"FF4", fractionField, 0, 4}, {"FF5", fractionField, 0, 5}, {"FF6", fractionField, 0, 6},
	{"CC", centuryField, 0, 2}, {"Q", quarterField, 0, 1}, {"J", julianField, 0, 1},
	{"Y,YYY", groupedYearField, gregorian, 0},
	{"YYYY", yearField, gregorian, 4}, {"YYY", yearField, gregorian, 3}, {"YY", yearField, gregorian, 2}, {"Y", yearField, gregorian, 1},
	{"MONTH", monthNameField, gregorian, 9}, {"MON", monthNameField, gregorian, 3},
	{"MM", monthField, gregorian, 2}, {"RM", romanMonthField, gregorian, 4},
	{"WW", weekField, gregorian, 2}, {"W", monthWeekField, gregorian, 1},
	{"DAY", dayNameField, 0, 9}, {"DY", dayNameField, 0, 3},
	{"DDD", yearDayField, gregorian, 3}, {"DD", dayField, gregorian, 2}, {"D", weekdayField, gregorian, 1},
	{"IDDD", yearDayField, isoWeeks, 3}, {"ID", weekdayField, isoWeeks, 1}, {"IW", weekField, isoWeeks, 2},
	{"IYYY", yearField, isoWeeks, 4}, {"IYY", yearField, isoWeeks, 3}, {"IY", yearField, isoWeeks, 2}, {"I", yearField, isoWeeks, 1},
}

// dateSpellings lists the patterns, as they may be written, by their first byte.
var dateSpellings = sync.OnceValue(func() map[byte][]datePattern {
	spellings := map[byte][]datePattern{}
	for _, p := range datePatterns {
		lower := strings.ToLower(p.name)
		names := []string{p.name, lower}
		if p.field == monthNameField || p.field == dayNameField {
			names = append(names, p.name[:1]+lower[1:])
		}
		for _, p.name = range names {
			spellings[p.name[0]] = append(spellings[p.name[0]], p)
		}
	}
	return spellings
})

// dateItem is a pattern with its modifiers, or one literal character in name.
type dateItem struct {
	datePattern
	// fill is FM, and translated TM.
	fill, translated bool
	// ordinal is TH, th or empty.
	ordinal string
	quoted  bool
}

func parseDateTemplate(s string) ([]dateItem, error) {
	if len(s) > maxTemplate {
		return nil, errLongTemplate
	}
	var items []dateItem
	for s != "" {
		var item dateItem
		switch s[:min(2, len(s))] {
		case "FM", "fm":
			item.fill, s = true, s[2:]
		case "TM", "tm":
			item.translated, s = true, s[2:]
		}
		if s == "" {
			break
		}
		candidates := dateSpellings()[s[0]]
		i := slices.IndexFunc(candidates, func(p datePattern) bool { return strings.HasPrefix(s, p.name) })
		if i < 0 {
			literal, rest, quoted := cutLiteral(s)
			for char := range strings.SplitSeq(literal, "") {
				items = append(items, dateItem{datePattern: datePattern{name: char}, quoted: quoted})
			}
			s = rest
			continue
		}
		item.datePattern, s = candidates[i], s[len(candidates[i].name):]
		switch suffix := s[:min(2, len(s))]; suffix {
		case "TH", "th":
			item.ordinal, s = suffix, s[2:]
		case "SP": // reserved for numbers in words, and without effect
			s = s[2:]
		}
		items = append(items, item)
	}
	return items, nil
}

// words returns what a pattern chooses among, in the order of the field's values.
func (p datePattern) words() []string {
	dotted := len(p.name) == 4
	switch {
	case p.field == meridiemField && dotted:
		return dottedMeridiems
	case p.field == meridiemField:
		return meridiems
	case p.field == eraField && dotted:
		return dottedEras
	case p.field == eraField:
		return eras
	case p.field == monthNameField:
		return datetime.MonthNames
	case p.field == dayNameField:
		return datetime.DayNames
	}
	return romanMonths
}

var (
	meridiems, dottedMeridiems = []string{"AM", "PM"}, []string{"A.M.", "P.M."}
	eras, dottedEras           = []string{"AD", "BC"}, []string{"A.D.", "B.C."}
	romanMonths                = strings.Fields("I II III IV V VI VII VIII IX X XI XII")
)

// word returns the nth of words, cut to the pattern's width.
func (p datePattern) word(n int) string {
	word := p.words()[n]
	if p.width == 3 {
		return word[:3]
	}
	return word
}
