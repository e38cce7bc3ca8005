package table

import (
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/jobs/build"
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
