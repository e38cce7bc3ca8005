package table

import (
	"context"
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/storage"
)

// scansBeforeMap is how often a transaction scans a child that has no index
// before it makes a map, which costs about as much as that many scans.
const scansBeforeMap = 3

// cancelEvery is how many rows a scan reads between looks at its context.
const cancelEvery = 4096

// These estimate what a childMap takes for each child and each parent, beyond their keys.
const childOverhead, parentOverhead = 24, 64

// childMap stands in for a missing index on a foreign key, so that changing many
// parents in one transaction is not quadratic.
type childMap struct {
	scans int
	// byParent maps a parent's key to rows that refer, or once referred, to it.
	byParent map[string][]string
	// bytes estimates the map's memory, and rows counts its keys of rows.
	bytes, rows int
}

// add notes a child row. A map that is nil or not yet filled ignores it.
func (m *childMap) add(env *fn.Env, fk *foreignKey, key string, row []types.Value) error {
	if m == nil || m.byParent == nil {
		return nil
	}
	wanted, ok, err := fk.appendWanted(env, nil, row)
	if !ok || err != nil {
		return err
	}
	keys := m.byParent[string(wanted)]
	m.byParent[string(wanted)] = append(keys, key)
	m.rows, m.bytes = m.rows+1, m.bytes+childOverhead+len(key)
	if keys == nil {
		m.bytes += parentOverhead + len(wanted)
	}
	if m.rows%cancelEvery == 0 {
		return fn.Keep(env, m, m.bytes)
	}
	return nil
}

// eachChild visits the rows that now refer to a parent row. The visitor may write.
func (w *Writer) eachChild(fk *foreignKey, parentRow []types.Value, visit func(version) error) error {
	parentKey := fk.parentKey(parentRow)
	keys, err := w.candidates(fk, parentRow, parentKey)
	if err != nil {
		return err
	}
	for _, key := range keys {
		child, found, err := w.fetch(key, nil)
		if found && err == nil {
			w.buf, found, err = fk.appendWanted(w.stmt.env, w.buf[:0], child.row)
		}
		if found && err == nil && string(w.buf) == parentKey {
			err = visit(child)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// candidates returns the keys of a parent's children, each once, and maybe others.
func (w *Writer) candidates(fk *foreignKey, parentRow []types.Value, parentKey string) ([]string, error) {
	if x := w.childSides[fk.ID].index; x != nil {
		return w.indexedChildren(fk, x, parentRow)
	}
	txn := w.stmt.txn
	m := txn.unindexed[fk.ID]
	if m == nil {
		if txn.unindexed == nil {
			txn.unindexed = map[catalog.OID]*childMap{}
		}
		m = new(childMap)
		txn.unindexed[fk.ID] = m
	}
	m.scans++
	if m.scans <= scansBeforeMap {
		return w.scanChildren(fk, parentKey)
	}
	if m.byParent == nil {
		m.byParent = map[string][]string{}
		err := w.scanRows(slices.Max(fk.Columns)+1, func(key string, row []types.Value) error { return m.add(w.stmt.env, fk, key, row) })
		if err != nil {
			return nil, err
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(m.byParent[parentKey]))), nil
}

func (w *Writer) indexedChildren(fk *foreignKey, x *index, parentRow []types.Value) (keys []string, err error) {
	w.buf = w.buf[:0]
	for _, k := range x.keys[:len(fk.Columns)] {
		v := parentRow[fk.Parent.Columns[slices.Index(fk.Columns, k.column)]]
		w.buf = k.typ.AppendKey(w.buf, v, k.nullsFirst)
	}
	err = w.store.Scan(IndexSpace(x.Index), storage.Prefix(string(w.buf)), func(key, value string) error {
		if !x.Primary {
			key, _ = SplitEntry(key, value)
		}
		keys = append(keys, key)
		return nil
	})
	return keys, err
}

func (w *Writer) scanChildren(fk *foreignKey, parentKey string) (keys []string, err error) {
	err = w.scanRows(slices.Max(fk.Columns)+1, func(key string, row []types.Value) (err error) {
		var ok bool
		w.buf, ok, err = fk.appendWanted(w.stmt.env, w.buf[:0], row)
		if ok && string(w.buf) == parentKey {
			keys = append(keys, key)
		}
		return err
	})
	return keys, err
}

// scanRows visits the first width columns of every row, in a slice that it reuses.
func (w *Writer) scanRows(width int, visit func(key string, row []types.Value) error) error {
	row, n := make([]types.Value, width), 0
	return w.store.Scan(w.space, storage.Range{}, func(key, stored string) error {
		n++
		if n%cancelEvery == 0 && w.stmt.env.Context.Err() != nil {
			return context.Cause(w.stmt.env.Context)
		}
		if err := types.DecodeRow(stored, row); err != nil {
			return err
		}
		return visit(key, row)
	})
}
