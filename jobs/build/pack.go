package build

import (
	"context"
	"iter"
	"strings"

	"golang.org/x/sync/errgroup"
)

// slabSize is the size of the strings that hold finished entries. A slab lives
// as long as any of its entries, so it should not be large.
const slabSize = 64 << 10

// slab is a run of entries, side by side.
type slab struct {
	bytes string
	refs  []ref
}

// packed yields the entries in the order of refs, copied into slabs so that a
// scan of the index reads memory in order. The copying is mostly cache misses,
// so it runs ahead on a goroutine of its own. It stops early if ctx ends.
func (e *entries) packed(ctx context.Context) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		ctx, cancel := context.WithCancel(ctx)
		var packer errgroup.Group
		defer func() {
			if err := packer.Wait(); err != nil {
				panic(err) // a stream that was cut short must not pass for the whole
			}
		}()
		defer cancel()
		slabs := make(chan slab, 16)
		packer.Go(guard(func() error { e.pack(ctx, slabs); return nil }))
		for s := range slabs {
			for _, r := range s.refs {
				if !yield(s.bytes[:r.keyLen], s.bytes[r.keyLen:r.length]) {
					return
				}
				s.bytes = s.bytes[r.length:]
			}
			if breathe(ctx) != nil {
				return
			}
		}
	}
}

func (e *entries) pack(ctx context.Context, slabs chan<- slab) {
	defer close(slabs)
	for refs := e.refs; len(refs) > 0 && breathe(ctx) == nil; {
		s := e.fill(refs)
		refs = refs[len(s.refs):]
		select {
		case slabs <- s:
		case <-ctx.Done():
		}
	}
}

// fill makes a slab of as many of refs as fit, and at least one.
func (e *entries) fill(refs []ref) slab {
	n, size := 0, 0
	for ; n < len(refs) && (n == 0 || size+int(refs[n].length) <= slabSize); n++ {
		size += int(refs[n].length)
	}
	var bytes strings.Builder
	bytes.Grow(size)
	for _, r := range refs[:n] {
		bytes.WriteString(e.blocks[r.block][r.offset : r.offset+r.length])
	}
	return slab{bytes.String(), refs[:n]}
}
