package table

import (
	"github.com/dsql-local/dsql-local/jobs/build"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/attr"
	"github.com/dsql-local/dsql-local/storage"
)

// Get returns the item with an encoded key, or none.
func (tx *Txn) Get(t *Table, key string) (attr.Item, error) {
	item, _, err := tx.txn.Store.Get(t.Items, key)
	// An item from disk is a copy, and a batch keeps many.
	tx.bytesRead += len(item)
	if memory := tx.txn.Store.Budget(); tx.txn.Store.ReadsCopies() && err == nil {
		memory.Track(item, 0)
		err = memory.Check(tx.bytesRead)
	}
	if err != nil {
		return "", err
	}
	return attr.Item(item), nil
}

// Scan yields the items in a range of a table or, unless x is nil, the entries in
// a range of its index, each with the key of the item. A global index shows them
// as they were before its lag. Yield may return [ErrStop].
func (tx *Txn) Scan(t *Table, x *Index, r storage.Range, yield func(itemKey string, item attr.Item) error) error {
	from := tx.txn.Store.Snapshot()
	if x == nil {
		return scan(from, t.Items, r, func(key, item string) error { return yield(key, attr.Item(item)) })
	}
	if x.Global {
		if pin := tx.db.Lag.view(x.Entries); pin != nil {
			defer pin.Release()
			from = pin.Reader()
		}
	}
	return scan(from, x.Entries, r, func(key, value string) error {
		itemKey, projected := build.Split(key, value)
		return yield(itemKey, attr.Item(projected))
	})
}
