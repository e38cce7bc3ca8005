package sysview

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/pgcatalog"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// builtinOnly are the catalogs to which a user of DSQL can add nothing.
var builtinOnly = []string{
	"pg_aggregate", "pg_amop", "pg_amproc", "pg_cast", "pg_conversion", "pg_opclass", "pg_operator", "pg_opfamily", "pg_range",
	"pg_tablespace", "pg_ts_config", "pg_ts_config_map", "pg_ts_dict", "pg_ts_parser", "pg_ts_template",
}

// emptyRelations have no rows here. Most describe what DSQL lacks, such as
// triggers, and tools join them all the same.
var emptyRelations = strings.Fields(`
	pg_available_extension_versions pg_available_extensions pg_backend_memory_contexts
	pg_cursors pg_enum pg_event_trigger pg_foreign_data_wrapper pg_foreign_server pg_foreign_table pg_inherits
	pg_largeobject pg_largeobject_metadata pg_locks pg_matviews pg_parameter_acl pg_partitioned_table pg_policies pg_policy
	pg_prepared_xacts pg_publication pg_publication_namespace pg_publication_rel pg_publication_tables
	pg_replication_origin pg_replication_origin_status pg_replication_slots pg_rules pg_seclabel pg_seclabels
	pg_shmem_allocations pg_shseclabel pg_stat_activity pg_stat_gssapi pg_stat_progress_analyze pg_stat_progress_basebackup
	pg_stat_progress_cluster pg_stat_progress_copy pg_stat_progress_create_index pg_stat_progress_vacuum pg_stat_replication
	pg_stat_replication_slots pg_stat_ssl pg_stat_subscription pg_stat_subscription_stats pg_stat_user_functions
	pg_stat_wal_receiver pg_stat_xact_user_functions pg_statistic pg_statistic_ext_data pg_stats pg_stats_ext
	pg_stats_ext_exprs pg_subscription pg_subscription_rel pg_transform pg_trigger pg_user_mapping pg_user_mappings

	_pg_foreign_data_wrappers _pg_foreign_servers _pg_foreign_table_columns _pg_foreign_tables _pg_user_mappings attributes
	column_options foreign_data_wrapper_options foreign_data_wrappers foreign_server_options foreign_servers
	foreign_table_options foreign_tables transforms triggered_update_columns triggers user_defined_types
	user_mapping_options user_mappings`)

// registerRecorded adds each of PostgreSQL's tables and views that is not
// registered yet, and says who may read each. Reading one that is in none of the
// lists is a gap.
func registerRecorded(r *fn.Registry) {
	for _, relation := range pgcatalog.Relations() {
		if t := r.Table(relation.Schema, relation.Name); t != nil {
			t.Grants = relation.Grants
			continue
		}
		s := source{columns: relation.Columns()}
		t := &fn.SystemTable{Meta: relation.Meta, Columns: s.columns, IsView: relation.IsView, Query: viewQueries[relation.Name]}
		switch scope, isActivity := activityViews[t.Name]; {
		case t.Query != "":
		case isActivity:
			t.Rows = scope.source(t.Columns).scan
		case slices.Contains(emptyRelations, t.Name):
			t.Rows = s.scan
		case slices.Contains(builtinOnly, t.Name):
			t.Rows = s.afterRecorded(t.Name).scan
		default:
			t.Rows = func(*fn.Env, func([]types.Value) error) error {
				return pgerr.NotImplemented("the system relation %s%s", when(t.Schema == catalog.InformationSchemaID, "information_schema."), t.Name)
			}
		}
		r.AddTable(t)
	}
}

// afterRecorded puts the built-in rows of a catalog before those of s.
func (s source) afterRecorded(name string) source {
	return s.after(func() [][]types.Value { return lists.Map(pgcatalog.Rows(name), s.parse) })
}

func (s source) parse(fields []string) []types.Value {
	row := make([]types.Value, len(fields))
	for i, field := range fields {
		if field == pgcatalog.Null {
			row[i] = types.Null
			continue
		}
		v, err := s.columns[i].Type.ParseText(field, nil)
		if err != nil {
			panic(fmt.Sprintf("sysview: column %s: %v", s.columns[i].Name, err))
		}
		row[i] = v
	}
	return row
}

// after puts rows that never change before those of s.
func (s source) after(first func() [][]types.Value) source {
	first = sync.OnceValue(first)
	return source{columns: s.columns, rows: func(env *fn.Env) ([][]types.Value, error) {
		if s.rows == nil {
			return first(), nil
		}
		rows, err := s.rows(env)
		return slices.Concat(first(), rows), err
	}}
}
