package datetime

import (
	"math"
	"strconv"
	"strings"

	"github.com/dsql-local/dsql-local/internal/ascii"
)

// isoHalf describes the date or the time of an ISO 8601 duration.
type isoHalf struct {
	designators map[byte]Unit
	// The alternative format has three numbers in this order: with a separator,
	// or run together into so many digits.
	order     [3]Unit
	separator byte
	digits    int
}

var (
	isoDate = isoHalf{map[byte]Unit{'Y': Years, 'M': Months, 'W': Weeks, 'D': Days}, [3]Unit{Years, Months, Days}, '-', 8}
	isoTime = isoHalf{map[byte]Unit{'H': Hours, 'M': Minutes, 'S': Seconds}, [3]Unit{Hours, Minutes, Seconds}, ':', 6}
)

// parseISOInterval reads P1Y2M3DT4H5M6S, P0001-02-03T04:05:06 or P00010203T040506.
func parseISOInterval(input string) (t tally, err error) {
	body, ok := strings.CutPrefix(input, "P")
	if !ok || body == "" {
		return t, errSyntax
	}
	date, clock, _ := strings.Cut(body, "T")
	err = isoDate.read(&t, date)
	if err == nil {
		err = isoTime.read(&t, clock)
	}
	return t, err
}

func (h *isoHalf) read(t *tally, s string) error {
	for first := true; s != ""; first = false {
		q, rest, err := parseISONumber(s)
		if err != nil {
			return err
		}
		unit := h.designators[ascii.At(rest, 0)]
		switch {
		case unit != NoUnit:
			t.add(q, unit)
			s = rest[1:]
		case !first || rest != "" && rest[0] != h.separator:
			return errSyntax
		case rest == "" && ascii.Skip(strings.TrimPrefix(s, "-"), 0, ascii.IsDigit) == h.digits:
			h.addRunTogether(t, q)
			return nil
		default:
			return h.readSeparated(t, s)
		}
	}
	return nil
}

func (h *isoHalf) addRunTogether(t *tally, q quantity) {
	t.add(quantity{whole: q.whole / 10000}, h.order[0])
	t.add(quantity{whole: q.whole / 100 % 100}, h.order[1])
	t.add(quantity{whole: q.whole % 100}, h.order[2])
	if h == &isoDate {
		t.addFractionalDays(q.fraction)
	} else {
		t.addFractionalMicros(q.fraction) // as PostgreSQL does, though seconds would be apter
	}
}

func (h *isoHalf) readSeparated(t *tally, s string) error {
	for _, unit := range h.order {
		q, rest, err := parseISONumber(s)
		if err != nil {
			return err
		}
		t.add(q, unit)
		if rest == "" {
			return nil
		}
		if rest[0] != h.separator {
			break
		}
		s = rest[1:]
	}
	return errSyntax
}

// parseISONumber reads a decimal number, which may have an exponent.
func parseISONumber(s string) (q quantity, rest string, err error) {
	end := 0
	if ascii.At(s, 0) == '-' {
		end++
	}
	end = ascii.Skip(s, end, ascii.IsDigit)
	if ascii.At(s, end) == '.' {
		end = ascii.Skip(s, end+1, ascii.IsDigit)
	}
	if ascii.At(s, end)|0x20 == 'e' {
		_, after, _ := ascii.CutInt(s[end+1:])
		if len(after) < len(s)-end-1 {
			end = len(s) - len(after)
		}
	}
	f, err := strconv.ParseFloat(s[:end], 64)
	switch {
	case err != nil:
		return q, "", errSyntax
	case math.Abs(f) > 1e15:
		return q, "", errFieldRange
	}
	whole, fraction := math.Modf(f)
	return quantity{int64(whole), fraction}, s[end:], nil
}
