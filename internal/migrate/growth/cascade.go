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
			for _, r := range changes[0].referrers(cat) {
				if seen[r.Key.ID] {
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

// referrers returns the keys that refer to what changes.
func (c change) referrers(cat *catalog.Catalog) (found []Referrer) {
	isChanged := func(column int) bool { return c.columns == nil || slices.Contains(c.columns, column) }
	// A table's key to itself does not make it one of its dependents.
	for _, child := range slices.AppendSeq([]*catalog.Table{c.table}, catalog.Dependents[*catalog.Table](cat, c.table.ID)) {
		for _, k := range child.Constraints {
			if k.Parent != nil && k.Parent.Table == c.table.ID && slices.ContainsFunc(k.Parent.Columns, isChanged) {
				found = append(found, Referrer{Child: child, Key: k})
			}
		}
	}
	return found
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
	return change{r.Child, r.Key.Columns}, action != catalog.NoAction && action != catalog.Restrict
}

// isOneToOne reports whether the key's columns hold a unique key of its table.
func (r Referrer) isOneToOne(cat *catalog.Catalog) bool {
	isOutside := func(key catalog.IndexKey) bool { return key.Expr != nil || !slices.Contains(r.Key.Columns, key.Column) }
	return slices.ContainsFunc(cat.Indexes(r.Child.ID), func(x *catalog.Index) bool {
		return x.Unique && x.Predicate == nil && !slices.ContainsFunc(x.Keys, isOutside)
	})
}
