package growth

import (
	"iter"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
)

// Referrer is a foreign key that a write has to check, or to act on.
type Referrer struct {
	Child *catalog.Table
	Key   catalog.Constraint
	// Grows is set if the key's action can write any number of rows for one of its parent's.
	Grows bool
}

// Referrers follows a DELETE or an UPDATE of a table through the foreign keys that refer to it.
// It yields each key once, the nearest first.
func Referrers(cat *catalog.Catalog, table *catalog.Table, write *pg.Node) iter.Seq[Referrer] {
	return func(yield func(Referrer) bool) {
		if write.GetInsertStmt() != nil {
			return
		}
		first := change{table: table}
		for _, item := range write.GetUpdateStmt().GetTargetList() {
			first.columns = append(first.columns, catalog.FindColumn(table.Columns, item.GetResTarget().Name))
		}
		seen := map[catalog.OID]bool{}
		for changes := []change{first}; len(changes) > 0; changes = changes[1:] {
			for _, r := range KeysReferringTo(cat, changes[0].table) {
				if seen[r.Key.ID] || !changes[0].reaches(r.Key) {
					continue
				}
				seen[r.Key.ID] = true
				if effect, acts := r.effectOf(changes[0]); acts {
					r.Grows, changes = !r.isOneToOne(cat), append(changes, effect)
				}
				if !yield(r) {
					return
				}
			}
		}
	}
}

// change is an update of some columns of a table or, with none, a delete of its rows.
type change struct {
	table   *catalog.Table
	columns []int
}

// reaches reports whether a key refers to what changes.
func (c change) reaches(key catalog.Constraint) bool {
	return c.columns == nil || slices.ContainsFunc(key.Parent.Columns, func(column int) bool { return slices.Contains(c.columns, column) })
}

// KeysReferringTo returns the foreign keys whose parent is a table.
func KeysReferringTo(cat *catalog.Catalog, parent *catalog.Table) (keys []Referrer) {
	for child := range catalog.Dependents[*catalog.Table](cat, parent.ID) {
		for _, k := range child.Constraints {
			if k.Parent != nil && k.Parent.Table == parent.ID {
				keys = append(keys, Referrer{Child: child, Key: k})
			}
		}
	}
	return keys
}

// effectOf returns what the key does to its own table after a change of its parent.
func (r Referrer) effectOf(c change) (effect change, acts bool) {
	action := r.Key.Parent.OnUpdate
	if c.columns == nil {
		action = r.Key.Parent.OnDelete
	}
	if c.columns == nil && action == catalog.Cascade {
		return change{table: r.Child}, true
	}
	return change{r.Child, r.Key.Columns}, action.WritesRows()
}

// isOneToOne reports whether the key's columns hold a unique key of its table.
func (r Referrer) isOneToOne(cat *catalog.Catalog) bool {
	isOutside := func(key catalog.IndexKey) bool { return key.Expr != nil || !slices.Contains(r.Key.Columns, key.Column) }
	return slices.ContainsFunc(cat.Indexes(r.Child.ID), func(x *catalog.Index) bool {
		return x.Unique && x.Predicate == nil && !slices.ContainsFunc(x.Keys, isOutside)
	})
}
