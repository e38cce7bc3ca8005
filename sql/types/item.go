package types

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// An item is an element of an array or a field of a record. The codecs of both
// share how items are framed and compared.
//
// Output and comparison return no errors, yet two faults of a query show only
// there. They panic with a *pgerr.Error, which ends the statement alone.

// boundOutput stops an output that outgrows every value: each level of nesting
// doubles the quotes within it, and items may share their memory.
func boundOutput(size int) {
	if size > MaxValueSize {
		panic(pgerr.New(pgerrcode.ProgramLimitExceeded, "out of memory").
			WithDetail("An array or a record prints as more than %d bytes.", MaxValueSize))
	}
}

// mustCompare stops the comparison of records whose fields the binder could not see.
func (t *Type) mustCompare() ordered {
	c, ok := t.codec.(ordered)
	if !ok {
		panic(t.NoOrderError())
	}
	return c
}

// compareItems orders two items, of which NULL is the largest.
func (t *Type) compareItems(a, b Value) int {
	switch {
	case a.IsNull() && b.IsNull():
		return 0
	case a.IsNull() || b.IsNull():
		return cmp.Compare(b.kind, a.kind)
	}
	return t.mustCompare().compare(a, b)
}

func (t *Type) appendItemKey(dst []byte, v Value) []byte {
	if v.IsNull() {
		return append(dst, keyNullLast)
	}
	return t.mustCompare().appendKey(append(dst, KeyNotNull), v)
}

// quoteItem puts dst[start:] in double quotes. Inside them it doubles each backslash,
// and puts escape before each quote.
func quoteItem(dst []byte, start int, escape byte) []byte {
	text := bytes.Clone(dst[start:])
	dst = append(dst[:start], '"')
	for _, c := range text {
		switch c {
		case '"':
			dst = append(dst, escape)
		case '\\':
			dst = append(dst, c)
		}
		dst = append(dst, c)
	}
	return append(dst, '"')
}

// appendJoined appends the texts of items, none of them NULL, with a separator between them.
func (t *Type) appendJoined(dst []byte, items []Value, separator byte, f *Format) []byte {
	for i, item := range items {
		if i > 0 {
			dst = append(dst, separator)
		}
		dst = t.AppendText(dst, item, f)
	}
	return dst
}

// appendItem appends an item in binary format after its length, which is -1 for NULL.
func appendItem(dst []byte, t *Type, v Value) []byte {
	dst = binary.BigEndian.AppendUint32(dst, math.MaxUint32)
	if v.IsNull() {
		return dst
	}
	start := len(dst)
	dst = t.AppendBinary(dst, v)
	binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst
}

// itemReader reads the binary format of an array or a record.
type itemReader struct {
	rest  []byte
	short bool
}

func (r *itemReader) int32() int32 {
	if len(r.rest) < 4 {
		r.short = true
		return 0
	}
	n := binary.BigEndian.Uint32(r.rest)
	r.rest = r.rest[4:]
	return int32(n)
}

func (r *itemReader) item(t *Type) (Value, error) {
	size := int(r.int32())
	switch {
	case r.short:
		return Null, errMessageCutShort
	case size == -1:
		return Null, nil
	case size < 0 || size > len(r.rest):
		return Null, pgerr.New(pgerrcode.InvalidBinaryRepresentation, "insufficient data left in message")
	}
	b := r.rest[:size]
	r.rest = r.rest[size:]
	return t.ParseBinary(b)
}

// presentItem reads an item that may not be NULL.
func (r *itemReader) presentItem(t *Type) (Value, error) {
	v, err := r.item(t)
	if err == nil && v.IsNull() {
		return Null, errMessageCutShort
	}
	return v, err
}

func (r *itemReader) finish() error {
	if r.short {
		return errMessageCutShort
	}
	return checkBinaryLen(r.rest, 0)
}
