package table

import (
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/jobs/build"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/storage"
)

// IndexSpace returns where an index's keys are. Those of a primary key are the
// table's rows themselves.
func IndexSpace(x *catalog.Index) storage.Space {
	if x.Primary {
		return storage.Space(x.Table)
	}
	return storage.Space(x.ID)
}

// Covered returns, in order, the columns that a secondary index's entries hold:
// its plain keys, its included columns and the primary key.
func Covered(t *catalog.Table, x *catalog.Index) []int {
	columns := slices.Concat(t.PrimaryKey, x.Include)
	for _, k := range x.Keys {
		if k.Expr == nil {
			columns = append(columns, k.Column)
		}
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}

// SplitEntry takes a secondary index's entry apart. The row is encoded like a
// whole row of the table, in which the columns that are not [Covered] are NULL.
func SplitEntry(key, value string) (rowKey, row string) { return build.Split(key, value) }

// AppendKey appends the encoding of an index's first len(values) keys. Given all
// of a primary key, that is the row's key. Each value must be NULL, or of a type
// that has types.SameKeys with its key's.
func AppendKey(dst []byte, x *catalog.Index, values []types.Value) []byte {
	for i, v := range values {
		dst = x.Keys[i].Type.Type().AppendKey(dst, v, x.Keys[i].NullsFirst)
	}
	return dst
}

// Bound is one end of a range of values. With a NULL Value, that end is open.
type Bound struct {
	Value     types.Value
	Inclusive bool
}

// KeyRange returns the keys that start with prefix, which is from [AppendKey]
// with n values, and whose next column is between the bounds and not NULL. For a
// prefix alone, use storage.Prefix.
func KeyRange(x *catalog.Index, prefix []byte, n int, low, high Bound) storage.Range {
	typ := x.Keys[n].Type.Type()
	r := storage.Prefix(string(append(prefix, types.KeyNotNull)))
	if !low.Value.IsNull() {
		if r.Start = string(typ.AppendKey(prefix, low.Value, false)); !low.Inclusive {
			r.Start = storage.PrefixEnd(r.Start)
		}
	}
	if !high.Value.IsNull() {
		if r.End = string(typ.AppendKey(prefix, high.Value, false)); high.Inclusive {
			r.End = storage.PrefixEnd(r.End)
		}
	}
	return r
}
