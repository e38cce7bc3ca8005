package optimize

import (
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/storage"
)

// minRows is the size up to which a table is tiny. If all of a statement's tables are,
// no plan is slow. Nothing is sampled then, and each table counts as having minRows,
// so that the plan does not hang on a test's few rows.
const minRows = 100

// origin is the table column that a column shows unchanged. The zero origin is none.
type origin struct {
	scan     *plan.Scan
	position int
}

func (o *optimizer) rowCount(table catalog.OID) int {
	n, known := o.sizes[table]
	if !known {
		n = o.Data.Len(storage.Space(table))
		o.sizes[table] = n
	}
	return n
}

// hasStatistics reports whether any table of the statement is more than tiny.
func (o *optimizer) hasStatistics() bool {
	if o.sampling == nil {
		o.sampling = new(false)
		for table := range o.tables {
			*o.sampling = o.rowCount(table) > minRows || *o.sampling
		}
	}
	return *o.sampling
}

func (o *optimizer) size(t *catalog.Table) float64 {
	if !o.hasStatistics() {
		return minRows
	}
	return float64(max(o.rowCount(t.ID), 2))
}

// sampleOf returns a table's sample, or nil if the statement goes without statistics.
func (o *optimizer) sampleOf(t *catalog.Table) *sample {
	if o.samples[t.ID] == nil && o.hasStatistics() {
		if o.samples == nil {
			o.samples = map[catalog.OID]*sample{}
		}
		o.samples[t.ID] = o.Samples.of(o.env, o.Data, t, o.rowCount(t.ID))
	}
	return o.samples[t.ID]
}

func (o *optimizer) noteColumns(s *plan.Scan) {
	o.scans++
	if !o.tables[s.Table.ID] {
		o.tables[s.Table.ID], o.sampling = true, nil
	}
	for position, id := range s.Columns {
		o.origins[id] = origin{s, position}
	}
}

// noteAlias records that a column has the value of e.
func (o *optimizer) noteAlias(id plan.ColumnID, e plan.Expr) {
	if from := o.originOf(e); from.scan != nil {
		o.origins[id] = from
	}
}

func (o *optimizer) originOf(e plan.Expr) origin {
	if c, ok := bare(e).(*plan.Column); ok {
		return o.origins[c.ID]
	}
	return origin{}
}

// sourceOf returns the Scan that all of some columns come from, if there is one, and
// their positions in order.
func (o *optimizer) sourceOf(columns plan.ColumnSet) (scan *plan.Scan, positions []int) {
	for _, id := range columns.List() {
		from := o.origins[id]
		if from.scan == nil || scan != nil && from.scan != scan {
			return nil, nil
		}
		scan, positions = from.scan, append(positions, from.position)
	}
	slices.Sort(positions)
	return scan, slices.Compact(positions)
}

// isIndexed reports whether e is the first key of an index.
func (o *optimizer) isIndexed(e plan.Expr) bool {
	from := o.originOf(e)
	return from.scan != nil && slices.ContainsFunc(o.env.Catalog.Indexes(from.scan.Table.ID), func(x *catalog.Index) bool {
		return x.Valid && x.Predicate == nil && x.Keys[0].Expr == nil && x.Keys[0].Column == from.position
	})
}

// isUnique reports whether the columns at some positions hold all keys of a unique index.
func (o *optimizer) isUnique(t *catalog.Table, positions []int) bool {
	isLeftOut := func(k catalog.IndexKey) bool { return k.Expr != nil || !slices.Contains(positions, k.Column) }
	return slices.ContainsFunc(o.env.Catalog.Indexes(t.ID), func(x *catalog.Index) bool {
		return x.Valid && x.Unique && x.Predicate == nil && !slices.ContainsFunc(x.Keys, isLeftOut)
	})
}

// spreadOf returns the spread of some columns of one Scan, and whether it is known.
func (o *optimizer) spreadOf(columns plan.ColumnSet) (spread, bool) {
	scan, positions := o.sourceOf(columns)
	if scan == nil {
		return spread{}, false
	}
	if o.isUnique(scan.Table, positions) {
		size := o.size(scan.Table)
		return spread{distinct: size, share: 1 / size}, true
	}
	if s := o.sampleOf(scan.Table); s != nil && s.knows(positions) {
		return s.spreadOf(positions), true
	}
	return spread{}, false
}

// rowBytes estimates what one row of some columns counts against the memory quota.
func (o *optimizer) rowBytes(columns plan.ColumnSet) float64 {
	const perRow, perValue = 40, 8
	bytes := float64(perRow)
	for _, id := range columns.List() {
		bytes += perValue
		if from := o.origins[id]; from.scan != nil && o.hasStatistics() {
			bytes += o.sampleOf(from.scan.Table).widths[from.position]
		}
	}
	return bytes
}
