package types

import (
	"sync/atomic"
	"unsafe"
)

// A loop that adds to a string piece by piece must not copy it each time. So from this
// length on, the result lies in a buffer with room to grow.
const minSpareBytes = 256

// buffer is the header of such memory, whose bytes follow it. Places count from the
// header's start, and a value's aux is the place of its first byte.
type buffer struct {
	// start and end bound the bytes in use, which never change. Only a value that
	// reaches one of them can grow there.
	start, end atomic.Int32
	size       int64
}

const headerBytes = int32(unsafe.Sizeof(buffer{}))

// Concat joins two values that are held as bytes. The caller has checked that together
// they fit MaxValueSize.
func Concat(left, right Value) Value {
	l, r := left.Str(), right.Str()
	length := int32(len(l) + len(r))
	switch {
	case length < minSpareBytes:
		return NewString(l + r)
	case len(l) >= len(r):
		if b, end := left.buffer(), left.aux+length; b != nil && int64(end) <= b.size && b.end.CompareAndSwap(left.aux+int32(len(l)), end) {
			copy(b.bytes()[end-int32(len(r)):], r)
			return b.value(left.aux, length)
		}
		return inBuffer(l, r, 0, length/8)
	}
	if b, start := right.buffer(), right.aux-int32(len(l)); b != nil && start >= headerBytes && b.start.CompareAndSwap(right.aux, start) {
		copy(b.bytes()[start:], l)
		return b.value(start, length)
	}
	return inBuffer(l, r, length/8, 0)
}

// inBuffer joins two strings in a new buffer, with so many spare bytes on either side.
func inBuffer(left, right string, before, after int32) Value {
	start, length := headerBytes+before, int32(len(left)+len(right))
	words := make([]int64, (start+length+after)/8+1)
	b := (*buffer)(unsafe.Pointer(unsafe.SliceData(words)))
	b.size = int64(8 * len(words))
	b.start.Store(start)
	b.end.Store(start + length)
	bytes := b.bytes()[start:]
	copy(bytes[copy(bytes, left):], right)
	return b.value(start, length)
}

// buffer returns the one that a string lies in, or nil.
func (v Value) buffer() *buffer {
	if v.aux == 0 {
		return nil
	}
	return (*buffer)(unsafe.Add(v.ptr, -v.aux))
}

func (b *buffer) bytes() []byte { return unsafe.Slice((*byte)(unsafe.Pointer(b)), b.size) }

func (b *buffer) value(start, length int32) Value {
	return Value{kind: kindString, ptr: unsafe.Add(unsafe.Pointer(b), start), num: int64(length), aux: start}
}
