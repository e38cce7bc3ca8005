package sysview

import (
	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/storage"
)

// registerActivity adds the functions that go with the counts of how tables and indexes
// are used. We keep no such counts, so there is nothing to flush, and no snapshot of them.
func registerActivity(r *fn.Registry) {
	done := constant(types.NewString(""))
	addVolatile(r, "pg_stat_force_next_flush", nil, types.Void, done).CalledOnNull = true
	addVolatile(r, "pg_stat_clear_snapshot", nil, types.Void, done).CalledOnNull = true
	addStable(r, "pg_stat_get_snapshot_timestamp", nil, types.TimestampTZ, constant(types.Null))
}

// activityScope says which relations one of the views of those counts lists.
type activityScope struct {
	// whose is all, sys or user.
	whose string
	kind  char
}

// activityViews has those views by name. They leave the counts NULL, but tools also
// use them to list relations and to find their oids.
var activityViews = func() map[string]activityScope {
	views := map[string]activityScope{}
	for _, whose := range []string{"all", "sys", "user"} {
		views["pg_stat_"+whose+"_tables"] = activityScope{whose, kindTable}
		views["pg_statio_"+whose+"_tables"] = activityScope{whose, kindTable}
		views["pg_stat_"+whose+"_indexes"] = activityScope{whose, kindIndex}
		views["pg_statio_"+whose+"_indexes"] = activityScope{whose, kindIndex}
		views["pg_statio_"+whose+"_sequences"] = activityScope{whose, kindSequence}
	}
	return views
}()

// source returns the view that has those columns.
func (s activityScope) source(columns []types.Field) source {
	return source{columns: columns, rows: func(env *fn.Env) (rows [][]types.Value, _ error) {
		for _, o := range relations(env, s.kind) {
			if s.whose == "all" || s.whose == choose(o.Header().ID >= catalog.FirstUserID, "user", "sys") {
				rows = append(rows, lists.Map(columns, func(c types.Field) types.Value { return activityValue(env, o, c.Name) }))
			}
		}
		return rows, nil
	}}
}

// activityValue returns one column of a relation's row in any of those views.
func activityValue(env *fn.Env, o catalog.Object, column string) types.Value {
	relation := o.Header()
	if x, ok := o.(*catalog.Index); ok {
		relation = tableOf(env.Catalog, x).Header()
	}
	switch column {
	case "schemaname":
		return types.NewString(env.Catalog.SchemaName(o))
	case "relid":
		return types.NewInt(int64(relation.ID))
	case "relname":
		return types.NewString(relation.Name)
	case "indexrelid":
		return types.NewInt(int64(o.Header().ID))
	case "indexrelname":
		return types.NewString(o.Header().Name)
	case "n_live_tup":
		return types.NewInt(int64(sessionOf(env).Snapshot().Len(storage.Space(relation.ID))))
	case "n_dead_tup":
		return types.NewInt(0)
	}
	return types.Null
}
