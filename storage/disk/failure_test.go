package disk

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/dsql-local/dsql-local/storage"
)

func isLog(op errorfs.Op) bool { return strings.HasSuffix(op.Path, ".log") }

// Left to itself, Pebble ends the process when it cannot start a new log.
func TestAFailedChangeOfLogIsReported(t *testing.T) {
	for name, change := range map[string]func(*storage.Store){
		"in a commit": func(s *storage.Store) { _ = put(s, "large", strings.Repeat("v", memTableBytes)) },
		"in the reclaimer": func(s *storage.Store) {
			txn := s.Begin()
			txn.DropSpace(space)
			_ = txn.Commit()
		},
	} {
		t.Run(name, func(t *testing.T) {
			var full atomic.Bool
			failed := make(chan error, 1)
			_, s := open(t, "/", Options{
				OnFailure: func(err error) { failed <- err }, ReclaimEvery: soon,
				FS: errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
					if full.Load() && isLog(op) && op.Kind == errorfs.OpCreate {
						return syscall.ENOSPC
					}
					return nil
				})),
			})
			must(t, put(s, "k", "v"))
			full.Store(true)
			go change(s)
			if err := <-failed; !errors.Is(err, syscall.ENOSPC) {
				t.Errorf("the failure is %v", err)
			}
		})
	}
}

// The layers above count on a commit that has passed its checks: it carries
// numbers that no later one repeats.
func TestAFailedReadInACommitStopsTheEngine(t *testing.T) {
	mem := vfs.NewMem()
	_, s := open(t, "/", Options{FS: mem})
	// Keys that fill more than one block, of which the cache then has none.
	txn := s.Begin()
	for i := range 100 {
		txn.Put(space, fmt.Sprint(i), strings.Repeat("v", memTableBytes/100), storage.KeyWrite)
	}
	must(t, txn.Commit())
	must(t, s.Close())
	var broken atomic.Bool
	failed := make(chan error, 1)
	_, s = open(t, "/", Options{
		OnFailure: func(err error) { failed <- err },
		FS: errorfs.Wrap(mem, errorfs.InjectorFunc(func(op errorfs.Op) error {
			if broken.Load() && op.Kind == errorfs.OpFileReadAt {
				return syscall.EIO
			}
			return nil
		})),
	})
	broken.Store(true)
	if err := put(s, "50", "w"); !errors.Is(err, syscall.EIO) {
		t.Fatalf("the commit returned %v", err)
	}
	broken.Store(false)
	if err := put(s, "new", "w"); err == nil || len(failed) != 1 {
		t.Errorf("the next commit returned %v, after %d reports", err, len(failed))
	}
}

func TestCommitsShareASyncAndAreUnseenUntilIt(t *testing.T) {
	const writers = 20
	var syncs atomic.Int64
	var gate sync.RWMutex
	_, s := open(t, "/", Options{FS: errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if isLog(op) && (op.Kind == errorfs.OpFileSync || op.Kind == errorfs.OpFileSyncData) {
			gate.RLock()
			defer gate.RUnlock()
			syncs.Add(1)
		}
		return nil
	}))})
	gate.Lock()
	syncs.Store(0)
	var checked, done sync.WaitGroup
	var acknowledged atomic.Int64
	for i := range writers {
		txn := s.Begin()
		txn.Put(space, fmt.Sprint(i), "v", storage.KeyWrite)
		checked.Add(1)
		txn.Check(func(*storage.Commit) error { checked.Done(); return nil })
		done.Go(func() {
			if txn.Commit() == nil {
				acknowledged.Add(1)
			}
		})
	}
	checked.Wait()
	if seen := count(t, s); seen > 0 || acknowledged.Load() > 0 {
		t.Errorf("before any sync, %d commits are seen and %d acknowledged", seen, acknowledged.Load())
	}
	gate.Unlock()
	done.Wait()
	if count(t, s) != writers || syncs.Load() > writers/2 {
		t.Errorf("%d commits took %d syncs", count(t, s), syncs.Load())
	}
	must(t, s.Close())
}

// Each start makes a new manifest. A power cut may keep any of the names that were not synced.
func TestAPowerCutAtAnyWriteOfAStartLosesNothing(t *testing.T) {
	mem := vfs.NewCrashableMem()
	_, s := open(t, "/", Options{FS: mem})
	must(t, errors.Join(put(s, "k", "v"), s.Close()))
	var mu sync.Mutex
	var cuts []*vfs.MemFS
	cut := vfs.CrashCloneCfg{UnsyncedDataPercent: 50, RNG: rand.New(rand.NewPCG(1, 0))}
	_, s = open(t, "/", Options{FS: errorfs.Wrap(mem, errorfs.InjectorFunc(func(op errorfs.Op) error {
		mu.Lock()
		defer mu.Unlock()
		for i := 0; i < 4 && op.Kind.ReadOrWrite() == errorfs.OpIsWrite; i++ {
			cuts = append(cuts, mem.CrashClone(cut))
		}
		return nil
	}))})
	must(t, s.Close())
	for _, kept := range cuts {
		_, s := open(t, "/", Options{FS: kept})
		if count(t, s) != 1 {
			t.Error("the commit is lost")
		}
		must(t, s.Close())
	}
}
