//go:build !amd64

package memory

// prefetch reads from each cache line of memory, so that the processor waits for
// all of them at once. The result keeps the reads from being compiled away.
//
//go:noinline
func prefetch(memory string) (sum byte) {
	for i := 0; i < len(memory); i += 64 {
		sum += memory[i]
	}
	return sum
}
