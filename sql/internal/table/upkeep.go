package table

import (
	"context"
	"strings"

	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/jobs/build"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/storage"
)

// storedEntry is an index entry; the zero one stands for none.
type storedEntry struct{ key, value string }

// maintain brings an index, finished or not, in step with a row's change. The
// writes are blind, since a backfill may yet bring the old entry, and need no
// intent, since the row has one.
func (w *Writer) maintain(x *index, old, next *version) error {
	if w.stmt.batch != nil && x.Valid {
		return w.stmt.batch.add(w, x, next)
	}
	if old != nil && next != nil && !x.computed && !differ(old.row, next.row, x.covered) {
		return nil
	}
	from, err := w.entryOf(x, old)
	if err != nil && !w.fromRow(err) {
		return err
	}
	to, err := w.entryOf(x, next)
	if err != nil || from == to {
		return err
	}
	if from.key != "" && from.key != to.key {
		w.store.Delete(x.space, from.key, storage.NoIntent)
		w.stmt.txn.countIndexWrite(x, len(from.key))
	}
	if to.key == "" {
		return nil
	}
	// Only a key that the write changes is checked, so that a table with
	// duplicates can still be mended.
	if key, counts := build.UniqueKey(to.key, to.value); counts && !strings.HasPrefix(from.key, key) {
		if err := w.claim(x, key, next.row); err != nil {
			return err
		}
	}
	w.putEntry(x, to)
	return nil
}

func (w *Writer) putEntry(x *index, to storedEntry) {
	w.store.Put(x.space, to.key, to.value, storage.NoIntent)
	w.stmt.txn.countIndexWrite(x, len(to.key)+len(to.value))
	w.stmt.txn.overhead += entryOverhead(to.key)
	w.stmt.txn.mayCompress(to.value)
}

// computeEntry sets w.entry to a row's entry, and reports whether it has one.
func (w *Writer) computeEntry(x *index, row []types.Value) (bool, error) {
	if w.cover == nil {
		w.cover = make([]types.Value, len(w.desc.Columns))
	}
	return x.entry(w.stmt.env, &w.entry, row, w.cover)
}

func (w *Writer) entryOf(x *index, v *version) (storedEntry, error) {
	if v == nil {
		return storedEntry{}, nil
	}
	if has, err := w.computeEntry(x, v.row); !has {
		return storedEntry{}, err
	}
	var n int
	w.buf, n = w.entry.Append(w.buf[:0], v.key)
	both := string(w.buf)
	return storedEntry{both[:n], both[n:]}, nil
}

// fromRow reports whether an error in computing an entry is due to the row. Such
// a row has no entry, and must stay deletable. An error that is due to the moment
// says nothing of the entry, and must not leave it behind.
func (w *Writer) fromRow(err error) bool {
	if context.Cause(w.stmt.env.Context) != nil {
		return false
	}
	switch pgerr.From(err).Code[:2] {
	case "42", "53", "57", "58", "XX": // privileges, resources, cancel, system, internal
		return false
	case "54": // limits, such as the statement's memory
		return rules.KeySize.Raised(err)
	}
	return true
}

// claim refuses a key that the transaction can see in a unique index, and leaves
// the others' keys to the commit.
func (w *Writer) claim(x *index, key string, row []types.Value) error {
	w.stmt.txn.claims.Add(x.space, key, x.Valid)
	_, taken, err := x.holder(w.store, key)
	if taken && !x.Valid {
		taken, err = build.Enforcing(w.store, x.space)
	}
	if taken && err == nil {
		return w.errDuplicate(w.stmt.env, x, row)
	}
	return err
}
