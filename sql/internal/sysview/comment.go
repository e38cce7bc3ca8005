package sysview

import (
	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

func registerComments(r *fn.Registry) {
	addCatalog(r, 2609, "pg_description", derived(descriptionRows))
	addCatalog(r, 2396, "pg_shdescription", derived(sharedDescriptionRows))

	addStable(r, "obj_description", fn.Args(types.Oid), types.Text, objectDescription(false))
	addStable(r, "obj_description", fn.Args(types.Oid, types.Name), types.Text, objectDescription(false))
	addStable(r, "shobj_description", fn.Args(types.Oid, types.Name), types.Text, objectDescription(true))
	addStable(r, "col_description", fn.Args(types.Oid, types.Int4), types.Text, columnDescription)
}

type pgDescription struct {
	Objoid, Classoid oid
	Objsubid         int32
	Description      string
}

func descriptionRows(env *fn.Env) (rows []pgDescription, _ error) {
	add := func(id, class oid, column int, comment string) {
		if comment != "" && class != pgAuthidID {
			rows = append(rows, pgDescription{id, class, int32(column), comment})
		}
	}
	for o := range catalog.All[catalog.Object](env.Catalog) {
		m := o.Header()
		add(m.ID, classOf(o), 0, m.Comment)
		for number, c := range liveColumns(o) {
			add(m.ID, pgClassID, number, c.Comment)
		}
	}
	for c := range constraints(env.Catalog) {
		add(c.ID, pgConstraintID, 0, c.Comment)
	}
	return rows, nil
}

type pgShdescription struct {
	Objoid, Classoid oid
	Description      string
}

func sharedDescriptionRows(env *fn.Env) (rows []pgShdescription, _ error) {
	for role := range catalog.All[*catalog.Role](env.Catalog) {
		if role.Comment != "" {
			rows = append(rows, pgShdescription{role.ID, pgAuthidID, role.Comment})
		}
	}
	return rows, nil
}

// objectDescription finds the comments of roles, which are shared among
// databases, or else those of all other objects.
func objectDescription(shared bool) fn.Eval {
	return func(c fn.Call, args []types.Value) (types.Value, error) {
		class, comment := commentOf(c.Catalog, oidOf(args[0]))
		if comment == "" || shared != (class == pgAuthidID) || len(args) > 1 && c.Registry.TableByID(class).Name != args[1].Str() {
			return types.Null, nil
		}
		return types.NewString(comment), nil
	}
}

func commentOf(cat *catalog.Catalog, id oid) (class oid, comment string) {
	if o := cat.Object(id); o != nil {
		return classOf(o), o.Header().Comment
	}
	if id >= catalog.FirstUserID {
		if c, ok := findConstraint(cat, id); ok {
			return pgConstraintID, c.Comment
		}
	}
	return 0, ""
}

func columnDescription(c fn.Call, args []types.Value) (types.Value, error) {
	o, number := c.Catalog.Object(oidOf(args[0])), int(args[1].Int())
	if number == 0 && kindOf(o) != "" {
		return textOrNull(o.Header().Comment), nil
	}
	for n, column := range liveColumns(o) {
		if n == number {
			return textOrNull(column.Comment), nil
		}
	}
	return types.Null, nil
}
