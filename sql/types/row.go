package types

import (
	"encoding/binary"
	"errors"
)

// A stored row is its columns in order, each a tag byte and a payload. It needs
// no types to be read, and columns past its end are NULL, so that adding a
// column rewrites nothing. Numbers are little-endian two's complement.
const (
	tagNull   = 0
	tagFalse  = 1
	tagTrue   = 2
	tagInt1   = 3    // 1 byte
	tagInt4   = 4    // 4 bytes
	tagInt8   = 5    // 8 bytes
	tagFloat  = 6    // 8 bytes of IEEE 754
	tagPair   = 7    // 8 bytes, then 4
	tagString = 8    // 4 bytes of length, then the bytes
	tagShort  = 0x10 // and above: a string of tag-tagShort bytes
)

var payloadSize = [tagString + 1]uint8{tagInt1: 1, tagInt4: 4, tagInt8: 8, tagFloat: 8, tagPair: 12, tagString: 4}

var errCorruptRow = errors.New("stored row is corrupt")

// AppendRow appends the encoding of a row. Arrays and records cannot be stored.
func AppendRow(dst []byte, row []Value) []byte {
	for len(row) > 0 && row[len(row)-1].IsNull() {
		row = row[:len(row)-1]
	}
	for _, v := range row {
		dst = appendColumn(dst, v)
	}
	return dst
}

func appendColumn(dst []byte, v Value) []byte {
	le := binary.LittleEndian
	switch v.kind {
	case kindNull:
		return append(dst, tagNull)
	case kindBool:
		return append(dst, tagFalse+byte(v.num))
	case kindInt:
		switch v.num {
		case int64(int8(v.num)):
			return append(dst, tagInt1, byte(v.num))
		case int64(int32(v.num)):
			return le.AppendUint32(append(dst, tagInt4), uint32(v.num))
		}
		return le.AppendUint64(append(dst, tagInt8), uint64(v.num))
	case kindFloat:
		return le.AppendUint64(append(dst, tagFloat), uint64(v.num))
	case kindPair:
		return le.AppendUint32(le.AppendUint64(append(dst, tagPair), uint64(v.num)), uint32(v.aux))
	}
	s := v.Str()
	if len(s) <= 0xff-tagShort {
		return append(append(dst, tagShort+byte(len(s))), s...)
	}
	return append(le.AppendUint32(append(dst, tagString), uint32(len(s))), s...)
}

// DecodeRow reads the first len(row) columns. Strings alias data.
func DecodeRow(data string, row []Value) error {
	for i := range row {
		size, ok := columnSize(data)
		if !ok {
			return errCorruptRow
		}
		row[i], data = decodeColumn(data[:size]), data[size:]
	}
	return nil
}

// DecodeColumns reads column i into frame[slots[i]], and skips it where the
// slot is 0. Strings alias data.
func DecodeColumns[Slot ~int32](data string, slots []Slot, frame []Value) error {
	for _, slot := range slots {
		// A branch for each common tag lets the processor guess where the next column
		// starts. Looking the size up would make it wait for each in turn.
		var size int
		switch {
		case len(data) > 4 && data[0] == tagInt4:
			size = 1 + 4
			if slot != 0 {
				frame[slot] = NewInt(int64(int32(read32(data[1:]))))
			}
		case len(data) > 8 && data[0] == tagInt8:
			size = 1 + 8
			if slot != 0 {
				frame[slot] = NewInt(read64(data[1:]))
			}
		case len(data) > 12 && data[0] == tagPair:
			size = 1 + 12
			if slot != 0 {
				frame[slot] = newPair(read64(data[1:]), int32(read32(data[9:])))
			}
		case len(data) > 0 && data[0] >= tagShort && int(data[0]-tagShort) < len(data):
			size = 1 + int(data[0]-tagShort)
			if slot != 0 {
				frame[slot] = NewString(data[1:size])
			}
		default:
			var ok bool
			size, ok = columnSize(data)
			if !ok {
				return errCorruptRow
			}
			if slot != 0 {
				frame[slot] = decodeColumn(data[:size])
			}
		}
		data = data[size:]
	}
	return nil
}

// columnSize returns the length of the column that starts data.
func columnSize(data string) (size int, ok bool) {
	if data == "" {
		return 0, true
	}
	switch tag := data[0]; {
	case tag >= tagShort:
		size = 1 + int(tag-tagShort)
	case tag < tagString:
		size = 1 + int(payloadSize[tag])
	case tag == tagString && len(data) > 4:
		size = 5 + int(read32(data[1:]))
	default:
		return 0, false
	}
	return size, size <= len(data)
}

func decodeColumn(column string) Value {
	if column == "" {
		return Null
	}
	tag, p := column[0], column[1:]
	switch tag {
	case tagNull:
		return Null
	case tagFalse, tagTrue:
		return NewBool(tag == tagTrue)
	case tagInt1:
		return NewInt(int64(int8(p[0])))
	case tagInt4:
		return NewInt(int64(int32(read32(p))))
	case tagInt8:
		return NewInt(read64(p))
	case tagFloat:
		return Value{kind: kindFloat, num: read64(p)}
	case tagPair:
		return newPair(read64(p), int32(read32(p[8:])))
	case tagString:
		return NewString(p[4:])
	}
	return NewString(p)
}

func read32(s string) uint32 { return binary.LittleEndian.Uint32([]byte(s[:4])) }
func read64(s string) int64  { return int64(binary.LittleEndian.Uint64([]byte(s[:8]))) }
