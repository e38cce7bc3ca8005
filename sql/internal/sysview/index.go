package sysview

import (
	"maps"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/deparse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/pgcatalog"
	"github.com/dsql-local/dsql-local/sql/types"
)

// DSQL's access methods, under the oids of PostgreSQL's heap and btree.
const (
	tableMethodID oid = 2
	indexMethodID oid = 403

	tableHandlerID regproc = 3
	indexHandlerID regproc = 330

	indexMethod = "btree_index"
)

func registerIndexes(r *fn.Registry) {
	addCatalog(r, 2610, "pg_index", keyed(derived, indexRows, keys{"indexrelid": byOID, "indrelid": byDependency}))
	addView(r, catalog.PgCatalogID, "pg_indexes", keyed(derived, indexesRows, keys{"tablename": indexesByTableName, "indexname": byName}))
	addCatalog(r, 2601, "pg_am", fixed(pgAm{tableMethodID, "btree_table", tableHandlerID, "t"}, pgAm{indexMethodID, indexMethod, indexHandlerID, "i"}))

	addStable(r, "pg_get_indexdef", fn.Args(types.Oid), types.Text, getIndexDef)
	addStable(r, "pg_get_indexdef", fn.Args(types.Oid, types.Int4, types.Bool), types.Text, getIndexDef)
	addStable(r, "pg_index_column_has_property", fn.Args(types.RegClass, types.Int4, types.Text), types.Bool, indexColumnHasProperty)
	addStable(r, "pg_index_has_property", fn.Args(types.RegClass, types.Text), types.Bool, func(c fn.Call, args []types.Value) (types.Value, error) {
		exists := catalog.Get[*catalog.Index](c.Catalog, oidOf(args[0])) != nil
		return property(choose(exists, indexProperties, nil), args[1]), nil
	})
	addStable(r, "pg_indexam_has_property", fn.Args(types.Oid, types.Text), types.Bool, func(_ fn.Call, args []types.Value) (types.Value, error) {
		return property(choose(oidOf(args[0]) == indexMethodID, methodProperties, nil), args[1]), nil
	})
}

// The properties of an index and of its method are those of PostgreSQL's btree.
var (
	indexProperties  = map[string]bool{"clusterable": true, "index_scan": true, "bitmap_scan": true, "backward_scan": true}
	methodProperties = map[string]bool{"can_order": true, "can_unique": true, "can_multi_col": true, "can_exclude": true, "can_include": true}
)

// property returns NULL for a name that is not among the properties.
func property(properties map[string]bool, name types.Value) types.Value {
	has, known := properties[strings.ToLower(name.Str())]
	return choose(known, types.NewBool(has), types.Null)
}

type pgAm struct {
	OID       oid
	Amname    name
	Amhandler regproc
	Amtype    char
}

func tableOf(cat *catalog.Catalog, x *catalog.Index) *catalog.Table {
	return catalog.Get[*catalog.Table](cat, x.Table)
}

// included returns the columns that an index holds besides its keys. The
// primary key's index is the table, so it holds all the others.
func included(t *catalog.Table, x *catalog.Index) (positions []int) {
	if !x.Primary {
		return x.Include
	}
	for number := range liveColumns(t) {
		if !slices.Contains(t.PrimaryKey, number-1) {
			positions = append(positions, number-1)
		}
	}
	return positions
}

// indexKeys returns an index's keys, and then its included columns as if they were keys.
func indexKeys(cat *catalog.Catalog, x *catalog.Index) []catalog.IndexKey {
	t := tableOf(cat, x)
	return slices.Concat(x.Keys, lists.Map(included(t, x), func(p int) catalog.IndexKey {
		return catalog.IndexKey{Column: p, Type: t.Columns[p].Type}
	}))
}

// indexColumns returns the attributes of an index.
func indexColumns(cat *catalog.Catalog, x *catalog.Index) (columns []catalog.Column) {
	t, keys := tableOf(cat, x), indexKeys(cat, x)
	names := parse.KeyNames(lists.Map(keys, func(key catalog.IndexKey) *pg.Node {
		if key.Expr == nil {
			return pg.MakeStrNode(t.Columns[key.Column].Name)
		}
		node, _ := parse.Expr(key.Expr.SQL) // stored text parses
		return node
	}))
	for i, key := range keys {
		columns = append(columns, catalog.Column{Name: names[i], Type: key.Type})
	}
	return columns
}

func keyExpressions(keys []catalog.IndexKey) expression {
	return stored(bind.IndexKey, nil, lists.Map(keys, func(k catalog.IndexKey) *catalog.Expr { return k.Expr })...)
}

type pgIndex struct {
	Indexrelid, Indrelid                            oid
	Indnatts, Indnkeyatts                           int16
	Indisunique, Indnullsnotdistinct, Indisprimary  bool
	Indisexclusion, Indimmediate, Indisclustered    bool
	Indisvalid, Indcheckxmin, Indisready, Indislive bool
	Indisreplident                                  bool
	Indkey                                          int2vector
	Indcollation, Indclass                          oidvector
	Indoption                                       int2vector
	Indexprs, Indpred                               nodeTree
	// Indisimmediate is not PostgreSQL's. DSQL's guide spells indimmediate so.
	Indisimmediate bool
}

