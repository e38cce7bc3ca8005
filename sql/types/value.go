// Package types holds SQL values and their types, with the text, binary, key
// and row encodings.
package types

import (
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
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
	num  int64          // the scalar, or the size of what ptr holds
	aux  int32          // a second scalar, a string's place in its buffer, or how deep arrays and records nest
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
	// room has spare places around Values, until a longer array takes it.
	room atomic.Pointer[room]
	// added is the part of Values that an older array lacks, if the rest is its memory.
	added []Value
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

// newArray returns an array value, which takes ownership of a. Like NewRecord, it
// panics with a *pgerr.Error if the value is too large or too deep.
func newArray(a *Array) Value { return newContainer(kindArray, unsafe.Pointer(a), a.Values) }

// NewList returns a one-dimensional array that takes ownership of values.
func NewList(elem *Type, values []Value) Value {
	a := &Array{Elem: elem, Values: values}
	if len(values) > 0 {
		a.Dims = []Dim{{Lower: 1, Len: int32(len(values))}}
	}
	return newArray(a)
}

// NewRecord returns a composite value that takes ownership of values.
func NewRecord(t *Type, values []Value) Value {
	return newContainer(kindRecord, unsafe.Pointer(&Record{Type: t, Values: values}), values)
}

// Items may share their memory, so a container that is cheap to make could take
// for ever to compare, or all memory to cast. It counts each item in full.
const (
	maxContainerSize  = 2 * MaxValueSize
	maxContainerDepth = 5000
)

func newContainer(k kind, content unsafe.Pointer, items []Value) Value {
	v := Value{kind: k, ptr: content}
	for _, item := range items {
		v.num += int64(item.Size())
		if item.kind >= kindArray {
			v.aux = max(v.aux, item.aux+1)
		}
	}
	return checkedContainer(v)
}

func checkedContainer(v Value) Value {
	if v.num > maxContainerSize {
		panic(pgerr.New(pgerrcode.ProgramLimitExceeded, "an array or a record is larger than %d bytes", maxContainerSize))
	}
	if v.aux > maxContainerDepth {
		panic(pgerr.ErrStackDepth)
	}
	return v
}

// IsNull reports whether v is NULL.
func (v Value) IsNull() bool { return v.kind == kindNull }

// IsArray reports whether v is an array, and so not NULL.
func (v Value) IsArray() bool { return v.kind == kindArray }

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
	if a.kind != b.kind || a.num != b.num || a.aux != b.aux && a.kind != kindString {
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

// Memory returns what v points to: a string's bytes, or the items of an array or a
// record. Of an array that was changed in place, it returns only the new items.
func (v Value) Memory() (bytes string, items []Value) {
	switch v.kind {
	case kindString:
		return v.Str(), nil
	case kindArray:
		if a := v.Array(); a.added != nil {
			return "", a.added
		}
		return "", v.Array().Values
	case kindRecord:
		return "", v.Record().Values
	}
	return "", nil
}

// Size estimates the bytes of memory that holding v takes.
func (v Value) Size() int {
	if v.ptr == nil {
		return int(unsafe.Sizeof(v))
	}
	return int(unsafe.Sizeof(v)) + int(v.num)
}
