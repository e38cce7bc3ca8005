package ddl

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// newMeta returns the header of a new object of the current user's.
func (c *change) newMeta(name resolve.Name) (catalog.Meta, error) {
	schema, err := c.creationSchema(name.Schema)
	if err != nil {
		return catalog.Meta{}, err
	}
	return catalog.Meta{ID: c.txn.NewOID(), Schema: schema.ID, Name: name.Name, Owner: c.env.User}, nil
}

func (c *change) creationSchema(name string) (*catalog.Schema, error) {
	schema, err := resolve.CreationSchema(c.env, name)
	if err == nil && (schema.Owner == catalog.SuperuserID || !c.env.Holds(schema, 0, catalog.Create)) {
		return nil, resolve.Denied(schema)
	}
	return schema, err
}

func (c *change) newDottedMeta(parts []*pg.Node) (catalog.Meta, error) {
	name, err := resolve.Dotted(c.env, parse.Strings(parts))
	if err != nil {
		return catalog.Meta{}, err
	}
	return c.newMeta(name)
}

func (c *change) newRelationMeta(rv *pg.RangeVar) (catalog.Meta, error) {
	name, err := resolve.RelationName(c.env, rv)
	if err != nil {
		return catalog.Meta{}, err
	}
	return c.newMeta(name)
}

func (c *change) relationNameFree(schema catalog.OID, name string) error {
	if c.env.Catalog.Relation(schema, name) != nil {
		return pgerr.New(pgerrcode.DuplicateTable, `relation "%s" already exists`, name)
	}
	return nil
}

// typeNameFree fails if a domain, or the row type of a table or view, has the name.
func (c *change) typeNameFree(schema catalog.OID, name string) error {
	for o := range catalog.Named[catalog.Object](c.env.Catalog, schema, name) {
		if isType(o) {
			return pgerr.New(pgerrcode.DuplicateObject, `type "%s" already exists`, name)
		}
	}
	return nil
}

func isType(o catalog.Object) bool {
	switch o.(type) {
	case *catalog.Domain, *catalog.Table, *catalog.View:
		return true
	}
	return false
}

// rowTypeNameFree is typeNameFree for a new relation.
func (c *change) rowTypeNameFree(m catalog.Meta) error {
	if err := c.typeNameFree(m.Schema, m.Name); err != nil {
		return pgerr.From(err).WithHint("A relation has an associated type of the same name, so you must use a name that doesn't conflict with any existing type.")
	}
	return nil
}

func findConstraint(o catalog.Object, name string) *catalog.Constraint {
	all := catalog.ConstraintsOf(o)
	if i := slices.IndexFunc(all, func(k catalog.Constraint) bool { return k.Name == name }); i >= 0 {
		return &all[i]
	}
	return nil
}

func constraintNameFree(o catalog.Object, name string) error {
	if findConstraint(o, name) == nil {
		return nil
	}
	if _, ok := o.(*catalog.Domain); ok {
		return pgerr.New(pgerrcode.DuplicateObject, `constraint "%s" for domain "%s" already exists`, name, o.Header().Name)
	}
	return pgerr.New(pgerrcode.DuplicateObject, `constraint "%s" for relation "%s" already exists`, name, o.Header().Name)
}

// A namespace says whether a name is taken in a schema.
type namespace func(cat *catalog.Catalog, schema catalog.OID, name string) bool

func relations(cat *catalog.Catalog, schema catalog.OID, name string) bool {
	return cat.Relation(schema, name) != nil
}

func constraints(cat *catalog.Catalog, schema catalog.OID, name string) bool {
	for o := range cat.InSchema(schema) {
		if findConstraint(o, name) != nil {
			return true
		}
	}
	return false
}

func statistics(cat *catalog.Catalog, schema catalog.OID, name string) bool {
	return catalog.Find[*catalog.Statistics](cat, schema, name) != nil
}

// generateName returns PostgreSQL's name for an unnamed object, such as
// book_title_key, with a number at the end if the namespaces need one.
func (c *change) generateName(owner *catalog.Meta, columns []string, label string, in ...namespace) string {
	return parse.UnusedName(owner.Name, strings.Join(columns, "_"), label, func(name string) bool {
		return slices.ContainsFunc(in, func(taken namespace) bool { return taken(c.env.Catalog, owner.Schema, name) })
	})
}
