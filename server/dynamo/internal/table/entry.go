package table

import (
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/dsql-local/dsql-local/jobs/build"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/attr"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/capacity"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
)

// entryOverhead is what an entry adds to sizes, but not to capacity.
const entryOverhead = 100

// derive fills in what an index's descriptor implies.
func (x *Index) derive(t *Table) {
	x.keyNames = slices.Compact(slices.Sorted(slices.Values(append(t.Key.Names(), x.Key.Names()...))))
	x.projected = slices.Concat(x.keyNames, x.Include)
}

// KeyNames returns the attributes that identify an entry: those of the index's
// key and the table's.
func (x *Index) KeyNames() []string { return x.keyNames }

// Projects reports whether entries have an attribute.
func (x *Index) Projects(name string) bool {
	return x.Projection == All || slices.Contains(x.projected, name)
}

func (x *Index) project(item attr.Item) attr.Item {
	if x.Projection == All {
		return item
	}
	return item.Only(x.projected)
}

// appendKey appends the Key of an entry. The hash in it keeps equal index keys
// out of the table's order, which DynamoDB does not keep either.
func (x *Index) appendKey(dst []byte, itemKey string, item attr.Item) []byte {
	return binary.BigEndian.AppendUint32(x.Key.append(dst, item), crc32.ChecksumIEEE([]byte(itemKey)))
}

// EntryKey returns where the entry of an item with sound keys is stored.
func (x *Index) EntryKey(itemKey string, item attr.Item) string {
	return string(append(x.appendKey(nil, itemKey, item), itemKey...))
}

// entry is an item's entry as it is stored, with the size of its attributes. The
// zero entry stands for none.
type entry struct {
	key, value string
	size       int
}

func (x *Index) entry(itemKey string, item attr.Item) entry {
	if _, f := x.Key.firstFlaw(item); f != sound {
		return entry{}
	}
	projected := x.project(item)
	e := build.Entry{Key: x.appendKey(make([]byte, 0, 64), itemKey, item), Cover: []byte(projected)}
	both, n := e.Append(make([]byte, 0, len(e.Key)+len(itemKey)+len(e.Cover)+binary.MaxVarintLen16), itemKey)
	return entry{string(both[:n]), string(both[n:]), projected.Size()}
}

// stored returns what the entry adds to the size of its index.
func (e entry) stored() int {
	if e.key == "" {
		return 0
	}
	return e.size + entryOverhead
}

// writeUnits returns the cost of replacing an entry with one that differs.
func writeUnits(before, after entry) float64 {
	if before.key != "" && after.key != "" && before.key != after.key {
		return capacity.Write(before.size) + capacity.Write(after.size)
	}
	return capacity.Write(max(before.size, after.size))
}

// checkKey refuses an item with a value that cannot be part of the index's key.
// An update may leave such a value as it is: the item is older than the index.
func (x *Index) checkKey(c Change) error {
	for i := range x.Key.Len() {
		a, limit := x.Key.at(i)
		v := c.New.Get(a.Name)
		switch f := x.Key.flawOf(i, v); {
		case f == sound || f == missing || c.Update && v == c.Old.Get(a.Name):
		case f == wrongType:
			return fault.Parameter("Type mismatch for Index Key %s Expected: %s Actual: %s IndexName: %s", a.Name, a.Type, v.Type, x.Name)
		case f == tooLong:
			return fault.Parameter("Size limit exceeded for Index Key %s Actual Size: %d bytes Max Size: %d bytes IndexName: %s", a.Name, len(v.Data), limit, x.Name)
		case c.Update:
			return fault.Invalid("One or more parameter values are not valid. The update expression attempted to update a secondary index key "+
				"to a value that is not supported. %s", emptyKey(a)).Early()
		default:
			return fault.Invalid("One or more parameter values are not valid. A value specified for a secondary index key is not supported. "+
				"%s IndexName: %s, IndexKey: %s", emptyKey(a), x.Name, a.Name).Early()
		}
	}
	return nil
}
