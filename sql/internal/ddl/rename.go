package ddl

import (
	"cmp"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// renamedIn returns the kind of object that a RENAME statement names first.
func renamedIn(s *pg.RenameStmt) pg.ObjectType {
	switch s.RenameType {
	case pg.ObjectType_OBJECT_COLUMN:
		return s.RelationType
	case pg.ObjectType_OBJECT_TABCONSTRAINT:
		return pg.ObjectType_OBJECT_TABLE
	case pg.ObjectType_OBJECT_DOMCONSTRAINT:
		return pg.ObjectType_OBJECT_DOMAIN
	}
	return s.RenameType
}

func (c *change) rename(s *pg.RenameStmt) error {
	if s.RenameType == pg.ObjectType_OBJECT_ROLE {
		return c.renameRole(s.Subname, s.Newname)
	}
	o, err := c.renamedObject(s)
	if o == nil || err != nil {
		return err
	}
	switch s.RenameType {
	case pg.ObjectType_OBJECT_COLUMN:
		return c.renameColumn(o, s.Subname, s.Newname)
	case pg.ObjectType_OBJECT_TABCONSTRAINT, pg.ObjectType_OBJECT_DOMCONSTRAINT:
		return c.renameConstraint(o, s.Subname, s.Newname)
	}
	if x, ok := o.(*catalog.Index); ok && c.table(x.Table).KeyConstraint(x.ID) != nil {
		return c.renameConstraint(c.table(x.Table), x.Name, s.Newname)
	}
	renamed := catalog.Clone(o)
	renamed.Header().Name = s.Newname
	if err := cmp.Or(changeable(o), c.mustOwn(o), c.mayRename(o), c.nameFree(renamed, false)); err != nil {
		return err
	}
	return c.relabel(renamed)
}

func (c *change) renamedObject(s *pg.RenameStmt) (catalog.Object, error) {
	switch kind := renamedIn(s); {
	case kind == pg.ObjectType_OBJECT_SCHEMA:
		return resolve.Schema(c.env, s.Subname)
	case kind == pg.ObjectType_OBJECT_INDEX || s.RenameType == pg.ObjectType_OBJECT_COLUMN:
		// PostgreSQL lets these forms name a relation of any kind.
		return c.alteredRelation(s.Relation, pg.ObjectType_OBJECT_TABLE, s.MissingOk)
	case s.Relation != nil:
		return c.alteredRelation(s.Relation, kind, s.MissingOk)
	default:
		return c.owned(c.object(kind, s.Object))
	}
}

// nameFree fails if o, with its new name or schema, would clash with another object.
func (c *change) nameFree(o catalog.Object, moved bool) error {
	m := o.Header()
	var err error
	switch o := o.(type) {
	case *catalog.Schema:
		return c.schemaNameFree(m.Name)
	case *catalog.Function:
		moved = true
		if resolve.Overload(c.env.Catalog, o.Schema, o) != nil {
			err = pgerr.New(pgerrcode.DuplicateFunction, "function %s(%s) already exists", m.Name, resolve.TypeNames(c.env, resolve.InputTypes(o), ", "))
		}
	case *catalog.Statistics:
		moved = true
		if statistics(c.env.Catalog, m.Schema, m.Name) {
			err = pgerr.New(pgerrcode.DuplicateObject, `statistics object "%s" already exists`, m.Name)
		}
	case *catalog.Domain:
	default:
		err = c.relationNameFree(m.Schema, m.Name)
	}
	if err == nil && isType(o) {
		err = c.typeNameFree(m.Schema, m.Name)
	}
	if err != nil && moved {
		e := pgerr.From(err)
		return pgerr.New(e.Code, `%s in schema "%s"`, e.Message, c.env.Catalog.SchemaName(o))
	}
	return err
}

func (c *change) renameColumn(o catalog.Object, from, to string) error {
	if !isType(o) {
		return resolve.UnsupportedFor(o, `cannot rename columns of relation "%s"`)
	}
	position := catalog.FindColumn(resolve.Columns(o), from)
	if position < 0 && resolve.Kind(o) == "table" && notSystemColumn(from) != nil {
		return pgerr.New(pgerrcode.FeatureNotSupported, `cannot rename system column "%s"`, from)
	}
	if position < 0 {
		return noColumn(from)
	}
	if err := columnNameFree(o, to); err != nil {
		return err
	}
	o = catalog.Clone(o)
	resolve.Columns(o)[position].Name = to
	return c.relabel(o)
}

func noConstraint(o catalog.Object, name string) error {
	if resolve.Kind(o) == "type" {
		return pgerr.New(pgerrcode.UndefinedObject, `constraint "%s" for domain %s does not exist`, name, parse.QuoteIdent(o.Header().Name))
	}
	return pgerr.New(pgerrcode.UndefinedObject, `constraint "%s" for table "%s" does not exist`, name, o.Header().Name)
}

// renameConstraint also renames the index of a key, since the two share their name.
func (c *change) renameConstraint(o catalog.Object, from, to string) error {
	renamed := catalog.Clone(o)
	k := findConstraint(renamed, from)
	if k == nil {
		return noConstraint(o, from)
	}
	k.Name = to
	changed := []catalog.Object{renamed}
	if k.Index != 0 && k.Parent == nil {
		x := catalog.Clone(c.index(k.Index))
		x.Name, changed = to, append(changed, x)
		if err := c.nameFree(x, false); err != nil {
			return err
		}
	}
	if err := constraintNameFree(o, to); err != nil {
		return err
	}
	return c.relabel(changed...)
}

func (c *change) setSchema(s *pg.AlterObjectSchemaStmt) error {
	o, err := c.movedObject(s)
	if o == nil || err != nil {
		return err
	}
	schema, err := c.creationSchema(s.Newschema)
	if err != nil || schema.ID == o.Header().Schema {
		return err
	}
	moved := append([]catalog.Object{o}, c.followers(o.Header().ID)...)
	for i := range moved {
		moved[i] = catalog.Clone(moved[i])
		moved[i].Header().Schema = schema.ID
		if err := c.nameFree(moved[i], true); err != nil {
			return err
		}
	}
	return c.relabel(moved...)
}

func (c *change) movedObject(s *pg.AlterObjectSchemaStmt) (catalog.Object, error) {
	if s.Relation == nil {
		return c.owned(c.object(s.ObjectType, s.Object))
	}
	o, err := c.alteredRelation(s.Relation, s.ObjectType, s.MissingOk)
	switch o := o.(type) {
	case *catalog.Index:
		return nil, pgerr.New(pgerrcode.WrongObjectType, `cannot change schema of index "%s"`, o.Name).WithHint("Change the schema of the table instead.")
	case *catalog.Sequence:
		if o.OwnedBy.ID != 0 {
			return nil, c.linked(o, "cannot move an owned sequence into another schema")
		}
	}
	return o, err
}
