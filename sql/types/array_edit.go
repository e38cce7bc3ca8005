package types

import (
	"slices"
	"unsafe"
)

// A loop that changes an array one element at a time must not copy it each time.

// minSpareLen is the length from which an array that grows gets room to grow further.
const minSpareLen = 32

// AppendElement returns a longer list, in the shape that dims gives. It ends with
// item, after as many NULLs as it takes. The first to append to a given array uses
// the room after its elements, which no other value can see.
func AppendElement(array Value, dims []Dim, item Value) Value {
	old := array.Array()
	values := slices.Clip(old.Values)
	if room := old.room.Swap(nil); room != nil {
		values = *room
	}
	a := &Array{Elem: old.Elem, Dims: dims}
	oldLen, newLen := len(values), int(dims[0].Len)
	if newLen <= cap(values) {
		a.added = values[oldLen:newLen]
	} else {
		values = copyWithRoom(values, newLen)
	}
	values = values[:newLen]
	values[newLen-1] = item
	a.setValues(values)
	return edited(array, a, item, item.Size()+(newLen-oldLen-1)*Null.Size())
}

// copyWithRoom returns a copy of values that has that length, and can grow.
func copyWithRoom(values []Value, length int) []Value {
	capacity := length
	if length >= minSpareLen {
		capacity += length / 2
	}
	grown := make([]Value, length, capacity)
	copy(grown, values)
	return grown
}

func (a *Array) setValues(values []Value) {
	a.Values = slices.Clip(values)
	if len(values) < cap(values) {
		room := values
		a.room.Store(&room)
	}
}

// ReplaceElement returns a copy of an array with another element at an offset.
func ReplaceElement(array Value, offset int, item Value) Value {
	old := array.Array()
	values := copyWithRoom(old.Values, len(old.Values))
	values[offset] = item
	a := &Array{Elem: old.Elem, Dims: old.Dims}
	a.setValues(values)
	return edited(array, a, item, item.Size()-old.Values[offset].Size())
}

// StartsWithin reports whether the first element of one array is in the memory of
// another's elements.
func StartsWithin(part, whole Value) bool {
	if part.IsNull() || whole.IsNull() {
		return false
	}
	address := func(v Value) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(v.Array().Values))) }
	return address(part)-address(whole) < uintptr(len(whole.Array().Values))*unsafe.Sizeof(whole)
}

// OverwriteElement returns an array with another element at an offset. It changes
// the old array too, so nothing else may refer to that.
func OverwriteElement(array Value, offset int, item Value) Value {
	old := array.Array()
	growth := item.Size() - old.Values[offset].Size()
	old.Values[offset] = item
	// A new address tells whatever remembers the old array that this is another.
	a := &Array{Elem: old.Elem, Dims: old.Dims, Values: old.Values, added: old.Values[offset : offset+1]}
	a.room.Store(old.room.Swap(nil))
	return edited(array, a, item, growth)
}

// edited returns the value of a, which is an older array with one new item.
func edited(old Value, a *Array, item Value, growth int) Value {
	v := Value{kind: kindArray, ptr: unsafe.Pointer(a), num: old.num + int64(growth), aux: old.aux}
	if item.kind >= kindArray {
		v.aux = max(v.aux, item.aux+1)
	}
	return checkedContainer(v)
}
