package table

import (
	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/activity"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/storage"
)

// claimsWatched is how many of the rows that it writes in each table stand for a transaction.
const claimsWatched = 8

// AppendWrittenRows appends some of the rows that the transaction writes, or locks for update.
func (t *Txn) AppendWrittenRows(rows []activity.RowKey) []activity.RowKey {
	for space, key := range t.Store.Claims(claimsWatched) {
		if space < storage.DescriptorSpace {
			rows = append(rows, activity.RowKey{Space: uint64(space), Key: key})
		}
	}
	return rows
}

// DescribeRow names a row, or the row behind an entry of a unique index. Its key is
// empty if the table has none to show.
func (t *Txn) DescribeRow(env *fn.Env, at activity.RowKey) (row activity.Row) {
	cat, id, key := t.Catalog(), catalog.OID(at.Space), at.Key
	x := catalog.Get[*catalog.Index](cat, id)
	if x != nil {
		entry, _, _ := t.Store.Get(storage.Space(id), key) // A failed read only costs the name.
		key, _ = SplitEntry(key, entry)
		id = x.Table
	}
	b, err := t.cache.bind(env, cat, id)
	if err != nil || at.Space >= uint64(storage.DescriptorSpace) {
		return row
	}
	row.Table = activity.Name(cat, b.desc)
	for _, from := range []storage.Reader{t.Store, t.Store.Snapshot()} {
		stored, found, _ := from.Get(b.space, key)
		for _, shown := range b.allIndexes() {
			if found && (shown.Index == x || x == nil && shown.Primary) {
				values, _ := b.decode(stored)
				row.Key, _ = shown.show(env, values)
				return row
			}
		}
	}
	return row
}
