package table

import (
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/attr"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
	"github.com/dsql-local/dsql-local/storage"
)

// Every writer of a table changes the same few sizes. So a transaction only notes
// by how much, and the sums are made in the commit's critical section, where they
// are exact and conflict with nothing.

const collectionTag = 'c'

// growth is what a transaction adds to one size.
type growth struct {
	sizes storage.Space
	key   string
	bytes int64
}

func spaceKey(space storage.Space) string {
	return string(binary.BigEndian.AppendUint32([]byte{'s'}, uint32(space)))
}

func collectionKey(t *Table, item attr.Item) string {
	return string(t.Key.AppendPartition([]byte{collectionTag}, item))
}

func readSize(from storage.Reader, sizes storage.Space, key string) (int64, error) {
	text, ok, err := from.Get(sizes, key)
	if !ok || err != nil {
		return 0, err
	}
	return strconv.ParseInt(text, 10, 64)
}

// add makes the sum, and returns it. A size of zero is not stored.
func (g growth) add(c *storage.Commit) (int64, error) {
	size, err := readSize(c.Before(), g.sizes, g.key)
	size += g.bytes
	c.Write(g.sizes, storage.Write{Key: g.key, Value: strconv.FormatInt(size, 10), Delete: size == 0})
	return size, err
}

func (tx *Txn) findGrowth(t *Table, key string) int {
	return slices.IndexFunc(tx.growth, func(g growth) bool { return g.sizes == t.Sizes && g.key == key })
}

func (tx *Txn) grow(t *Table, key string, bytes int) {
	if i := tx.findGrowth(t, key); i >= 0 {
		tx.growth[i].bytes += int64(bytes)
	} else if bytes != 0 {
		tx.growth = append(tx.growth, growth{t.Sizes, key, int64(bytes)})
	}
}

// size returns a size as the transaction has left it so far.
func (tx *Txn) size(t *Table, key string) (int64, error) {
	size, err := readSize(tx.txn.Store.Snapshot(), t.Sizes, key)
	if i := tx.findGrowth(t, key); i >= 0 {
		size += tx.growth[i].bytes
	}
	return size, err
}

func (tx *Txn) checkRoom(t *Table, collection string, bytes int) error {
	size, err := tx.size(t, collection)
	if err == nil && bytes > 0 && size+int64(bytes) > tx.db.options.CollectionLimit {
		return fault.New(fault.CollectionFull, "Collection size exceeded.")
	}
	return err
}

func (tx *Txn) saveSizes(c *storage.Commit) error {
	for _, g := range tx.growth {
		size, err := g.add(c)
		if err != nil {
			return err
		}
		// Others have taken the room. The next try finds which write to refuse.
		if g.key[0] == collectionTag && g.bytes > 0 && size > tx.db.options.CollectionLimit {
			return catalog.DataConflict()
		}
	}
	return nil
}

// CollectionSize returns the bytes of the collection that an item's key is in.
func (tx *Txn) CollectionSize(t *Table, key attr.Item) (int64, error) {
	return tx.size(t, collectionKey(t, key))
}

// Measure returns the count and the bytes of a table's items, or of the entries
// of one of its indexes. Those of an index mean nothing until it has been filled.
func (tx *Txn) Measure(t *Table, space storage.Space) (count int, bytes int64, err error) {
	bytes, err = tx.size(t, spaceKey(space))
	return tx.txn.Store.Snapshot().Len(space), bytes, err
}
