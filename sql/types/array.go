package types

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"unsafe"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

const (
	// MaxDims bounds the dimensions of an array.
	MaxDims = 6
	// MaxArrayLen bounds the elements of an array, to what fits MaxValueSize.
	MaxArrayLen = MaxValueSize / int(unsafe.Sizeof(Value{}))
)

var (
	errArrayTooLarge   = pgerr.New(pgerrcode.ProgramLimitExceeded, "array size exceeds the maximum allowed (%d)", MaxArrayLen)
	errMessageCutShort = pgerr.New(pgerrcode.ProtocolViolation, "insufficient data left in message")
	errMessageTooLong  = pgerr.New(pgerrcode.InvalidBinaryRepresentation, "incorrect binary data format")
)

// Upper returns the last subscript of a dimension.
func (d Dim) Upper() int32 { return d.Lower + d.Len - 1 }

// CountElements returns the number of elements in an array of some shape, and
// fails if no array may have it.
func CountElements(dims []Dim) (int, error) {
	if len(dims) > MaxDims {
		return 0, TooManyDimsError(len(dims))
	}
	count := min(len(dims), 1)
	for _, d := range dims {
		count *= int(d.Len)
		if d.Len < 0 || count > MaxArrayLen {
			return 0, errArrayTooLarge
		}
		if int64(d.Lower)+int64(d.Len) > math.MaxInt32 {
			return 0, pgerr.New(pgerrcode.ProgramLimitExceeded, "array lower bound is too large: %d", d.Lower)
		}
	}
	return count, nil
}

// NewShapedArray returns an array that takes ownership of dims and values. It
// has no dimensions if it has no values.
func NewShapedArray(elem *Type, dims []Dim, values []Value) Value {
	if len(values) == 0 {
		return NewList(elem, nil)
	}
	return newArray(&Array{Elem: elem, Dims: dims, Values: values})
}

// arrayCodec reads arrays of elem. It writes and compares a value by the
// value's own element type, which knows the fields of records.
type arrayCodec struct{ elem *Type }

func (c arrayCodec) parseBinary(b []byte) (Value, error) {
	r := itemReader{rest: b}
	dims, err := c.readHeader(&r)
	if err != nil {
		return Null, err
	}
	count, err := CountElements(dims)
	if err != nil {
		return Null, err
	}
	if count > len(r.rest)/4 {
		return Null, errMessageCutShort
	}
	values := make([]Value, count)
	for i := range values {
		values[i], err = r.item(c.elem)
		if err != nil {
			return Null, err
		}
	}
	return NewShapedArray(c.elem, dims, values), r.finish()
}

func (c arrayCodec) readHeader(r *itemReader) ([]Dim, error) {
	ndims, flags, elem := r.int32(), r.int32(), OID(r.int32())
	switch {
	case r.short:
		return nil, errMessageCutShort
	case ndims < 0:
		return nil, pgerr.New(pgerrcode.InvalidBinaryRepresentation, "invalid number of dimensions: %d", ndims)
	case ndims > MaxDims:
		return nil, TooManyDimsError(int(ndims))
	case flags != 0 && flags != 1:
		return nil, pgerr.New(pgerrcode.InvalidBinaryRepresentation, "invalid array flags")
	case elem != c.elem.OID:
		return nil, pgerr.New(pgerrcode.DatatypeMismatch, "binary data has array element type %d (%s) instead of expected %d (%s)",
			elem, nameOfOID(elem), c.elem.OID, c.elem)
	}
	dims := make([]Dim, ndims)
	for i := range dims {
		dims[i] = Dim{Len: r.int32(), Lower: r.int32()}
	}
	return dims, nil
}

func nameOfOID(id OID) string {
	if t := ByOID(id); t != nil {
		return t.SQLName
	}
	return "???"
}

func (arrayCodec) appendBinary(dst []byte, v Value) []byte {
	a, be := v.Array(), binary.BigEndian
	var hasNulls uint32
	if slices.ContainsFunc(a.Values, Value.IsNull) {
		hasNulls = 1
	}
	dst = be.AppendUint32(be.AppendUint32(be.AppendUint32(dst, uint32(len(a.Dims))), hasNulls), uint32(a.Elem.OID))
	for _, d := range a.Dims {
		dst = be.AppendUint32(be.AppendUint32(dst, uint32(d.Len)), uint32(d.Lower))
	}
	start := len(dst)
	for _, e := range a.Values {
		dst = appendItem(dst, a.Elem, e)
		boundOutput(len(dst) - start)
	}
	return dst
}

func (arrayCodec) compare(a, b Value) int {
	x, y := a.Array(), b.Array()
	if order := slices.CompareFunc(x.Values, y.Values, x.Elem.compareItems); order != 0 {
		return order
	}
	return cmp.Or(
		cmp.Compare(len(x.Dims), len(y.Dims)),
		slices.CompareFunc(x.Dims, y.Dims, func(d, e Dim) int { return cmp.Compare(d.Len, e.Len) }),
		slices.CompareFunc(x.Dims, y.Dims, func(d, e Dim) int { return cmp.Compare(d.Lower, e.Lower) }))
}

func (arrayCodec) appendKey(dst []byte, v Value) []byte {
	a := v.Array()
	for _, e := range a.Values {
		dst = a.Elem.appendItemKey(dst, e)
	}
	dst = append(dst, keyNullFirst, byte(len(a.Dims)))
	for _, d := range a.Dims {
		dst = binary.BigEndian.AppendUint32(dst, uint32(d.Len))
	}
	for _, d := range a.Dims {
		dst = binary.BigEndian.AppendUint32(dst, uint32(d.Lower)^1<<31)
	}
	return dst
}