func indexRows(env *fn.Env, objects []catalog.Object) (rows []pgIndex, _ error) {
	const nullsFirst = 2
	for _, o := range relationsAmong(objects, kindIndex) {
		x := o.(*catalog.Index)
		keys := indexKeys(env.Catalog, x)
		rows = append(rows, pgIndex{
			Indexrelid: x.ID, Indrelid: x.Table, Indnatts: int16(len(keys)), Indnkeyatts: int16(len(x.Keys)),
			Indisunique: x.Unique || x.Primary, Indnullsnotdistinct: x.NullsNotDistinct, Indisprimary: x.Primary,
			Indimmediate: true, Indisimmediate: true, Indisvalid: x.Valid, Indisready: true, Indislive: true,
			Indkey:       lists.Map(keys, func(k catalog.IndexKey) int16 { return choose(k.Expr == nil, int16(k.Column+1), 0) }),
			Indcollation: lists.Map(x.Keys, func(k catalog.IndexKey) oid { return collation(k.Type.Type()) }),
			Indclass:     lists.Map(x.Keys, func(k catalog.IndexKey) oid { return pgcatalog.DefaultOpclass(k.Type.Type()) }),
			Indoption:    lists.Map(x.Keys, func(k catalog.IndexKey) int16 { return choose[int16](k.NullsFirst, nullsFirst, 0) }),
			Indexprs:     keyExpressions(x.Keys).tree(),
			Indpred:      stored(bind.IndexPredicate, nil, x.Predicate).tree(),
		})
	}
	return rows, nil
}

type pgIndexes struct {
	Schemaname, Tablename, Indexname, Tablespace name
	Indexdef                                     string
}

func indexesRows(env *fn.Env, objects []catalog.Object) (rows []pgIndexes, _ error) {
	for _, o := range relationsAmong(objects, kindIndex) {
		x := o.(*catalog.Index)
		text, err := indexText(env, x, false)
		if err != nil {
			return nil, err
		}
		rows = append(rows, pgIndexes{schemaName(env.Catalog, x), name(tableOf(env.Catalog, x).Name), name(x.Name), "", text})
	}
	return rows, nil
}

func getIndexDef(c fn.Call, args []types.Value) (types.Value, error) {
	x := catalog.Get[*catalog.Index](c.Catalog, oidOf(args[0]))
	if x == nil {
		return types.Null, nil
	}
	if len(args) == 1 || args[1].Int() == 0 {
		text, err := indexText(c.Env, x, isPretty(args, 2))
		return types.NewString(text), err
	}
	keys, number := indexKeys(c.Catalog, x), int(args[1].Int())
	if number < 0 || number > len(keys) {
		return types.NewString(""), nil
	}
	text, err := keyText(c.Env, tableOf(c.Catalog, x), keys[number-1], isPretty(args, 2))
	return types.NewString(text), err
}

func indexText(env *fn.Env, x *catalog.Index, pretty bool) (string, error) {
	t := tableOf(env.Catalog, x)
	keys, err := keysText(env, t, x.Keys, pretty)
	if err != nil {
		return "", err
	}
	predicate, err := stored(bind.IndexPredicate, nil, x.Predicate).print(env, t, pretty)
	return "CREATE " + when(x.Unique || x.Primary, "UNIQUE ") + "INDEX " + parse.QuoteIdent(x.Name) +
		" ON " + relationName(env, t, pretty) + " USING " + indexMethod + " (" + keys + ")" + includeText(t, x) +
		when(x.NullsNotDistinct, " NULLS NOT DISTINCT") + when(predicate != "", " WHERE "+predicate), err
}

func when(condition bool, text string) string { return choose(condition, text, "") }

func includeText(t *catalog.Table, x *catalog.Index) string {
	list := columnList(t, included(t, x))
	return when(list != "", " INCLUDE ("+list+")")
}

func keysText(env *fn.Env, t *catalog.Table, keys []catalog.IndexKey, pretty bool) (string, error) {
	texts := make([]string, len(keys))
	for i, key := range keys {
		text, err := keyText(env, t, key, pretty)
		if err != nil {
			return "", err
		}
		texts[i] = text + when(key.NullsFirst, " NULLS FIRST")
	}
	return strings.Join(texts, ", "), nil
}

func keyText(env *fn.Env, t *catalog.Table, key catalog.IndexKey, pretty bool) (string, error) {
	if key.Expr == nil {
		return parse.QuoteIdent(t.Columns[key.Column].Name), nil
	}
	return stored(bind.IndexKey, nil, key.Expr).printAs(deparse.Printer.IndexKey, env, t, pretty)
}

func indexColumnHasProperty(c fn.Call, args []types.Value) (types.Value, error) {
	x, number := catalog.Get[*catalog.Index](c.Catalog, oidOf(args[0])), int(args[1].Int())
	if x == nil || number < 1 || number > len(indexKeys(c.Catalog, x)) {
		return types.Null, nil
	}
	properties := map[string]bool{"returnable": true, "orderable": false, "distance_orderable": false}
	if number <= len(x.Keys) {
		first := x.Keys[number-1].NullsFirst
		maps.Copy(properties, map[string]bool{
			"asc": true, "desc": false, "nulls_first": first, "nulls_last": !first,
			"orderable": true, "search_array": true, "search_nulls": true,
		})
	}
	return property(properties, args[2]), nil
}
