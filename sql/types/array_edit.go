package types

import (
	"slices"
	"unsafe"
)

// A loop that changes an array one element at a time must not copy it each time.

// minSpareLen is the length from which an array that grows gets room to grow further.
const minSpareLen = 32

// room is the memory that an array's elements lie in, with spare places on either side.
type room struct {
	all []Value
	// start is the place of the first element.
	start int
}

// newRoom returns a room with a copy of values, and so many places before and after them.
func newRoom(values []Value, before, after int) *room {
	r := &room{make([]Value, before+len(values)+after), before}
	copy(r.all[before:], values)
	return r
}

// spare returns how many more places an array of that length gets on a side where it grows.
func spare(length int) int {
	if length < minSpareLen {
		return 0
	}
	return length / 2
}

// in makes the array's elements the first so many of a room.
func (a *Array) in(r *room, length int) {
	a.Values = slices.Clip(r.all[r.start:][:length])
	if length < len(r.all) {
		a.room.Store(r)
	}
}

// Append returns a longer list, in the shape that dim gives. It ends with items, after
// as many NULLs as it takes. The first to lengthen a given array uses the room around
// its elements, which no other value can see.
func Append(array Value, dim Dim, items ...Value) Value {
	return lengthen(array, dim, 0, int(dim.Len)-len(items), items)
}

// Prepend is Append for items that come first.
func Prepend(array Value, dim Dim, items ...Value) Value {
	return lengthen(array, dim, int(dim.Len)-len(array.Array().Values), 0, items)
}

// lengthen puts so many new places before an array's elements and the others after
// them, and then stores items at an offset.
func lengthen(array Value, dim Dim, before, offset int, items []Value) Value {
	old, length := array.Array(), int(dim.Len)
	after := length - before - len(old.Values)
	r, roomBefore, roomAfter := old.room.Swap(nil), 0, 0
	if r != nil {
		roomBefore, roomAfter = r.start, len(r.all)-r.start-len(old.Values)
	}
	fits := r != nil && before <= roomBefore && after <= roomAfter
	switch {
	case fits:
	case before > 0:
		r = newRoom(old.Values, before+spare(length), roomAfter)
	default:
		r = newRoom(old.Values, roomBefore, after+spare(length))
	}
	r.start -= before
	a := &Array{Elem: old.Elem, Dims: []Dim{dim}}
	a.in(r, length)
	copy(a.Values[offset:], items)
	if fits {
		a.added = a.Values[offset:][:len(items)]
	}
	return edited(array, a, items, (before+after-len(items))*Null.Size())
}

// ReplaceElements returns a copy of an array with other elements from an offset on.
func ReplaceElements(array Value, offset int, items ...Value) Value {
	old := array.Array()
	a := &Array{Elem: old.Elem, Dims: old.Dims}
	a.in(newRoom(old.Values, 0, spare(len(old.Values))), len(old.Values))
	copy(a.Values[offset:], items)
	return edited(array, a, items, -sizeOf(old.Values[offset:][:len(items)]))
}

// OverwriteElements is ReplaceElements without the copy. It changes the old array too,
// so nothing else may refer to that.
func OverwriteElements(array Value, offset int, items ...Value) Value {
	old := array.Array()
	// A new address tells whatever remembers the old array that this is another.
	a := &Array{Elem: old.Elem, Dims: old.Dims, Values: old.Values, added: old.Values[offset:][:len(items)]}
	a.room.Store(old.room.Swap(nil))
	replaced := sizeOf(a.added)
	copy(a.added, items)
	return edited(array, a, a.added, -replaced)
}

// ShareElements reports whether two arrays have an element in the same memory.
func ShareElements(a, b Value) bool {
	if a.IsNull() || b.IsNull() {
		return false
	}
	startsWithin := func(part, whole []Value) bool {
		distance := uintptr(unsafe.Pointer(unsafe.SliceData(part))) - uintptr(unsafe.Pointer(unsafe.SliceData(whole)))
		return distance < uintptr(len(whole))*unsafe.Sizeof(Null)
	}
	x, y := a.Array().Values, b.Array().Values
	return startsWithin(x, y) || startsWithin(y, x)
}

func sizeOf(items []Value) (bytes int) {
	for _, item := range items {
		bytes += item.Size()
	}
	return bytes
}

// edited returns the value of a, which is an older array with new items. Its size has
// changed by theirs and by otherBytes.
func edited(old Value, a *Array, items []Value, otherBytes int) Value {
	v := newContainer(kindArray, unsafe.Pointer(a), items)
	v.num, v.aux = v.num+old.num+int64(otherBytes), max(v.aux, old.aux)
	return checkedContainer(v)
}
