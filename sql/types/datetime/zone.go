package datetime

import (
	_ "embed"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // so that zones work on a machine that has none

	"github.com/dsql-local/dsql-local/internal/ascii"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// zoneList names the zones of the IANA database, which package time cannot list.
//
//go:embed zones.txt
var zoneList string

// namedZones maps lower-case names to loaders that read each zone once.
var namedZones = sync.OnceValue(func() map[string]func() *time.Location {
	zones := map[string]func() *time.Location{}
	for _, name := range ZoneNames() {
		zones[strings.ToLower(name)] = sync.OnceValue(func() *time.Location {
			zone, _ := time.LoadLocation(name) // nil if the zone has been withdrawn
			return zone
		})
	}
	return zones
})

// ZoneNames returns the names of the IANA zones.
func ZoneNames() []string { return strings.Fields(zoneList) }

// LoadZone finds an IANA zone by its name in any case, or else reads a POSIX
// zone such as EST5EDT. It also returns the name's proper spelling.
func LoadZone(name string) (zone *time.Location, spelling string, ok bool) {
	if load := namedZones()[strings.ToLower(name)]; load != nil {
		zone = load()
		if zone != nil {
			return zone, zone.String(), true
		}
	}
	spelling = strings.ToUpper(name)
	zone, ok = posixZone(spelling)
	return zone, spelling, ok
}

// Offset returns the offset in force in zone at the instant ts.
func (ts Timestamp) Offset(zone *time.Location) int {
	if zone == time.UTC {
		return 0
	}
	_, offset := ts.ZoneAt(zone)
	return offset
}

// ZoneAt returns the abbreviation and the offset in force in zone at the instant ts.
func (ts Timestamp) ZoneAt(zone *time.Location) (name string, offset int) {
	if ts < UnixEpoch && followsRules(zone) {
		// Package time applies rules a day off before 1970. The calendar's next cycle is the same.
		_, ts = FloorDiv(ts, daysPerCycle*Day)
	}
	return ts.Go().In(zone).Zone()
}

// Wall returns what clocks in zone show at the finite instant ts.
func (ts Timestamp) Wall(zone *time.Location) Timestamp { return ts.Shift(ts.Offset(zone)) }

// WallOffset returns the offset under which clocks in zone show ts. A time that
// was skipped takes the offset from before the change, and one that came twice
// the offset from after it.
func (ts Timestamp) WallOffset(zone *time.Location) int {
	before, after := (ts - Day).Offset(zone), (ts + Day).Offset(zone)
	if before == after || ts.Shift(-after).Offset(zone) == after {
		return after
	}
	return before
}

// Instant is the inverse of Wall.
func (ts Timestamp) Instant(zone *time.Location) Timestamp { return ts.Shift(-ts.WallOffset(zone)) }

// Zone is what a function's zone argument, or a zone in a timestamp, can name:
// a fixed offset, a place, or an abbreviation whose meaning a place has changed.
type Zone struct {
	offset int
	summer bool
	place  *time.Location
	// uses lists when the place has gone by the abbreviation.
	uses []abbreviationUse
}

// FixedZone returns the zone with a constant offset.
func FixedZone(offset int) Zone { return Zone{offset: offset} }

// FindZone resolves a function's zone argument. Abbreviations come first.
func FindZone(name string) (Zone, error) {
	if z, ok := findAbbreviation(strings.ToLower(name)); ok {
		return z, nil
	}
	if place, _, ok := LoadZone(name); ok {
		return Zone{place: place}, nil
	}
	return Zone{}, unknownZone(name)
}

func unknownZone(name string) error {
	return pgerr.InvalidParameter(`time zone "%s" not recognized`, name)
}

// Location returns the zone's rules, for arithmetic on its wall clocks.
func (z Zone) Location() *time.Location {
	if z.place != nil {
		return z.place
	}
	return time.FixedZone("", z.offset)
}

// OffsetAt returns the offset at an instant.
func (z Zone) OffsetAt(instant Timestamp) int {
	switch {
	case z.place == nil:
		return z.offset
	case z.uses == nil:
		return instant.Offset(z.place)
	}
	// The latest use so far gives the meaning, or else the first ever.
	next := slices.IndexFunc(z.uses, func(u abbreviationUse) bool { return u.since > instant })
	if next < 0 {
		next = len(z.uses)
	}
	return z.uses[max(next-1, 0)].offset
}

// WallOffset returns the offset under which the zone's clocks show wall.
func (z Zone) WallOffset(wall Timestamp) int {
	switch {
	case z.place == nil:
		return z.offset
	case z.uses == nil:
		return wall.WallOffset(z.place)
	}
	return z.OffsetAt(wall.Instant(z.place))
}

// SummerAt reports whether the zone stands for daylight-saving time at an instant.
func (z Zone) SummerAt(instant Timestamp) bool {
	if z.place == nil {
		return z.summer
	}
	return instant.Go().In(z.place).IsDST()
}

// constant reports whether the zone has had one offset for all time.
func (z Zone) constant() bool {
	if z.place == nil {
		return true
	}
	start, end := time.Unix(0, 0).In(z.place).ZoneBounds()
	return start.IsZero() && end.IsZero()
}

// FindZoneOrOffset is FindZone for make_timestamptz, to which +2 means two hours
// east, and not west as in POSIX.
func FindZoneOrOffset(name string) (Zone, error) {
	if ascii.IsDigit(ascii.At(name, 0)) {
		return Zone{}, pgerr.InvalidParameter(`invalid input syntax for type numeric time zone: "%s"`, name).
			WithHint(`Numeric time zones must have "-" or "+" as first character.`)
	}
	switch offset, err := parseOffset(name); {
	case err == nil:
		return FixedZone(offset), nil
	case errors.Is(err, errOffsetRange):
		return Zone{}, pgerr.InvalidParameter(`numeric time zone "%s" out of range`, name)
	}
	return FindZone(name)
}
