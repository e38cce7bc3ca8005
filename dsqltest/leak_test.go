package dsqltest_test

import (
	"os"
	"runtime"
	"runtime/pprof"
	"slices"
	"sync"
	"testing"
	"time"
	"weak"

	"github.com/dsql-local/dsql-local/dsqltest"
	"github.com/dsql-local/dsql-local/sql"
)

const forkCount = 1000

// forkAll opens forkCount forks of db at once, each with a connection, a row of
// its own, a job under way and a named fork, and then closes them all at once.
func forkAll(t *testing.T, db *dsqltest.DB) []weak.Pointer[sql.Database] {
	engines := make([]weak.Pointer[sql.Database], 2*forkCount)
	var opened, closed sync.WaitGroup
	opened.Add(forkCount)
	for i := range forkCount {
		closed.Go(func() {
			want(t, "output", outputOf("TestInner", func(inner testing.TB) {
				defer opened.Wait()
				defer opened.Done()
				fork := db.Fork(inner)
				want(t, "a write", try(inner, fork, "INSERT INTO seats VALUES (3, 30)"), "ok")
				fork.Submit(inner, soldOnce)
				named := fork.Engine().Named(column(inner, fork, "SELECT emulator.fork()"))
				engines[2*i], engines[2*i+1] = weak.Make(fork.Engine()), weak.Make(named)
			}), "")
		})
	}
	closed.Wait()
	return engines
}

// settle waits for the goroutines that were told to end, and for the engines'
// memory, and returns the size of the heap. Its deadline only reports a leak.
func settle(t *testing.T, goroutines int, engines []weak.Pointer[sql.Database]) int64 {
	alive := func(p weak.Pointer[sql.Database]) bool { return p.Value() != nil }
	for deadline := time.Now().Add(time.Minute); runtime.NumGoroutine() > goroutines || len(engines) > 0; {
		if time.Now().After(deadline) {
			_ = pprof.Lookup("goroutine").WriteTo(os.Stderr, 1)
			t.Fatalf("%d goroutines and %d databases are left", runtime.NumGoroutine()-goroutines, len(engines))
		}
		runtime.GC()
		engines = slices.DeleteFunc(engines, func(p weak.Pointer[sql.Database]) bool { return !alive(p) })
	}
	runtime.GC() // twice, to empty every sync.Pool
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestForksLeaveNothingBehind(t *testing.T) {
	db := seats.Fork(t, dsqltest.JobDelay(time.Hour))
	goroutines := runtime.NumGoroutine()
	// The first round grows what the runtime never gives back.
	before := settle(t, goroutines, forkAll(t, db))
	after := settle(t, goroutines, forkAll(t, db))
	t.Logf("the heap went from %d to %d bytes", before, after)
	if each := (after - before) / forkCount; each > 1024 {
		t.Errorf("each fork left %d bytes", each)
	}
}
