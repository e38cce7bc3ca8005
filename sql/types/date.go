package types

import (
	"cmp"
	"encoding/binary"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types/datetime"
)

// DateTime returns the settings that dates and times follow.
func (f *Format) DateTime() datetime.Settings {
	return datetime.Settings{Zone: f.Zone, Style: f.DateStyle, Order: f.DateOrder, Now: f.Now}
}

// instantOrder orders the date and time types that are one integer.
type instantOrder struct{}

func (instantOrder) compare(a, b Value) int { return cmp.Compare(a.Int(), b.Int()) }

func (instantOrder) appendKey(dst []byte, v Value) []byte { return appendInstantKey(dst, v.Int()) }

func appendInstantKey(dst []byte, n int64) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(n)^1<<63)
}

// checkTemporalSize fails unless a binary date or time has exactly its size.
func checkTemporalSize(b []byte, size int) error {
	switch {
	case len(b) < size:
		return pgerr.New(pgerrcode.ProtocolViolation, "insufficient data left in message")
	case len(b) > size:
		return pgerr.New(pgerrcode.InvalidBinaryRepresentation, "incorrect binary data format")
	}
	return nil
}

// dateCodec holds a datetime.Date as an integer.
type dateCodec struct{ instantOrder }

func (dateCodec) parseText(s string, f *Format) (Value, error) {
	d, err := f.DateTime().ParseDate(s)
	return NewInt(int64(d)), err
}

func (dateCodec) appendText(dst []byte, v Value, f *Format) []byte {
	return f.DateTime().AppendDate(dst, datetime.Date(v.Int()))
}

func (dateCodec) parseBinary(b []byte) (Value, error) {
	if err := checkTemporalSize(b, 4); err != nil {
		return Null, err
	}
	d := datetime.Date(int32(binary.BigEndian.Uint32(b)))
	if d.Finite() && !d.Valid() {
		return Null, pgerr.New(pgerrcode.DatetimeFieldOverflow, "date out of range")
	}
	return NewInt(int64(d)), nil
}

func (dateCodec) appendBinary(dst []byte, v Value) []byte {
	return binary.BigEndian.AppendUint32(dst, uint32(v.Int()))
}
