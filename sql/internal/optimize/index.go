package optimize

import (
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/table"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// index is a valid index, with its expressions over one Scan's columns.
type index struct {
	*catalog.Index
	keys []indexKey
	// order is keys, and then the primary key's columns, by which equal entries sort.
	order     []indexKey
	predicate plan.Expr
	covering  bool
}

type indexKey struct {
	expr                plan.Expr
	nullsFirst, notNull bool
}

// indexesOf returns the indexes that a query may use: the valid ones.
func (o *optimizer) indexesOf(s *plan.Scan) []*index {
	if list, ok := o.indexes[s]; ok {
		return list
	}
	var list []*index
	for _, desc := range o.env.Catalog.Indexes(s.Table.ID) {
		if desc.Valid {
			list = append(list, o.bindIndex(s, desc))
		}
	}
	o.indexes[s] = list
	return list
}

func (o *optimizer) bindIndex(s *plan.Scan, desc *catalog.Index) *index {
	x := &index{Index: desc, predicate: o.stored(s, desc.Predicate, bind.IndexPredicate), covering: true}
	plain := func(position int, nullsFirst bool) indexKey {
		return indexKey{scanColumn(s, position), nullsFirst, s.Table.Columns[position].NotNull}
	}
	for _, k := range desc.Keys {
		if k.Expr != nil {
			x.keys = append(x.keys, indexKey{expr: bare(o.stored(s, k.Expr, bind.IndexKey)), nullsFirst: k.NullsFirst})
		} else {
			x.keys = append(x.keys, plain(k.Column, k.NullsFirst))
		}
	}
	x.order = slices.Clip(x.keys)
	if !desc.Primary {
		for _, position := range s.Table.PrimaryKey {
			x.order = append(x.order, plain(position, false))
		}
		held := table.Covered(s.Table, desc)
		for position, id := range s.Columns {
			x.covering = x.covering && (id == 0 || slices.Contains(held, position))
		}
		x.covering = x.covering && o.enabled("enable_indexonlyscan")
	}
	return x
}

// scanColumn returns a table's column as a Scan sets it. If the Scan does not,
// its ID is 0, which no condition reads.
func scanColumn(s *plan.Scan, position int) *plan.Column {
	c := &plan.Column{T: s.Table.Columns[position].Type.Type()}
	if position < len(s.Columns) {
		c.ID = s.Columns[position]
	}
	return c
}

func (o *optimizer) stored(s *plan.Scan, text *catalog.Expr, clause bind.Clause) plan.Expr {
	if text == nil {
		return nil
	}
	e := pgerr.Must(bind.Stored(o.env, text, bind.Place{Clause: clause, Table: s.Table}))
	fold := o.fold
	if clause == bind.IndexPredicate {
		fold = o.foldCondition
	}
	// A constant that cannot be folded is the index's trouble, not this query's.
	// Nor does the query need privileges on the functions in it.
	access := o.stmt.Access
	_ = pgerr.Try(func() { e = fold(e) })
	o.stmt.Access = access
	return plan.Replace(e, func(e plan.Expr) plan.Expr {
		if c, ok := e.(*plan.Column); ok {
			return scanColumn(s, int(c.ID)-1)
		}
		return nil
	})
}
