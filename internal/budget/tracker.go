package budget

import (
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
	"weak"
)

// sampleEvery is the distance between the addresses at which memory is sampled. It
// is a prime, so as not to fall in step with the allocator's sizes.
const sampleEvery = 32749

// Tracker counts memory until the garbage collector frees it. The zero Tracker is
// ready to use, and safe for concurrent use.
//
// A weak pointer to every string would cost too much, so the tracker samples: it
// looks only at the addresses that are multiples of sampleEvery, and each that lies
// in a live string stands for that many bytes. Go's heap never moves, so a string
// that is tracked twice, or that is part of another, counts once.
type Tracker struct {
	bytes atomic.Int64

	mu    sync.Mutex
	marks map[uintptr]mark // by address
	// sweepAt is the number of marks at which the dead ones are next removed.
	sweepAt int

	// collecting keeps sweeps out of a collection: reading a weak pointer then would
	// keep its object alive.
	collecting  sync.Mutex
	collections atomic.Uint64
}

// mark counts some bytes for as long as an object lives.
type mark struct {
	object weak.Pointer[byte]
	bytes  int
}

// Bytes returns the count, which includes garbage that has not been collected.
func (t *Tracker) Bytes() int { return int(t.bytes.Load()) }

// Track counts a string, and so many bytes of overhead that live and die with it. It
// reports whether that has raised the count.
func (t *Tracker) Track(s string, overhead int) bool {
	start := uintptr(unsafe.Pointer(unsafe.StringData(s)))
	first := (start + sampleEvery - 1) / sampleEvery * sampleEvery
	end := start + uintptr(len(s))
	if first >= end || isInProgram(start) {
		return false
	}
	m := mark{weak.Make(unsafe.StringData(s)), sampleEvery + sampleEvery*overhead/len(s)}
	t.mu.Lock()
	defer t.mu.Unlock()
	raised := false
	for address := first; address < end; address += sampleEvery {
		if t.marks[address].object.Value() == nil {
			t.set(address, m)
			raised = true
		}
	}
	return raised
}

// isInProgram reports whether an address is that of a literal or an embedded file. A weak
// pointer to one ends the process. They lie together, and Go puts its heap far from them.
func isInProgram(address uintptr) bool {
	const reach = 1 << 30
	literal := uintptr(unsafe.Pointer(unsafe.StringData("a literal")))
	return max(address, literal)-min(address, literal) < reach
}

// MemoryOf returns the memory of a slice's elements, for [Tracker.Track] alone.
func MemoryOf[T any](items []T) string {
	var item T
	return unsafe.String((*byte)(unsafe.Pointer(unsafe.SliceData(items))), len(items)*int(unsafe.Sizeof(item)))
}

// Keep counts so many bytes for as long as their owner lives, in place of any that
// were counted for it before. It suits a structure of many small parts.
func Keep[T any](b *Budget, owner *T, bytes int) {
	m := mark{weak.Make((*byte)(unsafe.Pointer(owner))), bytes}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.set(uintptr(unsafe.Pointer(owner)), m)
}

// set replaces the mark at an address. The caller holds t.mu.
func (t *Tracker) set(address uintptr, m mark) {
	if t.marks == nil {
		t.marks = map[uintptr]mark{}
	}
	t.bytes.Add(int64(m.bytes - t.marks[address].bytes))
	t.marks[address] = m
	if len(t.marks) > t.sweepAt && t.collecting.TryLock() {
		t.sweep()
		t.collecting.Unlock()
	}
}

// sweep removes the marks of what has been freed. The caller holds both locks.
func (t *Tracker) sweep() {
	for address, m := range t.marks {
		if m.object.Value() == nil {
			t.bytes.Add(int64(-m.bytes))
			delete(t.marks, address)
		}
	}
	t.sweepAt = 2*len(t.marks) + 256
}

// Collect runs the garbage collector, after which the count is of live memory alone.
// Callers that wait together share one collection.
func (t *Tracker) Collect() {
	begun := t.collections.Load()
	t.collecting.Lock()
	defer t.collecting.Unlock()
	if !t.collections.CompareAndSwap(begun, begun+1) {
		return
	}
	runtime.GC()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sweep()
}
