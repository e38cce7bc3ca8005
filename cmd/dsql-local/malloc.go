package main

/*
#include <stdlib.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

static void dsql_local_return_large_blocks(void) {
#ifdef __GLIBC__
	mallopt(M_MMAP_THRESHOLD, 128 << 10);
	mallopt(M_TRIM_THRESHOLD, 2 << 20);
#endif
}
*/
import "C"

// returnLargeBlocks has the C library give large blocks back to the system once they are
// freed. Left alone, glibc keeps them for each thread, and Pebble's buffers take twice their share.
func returnLargeBlocks() { C.dsql_local_return_large_blocks() }
