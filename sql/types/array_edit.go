package types

import (
	"slices"
	"unsafe"
)

// A loop that changes an array one element at a time must not copy it each time.

// minSpareLen is the length from which an array that grows gets room to grow further.
const minSpareLen = 32

// AppendElement returns an array with one more element, in the shape that dims
// gives. The first to append to a given array uses the room after its elements,
// which no other value can see.
func AppendElement(array Value, dims []Dim, item Value) Value {
	old := array.Array()
	values := slices.Clip(old.Values)
	if room := old.room.Swap(nil); room != nil {
		values = *room
	}
	a := &Array{Elem: old.Elem, Dims: dims}
	if len(values) < minSpareLen {
		a.Values = slices.Concat(values, []Value{item})
	} else {
		if n := len(values); n < cap(values) {
			a.added = values[n : n+1]
		}
		values = append(values, item)
		a.Values = slices.Clip(values)
		a.room.Store(&values)
	}
	return edited(array, a, item, item.Size())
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
