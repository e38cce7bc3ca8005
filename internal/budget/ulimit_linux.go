package budget

import (
	"math"
	"runtime"
	"syscall"
)

// processLimit returns how much heap ulimit -d and ulimit -v leave room for. Both
// count the stack of each thread. The second also counts the addresses that Go's
// runtime sets aside, and those that the C library does for each thread.
func processLimit() uint64 {
	const stack, cHeap, goReserve = 8 << 20, 64 << 20, 1 << 30
	threads := uint64(runtime.GOMAXPROCS(0)) + 6
	return min(
		roomUnder(syscall.RLIMIT_DATA, threads*stack),
		roomUnder(syscall.RLIMIT_AS, goReserve+threads*(stack+cHeap)),
	)
}

func roomUnder(resource int, taken uint64) uint64 {
	var limit syscall.Rlimit
	if syscall.Getrlimit(resource, &limit) != nil {
		return math.MaxUint64
	}
	// With many cores, most of those threads never start.
	room := limit.Cur - min(taken, limit.Cur/4*3)
	// The gaps in the heap count too, though their memory has gone back to the system.
	return room - room/8
}
