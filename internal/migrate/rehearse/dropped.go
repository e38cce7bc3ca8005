package rehearse

import (
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/migrate/finding"
	"github.com/dsql-local/dsql-local/internal/migrate/rewrite"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/jobs"
)

// droppedIndex is an index that a statement has dropped, with its name as it was.
type droppedIndex struct {
	*catalog.Index
	name string
	by   *step
	// loosenedIn is the number of the deploy that has dropped it, if that has left a like unique key in force.
	loosenedIn int
}

// checkReplacements looks for an index that is dropped before its replacement is
// valid, whichever of the two statements comes first.
func (r *rehearsal) checkReplacements(s *step, changes []change) {
	for _, c := range changes {
		if old, isIndex := c.before.(*catalog.Index); isIndex && c.after == nil && r.schema.catalog.Object(old.Table) != nil {
			r.checkDropped(droppedIndex{Index: old, name: r.name(old), by: s})
		}
		if x, isIndex := c.after.(*catalog.Index); isIndex && c.before == nil && x.Unique && s.fidelity != rewrite.Manual {
			r.checkCreated(s, x)
		}
	}
}

// keepsColumnsOf tells an index that is dropped by name from one that goes with a column.
func (r *rehearsal) keepsColumnsOf(x *catalog.Index) bool {
	table := catalog.Get[*catalog.Table](r.schema.catalog, x.Table)
	return !slices.ContainsFunc(keyColumns(x), func(position int) bool { return table.Columns[position].Dropped })
}

func (r *rehearsal) checkDropped(old droppedIndex) {
	if build := r.jobs.byObject[old.ID]; !old.Valid && (build == nil || build.status == jobs.StatusFailed) {
		return // it has never served
	}
	var unfinished *catalog.Index
	for _, x := range r.schema.catalog.Indexes(old.Table) {
		switch {
		case !r.mayReplace(x, old.Index):
		case x.Valid && r.takesOver(x, old.Index):
			return
		case x.Valid && x.Unique && !x.Primary:
			old.loosenedIn = r.deploy.number
		case !x.Valid && r.isNewer(x, old) && (unfinished == nil || x.Unique):
			unfinished = x
		}
	}
	if unfinished == nil {
		if old.Unique {
			r.unguarded[old.Table] = append(r.unguarded[old.Table], old)
			r.checkGoesWithIncluded(old)
		}
		return
	}
	found := Finding{
		Code:    IndexDroppedEarly,
		Message: fmt.Sprintf("index %s is dropped while its replacement, %s, is not valid", old.name, r.name(unfinished)),
		Hint:    r.waitHint("Move the DROP to a later deploy, which starts once the new index is valid."),
	}
	if !r.jobs.byObject[unfinished.ID].open() {
		found.Hint = "The new index has failed to build. Drop the old one only once the new one is valid."
	}
	switch {
	case old.Unique && unfinished.Unique:
		found.Level, found.Message = finding.Error, "unique "+found.Message+": meanwhile duplicates can get in"
	case old.Unique:
		found.Level, found.Message = finding.Error, "unique "+found.Message+", nor unique: duplicates can get in"
	}
	r.add(old.by.place, found)
}

// checkGoesWithIncluded reports a unique index that is lost with a column which it only carried along.
func (r *rehearsal) checkGoesWithIncluded(old droppedIndex) {
	table := catalog.Get[*catalog.Table](r.schema.catalog, old.Table)
	if !r.keepsColumnsOf(old.Index) || !slices.ContainsFunc(old.Include, func(position int) bool { return table.Columns[position].Dropped }) {
		return
	}
	r.add(old.by.place, Finding{
		Code: IndexDroppedEarly, Level: finding.Error,
		Message: fmt.Sprintf("unique index %s is dropped with a column of its INCLUDE list, and nothing replaces it: duplicates can get in", old.name),
		Hint:    "Create a unique index without that column first. Drop the column in a later deploy, which starts once the new index is valid.",
	})
}

// checkCreated takes a new unique index, which comes too late if it replaces one that is gone.
func (r *rehearsal) checkCreated(s *step, x *catalog.Index) {
	var remaining []droppedIndex
	for _, old := range r.unguarded[x.Table] {
		if old.loosenedIn != 0 && old.loosenedIn != r.deploy.number {
			continue // The wider key has been its replacement.
		}
		if !r.mayReplace(x, old.Index) && (x.Name != old.Name || !r.keepsColumnsOf(old.Index)) {
			remaining = append(remaining, old)
			continue
		}
		r.add(old.by.place, Finding{
			Code: IndexDroppedEarly, Level: finding.Error,
			Message: fmt.Sprintf("unique index %s is dropped before its replacement, %s, is created at %s: until that is built, duplicates can get in",
				old.name, r.name(x), s.place),
			Hint: "Create the new index first, under a name of its own. Move the DROP to a later deploy, which starts once the new index is valid.",
		})
	}
	r.unguarded[x.Table] = remaining
}

