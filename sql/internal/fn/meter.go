package fn

import (
	"context"
	"runtime"
	"runtime/metrics"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

const (
	// maxGrowth is how far the heap may grow under a statement that computes values.
	maxGrowth = 768 << 20
	// meterStep is how many bytes a statement computes between looks at the heap.
	meterStep = 32 << 20
)

var errOutOfMemory = pgerr.New(pgerrcode.OutOfMemory, "out of memory").
	WithDetail("Values computed since the statement began take more than %d MiB.", maxGrowth>>20)

// Meter bounds the computed values that a statement keeps. Each is bounded, and
// so are the rows that it holds, but a value may also stay alive as a constant,
// an operand, an aggregate's state or the whole of a substring. Only the collector
// knows which do, so a statement that computes much asks it. Statements that run
// together see each other's growth, and so share the bound.
type Meter struct {
	unchecked int
	// ceiling is 0 until the first look.
	ceiling uint64
}

// Computed notes a value that the statement has made. It fails if the statement
// keeps too many, or has been cancelled.
func (e *Env) Computed(v types.Value) error {
	if m := e.Meter; m != nil {
		if m.unchecked += v.Size(); m.unchecked >= meterStep && m.exceeded() {
			return errOutOfMemory
		}
	}
	return e.Interrupted()
}

func (m *Meter) exceeded() bool {
	const live, allocated = "/gc/heap/live:bytes", "/memory/classes/heap/objects:bytes"
	if m.unchecked = 0; m.ceiling == 0 {
		// What was live at the last collection may be the values of a statement that has ended.
		if heapBytes(live) > maxGrowth/4 {
			runtime.GC()
		}
		m.ceiling = heapBytes(live) + maxGrowth
	}
	if heapBytes(allocated) <= m.ceiling {
		return false
	}
	runtime.GC()
	return heapBytes(live) > m.ceiling
}

func heapBytes(metric string) uint64 {
	sample := []metrics.Sample{{Name: metric}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// Interrupted returns the cause of the statement's cancellation, or nil. Every
// loop whose length the input decides looks at it.
func (e *Env) Interrupted() error {
	if e.Context == nil || e.Context.Err() == nil {
		return nil
	}
	return context.Cause(e.Context)
}
