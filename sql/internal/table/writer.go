package table

import (
	"encoding/binary"
	"slices"
	"sort"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/jobs/build"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/storage"
)

// Writer writes one table for one statement.
//
// A row is a value for each of the table's columns by position, dropped ones
// included, already of the columns' types and with defaults filled in. The writer
// sets its generated columns in place, and keeps no slice that it is given.
type Writer struct {
	*bound
	stmt  *Statement
	store *storage.Txn

	// The rest is scratch.
	old, cover []types.Value
	entry      build.Entry
	buf        []byte
	small      [128]byte
}

// version is a row as it is, or is about to be, stored.
type version struct {
	key, stored string
	row         []types.Value
}

// change is a row's step from one version to the next. Either may be nil.
type change struct {
	old, next *version
	// movesOwn says that the row gets a new key, and that the transaction itself
	// had written the old version.
	movesOwn bool
}

// Conflict is the row that kept another from being inserted.
type Conflict struct {
	Key string
	Row []types.Value
}

// Insert adds a row.
func (w *Writer) Insert(row []types.Value) error {
	if err := w.complete(row); err != nil {
		return err
	}
	return w.insert(row)
}

// TryInsert adds a row, unless it duplicates another in one of the arbiters,
// which are unique indexes; it then returns that other. Without arbiters, every
// valid unique index is one.
func (w *Writer) TryInsert(row []types.Value, arbiters []catalog.OID) (*Conflict, error) {
	if err := w.complete(row); err != nil {
		return nil, err
	}
	for _, x := range w.allIndexes() {
		if !x.Unique || !x.Valid || len(arbiters) > 0 && !slices.Contains(arbiters, x.ID) {
			continue
		}
		if conflict, err := w.conflict(x, row); conflict != nil || err != nil {
			return conflict, err
		}
	}
	return nil, w.insert(row)
}

func (w *Writer) conflict(x *index, row []types.Value) (*Conflict, error) {
	if has, err := x.key(w.stmt.env, &w.entry, row); !has || w.entry.Exempt {
		return nil, err
	}
	key, found, err := x.holder(w.store, string(w.entry.Key))
	if !found {
		return nil, err
	}
	other, _, err := w.fetch(key, nil)
	return &Conflict{Key: key, Row: other.row}, err
}

// Written reports whether this statement has already inserted, updated or deleted
// the row with that key. UPDATE and DELETE skip such a row, and ON CONFLICT DO
// UPDATE fails on it.
func (w *Writer) Written(key string) bool { return w.store.WrittenSince(w.stmt.start, w.space, key) }

// WrittenByFunction reports whether a row that is [Writer.Written] was last written
// by a statement inside a function. Skipping such a row would lose a write.
func (w *Writer) WrittenByFunction(key string) bool {
	nested := w.stmt.txn.ended[w.stmt.endedBefore:]
	i := sort.Search(len(nested), func(i int) bool { return !w.store.WrittenSince(nested[i].end, w.space, key) })
	return i < len(nested) && w.store.WrittenSince(nested[i].start, w.space, key)
}

// Update replaces the row with that key, which must not be [Writer.Written].
func (w *Writer) Update(key string, row []types.Value) error {
	old, err := w.current(key)
	if err != nil {
		return err
	}
	return w.update(old, row)
}

// Delete removes the row with that key, which must not be [Writer.Written].
func (w *Writer) Delete(key string) error {
	old, err := w.current(key)
	if err != nil {
		return err
	}
	return w.delete(old)
}

// Lock claims a row, with storage.ForUpdate or storage.KeyShare.
func (w *Writer) Lock(key string, intent storage.Intent) { w.store.Lock(w.space, key, intent) }

// current reads a row that must exist, into scratch.
func (w *Writer) current(key string) (version, error) {
	old, found, err := w.fetch(key, w.old)
	w.old = old.row
	if err == nil && !found {
		return old, errVanished(w.desc)
	}
	return old, err
}

