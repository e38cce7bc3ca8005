package fn

import (
	"path"
	"slices"
	"strings"
)

// Missing has patterns for the functions of PostgreSQL 16's manual that the
// registry lacks. A call of one is reported as a gap of ours, not as the user's
// mistake. docs/sql.md lists them.
var Missing = strings.Fields(`
	area bound_box center diagonal diameter height isclosed isopen npoints pclose popen radius slope width
	isempty lower_inc lower_inf upper_inc upper_inf multirange range_* int4range int8range numrange daterange tsrange tstzrange
	enum_* inet_merge network macaddr8_set7bit
	ts_* tsquery_phrase *_to_tsvector get_current_ts_config numnode querytree setweight strip
	xml* xpath* *_to_xml*
	current_query inet_client_* inet_server_* makeaclitem oidvectortypes mxid_age txid_* hash* similar_escape
	has_foreign_data_wrapper_privilege has_language_privilege has_parameter_privilege has_server_privilege has_tablespace_privilege
	pg_blocking_pids pg_column_compression pg_column_is_updatable pg_column_size pg_conf_load_time pg_current_* pg_describe_object
	pg_export_snapshot pg_get_object_address pg_identify_object* pg_index_has_property pg_indexam_has_property pg_jit_available
	pg_last_* pg_listening_channels pg_partition_tree pg_postmaster_start_time pg_relation_file* pg_settings_get_flags pg_snapshot_*
	pg_stat_get_* pg_tablespace_* pg_trigger_depth pg_ts_*_is_visible pg_visible_in_snapshot pg_xact_*`)

// IsMissing reports whether a name that the registry lacks is one of PostgreSQL's.
func IsMissing(name string) bool {
	return slices.ContainsFunc(Missing, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // the patterns are well formed
		return matched
	})
}
