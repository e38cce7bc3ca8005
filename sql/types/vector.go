package types

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// NewVector returns an int2vector or oidvector that takes ownership of values.
func NewVector(elem *Type, values []Value) Value {
	return NewShapedArray(elem, []Dim{{Lower: 0, Len: int32(len(values))}}, values)
}

// vectorCodec is an array whose text is its elements with spaces between them.
type vectorCodec struct{ arrayCodec }

func (c vectorCodec) parseText(s string, f *Format) (Value, error) {
	var values []Value
	for word := range strings.FieldsSeq(s) {
		v, err := c.elem.ParseText(word, f)
		if err != nil {
			return Null, err
		}
		values = append(values, v)
	}
	return NewVector(c.elem, values), nil
}

func (c vectorCodec) appendText(dst []byte, v Value, f *Format) []byte {
	return c.elem.appendJoined(dst, v.Array().Values, ' ', f)
}

// compare puts a shorter oidvector first. It ignores the bounds, which differ in one
// that was written with ARRAY.
func (c vectorCodec) compare(a, b Value) int {
	if c.elem != Oid {
		return c.arrayCodec.compare(a, b)
	}
	x, y := a.Array().Values, b.Array().Values
	return cmp.Or(cmp.Compare(len(x), len(y)), slices.CompareFunc(x, y, Oid.compareItems))
}

func (c vectorCodec) appendKey(dst []byte, v Value) []byte {
	if c.elem == Oid {
		values := v.Array().Values
		dst, v = binary.BigEndian.AppendUint32(dst, uint32(len(values))), NewVector(Oid, values)
	}
	return c.arrayCodec.appendKey(dst, v)
}

func (c vectorCodec) parseBinary(b []byte) (Value, error) {
	v, err := c.arrayCodec.parseBinary(b)
	if err != nil {
		return Null, err
	}
	a := v.Array()
	if len(a.Dims) > 1 || len(a.Dims) == 1 && a.Dims[0].Lower != 0 || slices.ContainsFunc(a.Values, Value.IsNull) {
		return Null, pgerr.New(pgerrcode.InvalidBinaryRepresentation, "invalid %svector data", c.elem.Name)
	}
	return v, nil
}
