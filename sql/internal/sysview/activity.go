package sysview

import (
	"time"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

// registerActivity adds the views that count the use of tables and indexes. We
// keep no such counts and leave them NULL, but tools also use these views to
// list relations and to find their oids.
func registerActivity(r *fn.Registry) {
	for _, scope := range []string{"all", "sys", "user"} {
		addView(r, catalog.PgCatalogID, "pg_stat_"+scope+"_tables", perRelation(scope, kindTable, tableActivityRow))
		addView(r, catalog.PgCatalogID, "pg_statio_"+scope+"_tables", perRelation(scope, kindTable, tableIORow))
		addView(r, catalog.PgCatalogID, "pg_stat_"+scope+"_indexes", perRelation(scope, kindIndex, indexActivityRow))
		addView(r, catalog.PgCatalogID, "pg_statio_"+scope+"_indexes", perRelation(scope, kindIndex, indexIORow))
		addView(r, catalog.PgCatalogID, "pg_statio_"+scope+"_sequences", perRelation(scope, kindSequence, sequenceIORow))
	}
	// With no counts there is nothing to flush, and no snapshot of them.
	done := constant(types.NewString(""))
	addVolatile(r, "pg_stat_force_next_flush", nil, types.Void, done).CalledOnNull = true
	addVolatile(r, "pg_stat_clear_snapshot", nil, types.Void, done).CalledOnNull = true
	addStable(r, "pg_stat_get_snapshot_timestamp", nil, types.TimestampTZ, constant(types.Null))
}

func perRelation[Row any](scope string, kind char, row func(*fn.Env, catalog.Object) Row) source {
	return live(func(env *fn.Env) (rows []Row, _ error) {
		for _, o := range relations(env, kind) {
			if scope == "all" || scope == choose(o.Header().ID >= catalog.FirstUserID, "user", "sys") {
				rows = append(rows, row(env, o))
			}
		}
		return rows, nil
	})
}

type blockCounts struct{ BlksRead, BlksHit *int64 }

type namedTable struct {
	Relid               oid
	Schemaname, Relname name
}

type tableIO struct {
	namedTable
	Heap, Idx, Toast, Tidx blockCounts
}

func tableIORow(env *fn.Env, o catalog.Object) tableIO {
	return tableIO{namedTable: namedTable{o.Header().ID, schemaName(env.Catalog, o), name(o.Header().Name)}}
}

type tableActivity struct {
	namedTable
	SeqScan                                                      *int64
	LastSeqScan                                                  time.Time
	SeqTupRead, IdxScan                                          *int64
	LastIdxScan                                                  time.Time
	IdxTupFetch                                                  *int64
	NTup                                                         struct{ Ins, Upd, Del, HotUpd, NewpageUpd *int64 }
	NLiveTup, NDeadTup                                           int64
	NModSinceAnalyze, NInsSinceVacuum                            *int64
	Last                                                         struct{ Vacuum, Autovacuum, Analyze, Autoanalyze time.Time }
	VacuumCount, AutovacuumCount, AnalyzeCount, AutoanalyzeCount *int64
}

func tableActivityRow(env *fn.Env, o catalog.Object) tableActivity {
	return tableActivity{namedTable: tableIORow(env, o).namedTable, NLiveTup: int64(sessionOf(env).Snapshot().Len(spaceOf(o)))}
}

type sequenceIO struct {
	namedTable
	blockCounts
}

func sequenceIORow(env *fn.Env, o catalog.Object) sequenceIO {
	return sequenceIO{namedTable: tableIORow(env, o).namedTable}
}

type namedIndex struct {
	Relid, Indexrelid                 oid
	Schemaname, Relname, Indexrelname name
}

type indexIO struct {
	namedIndex
	Idx blockCounts
}

func indexIORow(env *fn.Env, o catalog.Object) indexIO {
	x := o.(*catalog.Index)
	return indexIO{namedIndex: namedIndex{x.Table, x.ID, schemaName(env.Catalog, x), name(tableOf(env.Catalog, x).Name), name(x.Name)}}
}

type indexActivity struct {
	namedIndex
	IdxScan                 *int64
	LastIdxScan             time.Time
	IdxTupRead, IdxTupFetch *int64
}

func indexActivityRow(env *fn.Env, o catalog.Object) indexActivity {
	return indexActivity{namedIndex: indexIORow(env, o).namedIndex}
}
