package main

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/docker/go-units"

	"github.com/dsql-local/dsql-local/internal/budget"
)

// applyMaxMemory gives the server its budget.
func (c *config) applyMaxMemory() error {
	c.Database.Memory = budget.Default()
	if c.maxMemory == "" {
		paceCollector()
		return nil
	}
	bytes, err := units.RAMInBytes(c.maxMemory)
	if err != nil || bytes < 0 || bytes > 1<<50 {
		return fmt.Errorf("--max-memory is %q, but must be a size such as 512MB or 4GB", c.maxMemory)
	}
	c.Database.Memory = budget.New(int(bytes))
	limitHeap(c.Database.Memory.Limit())
	return nil
}

// limitHeap has the garbage collector keep the heap near a budget of so many bytes.
// Left alone, it lets the heap grow to twice what is live.
func limitHeap(bytes int) {
	const runtimeOverhead = 24 << 20
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(int64(bytes + bytes/8 + runtimeOverhead))
	}
}

// ballast counts as live heap, but is never touched, and so takes no memory.
var ballast []byte //nolint:unused // only the garbage collector reads it

// paceCollector spares a small heap a collection after every few statements.
func paceCollector() {
	if os.Getenv("GOMEMLIMIT") == "" && os.Getenv("GOGC") == "" {
		ballast = make([]byte, 32<<20)
	}
}

// returnMemoryWhenIdle gives free memory back to the system once heavy work has been
// followed by a pause. Left alone, an idle process keeps it for many minutes.
func returnMemoryWhenIdle(ctx context.Context) {
	const pause, idleBytes, heavyBytes = 30 * time.Second, 16 << 20, 256 << 20
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	var atLastLook, atLastReturn uint64
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		metrics.Read(sample)
		allocated := sample[0].Value.Uint64()
		if allocated-atLastLook < idleBytes && allocated-atLastReturn > heavyBytes {
			debug.FreeOSMemory()
			atLastReturn = allocated
		}
		atLastLook = allocated
	}
}
