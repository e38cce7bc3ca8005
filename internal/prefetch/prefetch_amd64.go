package prefetch

// String asks for each cache line of memory, and waits for none.
//
//go:noescape
func String(memory string)
