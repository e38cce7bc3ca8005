package types

import (
	"cmp"
	"encoding/binary"
	"math"
	"strconv"
	"strings"

	"github.com/dsql-local/dsql-local/internal/ascii"
)

// oidCodec is an unsigned integer of 32 bits. Messages call it name, or else oid.
type oidCodec struct {
	intOrder
	name string
}

// parseText wraps a negative number around.
func (c oidCodec) parseText(s string, _ *Format) (Value, error) {
	name := cmp.Or(c.name, "oid")
	n, negative, err := parseCInteger(name, s)
	switch {
	case err != nil:
		return Null, err
	case n > math.MaxUint32 || negative && n > -math.MinInt32:
		return Null, errInputRange(name, s)
	case negative:
		n = -n
	}
	return NewInt(int64(uint32(n))), nil
}

func (oidCodec) appendText(dst []byte, v Value, _ *Format) []byte {
	return strconv.AppendInt(dst, v.Int(), 10)
}

func (oidCodec) parseBinary(b []byte) (Value, error) {
	if err := checkBinaryLen(b, 4); err != nil {
		return Null, err
	}
	return NewInt(int64(binary.BigEndian.Uint32(b))), nil
}

func (oidCodec) appendBinary(dst []byte, v Value) []byte {
	return binary.BigEndian.AppendUint32(dst, uint32(v.Int()))
}

// regCodec is an oid whose text is its object's name, or "-" for 0.
type regCodec struct {
	oidCodec
	typ OID
}

// isOperator reports whether "-" is a name, so that 0 must be written as a number.
func (c regCodec) isOperator() bool { return c.typ == RegOper.OID || c.typ == RegOperator.OID }

func (c regCodec) parseText(s string, f *Format) (Value, error) {
	if s == "-" && !c.isOperator() {
		return NewInt(0), nil
	}
	if f == nil || f.Names == nil || s != "" && strings.Trim(s, ascii.Digits) == "" {
		return c.oidCodec.parseText(s, f)
	}
	id, err := f.Names.Lookup(c.typ, s)
	return NewInt(int64(id)), err
}

func (c regCodec) appendText(dst []byte, v Value, f *Format) []byte {
	if v.Int() == 0 && !c.isOperator() {
		return append(dst, '-')
	}
	if f != nil && f.Names != nil {
		if name, ok := f.Names.Name(c.typ, OID(v.Int())); ok {
			return append(dst, name...)
		}
	}
	return c.oidCodec.appendText(dst, v, f)
}
