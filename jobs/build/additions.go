package build

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/dsql-local/dsql-local/storage"
)

// probesPerCore is the fewest lookups that are worth a goroutine.
const probesPerCore = 256

// Additions gathers the entries of new rows for one index. In the order of their keys
// they cost less to look up and to store. The zero Additions is empty.
type Additions struct {
	block  []byte
	count  int
	sorted *entries
}

// Add adds a row's entry, and returns the memory that it takes.
func (a *Additions) Add(e *Entry, rowKey string) (bytes int) {
	before := len(a.block)
	a.block, a.count = appendEntry(a.block, e, rowKey), a.count+1
	return len(a.block) - before + refBytes
}

// Reset removes all entries.
func (a *Additions) Reset() { *a = Additions{block: a.block[:0]} }

// Sort follows the last Add. It reports whether any entry duplicates another, here or
// in the index. The reader must be safe for concurrent use.
func (a *Additions) Sort(ctx context.Context, from storage.Reader, index storage.Space) (duplicates bool, err error) {
	a.sorted = newEntries([]string{string(a.block)}, a.count)
	if err := a.sorted.sort(ctx); err != nil {
		return false, err
	}
	var keys []string
	for key, value := range a.Sorted() {
		unique, counts := UniqueKey(key, value)
		if !counts {
			continue
		}
		if len(keys) > 0 && keys[len(keys)-1] == unique {
			return true, nil
		}
		keys = append(slices.Grow(keys, a.count-len(keys)), unique)
	}
	return holdsAny(from, index, keys)
}

func holdsAny(from storage.Reader, index storage.Space, uniqueKeys []string) (bool, error) {
	var group errgroup.Group
	share := max(probesPerCore, len(uniqueKeys)/runtime.GOMAXPROCS(0)+1)
	for keys := range slices.Chunk(uniqueKeys, share) {
		group.Go(guard(func() error {
			for _, key := range keys {
				if _, found, err := Holder(from, index, key); found || err != nil {
					return cmp.Or(err, ErrDuplicate)
				}
			}
			return nil
		}))
	}
	err := group.Wait()
	if errors.Is(err, ErrDuplicate) {
		return true, nil
	}
	return false, err
}

// Sorted yields the keys and values, after Sort.
func (a *Additions) Sorted() iter.Seq2[string, string] { return a.sorted.stream(context.Background()) }

// AsAdded yields them, after Sort, in the order of the calls of Add.
func (a *Additions) AsAdded() iter.Seq2[string, string] {
	return newEntries(a.sorted.blocks, a.count).stream(context.Background())
}
