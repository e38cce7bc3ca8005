package types

import (
	"encoding/binary"
	"time"

	"github.com/dsql-local/dsql-local/sql/types/datetime"
)

// NewTimestampTZ returns the timestamptz of t, cut to microseconds.
func NewTimestampTZ(t time.Time) Value { return NewInt(int64(datetime.FromGo(t))) }

// Time returns a timestamptz, or the wall clock of a timestamp, in UTC.
func (v Value) Time() time.Time { return datetime.Timestamp(v.Int()).Go() }

// AppendISO8601 is AppendText, except that dates and timestamps ignore
// DateStyle and take the form that they have in JSON.
func (t *Type) AppendISO8601(dst []byte, v Value, f *Format) []byte {
	switch t {
	case Date:
		return datetime.Settings{}.AppendDate(dst, datetime.Date(v.Int()))
	case Timestamp:
		return datetime.Timestamp(v.Int()).AppendISO8601(dst, nil)
	case TimestampTZ:
		return datetime.Timestamp(v.Int()).AppendISO8601(dst, f.Zone)
	}
	return t.AppendText(dst, v, f)
}

// timestampCodec holds a datetime.Timestamp as an integer.
type timestampCodec struct {
	intOrder
	zoned bool
}

func (c timestampCodec) parseText(s string, f *Format) (Value, error) {
	ts, err := f.dateTime().ParseTimestamp(s, c.zoned)
	return NewInt(int64(ts)), err
}

func (c timestampCodec) appendText(dst []byte, v Value, f *Format) []byte {
	return f.dateTime().AppendTimestamp(dst, datetime.Timestamp(v.Int()), c.zoned)
}

func (timestampCodec) parseBinary(b []byte) (Value, error) {
	if err := checkBinaryLen(b, 8); err != nil {
		return Null, err
	}
	ts := datetime.Timestamp(binary.BigEndian.Uint64(b))
	if ts.Finite() && !ts.Valid() {
		return Null, datetime.ErrTimestampRange
	}
	return NewInt(int64(ts)), nil
}

func (timestampCodec) appendBinary(dst []byte, v Value) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(v.Int()))
}

func (c timestampCodec) typmod(args []int32) (Typmod, error) {
	return secondsTypmod("TIMESTAMP", c.zoned, args)
}

func (c timestampCodec) formatName(m Typmod) string { return secondsTypeName("timestamp", c.zoned, m) }

func (timestampCodec) applyTypmod(v Value, m Typmod, _ bool) (Value, error) {
	return NewInt(int64(datetime.Timestamp(v.Int()).Round(int(m)))), nil
}