// fetch reads a row as the transaction has it, into row if that is not nil.
func (w *Writer) fetch(key string, row []types.Value) (version, bool, error) {
	stored, found, err := w.store.Get(w.space, key)
	if !found {
		return version{}, false, err
	}
	if row == nil {
		row = make([]types.Value, len(w.desc.Columns))
	}
	return version{key, stored, row}, true, types.DecodeRow(stored, row)
}

// complete computes a row's generated columns, and checks what it can alone.
func (w *Writer) complete(row []types.Value) (err error) {
	env := w.stmt.env
	for _, g := range w.generated {
		row[g.column], err = g.expr(env, row)
		if err != nil {
			return err
		}
	}
	for i := range w.desc.Columns {
		switch c := &w.desc.Columns[i]; {
		case c.Dropped:
			row[i] = types.Null
		case c.NotNull && row[i].IsNull():
			return w.errNotNull(env, c, row)
		}
	}
	for _, c := range w.checks {
		if ok, err := c.holds(env, row); err != nil {
			return err
		} else if !ok {
			return w.errCheck(env, c, row)
		}
	}
	return nil
}

// encode returns a row in its stored form. Without a primary key it keeps
// hiddenKey, or gets a new one.
func (w *Writer) encode(row []types.Value, hiddenKey string) (version, error) {
	switch {
	case w.primary != nil:
		key := build.Entry{Key: w.buf}
		if _, err := w.primary.key(w.stmt.env, &key, row); err != nil {
			return version{}, err
		}
		w.buf = key.Key
	case hiddenKey != "":
		w.buf = append(w.buf[:0], hiddenKey...)
	default:
		w.buf = binary.BigEndian.AppendUint64(w.buf[:0], w.stmt.txn.Database().NewRowID())
	}
	n := len(w.buf)
	w.buf = types.AppendRow(w.buf, row)
	if err := w.checkRow(row, len(w.buf)-n); err != nil {
		return version{}, err
	}
	both := string(w.buf)
	return version{both[:n], both[n:], row}, w.noteCompressible(both[n:])
}

func (w *Writer) insert(row []types.Value) error {
	next, err := w.encode(row, "")
	if err != nil {
		return err
	}
	if err := w.refuseTaken(next); err != nil {
		return err
	}
	w.put(next, storage.KeyWrite)
	return w.follow(change{next: &next})
}

func (w *Writer) update(old version, row []types.Value) error {
	if err := w.complete(row); err != nil {
		return err
	}
	next, err := w.encode(row, old.key)
	if err != nil {
		return err
	}
	c := change{old: &old, next: &next}
	if next.key != old.key {
		if err := w.refuseTaken(next); err != nil {
			return err
		}
		c.movesOwn = w.store.WrittenSince(0, w.space, old.key)
		w.store.Delete(w.space, old.key, storage.KeyWrite)
	}
	intent := storage.NonKeyWrite
	if differ(old.row, row, w.keyColumns) {
		intent = storage.KeyWrite
	}
	w.put(next, intent)
	return w.follow(c)
}

func (w *Writer) delete(old version) error {
	w.store.Delete(w.space, old.key, storage.KeyWrite)
	w.stmt.txn.usage.RowsWritten++
	w.stmt.txn.countWrite(len(old.key))
	return w.follow(change{old: &old})
}

func (w *Writer) put(v version, intent storage.Intent) {
	w.store.Put(w.space, v.key, v.stored, intent)
	w.stmt.txn.usage.RowsWritten++
	w.stmt.txn.countWrite(len(v.key) + len(v.stored))
	w.stmt.txn.overhead += rowOverhead
}

// refuseTaken fails if another row has v's primary key.
func (w *Writer) refuseTaken(v version) error {
	if w.primary == nil {
		return nil
	}
	w.stmt.txn.usage.Probed += len(v.key)
	_, taken, err := w.store.Get(w.space, v.key)
	if taken {
		return w.errDuplicate(w.stmt.env, w.primary, v.row)
	}
	return err
}

// follow does what a row's change entails.
func (w *Writer) follow(c change) error {
	if err := w.stmt.txn.checkWrites(); err != nil {
		return err
	}
	for _, x := range w.indexes {
		if err := w.maintain(x, c.old, c.next); err != nil {
			return err
		}
	}
	return w.enqueue(c)
}
