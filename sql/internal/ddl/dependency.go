package ddl

import (
	"cmp"
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
)

// part is something that can be dropped: an object, or one of its columns,
// defaults or constraints, or its row type.
type part struct {
	id catalog.OID
	// column counts from 1.
	column     int
	isDefault  bool
	constraint catalog.OID
	isRowType  bool
}

// dependent is a part that cannot outlive another.
type dependent struct {
	part
	// owned marks one that goes with the other silently, even under RESTRICT.
	owned bool
}

// among reports whether any of refs is to p, an object or a column.
func (p part) among(refs []catalog.Ref) bool {
	return slices.ContainsFunc(refs, func(r catalog.Ref) bool { return r.ID == p.id && (p.column == 0 || r.Column == p.column) })
}

// in reports whether p is the table, or one of those columns of it.
func (p part) in(table catalog.OID, positions []int) bool {
	return p.id == table && (p.column == 0 || slices.Contains(positions, p.column-1))
}

// dependents returns what depends on p directly, oldest first.
func (c *change) dependents(p part) (found []dependent) {
	cat := c.env.Catalog
	o := cat.Object(p.id)
	switch {
	case p.isDefault:
		return nil
	case p.constraint != 0:
		if k := constraintByID(o, p.constraint); k.Index != 0 && k.Parent == nil {
			return []dependent{{part{id: k.Index}, true}}
		}
		return nil
	case p.isRowType:
		return c.takersOfRows(p.id)
	case resolve.Kind(o) == "schema":
		found = c.contents(p.id)
	case p.column == 0 && len(c.takersOfRows(p.id)) > 0:
		found = []dependent{{part{id: p.id, isRowType: true}, true}}
	}
	found = append(found, partsUsing(o, p)...)
	for user := range catalog.Dependents[catalog.Object](cat, p.id) {
		if user != o {
			found = append(append(found, partsUsing(user, p)...), c.objectUsing(user, p)...)
		}
	}
	slices.SortStableFunc(found, func(a, b dependent) int { return cmp.Compare(max(a.id, a.constraint), max(b.id, b.constraint)) })
	return found
}

func (c *change) contents(schema catalog.OID) (found []dependent) {
	for o := range c.env.Catalog.InSchema(schema) {
		if resolve.Kind(o) != "index" {
			found = append(found, dependent{part: part{id: o.Header().ID}})
		}
	}
	return found
}

// takersOfRows returns the functions whose signatures have a relation's row type.
func (c *change) takersOfRows(id catalog.OID) (found []dependent) {
	for f := range catalog.Dependents[*catalog.Function](c.env.Catalog, id) {
		if takesRows(f, id) {
			found = append(found, dependent{part: part{id: f.ID}})
		}
	}
	return found
}

func takesRows(f *catalog.Function, of catalog.OID) bool {
	isRow := func(ref catalog.TypeRef) bool { return ref.RowOf == of && ref.Domain == 0 }
	return isRow(f.Result) || slices.ContainsFunc(f.Params, func(p catalog.Param) bool { return isRow(p.Type) })
}

// objectUsing returns user, if it depends on p as a whole.
func (c *change) objectUsing(user catalog.Object, p part) []dependent {
	d, refs := dependent{part: part{id: user.Header().ID}}, user.Dependencies()
	switch user := user.(type) {
	case *catalog.Table:
		return nil
	case *catalog.Function:
		if p.column == 0 && takesRows(user, p.id) {
			return nil // It is reached through the row type.
		}
	case *catalog.View:
		refs = user.Query.Uses
	case *catalog.Domain:
		refs = append([]catalog.Ref{{ID: user.Type.Domain}, {ID: user.Type.RowOf}}, user.Default.Dependencies()...)
	case *catalog.Sequence:
		d.owned = true
	case *catalog.Statistics:
		d.owned = user.Table == p.id
	case *catalog.Index:
		d.owned = user.Table == p.id
		if k := c.table(user.Table).KeyConstraint(user.ID); k != nil {
			d.part = part{id: user.Table, constraint: k.ID}
		}
	}
	if p.among(refs) {
		return []dependent{d}
	}
	return nil
}

// partsUsing returns the columns, defaults and constraints of user that depend on p.
func partsUsing(user catalog.Object, p part) (found []dependent) {
	id := user.Header().ID
	for i, column := range resolve.Columns(user) {
		self := part{id: id, column: i + 1}
		hasType := p == part{id: column.Type.Domain} || p == part{id: column.Type.RowOf}
		switch {
		case hasType && resolve.Kind(user) == "view":
			found = append(found, dependent{part: part{id: id}})
		case hasType || p.among(column.Generated.Dependencies()):
			found = append(found, dependent{part: self})
		case p.among(column.Default.Dependencies()):
			self.isDefault = true
			found = append(found, dependent{part: self})
		}
	}
	for _, k := range catalog.ConstraintsOf(user) {
		owned := p.in(id, k.Columns)
		if owned || p.among(k.Check.Dependencies()) || k.Parent != nil && (p.id == k.Index || p.in(k.Parent.Table, k.Parent.Columns)) {
			found = append(found, dependent{part{id: id, constraint: k.ID}, owned})
		}
	}
	return found
}

func constraintByID(o catalog.Object, id catalog.OID) *catalog.Constraint {
	all := catalog.ConstraintsOf(o)
	return &all[slices.IndexFunc(all, func(k catalog.Constraint) bool { return k.ID == id })]
}

// describe names a part as PostgreSQL's messages about dependencies do.
func (c *change) describe(p part) string {
	o := c.env.Catalog.Object(p.id)
	switch {
	case p.constraint != 0 && resolve.Kind(o) == "type":
		return "constraint " + constraintByID(o, p.constraint).Name
	case p.constraint != 0:
		return "constraint " + constraintByID(o, p.constraint).Name + " on " + resolve.Describe(c.env, o, 0)
	case p.isRowType:
		return "type " + resolve.ShortName(c.env, o)
	case p.isDefault:
		return "default value for " + c.describe(part{id: p.id, column: p.column})
	}
	return resolve.Describe(c.env, o, p.column)
}
