package parse

/*
#include <stddef.h>

size_t dsql_local_stack_size(void);
int dsql_local_start_thread(size_t stack_size);
*/
import "C"

import (
	"fmt"
	"sync"
	"syscall"
)

// The library recurses on the stack of the calling thread, whose size depends on
// the C library and on ulimit -s: it is 2 MiB under glibc if that is unlimited.
// What might not fit there runs on one thread of our own.
const (
	// frameSize is more than a level takes while it is parsed, or a message while it is printed.
	frameSize      = 2 << 10
	largeStackSize = 32 << 20
)

// safeDepth is how deep a tree any thread can handle.
var safeDepth = int(C.dsql_local_stack_size() / frameSize)

var (
	largeStackCalls = make(chan func())
	startLargeStack = sync.OnceValue(func() syscall.Errno { return syscall.Errno(C.dsql_local_start_thread(largeStackSize)) })
)

// dsqlLocalServeLargeStack is the body of that thread. C code that it calls runs
// on the thread's stack.
//
//export dsqlLocalServeLargeStack
func dsqlLocalServeLargeStack() {
	for call := range largeStackCalls {
		call()
	}
}

// withStack calls a function of the library on a stack that has room for so many levels.
func withStack[In, Out any](depth int, f func(In) (Out, error), in In) (Out, error) {
	if depth <= safeDepth {
		return f(in)
	}
	return onLargeStack(f, in)
}

func onLargeStack[In, Out any](f func(In) (Out, error), in In) (out Out, err error) {
	if errno := startLargeStack(); errno != 0 {
		return out, fmt.Errorf("starting the parser's thread: %w", errno)
	}
	panicked := make(chan any)
	largeStackCalls <- func() {
		defer func() { panicked <- recover() }()
		out, err = f(in)
	}
	if cause := <-panicked; cause != nil {
		panic(cause)
	}
	return out, err
}
