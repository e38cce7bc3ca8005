package types

import (
	"cmp"
	"encoding/binary"
	"fmt"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types/datetime"
)

// secondsTypmod checks the precision of a time or timestamp.
func secondsTypmod(keyword string, zoned bool, args []int32) (Typmod, error) {
	if len(args) != 1 {
		return 0, pgerr.InvalidParameter("invalid type modifier")
	}
	if args[0] < 0 {
		suffix := ""
		if zoned {
			suffix = " WITH TIME ZONE"
		}
		return 0, pgerr.InvalidParameter("%s(%d)%s precision must not be negative", keyword, args[0], suffix)
	}
	return Typmod(min(args[0], datetime.MaxPrecision)), nil
}

func secondsTypeName(name string, zoned bool, m Typmod) string {
	if zoned {
		return fmt.Sprintf("%s(%d) with time zone", name, m)
	}
	return fmt.Sprintf("%s(%d) without time zone", name, m)
}

// timeCodec holds a datetime.Time as an integer.
type timeCodec struct{ intOrder }

func (timeCodec) parseText(s string, f *Format) (Value, error) {
	t, err := f.dateTime().ParseTime(s, false)
	return NewInt(int64(t.Time)), err
}

func (timeCodec) appendText(dst []byte, v Value, _ *Format) []byte {
	return datetime.Time(v.Int()).Append(dst)
}

func (timeCodec) parseBinary(b []byte) (Value, error) {
	if err := checkBinaryLen(b, 8); err != nil {
		return Null, err
	}
	micros := binary.BigEndian.Uint64(b)
	if micros > datetime.Day {
		return Null, pgerr.New(pgerrcode.DatetimeFieldOverflow, "time out of range")
	}
	return NewInt(int64(micros)), nil
}

func (timeCodec) appendBinary(dst []byte, v Value) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(v.Int()))
}

func (timeCodec) typmod(args []int32) (Typmod, error) { return secondsTypmod("TIME", false, args) }

func (timeCodec) formatName(m Typmod) string { return secondsTypeName("time", false, m) }

func (timeCodec) applyTypmod(v Value, m Typmod, _ bool) (Value, error) {
	return NewInt(int64(datetime.Time(v.Int()).Round(int(m)))), nil
}

// NewTimeTZ returns a timetz.
func NewTimeTZ(t datetime.TimeTZ) Value { return newPair(int64(t.Time), int32(t.Offset)) }

// TimeTZ returns what NewTimeTZ was given.
func (v Value) TimeTZ() datetime.TimeTZ {
	micros, offset := v.pair()
	return datetime.TimeTZ{Time: datetime.Time(micros), Offset: int(offset)}
}

type timeTZCodec struct{}

func (timeTZCodec) parseText(s string, f *Format) (Value, error) {
	t, err := f.dateTime().ParseTime(s, true)
	return NewTimeTZ(t), err
}

func (timeTZCodec) appendText(dst []byte, v Value, _ *Format) []byte { return v.TimeTZ().Append(dst) }

// The binary format counts the offset west of Greenwich.
func (timeTZCodec) parseBinary(b []byte) (Value, error) {
	if err := checkBinaryLen(b, 12); err != nil {
		return Null, err
	}
	t, err := timeCodec{}.parseBinary(b[:8])
	if err != nil {
		return Null, err
	}
	west := int32(binary.BigEndian.Uint32(b[8:]))
	if west < -datetime.MaxOffset || west > datetime.MaxOffset {
		return Null, pgerr.New(pgerrcode.InvalidTimeZoneDisplacementValue, "time zone displacement out of range")
	}
	return newPair(t.Int(), -west), nil
}

func (timeTZCodec) appendBinary(dst []byte, v Value) []byte {
	t := v.TimeTZ()
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(dst, uint64(t.Time)), uint32(-t.Offset))
}

// One moment under two offsets is two values, and the eastern one sorts first.
func (timeTZCodec) compare(a, b Value) int {
	x, y := a.TimeTZ(), b.TimeTZ()
	return cmp.Or(cmp.Compare(x.UTC(), y.UTC()), cmp.Compare(y.Offset, x.Offset))
}

func (timeTZCodec) appendKey(dst []byte, v Value) []byte {
	t := v.TimeTZ()
	return appendIntKey(appendIntKey(dst, t.UTC()), int64(-t.Offset))
}

func (timeTZCodec) typmod(args []int32) (Typmod, error) { return secondsTypmod("TIME", true, args) }

func (timeTZCodec) formatName(m Typmod) string { return secondsTypeName("time", true, m) }

func (timeTZCodec) applyTypmod(v Value, m Typmod, _ bool) (Value, error) {
	t := v.TimeTZ()
	t.Time = t.Time.Round(int(m))
	return NewTimeTZ(t), nil
}
