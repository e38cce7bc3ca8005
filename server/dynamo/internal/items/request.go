// Package items has the operations that read and write items: singly, in batches,
// in transactions, and by the page.
package items

import (
	"github.com/dsql-local/dsql-local/server/dynamo/internal/capacity"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/check"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/expr"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
	"github.com/dsql-local/dsql-local/server/dynamo/internal/table"
)

// readReports is what any request may ask to be told.
type readReports struct{ ReturnConsumedCapacity capacity.Detail }

func (p readReports) checkReports(r *check.Request) {
	r.Enum("returnConsumedCapacity", string(p.ReturnConsumedCapacity), "INDEXES", "TOTAL", "NONE")
}

// writeReports is what a request that writes may ask to be told.
type writeReports struct {
	readReports
	ReturnItemCollectionMetrics string
}

func (p writeReports) checkReports(r *check.Request) {
	p.readReports.checkReports(r)
	r.Enum("returnItemCollectionMetrics", p.ReturnItemCollectionMetrics, "SIZE", "NONE")
}

func find(tx *table.Txn, nameOrARN string) (*table.Table, error) {
	t, err := tx.Table(check.TableName(nameOrARN))
	if t == nil && err == nil {
		err = fault.New(fault.NotFound, "Requested resource not found")
	}
	return t, err
}

// checkScalarKeys refuses a path that leads inside an attribute of any key.
func checkScalarKeys(t *table.Table, paths []expr.Path) error {
	const message = "Key attributes must be scalars; list random access '[]' and map lookup '.' are not allowed: %s: %s"
	for _, path := range paths {
		switch name := path.Attribute(); {
		case !path.Nested():
		case t.Key.Has(name):
			return fault.Invalid(message, "Key", name).Early()
		case t.Find(func(x *table.Index) bool { return x.State != table.Deleting && x.Key.Has(name) }) != nil:
			return fault.Invalid(message, "IndexKey", name).Early()
		}
	}
	return nil
}

// identity tells the items of one request apart.
type identity struct{ table, key string }

// seen is the items that a request has named so far.
type seen map[identity]bool

// again notes an item, and reports whether it had been noted before.
func (s seen) again(tableName, key string) bool {
	id := identity{tableName, key}
	was := s[id]
	s[id] = true
	return was
}
