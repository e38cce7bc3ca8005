package build

import (
	"context"
	"iter"
	"slices"
)

// touchAhead is how many entries are fetched from memory at a time.
const touchAhead = 64

// stream yields the entries in the order of refs. It stops early if ctx ends.
func (e *entries) stream(ctx context.Context) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		n := 0
		for refs := range slices.Chunk(e.refs, touchAhead) {
			if n += touchAhead; n%reportEvery == 0 && breathe(ctx) != nil {
				return
			}
			e.touch(refs)
			for _, r := range refs {
				entry := e.blocks[r.block][r.offset : r.offset+r.length]
				if !yield(entry[:r.keyLen], entry[r.keyLen:]) {
					return
				}
			}
		}
	}
}

// touch reads both ends of each entry. Sorted entries lie all over memory, and in
// so short a loop the processor waits for many of them at once.
//
//go:noinline
func (e *entries) touch(refs []ref) (sum byte) {
	for _, r := range refs {
		sum += e.blocks[r.block][r.offset] + e.blocks[r.block][r.offset+r.length-1]
	}
	return sum
}
