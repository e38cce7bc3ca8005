package storage

import (
	"iter"
	"slices"

	"github.com/tidwall/btree"

	"github.com/dsql-local/dsql-local/internal/budget"
)

// Txn is a transaction. As a [Reader] it sees its own writes; whether a scan
// sees those made while it runs is undefined, so a statement scans a [Txn.View].
// One goroutine uses a Txn at a time.
type Txn struct {
	overlay
	store *Store
	base  *state // nil once the transaction has ended
	meta  any
	view  Reader // the last View, until the next write
	mark  Mark
	// bytes is the memory of the writes and claims, which Reserve charges to memory.
	bytes  int
	memory budget.Account
	// grows is set by a put in a table or an index.
	grows  bool
	checks []func(*Commit) error
	attach *attachment
	// label and onConflict are those of Watch. lostOn is set by the commit that conflicts.
	label      any
	onConflict func(Conflict)
	lostOn     *Conflict
}

var _ Reader = (*Txn)(nil)

// Put sets a key.
func (t *Txn) Put(space Space, key, value string, intent Intent) {
	t.view = nil
	t.mark++
	t.grows = t.grows || space < DescriptorSpace
	t.bytes += t.sets.open(space).add(key, entry{value: value, mark: t.mark, op: opPut, intent: intent})
}

// Delete removes a key, whether or not the snapshot has it.
func (t *Txn) Delete(space Space, key string, intent Intent) {
	t.view = nil
	t.mark++
	t.bytes += t.sets.open(space).add(key, entry{mark: t.mark, op: opDelete, intent: intent})
}

// Lock claims a key without changing it. Nobody waits: the claim only decides
// who fails at commit.
func (t *Txn) Lock(space Space, key string, intent Intent) {
	t.bytes += t.sets.open(space).add(key, entry{intent: intent})
}

// Budget returns the store's budget.
func (t *Txn) Budget() *budget.Budget { return t.store.memory }

// ReadsCopies is [Engine.ReadsCopies].
func (t *Txn) ReadsCopies() bool { return t.store.engine.ReadsCopies() }

// Reserve charges the writes and claims so far to the store's budget, until the
// transaction ends. A caller that makes any number of them calls it as it goes.
func (t *Txn) Reserve() error { return t.memory.Add(t.bytes - t.memory.Held()) }

// ReserveForCommit also charges the copy that the engine is about to make of the rows.
func (t *Txn) ReserveForCommit() error {
	if !t.grows {
		return nil
	}
	return t.memory.Add(2*t.bytes - t.memory.Held())
}

// DropSpace removes every key of a space, including any that others commit
// meanwhile. It conflicts with nothing; the caller keeps writers away.
func (t *Txn) DropSpace(space Space) {
	t.view = nil
	*t.sets.open(space) = clearedSet(space)
}

func newEntries() *btree.Map[string, entry] { return btree.NewMap[string, entry](writeSetDegree) }

// Wrote reports whether the transaction has written or claimed anything.
func (t *Txn) Wrote() bool { return len(t.sets) > 0 || t.attach != nil }

// Claims yields the keys that the transaction writes or claims for update, up to a
// limit for each space.
func (t *Txn) Claims(limit int) iter.Seq2[Space, string] {
	return func(yield func(Space, string) bool) {
		goOn := true
		for i := 0; i < len(t.sets) && goOn; i++ {
			if w, left := &t.sets[i], limit; w.claims {
				w.entries.Scan(func(key string, e entry) bool {
					left--
					goOn = e.intent < NonKeyWrite || yield(w.space, key)
					return goOn && left > 0
				})
			}
		}
	}
}

// Mark is a point among a transaction's writes. The zero Mark is before them all.
type Mark uint32

// Mark returns the point that the transaction has reached.
func (t *Txn) Mark() Mark { return t.mark }

// WrittenSince reports whether the transaction has put or deleted a key after a mark.
func (t *Txn) WrittenSince(mark Mark, space Space, key string) bool {
	w := t.sets.find(space)
	if w == nil {
		return false
	}
	e, _ := w.entries.Get(key)
	return e.mark > mark
}

// View returns a reader of the transaction as it stands, which later writes do
// not change. It is safe for concurrent use, and valid until the transaction ends.
func (t *Txn) View() Reader {
	if len(t.sets) == 0 {
		return t.under
	}
	if t.view == nil {
		frozen := slices.Clone(t.sets)
		for i := range frozen {
			frozen[i].entries = frozen[i].entries.Copy()
		}
		t.view = &overlay{under: t.under, sets: frozen}
	}
	return t.view
}

// Snapshot returns a reader of the transaction's snapshot, without its writes.
func (t *Txn) Snapshot() Reader { return t.under }

// Meta returns the value that the transaction's snapshot carries; see
// [Commit.SetMeta].
func (t *Txn) Meta() any { return t.meta }

// GetNewest reads a key in the newest published state, not in the snapshot.
func (t *Txn) GetNewest(space Space, key string) (string, bool, error) {
	st := t.store.acquire()
	defer st.Release()
	return st.snapshot.Get(space, key)
}

// Rollback ends the transaction and discards its writes. It does nothing to one
// that has ended, so it can be deferred.
func (t *Txn) Rollback() {
	if t.base == nil {
		return
	}
	if t.attach != nil {
		t.attach.staging.Discard()
	}
	t.base.Release()
	t.memory.Release()
	// An ended transaction must neither keep the history alive nor reach its part of it.
	t.base, t.attach, t.checks, t.sets, t.view = nil, nil, nil, nil, nil
}
