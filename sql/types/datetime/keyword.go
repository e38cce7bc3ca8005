package datetime

import "strings"

// role is what a keyword does in a date or time.
type role uint8

const (
	noRole       role = iota
	noiseRole         // at, on
	monthRole         // the value is the month
	weekdayRole       // read, and never checked
	meridiemRole      // the value is the hours to add
	eraRole           // the value is 1 for BC
	summerRole        // dst, which puts an offset forward
	prefixRole        // the value is a prefix
	nowRole
	todayRole    // the value is the days to add
	midnightRole // allballs
	specialRole  // the value is a special
)

// prefix is a word that says what the next number is.
type prefix int

const (
	noPrefix prefix = iota
	timePrefix
	julianPrefix
	// unitPrefix is a unit's name, which no number may follow any more.
	unitPrefix
)

// special is a word that stands for a whole value.
type special int

const (
	notSpecial special = iota
	epochSpecial
	infinitySpecial
	negativeInfinitySpecial
)

type keyword struct {
	role  role
	value int
}

var keywords = func() map[string]keyword {
	all := map[string]keyword{}
	add := func(r role, value int, words string) {
		for word := range strings.FieldsSeq(strings.ToLower(words)) {
			all[word] = keyword{r, value}
		}
	}
	for i, name := range MonthNames {
		add(monthRole, i+1, name+" "+name[:3])
	}
	for _, name := range DayNames {
		add(weekdayRole, 0, name+" "+name[:3])
	}
	add(monthRole, 9, "sept")
	add(weekdayRole, 0, "tues weds thur thurs")
	add(noiseRole, 0, "at on")
	add(meridiemRole, 0, "am")
	add(meridiemRole, 12, "pm")
	add(eraRole, 0, "ad")
	add(eraRole, 1, "bc")
	add(summerRole, 0, "dst")
	add(prefixRole, int(timePrefix), "t")
	add(prefixRole, int(julianPrefix), "j jd julian")
	add(prefixRole, int(unitPrefix), "y m d h mm s dow doy isodow isoyear")
	add(nowRole, 0, "now")
	add(todayRole, -1, "yesterday")
	add(todayRole, 0, "today")
	add(todayRole, 1, "tomorrow")
	add(midnightRole, 0, "allballs")
	add(specialRole, int(epochSpecial), "epoch")
	add(specialRole, int(infinitySpecial), "infinity +infinity")
	add(specialRole, int(negativeInfinitySpecial), "-infinity")
	return all
}()

// Unit is a unit of an interval, or a field that can be extracted.
type Unit uint8

// The units. Those up to Millennium are in order of length.
const (
	NoUnit Unit = iota
	Microseconds
	Milliseconds
	Seconds
	Minutes
	Hours
	Days
	Weeks
	Months
	Quarters
	Years
	Decades
	Centuries
	Millennia
	ZoneOffset
	ZoneHour
	ZoneMinute
	DayOfWeek
	ISODayOfWeek
	DayOfYear
	ISOYear
	JulianDay
	Epoch
	// Reserved is a word such as now, which is known but measures nothing.
	Reserved
)

// Micros returns the length of a unit up to Hours.
func (u Unit) Micros() int64 { return unitSizes[u] }

// Months returns the length of a unit from Months to Millennia.
func (u Unit) Months() int {
	return [...]int{Months: 1, Quarters: 3, Years: 12, Decades: 120, Centuries: 1200, Millennia: 12000}[u]
}

// Only so many letters of a unit's name count.
const unitNameLength = 10

var units = unitsByName(map[Unit]string{
	Microseconds: "us usec usecs usecond useconds microsecon",
	Milliseconds: "ms msec msecs msecond mseconds millisecon",
	Seconds:      "s sec secs second seconds",
	Minutes:      "m min mins minute minutes",
	Hours:        "h hr hrs hour hours",
	Days:         "d day days",
	Weeks:        "w week weeks",
	Months:       "mon mons month months",
	Quarters:     "qtr quarter",
	Years:        "y yr yrs year years",
	Decades:      "dec decs decade decades",
	Centuries:    "c cent century centuries",
	Millennia:    "mil mils millennia millennium",
	ZoneOffset:   "timezone",
	ZoneHour:     "timezone_h",
	ZoneMinute:   "timezone_m",
})

var extractedFields = unitsByName(map[Unit]string{
	Minutes:      "mm",
	DayOfWeek:    "dow",
	ISODayOfWeek: "isodow",
	DayOfYear:    "doy",
	ISOYear:      "isoyear",
	JulianDay:    "j jd julian",
	Epoch:        "epoch",
	Reserved:     "now today tomorrow yesterday allballs infinity +infinity -infinity",
})

func unitsByName(names map[Unit]string) map[string]Unit {
	byName := map[string]Unit{}
	for unit, words := range names {
		for word := range strings.FieldsSeq(words) {
			byName[word] = unit
		}
	}
	return byName
}

// FindUnit returns the unit with a lower-case name, as date_trunc knows them.
func FindUnit(name string) Unit { return units[name[:min(len(name), unitNameLength)]] }

// FindField is FindUnit for extract, which knows more.
func FindField(name string) Unit {
	if unit := FindUnit(name); unit != NoUnit {
		return unit
	}
	return extractedFields[name]
}
