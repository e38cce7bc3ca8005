package sysview

import (
	"cmp"
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/types"
)

func registerDependencies(r *fn.Registry) {
	addCatalog(r, 2608, "pg_depend", derived(dependRows))
	addCatalog(r, 1214, "pg_shdepend", derived(sharedDependRows))
}

// address is an object's catalog, its oid, and a column's number or 0.
type address struct {
	Classid, Objid oid
	Objsubid       int32
}

func addressOf(o catalog.Object, column int) address {
	return address{classOf(o), o.Header().ID, int32(column)}
}

type pgDepend struct {
	address
	Refclassid, Refobjid oid
	Refobjsubid          int32
	Deptype              char
}

// The letters of pg_depend.deptype. Dropping an object takes its automatic
// dependents with it, and its internal ones cannot be dropped alone.
const (
	normal      char = "n"
	automatic   char = "a"
	internal    char = "i"
	inExtension char = "e"
)

// dependencies collects the rows of pg_depend.
type dependencies struct {
	cat  *catalog.Catalog
	rows []pgDepend
	seen map[pgDepend]bool
}

func dependRows(env *fn.Env) ([]pgDepend, error) {
	d := &dependencies{cat: env.Catalog, seen: map[pgDepend]bool{}}
	for o := range catalog.All[catalog.Object](env.Catalog) {
		d.addObject(o)
	}
	for c := range constraints(env.Catalog) {
		d.addConstraint(c)
	}
	for _, member := range extensionMembers(env) {
		d.link(member, address{pgExtensionID, extensionID, 0}, inExtension)
	}
	return d.rows, nil
}

func (d *dependencies) link(from, on address, kind char) {
	if row := (pgDepend{from, on.Classid, on.Objid, on.Objsubid, kind}); !d.seen[row] {
		d.rows, d.seen[row] = append(d.rows, row), true
	}
}

func (d *dependencies) add(from address, kind char, refs ...catalog.Ref) {
	for _, ref := range refs {
		if o := d.cat.Object(ref.ID); o != nil {
			d.link(from, addressOf(o, ref.Column), kind)
		}
	}
}

func (d *dependencies) addColumns(from address, kind char, table oid, positions []int) {
	for _, p := range positions {
		d.add(from, kind, catalog.Ref{ID: table, Column: p + 1})
	}
}

// narrowest drops the references to whole relations whose columns are listed too.
func narrowest(refs []catalog.Ref) []catalog.Ref {
	return slices.DeleteFunc(slices.Clone(refs), func(whole catalog.Ref) bool {
		return whole.Column == 0 && slices.ContainsFunc(refs, func(r catalog.Ref) bool { return r.ID == whole.ID && r.Column != 0 })
	})
}

// addOnTable adds references of which those to one table are automatic.
func (d *dependencies) addOnTable(from address, table oid, refs []catalog.Ref) {
	for _, ref := range narrowest(refs) {
		d.add(from, choose(ref.ID == table, automatic, normal), ref)
	}
}

func (d *dependencies) addObject(o catalog.Object) {
	self := addressOf(o, 0)
	if kindOf(o) != kindIndex {
		d.add(self, normal, catalog.Ref{ID: o.Header().Schema})
	}
	switch o := o.(type) {
	case *catalog.Table:
		d.addRelation(o, o.RowType)
	case *catalog.View:
		d.addRelation(o, o.RowType)
		rule := address{pgRewriteID, partID(o.ID, 0), 0}
		d.link(rule, self, internal)
		d.add(rule, normal, narrowest(o.Query.Uses)...)
	case *catalog.Index:
		if tableOf(d.cat, o).KeyConstraint(o.ID) == nil {
			d.addOnTable(self, o.Table, o.Dependencies())
		}
	case *catalog.Statistics:
		d.addOnTable(self, o.Table, o.Dependencies())
	case *catalog.Sequence:
		d.add(self, choose(isIdentity(d.cat, o), internal, automatic), o.OwnedBy)
	case *catalog.Domain:
		d.addArrayType(o.ID)
		d.add(self, normal, narrowest(o.Dependencies())...)
	default:
		d.add(self, normal, narrowest(o.Dependencies())...)
	}
}

func (d *dependencies) addArrayType(element oid) {
	d.link(address{pgTypeID, resolve.ArrayTypeID(element), 0}, address{pgTypeID, element, 0}, internal)
}

func (d *dependencies) addRelation(o catalog.Object, rowType oid) {
	d.link(address{pgTypeID, rowType, 0}, addressOf(o, 0), internal)
	d.addArrayType(rowType)
	for number, c := range liveColumns(o) {
		d.add(addressOf(o, number), normal, catalog.Ref{ID: c.Type.Domain})
		if e := cmp.Or(c.Generated, c.Default); e != nil {
			from := address{pgAttrdefID, partID(o.Header().ID, number), 0}
			d.link(from, addressOf(o, number), choose(c.Generated != nil, internal, automatic))
			d.add(from, normal, narrowest(e.Uses)...)
		}
	}
}

func (d *dependencies) addConstraint(c constraint) {
	self, holder := address{pgConstraintID, c.ID, 0}, c.holder().Header().ID
	d.addColumns(self, automatic, holder, c.Columns)
	if len(c.Columns) == 0 {
		d.add(self, automatic, catalog.Ref{ID: holder})
	}
	switch c.Kind {
	case catalog.Check:
		d.add(self, normal, narrowest(c.Check.Uses)...)
	case catalog.ForeignKey:
		d.addColumns(self, normal, c.Parent.Table, c.Parent.Columns)
		d.add(self, normal, catalog.Ref{ID: c.Index})
	default:
		d.link(address{pgClassID, c.Index, 0}, self, internal)
	}
}

type pgShdepend struct {
	Dbid oid
	address
	Refclassid, Refobjid oid
	Deptype              char
}

// sharedDependRows ties objects to the roles that own them or hold privileges on them.
func sharedDependRows(env *fn.Env) (rows []pgShdepend, _ error) {
	db, err := findDatabase(env, types.NewString(string(databaseName(env))), true)
	if err != nil {
		return nil, err
	}
	add := func(at address, owner oid, grants []catalog.Grant) {
		first := len(rows)
		rows = append(rows, pgShdepend{db.ID, at, pgAuthidID, owner, "o"})
		for _, g := range grants {
			at.Objsubid = int32(g.Column)
			for _, role := range []oid{g.Grantee, g.Grantor} {
				row := pgShdepend{db.ID, at, pgAuthidID, role, "a"}
				if role != 0 && role != owner && !slices.Contains(rows[first:], row) {
					rows = append(rows, row)
				}
			}
		}
	}
	for o := range catalog.All[catalog.Object](env.Catalog) {
		if role, ok := o.(*catalog.Role); ok {
			for _, d := range role.Defaults {
				add(address{pgDefaultACLID, d.ID, 0}, role.ID, d.Grants)
			}
		} else if m := o.Header(); m.Owner > catalog.SuperuserID && kindOf(o) != kindIndex {
			add(addressOf(o, 0), m.Owner, m.Grants)
		}
	}
	return rows, nil
}
