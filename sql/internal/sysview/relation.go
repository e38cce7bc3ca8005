package sysview

import (
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/internal/table"
	"github.com/dsql-local/dsql-local/sql/types"
)

func registerRelations(r *fn.Registry) {
	addCatalog(r, pgClassID, "pg_class", keyed(live, classRows, keys{"oid": byOID, "relname": byName}))
	addCatalog(r, pgNamespaceID, "pg_namespace", derived(namespaceRows))
	addCatalog(r, pgRewriteID, "pg_rewrite", derived(rewriteRows))
	addView(r, catalog.PgCatalogID, "pg_tables", keyed(derived, tableRows, keys{"tablename": byName}))
	addView(r, catalog.PgCatalogID, "pg_views", derived(viewRows))

	for _, args := range [][]*types.Type{{types.Oid}, {types.Oid, types.Bool}, {types.Oid, types.Int4}, {types.Text}, {types.Text, types.Bool}} {
		addStable(r, "pg_get_viewdef", args, types.Text, getViewDef)
	}
	addStable(r, "pg_get_ruledef", fn.Args(types.Oid), types.Text, getRuleDef)
	addStable(r, "pg_get_ruledef", fn.Args(types.Oid, types.Bool), types.Text, getRuleDef)
	addStable(r, "pg_relation_is_updatable", fn.Args(types.RegClass, types.Bool), types.Int4, relationIsUpdatable)
	addStable(r, "pg_relation_is_publishable", fn.Args(types.RegClass), types.Bool, relationIsPublishable)
	addStable(r, "pg_column_is_updatable", fn.Args(types.RegClass, types.Int2, types.Bool), types.Bool, columnIsUpdatable)
	addStable(r, "pg_relation_filenode", fn.Args(types.RegClass), types.Oid, func(c fn.Call, args []types.Value) (types.Value, error) {
		kind := kindOf(resolve.Object(c.Env, oidOf(args[0])))
		return choose(kind == "" || kind == kindView, types.Null, args[0]), nil
	})
}

// The letters of pg_class.relkind.
const (
	kindTable    char = "r"
	kindIndex    char = "i"
	kindView     char = "v"
	kindSequence char = "S"
)

// kindOf returns "" if o is no relation.
func kindOf(o catalog.Object) char {
	switch o := o.(type) {
	case *catalog.Table:
		return kindTable
	case *catalog.Index:
		return kindIndex
	case *catalog.View:
		return kindView
	case *catalog.Sequence:
		return kindSequence
	case *fn.SystemTable:
		return choose(o.IsView, kindView, kindTable)
	}
	return ""
}

// relations returns the relations of the given kinds, or all. The user's come last.
func relations(env *fn.Env, kinds ...char) []catalog.Object {
	return relationsAmong(allObjects(env), kinds...)
}

func relationsAmong(objects []catalog.Object, kinds ...char) (found []catalog.Object) {
	for _, o := range objects {
		if kind := kindOf(o); kind != "" && (kinds == nil || slices.Contains(kinds, kind)) {
			found = append(found, o)
		}
	}
	return found
}

// findRelation looks up a name as a regclass does.
func findRelation(env *fn.Env, text string) (catalog.Object, error) {
	id, err := resolve.Names(env).Lookup(types.RegClass.OID, text)
	return resolve.Object(env, id), err
}

// ownerOf knows that an index always belongs to its table's owner.
func ownerOf(cat *catalog.Catalog, o catalog.Object) oid {
	if x, ok := o.(*catalog.Index); ok {
		o = cat.Object(x.Table)
	}
	return o.Header().Owner
}

func schemaName(cat *catalog.Catalog, o catalog.Object) name { return name(cat.SchemaName(o)) }

type pgClass struct {
	OID                                                 oid
	Relname                                             name
	Relnamespace, Reltype, Reloftype, Relowner, Relam   oid
	Relfilenode, Reltablespace                          oid
	Relpages                                            int32
	Reltuples                                           float32
	Relallvisible                                       int32
	Reltoastrelid                                       oid
	Relhasindex, Relisshared                            bool
	Relpersistence, Relkind                             char
	Relnatts, Relchecks                                 int16
	Relhasrules, Relhastriggers, Relhassubclass         bool
	Relrowsecurity, Relforcerowsecurity, Relispopulated bool
	Relreplident                                        char
	Relispartition                                      bool
	Relrewrite                                          oid
	Relfrozenxid, Relminmxid                            xid
	Relacl                                              []aclItem
	Reloptions                                          []string
	Relpartbound                                        nodeTree
}

