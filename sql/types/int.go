package types

import (
	"cmp"
	"encoding/binary"
	"strconv"
)

// intOrder orders the values that NewInt makes. Its key is 8 big-endian bytes
// with the sign flipped, whatever the type's width.
type intOrder struct{}

func (intOrder) compare(a, b Value) int { return cmp.Compare(a.Int(), b.Int()) }

func (intOrder) appendKey(dst []byte, v Value) []byte { return appendIntKey(dst, v.Int()) }

func appendIntKey(dst []byte, n int64) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(n)^1<<63)
}

type intCodec struct {
	intOrder
	bits int
}

func (c intCodec) name() string {
	switch c.bits {
	case 16:
		return "smallint"
	case 32:
		return "integer"
	}
	return "bigint"
}

func (c intCodec) parseText(s string, _ *Format) (Value, error) {
	body, negative := cutNumberSign(trimInput(s))
	body, base := cutRadix(body)
	digits, rest := cutDigitRun(body, base)
	if digits == "" {
		return Null, errInputSyntax(c.name(), s)
	}
	limit := uint64(1) << (c.bits - 1)
	n, err := strconv.ParseUint(digits, base, 64)
	switch {
	case rest != "" && err == nil && n/uint64(base) <= limit/uint64(base):
		return Null, errInputSyntax(c.name(), s)
	case err != nil || n > limit || n == limit && !negative:
		return Null, errInputRange(c.name(), s)
	case negative:
		n = -n
	}
	return NewInt(int64(n)), nil
}

func (intCodec) appendText(dst []byte, v Value, _ *Format) []byte {
	return strconv.AppendInt(dst, v.Int(), 10)
}

func (c intCodec) parseBinary(b []byte) (Value, error) {
	if err := checkBinaryLen(b, c.bits/8); err != nil {
		return Null, err
	}
	switch c.bits {
	case 16:
		return NewInt(int64(int16(binary.BigEndian.Uint16(b)))), nil
	case 32:
		return NewInt(int64(int32(binary.BigEndian.Uint32(b)))), nil
	}
	return NewInt(int64(binary.BigEndian.Uint64(b))), nil
}

func (c intCodec) appendBinary(dst []byte, v Value) []byte {
	switch c.bits {
	case 16:
		return binary.BigEndian.AppendUint16(dst, uint16(v.Int()))
	case 32:
		return binary.BigEndian.AppendUint32(dst, uint32(v.Int()))
	}
	return binary.BigEndian.AppendUint64(dst, uint64(v.Int()))
}
