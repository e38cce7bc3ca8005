package types

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
)

// unsigned64 is what xid8 and pg_lsn share. NewInt makes a value from its 64 bits.
type unsigned64 struct{}

func (unsigned64) compare(a, b Value) int { return cmp.Compare(uint64(a.Int()), uint64(b.Int())) }

func (unsigned64) appendBinary(dst []byte, v Value) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(v.Int()))
}

func (u unsigned64) appendKey(dst []byte, v Value) []byte { return u.appendBinary(dst, v) }
func (unsigned64) parseBinary(b []byte) (Value, error)    { return intCodec{bits: 64}.parseBinary(b) }

type xid8Codec struct{ unsigned64 }

// parseText wraps a negative number around.
func (xid8Codec) parseText(s string, _ *Format) (Value, error) {
	n, negative, err := parseCInteger("xid8", s)
	if negative {
		n = -n
	}
	return NewInt(int64(n)), err
}

func (xid8Codec) appendText(dst []byte, v Value, _ *Format) []byte {
	return strconv.AppendUint(dst, uint64(v.Int()), 10)
}

// lsnCodec is pg_lsn, whose text is its two halves in hexadecimal.
type lsnCodec struct{ unsigned64 }

func (lsnCodec) parseText(s string, _ *Format) (Value, error) {
	high, low, _ := strings.Cut(s, "/")
	var n uint64
	for _, digits := range []string{high, low} {
		half, err := strconv.ParseUint(digits, 16, 32)
		if err != nil || len(digits) > 8 {
			return Null, errInputSyntax("pg_lsn", s)
		}
		n = n<<32 | half
	}
	return NewInt(int64(n)), nil
}

func (lsnCodec) appendText(dst []byte, v Value, _ *Format) []byte {
	return fmt.Appendf(dst, "%X/%X", uint32(v.Int()>>32), uint32(v.Int()))
}

// tidCodec holds a block's number above the 16 bits of a row's place in it.
type tidCodec struct{ intOrder }

func (tidCodec) parseText(s string, _ *Format) (Value, error) {
	var block int64
	var place uint16
	_, err := fmt.Sscanf(trimInput(s), "(%d,%d)", &block, &place)
	if err != nil || block != int64(int32(block)) && block != int64(uint32(block)) {
		return Null, errInputSyntax("tid", s)
	}
	return NewInt(int64(uint32(block))<<16 | int64(place)), nil
}

func (tidCodec) appendText(dst []byte, v Value, _ *Format) []byte {
	return fmt.Appendf(dst, "(%d,%d)", v.Int()>>16, uint16(v.Int()))
}

func (tidCodec) parseBinary(b []byte) (Value, error) {
	return unsigned64{}.parseBinary(append([]byte{0, 0}, b...))
}

func (tidCodec) appendBinary(dst []byte, v Value) []byte {
	return append(dst, unsigned64{}.appendBinary(nil, v)[2:]...)
}
