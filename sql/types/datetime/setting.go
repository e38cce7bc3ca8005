package datetime

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

func invalidSetting(name, value string) *pgerr.Error {
	return pgerr.InvalidParameter(`invalid value for parameter "%s": "%s"`, name, value)
}

// ParseTimeZone reads a value of the TimeZone setting: a zone's name, a number
// of hours east, or INTERVAL '...'. It also returns what SHOW prints.
func ParseTimeZone(value string) (zone *time.Location, shown string, err error) {
	invalid := invalidSetting("TimeZone", value)
	if rest, ok := strings.CutPrefix(strings.ToLower(value), "interval"); ok {
		rest = strings.TrimSpace(rest)
		if len(rest) < 2 || rest[0] != '\'' || strings.IndexByte(rest[1:], '\'') != len(rest)-2 {
			return nil, "", invalid
		}
		iv, err := ParseInterval(rest[1:len(rest)-1], AllFields, false)
		switch {
		case err != nil:
			return nil, "", err
		case iv.Months != 0:
			return nil, "", invalid.WithDetail("Cannot specify months in time zone interval.")
		case iv.Days != 0:
			return nil, "", invalid.WithDetail("Cannot specify days in time zone interval.")
		}
		return offsetSetting(float64(iv.Micros/Second), invalid)
	}
	if hours, err := strconv.ParseFloat(strings.TrimLeft(value, " "), 64); err == nil {
		return offsetSetting(hours*3600, invalid)
	}
	zone, shown, ok := LoadZone(value)
	if !ok {
		return nil, "", invalid
	}
	return zone, shown, nil
}

// offsetSetting names a fixed offset in POSIX's way, as <+05:30>-05:30.
func offsetSetting(seconds float64, invalid *pgerr.Error) (*time.Location, string, error) {
	if !(math.Abs(seconds) <= maxPOSIXOffset) {
		return nil, "", invalid.WithDetail("UTC timezone offset is out of range.")
	}
	offset := int(seconds)
	name, west := string(appendOffset(nil, offset, false)), "-"
	if offset < 0 {
		west = "+"
	}
	return time.FixedZone(name, offset), "<" + name + ">" + west + name[1:], nil
}

// ParseDateStyle reads a value of the DateStyle setting, which may change the
// current style, the order or both. SHOW prints style + ", " + order.
func ParseDateStyle(value, currentStyle, currentOrder string) (style, order string, err error) {
	invalid := invalidSetting("DateStyle", value)
	if strings.TrimSpace(value) == "" {
		return currentStyle, currentOrder, nil
	}
	conflict := false
	for word := range strings.SplitSeq(value, ",") {
		word = strings.ToLower(strings.TrimSpace(word))
		if word == "" || strings.ContainsAny(word, " \t\n") {
			return "", "", invalid.WithDetail("List syntax is invalid.")
		}
		word = strings.Trim(word, `"`)
		if word == "default" {
			currentStyle, currentOrder = "ISO", "MDY"
			continue
		}
		meaning, isOrder := dateStyleWord(word)
		target := &style
		switch {
		case meaning == "":
			return "", "", invalid.WithDetail(`Unrecognized key word: "%s".`, word)
		case isOrder:
			target = &order
		case meaning == "German":
			currentOrder = "DMY"
		}
		conflict = conflict || *target != "" && *target != meaning
		*target = meaning
	}
	if conflict {
		return "", "", invalid.WithDetail(`Conflicting "datestyle" specifications.`)
	}
	return cmp.Or(style, currentStyle), cmp.Or(order, currentOrder), nil
}

func dateStyleWord(word string) (meaning string, isOrder bool) {
	switch {
	case word == "iso" || word == "sql":
		return strings.ToUpper(word), false
	case strings.HasPrefix(word, "postgres"):
		return "Postgres", false
	case word == "german":
		return "German", false
	case word == "ymd":
		return "YMD", true
	case word == "dmy" || strings.HasPrefix(word, "euro"):
		return "DMY", true
	case word == "mdy" || word == "us" || strings.HasPrefix(word, "noneuro"):
		return "MDY", true
	}
	return "", false
}

// ParseIntervalStyle reads a value of the IntervalStyle setting.
func ParseIntervalStyle(value string) (string, error) {
	styles := []string{"postgres", "postgres_verbose", "sql_standard", "iso_8601"}
	if style := strings.ToLower(value); slices.Contains(styles, style) {
		return style, nil
	}
	return "", invalidSetting("intervalstyle", value).WithHint("Available values: %s.", strings.Join(styles, ", "))
}
