package datetime

import (
	"errors"
	"math"
	"strconv"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// The faults of an input. describe words them once the type is known.
var (
	errSyntax        = errors.New("bad syntax")
	errFieldRange    = errors.New("field out of range")
	errMonthOrDay    = errors.New("month or day out of range")
	errIntervalField = errors.New("interval field out of range")
	errOffsetRange   = errors.New("offset out of range")
)

func describe(fault error, typeName, input string) error {
	switch {
	case errors.Is(fault, errSyntax):
		return pgerr.New(pgerrcode.InvalidDatetimeFormat, `invalid input syntax for type %s: "%s"`, typeName, input)
	case errors.Is(fault, errFieldRange):
		return FieldRangeError(input)
	case errors.Is(fault, errMonthOrDay):
		return FieldRangeError(input).WithHint(`Perhaps you need a different "datestyle" setting.`)
	case errors.Is(fault, errIntervalField):
		return pgerr.New(pgerrcode.IntervalFieldOverflow, `interval field value out of range: "%s"`, input)
	case errors.Is(fault, errOffsetRange):
		return OffsetRangeError(input)
	}
	return fault
}

// FieldRangeError reports an input with a field such as the 30th of February.
func FieldRangeError(input string) *pgerr.Error {
	return pgerr.New(pgerrcode.DatetimeFieldOverflow, `date/time field value out of range: "%s"`, input)
}

// OffsetRangeError reports an input whose offset is past MaxOffset.
func OffsetRangeError(input string) *pgerr.Error {
	return pgerr.New(pgerrcode.InvalidTimeZoneDisplacementValue, `time zone displacement out of range: "%s"`, input)
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isAlnum(c byte) bool  { return isDigit(c) || isLetter(c) }
func isSpace(c byte) bool  { return c == ' ' || '\t' <= c && c <= '\r' }

// peek returns s[i], or 0 past the end.
func peek(s string, i int) byte {
	if i < len(s) {
		return s[i]
	}
	return 0
}

// skip returns the first position from i whose byte is not in the class.
func skip(s string, i int, class func(byte) bool) int {
	for i < len(s) && class(s[i]) {
		i++
	}
	return i
}

// leadingInt64 reads a signed integer, and fails only if it is too large.
// Without digits it reads nothing, and gives 0.
func leadingInt64(s string) (n int64, rest string, ok bool) {
	start := 0
	if c := peek(s, 0); c == '+' || c == '-' {
		start = 1
	}
	end := skip(s, start, isDigit)
	if end == start {
		return 0, s, true
	}
	n, err := strconv.ParseInt(s[:end], 10, 64)
	return n, s[end:], err == nil
}

// leadingInt is leadingInt64 for 32 bits.
func leadingInt(s string) (n int, rest string, ok bool) {
	wide, rest, ok := leadingInt64(s)
	return int(wide), rest, ok && fits32(wide)
}

// parseFraction reads a point and any digits, which must be all of s.
func parseFraction(s string) (float64, error) {
	if s == "." {
		return 0, nil
	}
	if skip(s, 1, isDigit) != len(s) {
		return 0, errSyntax
	}
	f, _ := strconv.ParseFloat(s, 64) // digits after a point always parse
	return f, nil
}

// parseMicros reads the fraction of a second.
func parseMicros(s string) (int, error) {
	f, err := parseFraction(s)
	return int(math.RoundToEven(f * Second)), err
}
