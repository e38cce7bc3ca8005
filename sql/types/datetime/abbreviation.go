package datetime

import (
	_ "embed"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// abbreviationList has a line for each abbreviation that PostgreSQL accepts by
// default: its offset and perhaps "summer", or the zone that gives its meaning.
//
//go:embed abbreviations.txt
var abbreviationList string

type abbreviationUse struct {
	since  Timestamp
	offset int
}

var abbreviations = sync.OnceValue(func() map[string]func() Zone {
	all := map[string]func() Zone{}
	for line := range strings.Lines(abbreviationList) {
		words := strings.Fields(line)
		all[strings.ToLower(words[0])] = sync.OnceValue(func() Zone {
			if offset, fault := parseOffset(words[1]); fault == nil {
				return Zone{offset: offset, summer: len(words) > 2}
			}
			place, _, _ := LoadZone(words[1])
			return Zone{place: place, uses: usesOf(words[0], place)}
		})
	}
	return all
})

func findAbbreviation(lower string) (Zone, bool) {
	if find := abbreviations()[lower]; find != nil {
		return find(), true
	}
	return Zone{}, false
}

// Abbreviations yields the zone abbreviations in alphabetical order.
func Abbreviations() iter.Seq2[string, Zone] {
	return func(yield func(string, Zone) bool) {
		for _, name := range slices.Sorted(maps.Keys(abbreviations())) {
			if !yield(strings.ToUpper(name), abbreviations()[name]()) {
				return
			}
		}
	}
}

// usesOf walks a place's recorded history for the periods that bore a name.
func usesOf(name string, place *time.Location) []abbreviationUse {
	var uses []abbreviationUse
	for t := time.Date(1800, 1, 1, 0, 0, 0, 0, place); !t.IsZero() && t.Year() < 2038; {
		if current, offset := t.Zone(); current == name {
			uses = append(uses, abbreviationUse{FromGo(t), offset})
		}
		_, end := t.ZoneBounds()
		if !end.IsZero() && !end.After(t) {
			// Where a rule takes over from the table, a leap year's last period ends a day early.
			end = t.AddDate(0, 0, 1)
		}
		t = end
	}
	return uses
}

// parseOffset reads a signed offset: h, hh, hhmm, hh:mm or hh:mm:ss.
func parseOffset(s string) (int, error) {
	if s == "" || s[0] != '+' && s[0] != '-' {
		return 0, errSyntax
	}
	hour, rest, ok := leadingInt(s[1:])
	var minute, second int
	switch {
	case !ok:
	case strings.HasPrefix(rest, ":"):
		minute, rest, ok = leadingInt(rest[1:])
		if ok && strings.HasPrefix(rest, ":") {
			second, rest, ok = leadingInt(rest[1:])
		}
	case rest == "" && len(s) > 3:
		hour, minute = hour/100, hour%100
	}
	switch {
	case !ok || hour < 0 || hour > MaxOffset/3600 || minute < 0 || minute > 59 || second < 0 || second > 59:
		return 0, errOffsetRange
	case rest != "":
		return 0, errSyntax
	case s[0] == '-':
		return -(hour*3600 + minute*60 + second), nil
	}
	return hour*3600 + minute*60 + second, nil
}
