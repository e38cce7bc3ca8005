// Package disk is the storage engine that keeps everything in a directory, in
// Pebble. ../FORMAT.md specifies the directory and its keys.
//
// Pebble cannot go on after a failed write. So every such failure goes to
// [Options.OnFailure], whose job is to stop the server. Whatever was synced
// before is safe.
package disk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"log/slog"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/dsql-local/dsql-local/internal/budget"
	"github.com/dsql-local/dsql-local/storage"
	"github.com/dsql-local/dsql-local/storage/internal/spacemap"
)

const (
	// A small budget makes the cache and the memory tables smaller than these.
	cacheBytes = 256 << 20
	// Pebble keeps a few logs of this size for reuse, however empty the store.
	memTableBytes   = 8 << 20
	memTables       = 4
	defaultRunBytes = 64 << 20
)

// ErrDamaged is the failure of a file that does not hold what was written to it.
var ErrDamaged = errors.New("a file is damaged")

// Options configures an [Engine]. The zero Options is valid.
type Options struct {
	// OnFailure is called once, on any goroutine, when the disk has failed or is
	// full. After that, calls of the engine fail or never return.
	OnFailure func(error)
	// Logger, if set, gets Pebble's errors.
	Logger *slog.Logger
	// Memory, if set, is charged for the cache and the memory tables.
	Memory *budget.Budget
	// These are for tests: another file system, smaller runs, and a prompter reclaimer.
	FS           vfs.FS
	RunBytes     int
	ReclaimEvery time.Duration
}

// Engine is a [storage.Engine] in a directory.
type Engine struct {
	options Options
	dir     *directory
	db      *pebble.DB
	// filling is set from the creation of the directory until Complete.
	filling atomic.Bool
	failure atomic.Pointer[error]

	// spaces changes only in Apply.
	spaces   *spacemap.Map[contents]
	lastArea atomic.Uint64
	recent   recent

	// ctx ends at Close, which then waits for busy.
	ctx  context.Context
	stop context.CancelFunc
	busy sync.WaitGroup

	mu   sync.Mutex
	open map[*snapshot]struct{}
	// taken counts the snapshots so far.
	taken uint64
	// dropped lists the areas whose files wait to be rewritten.
	dropped []drop
}

var _ storage.Engine = (*Engine)(nil)

// Open opens a directory, or creates it if it is absent or empty. It changes
// nothing in one that it refuses.
func Open(path string, options Options) (*Engine, error) {
	options.FS = cmp.Or(options.FS, vfs.Default)
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	options.Memory = cmp.Or(options.Memory, budget.New(math.MaxInt))
	dir, isNew, err := openDirectory(options.FS, path)
	if err != nil {
		return nil, err
	}
	e := &Engine{options: options, dir: dir, spaces: new(spacemap.Map[contents]), open: map[*snapshot]struct{}{}}
	e.ctx, e.stop = context.WithCancel(context.Background())
	e.filling.Store(isNew)
	e.recent.seed = maphash.MakeSeed()
	e.db, err = pebble.Open(dir.join(storeName), e.pebbleOptions())
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open the data in %s: %w", path, err), dir.close(isNew))
	}
	if err := e.recover(); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot read the data in %s: %w", path, err), e.close(false))
	}
	return e, nil
}

func (e *Engine) bufferSizes() (cache, memTable int) {
	limit := e.options.Memory.Limit()
	return min(cacheBytes, limit/8), min(memTableBytes, limit/64)
}

// BufferBytes returns the engine's share of the budget, which lies outside Go's heap.
func (e *Engine) BufferBytes() int {
	cache, memTable := e.bufferSizes()
	return cache + memTables*memTable
}

