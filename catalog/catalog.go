package catalog

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/btree"
)

// Catalog is one immutable version of a database's objects. Versions share
// structure, so a change costs little however many objects there are. Two
// versions are the same exactly when their pointers are.
type Catalog struct {
	objects    *btree.BTreeG[objectEntry]
	names      *btree.BTreeG[nameEntry]
	dependents *btree.BTreeG[edge]
	// copying serialises the trees' Copy, which writes to a field of its
	// source that readers never look at.
	copying sync.Mutex
}

type objectEntry struct {
	id     OID
	object Object
}

type nameEntry struct {
	schema OID
	name   string
	id     OID
	object Object
}

// edge says that the object "from" depends on the object "on".
type edge struct{ on, from OID }

// New returns the catalog of an empty database.
func New() *Catalog {
	// Each change copies a path of each tree, so the nodes are small.
	options := btree.Options{NoLocks: true, Degree: 6}
	c := &Catalog{
		objects: btree.NewBTreeGOptions(func(a, b objectEntry) bool { return a.id < b.id }, options),
		names: btree.NewBTreeGOptions(func(a, b nameEntry) bool {
			return cmp.Or(cmp.Compare(a.schema, b.schema), strings.Compare(a.name, b.name), cmp.Compare(a.id, b.id)) < 0
		}, options),
		dependents: btree.NewBTreeGOptions(func(a, b edge) bool {
			return a.on < b.on || a.on == b.on && a.from < b.from
		}, options),
	}
	for _, role := range predefinedRoles {
		c.add(role)
	}
	c.add(&Schema{Meta{ID: PgCatalogID, Name: "pg_catalog", Owner: SuperuserID, Comment: "system catalog schema"}})
	c.add(&Schema{Meta{ID: PublicID, Name: "public", Owner: AdminID, Comment: "standard public schema"}})
	c.add(&Schema{Meta{ID: InformationSchemaID, Name: "information_schema", Owner: SuperuserID}})
	c.add(&Schema{Meta{ID: SysID, Name: "sys", Owner: SuperuserID}})
	return c
}

// With returns a version in which the objects of put are added or replaced,
// and those of drop are gone.
func (c *Catalog) With(put []Object, drop []OID) *Catalog {
	c.copying.Lock()
	next := &Catalog{objects: c.objects.Copy(), names: c.names.Copy(), dependents: c.dependents.Copy()}
	c.copying.Unlock()
	for _, o := range put {
		next.remove(o.Header().ID)
		next.add(o)
	}
	for _, id := range drop {
		next.remove(id)
	}
	return next
}

func (c *Catalog) add(o Object) {
	m := o.Header()
	c.objects.Set(objectEntry{m.ID, o})
	c.names.Set(nameEntry{m.Schema, m.Name, m.ID, o})
	for _, ref := range edgesOf(o) {
		c.dependents.Set(edge{ref.ID, m.ID})
	}
}

// edgesOf returns the oids under which Dependents finds an object.
func edgesOf(o Object) []Ref {
	refs := slices.Clip(o.Dependencies())
	for _, k := range ConstraintsOf(o) {
		refs = append(refs, Ref{ID: k.ID})
	}
	return refs
}

func (c *Catalog) remove(id OID) {
	old, ok := c.objects.Delete(objectEntry{id: id})
	if !ok {
		return
	}
	m := old.object.Header()
	c.names.Delete(nameEntry{schema: m.Schema, name: m.Name, id: id})
	for _, ref := range edgesOf(old.object) {
		c.dependents.Delete(edge{ref.ID, id})
	}
}

// Object returns the object with that oid, or nil.
func (c *Catalog) Object(id OID) Object {
	entry, _ := c.objects.Get(objectEntry{id: id})
	return entry.object
}

// Get returns the object with that oid if it is a T, such as *Table, or else nil.
func Get[T Object](c *Catalog, id OID) T {
	o, _ := c.Object(id).(T)
	return o
}

// All yields the objects that are a T, in the order of their oids.
func All[T Object](c *Catalog) iter.Seq[T] {
	return func(yield func(T) bool) {
		c.objects.Scan(func(e objectEntry) bool {
			o, ok := e.object.(T)
			return !ok || yield(o)
		})
	}
}

// Named yields the objects of a schema that are a T and have that name.
// Schemas and roles are in schema 0. Only functions can share a name.
func Named[T Object](c *Catalog, schema OID, name string) iter.Seq[T] {
	return func(yield func(T) bool) {
		c.names.Ascend(nameEntry{schema: schema, name: name}, func(e nameEntry) bool {
			o, ok := e.object.(T)
			return e.schema == schema && e.name == name && (!ok || yield(o))
		})
	}
}

// Find returns the first object that Named yields, or nil.
func Find[T Object](c *Catalog, schema OID, name string) (none T) {
	for o := range Named[T](c, schema, name) {
		return o
	}
	return none
}

// Relation returns the table, index, view or sequence with that name, or nil.
// These share one namespace.
func (c *Catalog) Relation(schema OID, name string) Object {
	for o := range Named[Object](c, schema, name) {
		switch o.(type) {
		case *Table, *Index, *View, *Sequence:
			return o
		}
	}
	return nil
}

// InSchema yields the objects of a schema, in the order of their names.
func (c *Catalog) InSchema(schema OID) iter.Seq[Object] {
	return func(yield func(Object) bool) {
		c.names.Ascend(nameEntry{schema: schema}, func(e nameEntry) bool {
			return e.schema == schema && yield(e.object)
		})
	}
}

// Dependents yields the objects that are a T and refer to id or to one of its
// columns, in the order of their oids. A table may be its own dependent. For a
// constraint's oid it yields the table or domain that holds it.
func Dependents[T Object](c *Catalog, id OID) iter.Seq[T] {
	return func(yield func(T) bool) {
		c.dependents.Ascend(edge{on: id}, func(e edge) bool {
			if e.on != id {
				return false
			}
			o, ok := c.Object(e.from).(T)
			return !ok || yield(o)
		})
	}
}

// Indexes returns a table's indexes, valid or not, its primary key's included.
func (c *Catalog) Indexes(table OID) (indexes []*Index) {
	for x := range Dependents[*Index](c, table) {
		if x.Table == table {
			indexes = append(indexes, x)
		}
	}
	return indexes
}

// SchemaName returns the name of the schema that holds o, or "" if none does.
func (c *Catalog) SchemaName(o Object) string {
	if s := Get[*Schema](c, o.Header().Schema); s != nil {
		return s.Name
	}
	if o.Header().Schema == EmulatorID {
		return EmulatorName
	}
	return ""
}