func classRows(env *fn.Env, objects []catalog.Object) ([]pgClass, error) {
	data := sessionOf(env).Snapshot()
	var rows []pgClass
	for _, o := range relationsAmong(objects) {
		row := classRow(env.Catalog, o)
		count, analyzed, err := table.AnalyzedRows(data, o.Header().ID)
		if err != nil {
			return nil, err
		}
		if analyzed {
			row.Reltuples = float32(count)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func classRow(cat *catalog.Catalog, o catalog.Object) pgClass {
	m := o.Header()
	row := pgClass{
		OID: m.ID, Relname: name(m.Name), Relnamespace: m.Schema, Relowner: ownerOf(cat, o), Relfilenode: m.ID,
		Reltuples: -1, Relpersistence: "p", Relkind: kindOf(o), Relispopulated: true, Relreplident: "n",
		Relacl: aclOf(cat, o),
	}
	switch o := o.(type) {
	case *fn.SystemTable:
		row.Relnatts, row.Relfilenode, row.Relam = int16(len(o.Columns)), 0, choose(o.IsView, 0, tableMethodID)
	case *catalog.Table:
		row.Relnatts, row.Reltype, row.Relam, row.Relreplident = int16(len(o.Columns)), o.RowType, tableMethodID, "d"
		row.Relhasindex, row.Relhastriggers = cat.Indexes(o.ID) != nil, inForeignKey(cat, o)
		for _, c := range o.Constraints {
			row.Relchecks += choose[int16](c.Kind == catalog.Check, 1, 0)
		}
	case *catalog.View:
		row.Relnatts, row.Reltype, row.Relfilenode = int16(len(o.Columns)), o.RowType, 0
		row.Relhasrules, row.Reloptions = true, o.Options()
	case *catalog.Index:
		row.Relnatts, row.Relam, row.Reltuples = int16(len(indexKeys(cat, o))), indexMethodID, 0
	case *catalog.Sequence:
		row.Relnatts, row.Relpages, row.Reltuples = int16(len(sequenceColumns)), 1, 1
	}
	return row
}

// inForeignKey reports whether t is a child or a parent. PostgreSQL gives both
// triggers, and psql looks for foreign keys only where relhastriggers is set.
func inForeignKey(cat *catalog.Catalog, t *catalog.Table) bool {
	involves := func(child *catalog.Table) bool {
		return slices.ContainsFunc(child.Constraints, func(c catalog.Constraint) bool {
			return c.Parent != nil && (child == t || c.Parent.Table == t.ID)
		})
	}
	return involves(t) || slices.ContainsFunc(slices.Collect(catalog.Dependents[*catalog.Table](cat, t.ID)), involves)
}

type pgNamespace struct {
	OID      oid
	Nspname  name
	Nspowner oid
	Nspacl   []aclItem
}

func namespaceRows(env *fn.Env) (rows []pgNamespace, _ error) {
	for s := range catalog.All[*catalog.Schema](env.Catalog) {
		rows = append(rows, pgNamespace{s.ID, name(s.Name), s.Owner, aclOf(env.Catalog, s)})
	}
	return rows, nil
}

type pgTables struct {
	Schemaname, Tablename, Tableowner, Tablespace  name
	Hasindexes, Hasrules, Hastriggers, Rowsecurity bool
}

func tableRows(env *fn.Env, objects []catalog.Object) ([]pgTables, error) {
	return lists.Map(relationsAmong(objects, kindTable), func(o catalog.Object) pgTables {
		class := classRow(env.Catalog, o)
		return pgTables{
			Schemaname: schemaName(env.Catalog, o), Tablename: class.Relname, Tableowner: roleName(env.Catalog, class.Relowner),
			Hasindexes: class.Relhasindex, Hastriggers: class.Relhastriggers,
		}
	}), nil
}

type pgViews struct {
	Schemaname, Viewname, Viewowner name
	Definition                      string
}

func viewRows(env *fn.Env) (rows []pgViews, _ error) {
	for _, o := range relations(env, kindView) {
		text, err := viewText(definitionPrinter(env, false), o)
		if err != nil {
			return nil, err
		}
		m := o.Header()
		rows = append(rows, pgViews{schemaName(env.Catalog, o), name(m.Name), roleName(env.Catalog, m.Owner), text})
	}
	return rows, nil
}

type pgRewrite struct {
	OID               oid
	Rulename          name
	EvClass           oid
	EvType, EvEnabled char
	IsInstead         bool
	EvQual, EvAction  nodeTree
}

func rewriteRows(env *fn.Env) (rows []pgRewrite, _ error) {
	for v := range catalog.All[*catalog.View](env.Catalog) {
		rows = append(rows, pgRewrite{partID(v.ID, 0), "_RETURN", v.ID, "1", "O", true, "<>", nodeTree(v.Query.SQL)})
	}
	return rows, nil
}

// relationName names a relation in a definition, where only the pretty form
// relies on the search path.
func relationName(env *fn.Env, o catalog.Object, pretty bool) string {
	if pretty {
		return resolve.ShortName(env, o)
	}
	return resolve.QualifiedName(env.Catalog, o)
}

// isUpdatable reports whether a relation takes an INSERT or an UPDATE.
func isUpdatable(env *fn.Env, o catalog.Object) bool {
	return kindOf(o) == kindTable || slices.Contains(bind.WritableColumns(env, o), true)
}

// updatableColumns returns whether each column of a relation, by its number, can be given a value.
func updatableColumns(env *fn.Env, o catalog.Object) func(number int) bool {
	writable := bind.WritableColumns(env, o)
	return func(number int) bool {
		return number > 0 && (kindOf(o) == kindTable || number <= len(writable) && writable[number-1])
	}
}

func relationIsUpdatable(c fn.Call, args []types.Value) (types.Value, error) {
	const update, insert, remove = 4, 8, 16
	o := resolve.Object(c.Env, oidOf(args[0]))
	if isUpdatable(c.Env, o) {
		return types.NewInt(update | insert | remove), nil
	}
	return types.NewInt(choose[int64](bind.WritableColumns(c.Env, o) != nil, remove, 0)), nil
}

func columnIsUpdatable(c fn.Call, args []types.Value) (types.Value, error) {
	o, number := resolve.Object(c.Env, oidOf(args[0])), int(args[1].Int())
	return types.NewBool(updatableColumns(c.Env, o)(number)), nil
}

func relationIsPublishable(c fn.Call, args []types.Value) (types.Value, error) {
	o := resolve.Object(c.Env, oidOf(args[0]))
	if kindOf(o) == "" {
		return types.Null, nil
	}
	_, ok := o.(*catalog.Table)
	return types.NewBool(ok), nil
}
