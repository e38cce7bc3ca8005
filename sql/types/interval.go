package types

import (
	"encoding/binary"
	"fmt"

	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types/datetime"
)

// NewInterval returns an interval. One whose months and days fit 16 bits each
// is a pair, which allocates nothing; any other is its binary format.
func NewInterval(iv datetime.Interval) Value {
	if iv.Months == int32(int16(iv.Months)) && iv.Days == int32(int16(iv.Days)) {
		return newPair(iv.Micros, iv.Months<<16|iv.Days&0xffff)
	}
	return NewString(string(appendIntervalBinary(make([]byte, 0, 16), iv)))
}

// Interval returns what NewInterval was given.
func (v Value) Interval() datetime.Interval {
	if v.kind == kindString {
		return readIntervalBinary([]byte(v.Str()))
	}
	micros, packed := v.pair()
	return datetime.Interval{Months: packed >> 16, Days: int32(int16(packed)), Micros: micros}
}

func appendIntervalBinary(dst []byte, iv datetime.Interval) []byte {
	be := binary.BigEndian
	return be.AppendUint32(be.AppendUint32(be.AppendUint64(dst, uint64(iv.Micros)), uint32(iv.Days)), uint32(iv.Months))
}

func readIntervalBinary(b []byte) datetime.Interval {
	be := binary.BigEndian
	return datetime.Interval{Micros: int64(be.Uint64(b)), Days: int32(be.Uint32(b[8:])), Months: int32(be.Uint32(b[12:]))}
}

func parseInterval(s string, m Typmod, f *Format) (Value, error) {
	fields, digits := splitIntervalTypmod(m)
	iv, err := datetime.ParseInterval(s, fields, f.IntervalStyle == "sql_standard")
	if err == nil {
		iv, err = iv.Restrict(fields, digits)
	}
	return NewInterval(iv), err
}

// An interval's modifier has its fields in the upper half, and its precision in
// the lower. NoTypmod reads as all fields at any precision.
const anyIntervalPrecision = 0xffff

func splitIntervalTypmod(m Typmod) (fields datetime.Fields, digits int) {
	return datetime.Fields(m>>16) & datetime.AllFields, int(m & anyIntervalPrecision)
}

var intervalFieldNames = map[datetime.Fields]string{
	datetime.AllFields:   "",
	datetime.YearField:   " year",
	datetime.MonthField:  " month",
	datetime.DayField:    " day",
	datetime.HourField:   " hour",
	datetime.MinuteField: " minute",
	datetime.SecondField: " second",

	datetime.YearField | datetime.MonthField:                                             " year to month",
	datetime.DayField | datetime.HourField:                                               " day to hour",
	datetime.DayField | datetime.HourField | datetime.MinuteField:                        " day to minute",
	datetime.DayField | datetime.HourField | datetime.MinuteField | datetime.SecondField: " day to second",
	datetime.HourField | datetime.MinuteField:                                            " hour to minute",
	datetime.HourField | datetime.MinuteField | datetime.SecondField:                     " hour to second",
	datetime.MinuteField | datetime.SecondField:                                          " minute to second",
}

type intervalCodec struct{}

func (intervalCodec) parseText(s string, f *Format) (Value, error) {
	return parseInterval(s, NoTypmod, f)
}

func (intervalCodec) appendText(dst []byte, v Value, f *Format) []byte {
	return v.Interval().Append(dst, f.IntervalStyle)
}

func (intervalCodec) parseBinary(b []byte) (Value, error) {
	if err := checkBinaryLen(b, 16); err != nil {
		return Null, err
	}
	return NewInterval(readIntervalBinary(b)), nil
}

func (intervalCodec) appendBinary(dst []byte, v Value) []byte {
	return appendIntervalBinary(dst, v.Interval())
}

func (intervalCodec) compare(a, b Value) int { return a.Interval().Compare(b.Interval()) }

func (intervalCodec) appendKey(dst []byte, v Value) []byte {
	days, micros := v.Interval().Span()
	return appendIntKey(appendIntKey(dst, days), micros)
}

// The grammar gives the fields first, and then any precision.
func (intervalCodec) typmod(args []int32) (Typmod, error) {
	known := len(args) == 1 || len(args) == 2
	if known {
		_, known = intervalFieldNames[datetime.Fields(args[0])]
	}
	switch {
	case !known:
		return 0, pgerr.InvalidParameter("invalid INTERVAL type modifier")
	case len(args) == 1 && datetime.Fields(args[0]) == datetime.AllFields:
		return NoTypmod, nil
	case len(args) == 1:
		return Typmod(args[0]<<16 | anyIntervalPrecision), nil
	case args[1] < 0:
		return 0, pgerr.InvalidParameter("INTERVAL(%d) precision must not be negative", args[1])
	}
	return Typmod(args[0]<<16 | min(args[1], datetime.MaxPrecision)), nil
}

func (intervalCodec) formatName(m Typmod) string {
	fields, digits := splitIntervalTypmod(m)
	if digits == anyIntervalPrecision {
		return "interval" + intervalFieldNames[fields]
	}
	return fmt.Sprintf("interval%s(%d)", intervalFieldNames[fields], digits)
}

func (intervalCodec) applyTypmod(v Value, m Typmod, _ bool) (Value, error) {
	iv, err := v.Interval().Restrict(splitIntervalTypmod(m))
	return NewInterval(iv), err
}
