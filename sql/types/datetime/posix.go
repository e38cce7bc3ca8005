package datetime

import (
	"encoding/binary"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"
)

const (
	maxZoneName = 255
	// maxPOSIXOffset is a week, less a second.
	maxPOSIXOffset = 7*secondsPerDay - 1
	// defaultRules are the United States' dates for summer time.
	defaultRules = ",M3.2.0,M11.1.0"
)

// posixSyntax captures the standard name and offset, the summer name and offset,
// and the rules. Unlike POSIX, PostgreSQL takes names of any length.
var posixSyntax = sync.OnceValue(func() *regexp.Regexp {
	const (
		offset = `[-+]?\d{1,9}(?::[0-5]?\d(?::[0-5]?\d)?)?`
		rule   = `,(?:M(?:0?[1-9]|1[0-2])\.[1-5]\.[0-6]|J?(?:[12]?\d?\d|3[0-5]\d|36[0-5]))(?:/` + offset + `)?`
	)
	return regexp.MustCompile(`^(<[^>]*>|[^-+,\d<][^-+,\d]*|)(` + offset + `)` +
		`(?:(<[^>]+>|[^-+,\d<:][^-+,\d]*)(` + offset + `)?(` + rule + rule + `)?)?$`)
})

// posixZone reads a zone such as UTC+3 or CET-1CEST,M3.5.0,M10.5.0/3.
func posixZone(spec string) (*time.Location, bool) {
	if len(spec) > maxZoneName {
		return nil, false
	}
	m := posixSyntax().FindStringSubmatch(spec)
	if m == nil {
		return nil, false
	}
	name, summerName, rules := strings.Trim(m[1], "<>"), strings.Trim(m[3], "<>"), m[5]
	west := posixOffset(m[2])
	if max(abs(west), abs(posixOffset(m[4]))) > maxPOSIXOffset {
		return nil, false
	}
	if summerName == "" {
		return time.FixedZone(name, -west), true
	}
	if rules == "" {
		rules = defaultRules
	}
	footer := fmt.Sprintf("<%s>%s<%s>%s%s", name, m[2], summerName, m[4], rules)
	zone, err := time.LoadLocationFromTZData(footer, zoneFile(-west, footer))
	return zone, err == nil
}

// followsRules reports whether posixZone made the zone from summer-time rules.
func followsRules(zone *time.Location) bool { return strings.HasPrefix(zone.String(), "<") }

// posixOffset reads [+-]h[:mm[:ss]], which counts west of Greenwich.
func posixOffset(s string) int {
	seconds, unit := 0, 3600
	for part := range strings.SplitSeq(strings.TrimLeft(s, "+-"), ":") {
		n, _, _ := leadingInt(part)
		seconds, unit = seconds+n*unit, unit/60
	}
	if strings.HasPrefix(s, "-") {
		return -seconds
	}
	return seconds
}

// zoneFile returns a TZif file (RFC 8536) that has no transitions, so that its
// footer rules all time. Package time takes POSIX rules in no other way.
func zoneFile(offset int, footer string) []byte {
	block := append([]byte("TZif2"), make([]byte, 15+4*4)...)
	block = binary.BigEndian.AppendUint32(block, 1) // local time types
	block = binary.BigEndian.AppendUint32(block, 1) // bytes of names
	block = binary.BigEndian.AppendUint32(block, uint32(offset))
	block = append(block, 0, 0, 0)
	return fmt.Appendf(nil, "%s%s\n%s\n", block, block, footer)
}

func abs[N ~int | ~int64](n N) N { return max(n, -n) }
