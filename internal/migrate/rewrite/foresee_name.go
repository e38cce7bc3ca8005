package rewrite

// This file follows what is renamed, moved or dropped.

import (
	"maps"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
)

func (f *foresight) rename(rename *pg.RenameStmt) {
	to := func(old parse.Name) parse.Name { return parse.Name{Schema: old.Schema, Name: rename.Newname} }
	switch rename.RenameType {
	case pg.ObjectType_OBJECT_TABLE, pg.ObjectType_OBJECT_VIEW, pg.ObjectType_OBJECT_SEQUENCE:
		f.moveRelation(parse.NameOf(rename.Relation), to)
	case pg.ObjectType_OBJECT_TYPE:
		move(f.enums, f.path, parse.DottedName(rename.Object.GetList().GetItems()), to)
	case pg.ObjectType_OBJECT_SCHEMA:
		renameSchemaIn(f.tables, rename.Subname, rename.Newname)
		renameSchemaIn(f.views, rename.Subname, rename.Newname)
		renameSchemaIn(f.enums, rename.Subname, rename.Newname)
		renameSchemaIn(f.serials, rename.Subname, rename.Newname)
		renameSchemaIn(f.narrowSequences, rename.Subname, rename.Newname)
	case pg.ObjectType_OBJECT_COLUMN:
		if c := f.table(parse.NameOf(rename.Relation)).column(rename.Subname); c != nil {
			c.name = rename.Newname
		}
	case pg.ObjectType_OBJECT_TABCONSTRAINT:
		if t := f.table(parse.NameOf(rename.Relation)); t != nil && t.keyName == rename.Subname {
			t.keyName = rename.Newname
		}
	}
}

func (f *foresight) setSchema(alter *pg.AlterObjectSchemaStmt) {
	to := func(old parse.Name) parse.Name { return parse.Name{Schema: alter.Newschema, Name: old.Name} }
	if alter.ObjectType == pg.ObjectType_OBJECT_TYPE {
		move(f.enums, f.path, parse.DottedName(alter.Object.GetList().GetItems()), to)
	}
	if alter.Relation == nil {
		return
	}
	if t, name := lookUp(f.tables, f.path, parse.NameOf(alter.Relation)); t != nil {
		for _, c := range t.columns {
			move(f.serials, f.path, parse.Name{Schema: name.Schema, Name: c.sequence}, to)
		}
	}
	f.moveRelation(parse.NameOf(alter.Relation), to)
}

// moveRelation tries each kind, since ALTER TABLE serves them all.
func (f *foresight) moveRelation(name parse.Name, to func(parse.Name) parse.Name) {
	move(f.tables, f.path, name, to)
	move(f.views, f.path, name, to)
	move(f.serials, f.path, name, to)
	move(f.narrowSequences, f.path, name, to)
}

func move[T any](objects map[parse.Name]*T, path searchPath, name parse.Name, to func(parse.Name) parse.Name) {
	if object, old := lookUp(objects, path, name); object != nil {
		delete(objects, old)
		objects[to(old)] = object
	}
}

func renameSchemaIn[T any](objects map[parse.Name]*T, from, to string) {
	for name, object := range maps.Clone(objects) {
		if name.Schema == from {
			delete(objects, name)
			objects[parse.Name{Schema: to, Name: name.Name}] = object
		}
	}
}

func dropSchemaIn[T any](objects map[parse.Name]*T, schema string) {
	maps.DeleteFunc(objects, func(name parse.Name, _ *T) bool { return name.Schema == schema })
}

func (f *foresight) drop(drop *pg.DropStmt) {
	for _, object := range drop.Objects {
		name := parse.DottedName(object.GetList().GetItems())
		switch drop.RemoveType {
		case pg.ObjectType_OBJECT_TABLE:
			if t, whole := lookUp(f.tables, f.path, name); t != nil {
				f.forgetSerials(t.columns...)
				delete(f.tables, whole)
			}
		case pg.ObjectType_OBJECT_TYPE:
			_, whole := lookUp(f.enums, f.path, parse.DottedName(object.GetTypeName().GetNames()))
			delete(f.enums, whole)
		case pg.ObjectType_OBJECT_VIEW:
			_, whole := lookUp(f.views, f.path, name)
			delete(f.views, whole)
		case pg.ObjectType_OBJECT_SEQUENCE:
			f.keepSequence(name)
			_, whole := lookUp(f.serials, f.path, name)
			delete(f.serials, whole)
		case pg.ObjectType_OBJECT_SCHEMA:
			dropSchemaIn(f.tables, object.GetString_().GetSval())
			dropSchemaIn(f.enums, object.GetString_().GetSval())
			dropSchemaIn(f.serials, object.GetString_().GetSval())
		}
	}
}
