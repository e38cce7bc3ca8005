// Package types holds SQL values and their types, with the text, binary, key
// and row encodings.
package types

import (
	"fmt"
	"math"
	"slices"
	"unsafe"
)

// kind is how a Value is laid out. Many SQL types share one kind.
type kind uint8

const (
	kindNull kind = iota
	kindBool
	kindInt
	kindFloat
	kindString
	kindPair
	kindArray
	kindRecord
)

// Value is one immutable SQL value; the zero Value is NULL. It does not know
// its SQL type, which is fixed when a statement is bound. Reading a Value as
// the wrong kind panics, so a fault of ours never misreads memory.
type Value struct {
	ptr  unsafe.Pointer // string data, *Array or *Record
	num  int64          // the scalar, or the string's length
	aux  int32
	kind kind
}

// Null is the SQL NULL of every type.
var Null Value

// Array is the content of an array value. Values lie in row-major order, and
// an empty array has no dimensions.
type Array struct {
	Elem   *Type
	Dims   []Dim
	Values []Value
}

// Dim is one dimension of an array.
type Dim struct{ Lower, Len int32 }

// Record is the content of a composite value. Type.Fields describes Values.
type Record struct {
	Type   *Type
	Values []Value
}

// NewBool returns a boolean.
func NewBool(b bool) Value {
	if b {
		return Value{kind: kindBool, num: 1}
	}
	return Value{kind: kindBool}
}

// NewInt returns a value of an integer, oid, date, time or timestamp type.
func NewInt(n int64) Value { return Value{kind: kindInt, num: n} }

// NewFloat returns a float8, or a float4 that the caller has rounded.
func NewFloat(f float64) Value { return Value{kind: kindFloat, num: int64(math.Float64bits(f))} }

// NewString returns a value of any type that is held as bytes.
func NewString(s string) Value {
	return Value{kind: kindString, ptr: unsafe.Pointer(unsafe.StringData(s)), num: int64(len(s))}
}

// newPair returns a value of a type that fits two integers.
func newPair(n int64, aux int32) Value { return Value{kind: kindPair, num: n, aux: aux} }

// NewArray returns an array value, which takes ownership of a.
func NewArray(a *Array) Value { return Value{kind: kindArray, ptr: unsafe.Pointer(a)} }

// NewList returns a one-dimensional array that takes ownership of values.
func NewList(elem *Type, values []Value) Value {
	a := &Array{Elem: elem, Values: values}
	if len(values) > 0 {
		a.Dims = []Dim{{Lower: 1, Len: int32(len(values))}}
	}
	return NewArray(a)
}

// NewRecord returns a composite value that takes ownership of values.
func NewRecord(t *Type, values []Value) Value {
	return Value{kind: kindRecord, ptr: unsafe.Pointer(&Record{Type: t, Values: values})}
}

// IsNull reports whether v is NULL.
func (v Value) IsNull() bool { return v.kind == kindNull }

// IsTrue reports whether v is the boolean true, and so not NULL.
func (v Value) IsTrue() bool { return v.kind == kindBool && v.num != 0 }

// Bool returns what NewBool was given.
func (v Value) Bool() bool { v.want(kindBool); return v.num != 0 }

// Int returns what NewInt was given.
func (v Value) Int() int64 { v.want(kindInt); return v.num }

// Float returns what NewFloat was given.
func (v Value) Float() float64 { v.want(kindFloat); return math.Float64frombits(uint64(v.num)) }

// Str returns what NewString was given.
func (v Value) Str() string { v.want(kindString); return unsafe.String((*byte)(v.ptr), v.num) }

func (v Value) pair() (int64, int32) { v.want(kindPair); return v.num, v.aux }

// Array returns an array's content, which the caller must not change.
func (v Value) Array() *Array { v.want(kindArray); return (*Array)(v.ptr) }

// Record returns a composite's content, which the caller must not change.
func (v Value) Record() *Record { v.want(kindRecord); return (*Record)(v.ptr) }

// kindMismatch is the panic of a Value that is read as the wrong kind.
type kindMismatch struct{ have, want kind }

func (m kindMismatch) Error() string {
	return fmt.Sprintf("value of kind %d read as kind %d", m.have, m.want)
}

func (v Value) want(k kind) {
	if v.kind != k {
		panic(kindMismatch{v.kind, k})
	}
}

// Identical reports whether no function could tell a from b. It is stricter
// than SQL's equality: NULL is identical to NULL, and 1.0 is not to 1.00.
func Identical(a, b Value) bool {
	if a.kind != b.kind || a.num != b.num || a.aux != b.aux {
		return false
	}
	if a.ptr == b.ptr {
		return true
	}
	switch a.kind {
	case kindString:
		return a.Str() == b.Str()
	case kindArray:
		x, y := a.Array(), b.Array()
		return slices.Equal(x.Dims, y.Dims) && slices.EqualFunc(x.Values, y.Values, Identical)
	default:
		return slices.EqualFunc(a.Record().Values, b.Record().Values, Identical)
	}
}

// StringLen returns the length of a value that is held as bytes, and 0 for any other.
func (v Value) StringLen() int {
	if v.kind != kindString {
		return 0
	}
	return int(v.num)
}

// Size estimates the bytes of memory that holding v takes.
func (v Value) Size() int {
	size := int(unsafe.Sizeof(v))
	var parts []Value
	switch v.kind {
	case kindString:
		size += int(v.num)
	case kindArray:
		parts = v.Array().Values
	case kindRecord:
		parts = v.Record().Values
	}
	for _, p := range parts {
		size += p.Size()
	}
	return size
}
