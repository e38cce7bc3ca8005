package exec

import (
	"slices"

	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/types"
)

// systemScan reads a system table. With a lookup, it reads only the rows that meet that.
func (c *compiler) systemScan(n *plan.SystemScan, by *plan.Lookup, next step) step {
	take := func(r *run, row []types.Value) error {
		r.tick()
		r.load(n.Columns, row)
		return next(r)
	}
	if by == nil {
		return func(r *run) error {
			return n.Table.Rows(r.env, func(row []types.Value) error { return take(r, row) })
		}
	}
	sought, lookUp, keyType := c.expr(by.Value), n.Table.Lookups[by.Column], n.Table.Columns[by.Column].Type
	return func(r *run) error {
		for _, value := range distinctValues(sought(r), by.Any, keyType) {
			r.tick()
			err := lookUp(r.env, value, func(row []types.Value) error {
				if keyType.Compare(row[by.Column], value) != 0 {
					return nil
				}
				return take(r, row)
			})
			if err != nil {
				return err
			}
		}
		return nil
	}
}

// distinctValues returns a value, or else each element of an array once, less any NULL.
func distinctValues(v types.Value, isArray bool, t *types.Type) []types.Value {
	values := []types.Value{v}
	if isArray && !v.IsNull() {
		values = v.Array().Values
	}
	values = lists.Filter(values, isNotNull)
	slices.SortFunc(values, t.Compare)
	return slices.CompactFunc(values, types.Identical)
}