func (e *Engine) pebbleOptions() *pebble.Options {
	cache, memTable := e.bufferSizes()
	budget.Keep(e.options.Memory, e, e.BufferBytes())
	o := &pebble.Options{
		FS: guardedFS{e.options.FS, e}, Logger: logger{e}, ErrorIfNotExists: !e.IsNew(),
		// Part of our format: a newer Pebble must not change it unasked.
		FormatMajorVersion: pebble.FormatTableFormatV6,
		CacheSize:          int64(cache), MemTableSize: uint64(memTable), MemTableStopWritesThreshold: memTables,
		// Each run of a build overlaps all the others, and must not stall clients.
		L0StopWritesThreshold: 100,
		EventListener: &pebble.EventListener{
			DataCorruption: func(info pebble.DataCorruptionInfo) { e.halt(fmt.Errorf("%w: %s", ErrDamaged, info.Path)) },
			// Pebble would retry a failed compaction for ever.
			BackgroundError: func(err error) {
				if e.ctx.Err() == nil {
					_ = e.fail(err) // OnFailure hears of it
				}
			},
		},
	}
	o.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	// Pebble would set aside the old values that snapshots still see, in memory, until a file is complete.
	o.Experimental.SpanPolicyFunc = func([]byte) (pebble.SpanPolicy, []byte, error) {
		return pebble.SpanPolicy{DisableValueSeparationBySuffix: true}, nil, nil
	}
	return o
}

// SetTracker implements [storage.Engine]. No row is stored in memory.
func (e *Engine) SetTracker(*budget.Tracker) {}

// ReadsCopies implements [storage.Engine].
func (e *Engine) ReadsCopies() bool { return true }

// IsNew reports whether Open created the directory, and Complete is yet to be
// called. Until then nothing is durable: Close or a crash discards the contents,
// so that a directory is never left half filled.
func (e *Engine) IsNew() bool { return e.filling.Load() }

// Complete makes a new directory, with all that has been applied, durable.
func (e *Engine) Complete() error {
	if !e.IsNew() {
		return nil
	}
	if err := e.sync(); err != nil {
		return err
	}
	if err := e.dir.complete(); err != nil {
		return err
	}
	e.filling.Store(false)
	// The second sync is for what background work has applied meanwhile.
	return errors.Join(e.dir.syncNames(e.dir.path), e.sync())
}

// Close implements [storage.Engine].
func (e *Engine) Close() error { return e.close(!e.IsNew()) }

func (e *Engine) close(seal bool) error {
	e.mu.Lock()
	again := e.ctx.Err() != nil
	e.stop()
	e.mu.Unlock()
	if again {
		return nil
	}
	if err := e.failed(); err != nil {
		return err // Pebble's locks may be held for good
	}
	e.busy.Wait()
	var errs []error
	e.mu.Lock()
	for s := range e.open {
		errs = append(errs, s.data.Close())
	}
	clear(e.open)
	e.mu.Unlock()
	if seal {
		errs = append(errs, e.db.Flush())
	}
	err := errors.Join(append(errs, e.db.Close())...)
	if seal && err == nil {
		err = e.dir.seal()
	}
	return errors.Join(err, e.dir.close(e.IsNew()))
}

// enter keeps Pebble open until a call of e.busy.Done.
func (e *Engine) enter() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.ctx.Err() != nil {
		return storage.ErrClosed
	}
	e.busy.Add(1)
	return nil
}

func (e *Engine) failed() error {
	if err := e.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// fail reports the disk's first failure, and returns it.
func (e *Engine) fail(cause error) error {
	if e.failure.CompareAndSwap(nil, &cause) && e.options.OnFailure != nil {
		e.options.OnFailure(cause)
	}
	return e.failed()
}

// logger is Pebble's.
type logger struct{ e *Engine }

func (logger) Infof(string, ...any) {}

func (l logger) Errorf(format string, args ...any) {
	l.e.options.Logger.Error("storage: " + fmt.Sprintf(format, args...))
}

// Fatalf must not return: Pebble would carry on as if all were well.
func (l logger) Fatalf(format string, args ...any) { l.e.halt(fmt.Errorf(format, args...)) }
