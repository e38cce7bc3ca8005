package growth

import (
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
func Referrers(cat *catalog.Catalog, table *catalog.Table, write *pg.Node) []Referrer {
	if write.GetInsertStmt() != nil {
		return nil
	}
	var changed []int
	for _, item := range write.GetUpdateStmt().GetTargetList() {
		changed = append(changed, catalog.FindColumn(table.Columns, item.GetResTarget().Name))
	}
	c := &cascade{catalog: cat}
	c.follow(table, changed)
	return c.found
}

type cascade struct {
	catalog *catalog.Catalog
	found   []Referrer
}

// follow takes the columns of a table that change, or nil if its rows are deleted.
func (c *cascade) follow(parent *catalog.Table, changed []int) {
	isChanged := func(column int) bool { return changed == nil || slices.Contains(changed, column) }
	for child := range catalog.All[*catalog.Table](c.catalog) {
		for _, k := range child.Constraints {
			if k.Parent != nil && k.Parent.Table == parent.ID && slices.ContainsFunc(k.Parent.Columns, isChanged) {
				c.followKey(Referrer{Child: child, Key: k}, changed != nil)
			}
		}
	}
}

func (c *cascade) followKey(r Referrer, isUpdate bool) {
	if slices.ContainsFunc(c.found, func(other Referrer) bool { return other.Key.ID == r.Key.ID }) {
		return
	}
	action := r.Key.Parent.OnDelete
	if isUpdate {
		action = r.Key.Parent.OnUpdate
	}
	acts := action != catalog.NoAction && action != catalog.Restrict
	r.Grows = acts && !r.isOneToOne(c.catalog)
	c.found = append(c.found, r)
	if action == catalog.Cascade && !isUpdate {
		c.follow(r.Child, nil)
	} else if acts {
		c.follow(r.Child, r.Key.Columns)
	}
}

// isOneToOne reports whether the key's columns hold a unique key of its table.
func (r Referrer) isOneToOne(cat *catalog.Catalog) bool {
	isOutside := func(key catalog.IndexKey) bool { return key.Expr != nil || !slices.Contains(r.Key.Columns, key.Column) }
	return slices.ContainsFunc(cat.Indexes(r.Child.ID), func(x *catalog.Index) bool {
		return x.Unique && x.Predicate == nil && !slices.ContainsFunc(x.Keys, isOutside)
	})
}
