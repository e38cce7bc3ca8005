package types

import (
	"encoding/binary"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types/datetime"
)

// dateTime returns the settings that dates and times follow.
func (f *Format) dateTime() datetime.Settings {
	return datetime.Settings{Zone: f.Zone, Style: f.DateStyle, Order: f.DateOrder, Now: f.Now}
}

// dateCodec holds a datetime.Date as an integer.
type dateCodec struct{ intOrder }

func (dateCodec) parseText(s string, f *Format) (Value, error) {
	d, err := f.dateTime().ParseDate(s)
	return NewInt(int64(d)), err
}

func (dateCodec) appendText(dst []byte, v Value, f *Format) []byte {
	return f.dateTime().AppendDate(dst, datetime.Date(v.Int()))
}

func (dateCodec) parseBinary(b []byte) (Value, error) {
	if err := checkBinaryLen(b, 4); err != nil {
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
