package budget

import (
	"cmp"
	"context"
	"time"
)

// scratchPatience is how long a step waits for its scratch space. Those that hold it
// may be waiting too, for a client.
const scratchPatience = 10 * time.Second

// maxScratch is the scratch space of all steps together, which comes on top of the limit.
func (b *Budget) maxScratch() int { return b.limit / 4 }

// AwaitScratch waits until one step of some work may take so many bytes that nobody
// counts. The size is only a guess, so a step that asks for more than there is gets most of it.
func (b *Budget) AwaitScratch(ctx context.Context, bytes int) (release func(), err error) {
	size := int64(min(bytes, b.maxScratch()/4*3))
	if !b.scratch.TryAcquire(size) {
		patient, cancel := context.WithTimeout(ctx, scratchPatience)
		defer cancel()
		if b.scratch.Acquire(patient, size) != nil {
			return nil, cmp.Or(context.Cause(ctx), error(b.shortage(bytes)))
		}
	}
	return func() { b.scratch.Release(size) }, nil
}
