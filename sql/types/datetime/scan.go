package datetime

import (
	"errors"
	"math"
	"strconv"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/ascii"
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

// leadingInt is ascii.CutInt for 32 bits.
func leadingInt(s string) (n int, rest string, ok bool) {
	wide, rest, ok := ascii.CutInt(s)
	return int(wide), rest, ok && fits32(wide)
}

// parseFraction reads a point and any digits, which must be all of s.
func parseFraction(s string) (float64, error) {
	if s == "." {
		return 0, nil
	}
	if ascii.Skip(s, 1, ascii.IsDigit) != len(s) {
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