// takesOver reports whether a valid index does the work of one that it resembles.
// One from before the migration does so only for a unique key that implies the old.
func (r *rehearsal) takesOver(x, old *catalog.Index) bool {
	if old.Unique && !x.Unique {
		return false
	}
	return r.jobs.byObject[x.ID] != nil || old.Unique && implies(x, old)
}

// implies reports whether any two rows that one unique index refuses are refused by x too.
// That holds if each of x's keys is one of the old index's, or follows from its plain columns.
func implies(x, old *catalog.Index) bool {
	var plain []int
	var expressions []string
	for _, key := range old.Keys {
		if key.Expr == nil {
			plain = append(plain, key.Column)
		} else {
			expressions = append(expressions, key.Expr.SQL)
		}
	}
	isOther := func(key catalog.IndexKey) bool {
		return !isSubset(columnsOfKey(x.Table, key), plain) && (key.Expr == nil || !slices.Contains(expressions, key.Expr.SQL))
	}
	coversRows := x.Predicate == nil || predicateOf(x) == predicateOf(old)
	return coversRows && (x.NullsNotDistinct || !old.NullsNotDistinct) && !slices.ContainsFunc(x.Keys, isOther)
}

// isNewer reports whether the migration has begun an index after the one that it
// drops. That one may be invalid only because its build is held.
func (r *rehearsal) isNewer(x *catalog.Index, old droppedIndex) bool {
	build, oldBuild := r.jobs.byObject[x.ID], r.jobs.byObject[old.ID]
	if build == nil || oldBuild == nil {
		return build != nil
	}
	wereDeployedTogether := build.by.file == oldBuild.by.file && build.by.file != old.by.file
	return oldBuild.by.order < build.by.order && (old.Valid || !wereDeployedTogether)
}

// mayReplace reports whether an index resembles a dropped one. A unique key may
// also have moved to new columns, which were filled from the old.
func (r *rehearsal) mayReplace(x, old *catalog.Index) bool {
	columns := keyColumns(x)
	if r.keepsColumnsOf(old) && resembles(columns, keyColumns(old)) {
		return true
	}
	if x.Unique && old.Unique && isSubset(columns, keyColumns(old)) {
		return true // it is what is left of a key that has lost a column
	}
	var origins []int
	table := catalog.Get[*catalog.Table](r.schema.catalog, x.Table)
	for _, position := range columns {
		if from := r.filledFrom[tableColumn{x.Table, position}]; from != nil {
			origins = append(origins, from...)
		} else if generated := table.Columns[position].Generated; generated != nil {
			origins = append(origins, columnsOfKey(x.Table, catalog.IndexKey{Expr: generated})...)
		} else {
			origins = append(origins, position)
		}
	}
	return x.Unique && old.Unique && !slices.Equal(origins, columns) && resembles(origins, keyColumns(old))
}

// tableColumn is a table's oid and a column's position.
type tableColumn struct {
	table    catalog.OID
	position int
}

// noteFilledColumns records the columns that an UPDATE sets from others of their table.
func (r *rehearsal) noteFilledColumns(s *step) {
	if !s.is("UPDATE") {
		return
	}
	update := s.tree().GetUpdateStmt()
	table := r.table(s, update.GetRelation())
	if table == nil {
		return
	}
	for _, assignment := range update.TargetList {
		filled := tableColumn{table.ID, catalog.FindColumn(table.Columns, assignment.GetResTarget().Name)}
		for _, ref := range parse.Find[*pg.ColumnRef](assignedValue(assignment)) {
			_, name := parse.ColumnOf(ref)
			if from := catalog.FindColumn(table.Columns, name); from >= 0 && from != filled.position {
				r.filledFrom[filled] = append(r.filledFrom[filled], from)
			}
		}
	}
}

// resembles compares two keys: one has all the columns of the other, or both end in
// the same. A first column in common, such as a tenant's, says little.
func resembles(x, y []int) bool {
	return isSubset(x, y) || isSubset(y, x) || x[len(x)-1] == y[len(y)-1]
}

// keyColumns returns the positions of the columns that an index's keys read.
func keyColumns(x *catalog.Index) (positions []int) {
	for _, key := range x.Keys {
		positions = append(positions, columnsOfKey(x.Table, key)...)
	}
	return positions
}

func columnsOfKey(table catalog.OID, key catalog.IndexKey) (positions []int) {
	if key.Expr == nil {
		return []int{key.Column}
	}
	for _, use := range key.Expr.Uses {
		if use.ID == table && use.Column > 0 {
			positions = append(positions, use.Column-1)
		}
	}
	return positions
}

func isSubset[T comparable](some, all []T) bool {
	return !slices.ContainsFunc(some, func(item T) bool { return !slices.Contains(all, item) })
}
