package memory

// prefetch asks for each cache line of memory, and waits for none.
//
//go:noescape
func prefetch(memory string)
