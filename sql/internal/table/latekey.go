package table

import (
	"context"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/storage"
)

// ApplyKey brings a table's rows under a primary key or unique index that this
// transaction has just put, valid, in the catalog. It is for restoring a dump:
// rows that others commit meanwhile are not covered.
func (t *Txn) ApplyKey(env *fn.Env, desc *catalog.Index) error {
	// What waits for the commit, and what is cached, knows rows by their old keys.
	if err := t.runDeferred(env, func(*foreignKey) bool { return true }); err != nil {
		return err
	}
	clear(t.unindexed)
	w, err := t.Statement(env).Open(desc.Table)
	if err != nil {
		return err
	}
	before, apply := t.Store.View(), w.rekey
	if desc.Primary {
		t.Store.DropSpace(w.space)
		for _, x := range w.indexes {
			t.Store.DropSpace(x.space)
		}
	} else {
		x := w.index(desc.ID)
		apply = func(v version) error { return w.enterUnique(x, v) }
	}
	row := make([]types.Value, len(w.desc.Columns))
	return before.Scan(w.space, storage.Range{}, func(key, stored string) error {
		if env.Context.Err() != nil {
			return context.Cause(env.Context)
		}
		if err := types.DecodeRow(stored, row); err != nil {
			return err
		}
		return apply(version{key, stored, row})
	})
}

// rekey stores a row under its primary key. Every index entry holds the row's
// key, and so is written anew.
func (w *Writer) rekey(old version) error {
	for _, position := range w.desc.PrimaryKey {
		if old.row[position].IsNull() {
			return pgerr.New(pgerrcode.NotNullViolation, `column "%s" of relation "%s" contains null values`, w.desc.Columns[position].Name, w.desc.Name)
		}
	}
	next, err := w.encode(old.row, "")
	if err != nil {
		return err
	}
	if err := w.refuseTaken(next); err != nil {
		return w.asBuildError(err, w.primary, next.row)
	}
	w.store.Put(w.space, next.key, next.stored, storage.NoIntent)
	for _, x := range w.indexes {
		// The index of a failed build keeps its duplicates, and may lack entries.
		entry, err := w.entryOf(x, &next)
		if err != nil && (x.Valid || !w.fromRow(err)) {
			return err
		}
		if entry.key != "" {
			w.store.Put(x.space, entry.key, entry.value, storage.NoIntent)
		}
	}
	return nil
}

func (w *Writer) enterUnique(x *index, v version) error {
	return w.asBuildError(w.maintain(x, nil, &v), x, v.row)
}

// asBuildError gives a duplicate the words that PostgreSQL has for a new index.
func (w *Writer) asBuildError(err error, x *index, row []types.Value) error {
	if !pgerr.Is(err, pgerrcode.UniqueViolation) {
		return err
	}
	key, err := x.show(w.stmt.env, row)
	if err != nil {
		return err
	}
	return w.about(pgerr.New(pgerrcode.UniqueViolation, `could not create unique index "%s"`, x.Name).WithDetail("Key %s is duplicated.", key), x.Name)
}
