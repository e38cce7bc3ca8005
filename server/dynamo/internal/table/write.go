package table

import (
	"cmp"
	"slices"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/attr"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/capacity"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/expr"
	"github.com/dsql-local/dsql-local/storage"
)

// Change replaces the item with an encoded key. Old and New may each be none. If
// they are equal, the change only keeps others from changing the item meanwhile.
type Change struct {
	Key      string
	Old, New attr.Item
	// Update says that New was made from Old.
	Update bool
}

// entryChange is a change of an index that is not empty.
type entryChange struct {
	index         *Index
	before, after entry
}

// CheckIndexKeys refuses a new item that an index could not take.
func (t *Table) CheckIndexKeys(c Change) error {
	for i := range t.Indexes {
		if x := &t.Indexes[i]; x.State == Backfilling || x.State == Active {
			if err := x.checkKey(c); err != nil {
				return err
			}
		}
	}
	return nil
}

// Write changes an item and its entries, and returns the cost. If it refuses, it
// has changed nothing, and the transaction may go on.
func (tx *Txn) Write(t *Table, c Change) (capacity.Use, error) {
	oldSize, newSize := c.Old.Size(), c.New.Size()
	use := capacity.Use{Table: capacity.Write(max(oldSize, newSize))}
	// The item's size limit and its collection both cover the local entries.
	withLocal, collected := newSize, newSize-oldSize
	var changes []entryChange
	for i := range t.Indexes {
		x := &t.Indexes[i]
		if x.State == Deleting {
			continue
		}
		before, after := x.entry(c.Key, c.Old), x.entry(c.Key, c.New)
		if !x.Global {
			withLocal, collected = withLocal+after.size, collected+after.stored()-before.stored()
		}
		if before != after {
			changes = append(changes, entryChange{x, before, after})
			use.Indexes = append(use.Indexes, capacity.IndexUse{Name: x.Name, Global: x.Global, Units: writeUnits(before, after)})
		}
	}
	switch {
	case withLocal > attr.MaxItemSize && c.Update:
		return use, expr.TooLarge()
	case withLocal > attr.MaxItemSize:
		return use, attr.TooLarge()
	}
	var collection string
	if collected != 0 && t.HasCollections() {
		collection = collectionKey(t, cmp.Or(c.New, c.Old))
		if err := tx.checkRoom(t, collection, collected); err != nil {
			return use, err
		}
	}
	if err := tx.throttle(t, changes); err != nil {
		return use, err
	}

	if collection != "" {
		tx.grow(t, collection, collected)
	}
	tx.grow(t, spaceKey(t.Items), newSize-oldSize)
	tx.writeItem(t, c)
	if t.TTLAttribute != "" {
		tx.scheduleExpiry(t, c.Key, c.New)
	}
	for _, change := range changes {
		tx.writeEntry(t, change)
	}
	return use, nil
}

func (tx *Txn) writeItem(t *Table, c Change) {
	if !slices.Contains(tx.written, t) {
		tx.written = append(tx.written, t)
	}
	switch store := tx.txn.Store; c.New {
	case c.Old:
		store.Lock(t.Items, c.Key, storage.ForUpdate)
	case "":
		store.Delete(t.Items, c.Key, storage.KeyWrite)
	default:
		store.Put(t.Items, c.Key, string(c.New), storage.KeyWrite)
	}
}

// writeEntry writes blindly, as package build asks. The item's claim covers it.
func (tx *Txn) writeEntry(t *Table, c entryChange) {
	x := c.index
	if c.before.key != "" && c.before.key != c.after.key {
		tx.txn.Store.Delete(x.Entries, c.before.key, storage.NoIntent)
	}
	if c.after.key != "" {
		tx.txn.Store.Put(x.Entries, c.after.key, c.after.value, storage.NoIntent)
	}
	tx.grow(t, spaceKey(x.Entries), c.after.stored()-c.before.stored())
	// An index has no lag until it is active, and so has every earlier item by then.
	if x.Global && x.State == Active && !slices.Contains(tx.lagging, x.Entries) {
		tx.lagging = append(tx.lagging, x.Entries)
	}
}
