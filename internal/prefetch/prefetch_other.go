//go:build !amd64

package prefetch

// String reads from each cache line of memory, so that the processor waits for
// all of them at once.
func String(memory string) { read(memory) }

// read returns a sum, which keeps the reads from being compiled away.
//
//go:noinline
func read(memory string) (sum byte) {
	for i := 0; i < len(memory); i += 64 {
		sum += memory[i]
	}
	return sum
}
