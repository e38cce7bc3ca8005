package sysview

import (
	"reflect"
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/types"
)

// finder returns the objects that can have rows with a value in some column. It returns
// false if any object can.
type finder func(env *fn.Env, value types.Value) (objects []catalog.Object, ok bool)

// keys has finders by the names of their columns.
type keys map[string]finder

// keyed declares a table in which the rows of a few objects are found without the others.
// list gives the rows of some objects, and declare, such as derived, makes a table of them all.
func keyed[Row any](declare func(func(*fn.Env) ([]Row, error)) source, list func(*fn.Env, []catalog.Object) ([]Row, error), by keys) source {
	all := declare(func(env *fn.Env) ([]Row, error) { return list(env, allObjects(env)) })
	columns := shapeOf(reflect.TypeFor[Row]())
	all.lookups = map[int]fn.Lookup{}
	for i, column := range all.columns {
		find := by[column.Name]
		if find == nil {
			continue
		}
		all.lookups[i] = func(env *fn.Env, value types.Value, yield func([]types.Value) error) error {
			objects, ok := find(env, value)
			if !ok {
				return all.scan(env, yield)
			}
			rows, err := list(env, objects)
			if err != nil {
				return err
			}
			return yieldAll(columns.convert(rows), yield)
		}
	}
	return all
}

func allObjects(env *fn.Env) (all []catalog.Object) {
	for t := range env.Registry.AllTables() {
		all = append(all, t)
	}
	return slices.AppendSeq(all, catalog.All[catalog.Object](env.Catalog))
}

// byOID finds the object with an oid.
func byOID(env *fn.Env, id types.Value) ([]catalog.Object, bool) {
	if o := resolve.Object(env, oidOf(id)); o != nil {
		return []catalog.Object{o}, true
	}
	return nil, true
}

// byDependency finds the objects that refer to the one with an oid.
func byDependency(env *fn.Env, id types.Value) ([]catalog.Object, bool) {
	return slices.Collect(catalog.Dependents[catalog.Object](env.Catalog, oidOf(id))), true
}

// orZero is for a column that holds 0 in the rows to which it does not apply.
func orZero(find finder) finder {
	return func(env *fn.Env, id types.Value) ([]catalog.Object, bool) {
		if oidOf(id) == 0 {
			return nil, false
		}
		return find(env, id)
	}
}

// indexesByTableName finds the indexes of the tables that have a name.
func indexesByTableName(env *fn.Env, name types.Value) (indexes []catalog.Object, ok bool) {
	tables, _ := byName(env, name)
	for _, t := range tables {
		for _, x := range env.Catalog.Indexes(t.Header().ID) {
			indexes = append(indexes, x)
		}
	}
	return indexes, true
}

// byName finds the objects that have a name, in any schema.
func byName(env *fn.Env, name types.Value) (objects []catalog.Object, ok bool) {
	for t := range env.Registry.AllTables() {
		if t.Name == name.Str() {
			objects = append(objects, t)
		}
	}
	for schema := range env.Catalog.InSchema(0) { // It holds the schemas and the roles.
		objects = slices.AppendSeq(objects, catalog.Named[catalog.Object](env.Catalog, schema.Header().ID, name.Str()))
	}
	return objects, true
}
