package sysview

import (
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

// registerAbsent adds the functions that ask about what DSQL lacks: triggers,
// partitions, row security, replication, locks and notifications. Each answers as
// PostgreSQL does for a database that has none.
func registerAbsent(r *fn.Registry) {
	null, no, zero := constant(types.Null), constant(types.NewBool(false)), constant(types.NewInt(0))
	addStable(r, "pg_get_triggerdef", fn.Args(types.Oid), types.Text, null)
	addStable(r, "pg_get_triggerdef", fn.Args(types.Oid, types.Bool), types.Text, null)
	addStable(r, "pg_trigger_depth", nil, types.Int4, zero)

	addStable(r, "pg_get_partkeydef", fn.Args(types.Oid), types.Text, null)
	addStable(r, "pg_get_partition_constraintdef", fn.Args(types.Oid), types.Text, null)
	addStable(r, "pg_partition_root", fn.Args(types.RegClass), types.RegClass, null)
	addRows(r, "pg_partition_ancestors", fn.Args(types.RegClass), noRows[struct{ Relid regclass }])
	addRows(r, "pg_partition_tree", fn.Args(types.RegClass), noRows[partition])

	addStable(r, "row_security_active", fn.Args(types.Oid), types.Bool, no)
	addStable(r, "row_security_active", fn.Args(types.Text), types.Bool, func(c fn.Call, args []types.Value) (types.Value, error) {
		_, err := findRelation(c.Env, args[0].Str())
		return types.NewBool(false), err
	})

	addVolatile(r, "pg_is_in_recovery", nil, types.Bool, no)
	addVolatile(r, "pg_last_xact_replay_timestamp", nil, types.TimestampTZ, null)
	addVolatile(r, "pg_jit_available", nil, types.Bool, no)

	nobody := constant(types.NewList(types.Int4, nil))
	addVolatile(r, "pg_blocking_pids", fn.Args(types.Int4), types.Int4.ArrayOf(), nobody)
	addVolatile(r, "pg_safe_snapshot_blocking_pids", fn.Args(types.Int4), types.Int4.ArrayOf(), nobody)

	addRows(r, "pg_listening_channels", nil, noRows[struct{ PgListeningChannels string }])
	addVolatile(r, "pg_notification_queue_usage", nil, types.Float8, constant(types.NewFloat(0)))
}

type partition struct {
	Relid, Parentrelid regclass
	Isleaf             bool
	Level              int32
}

func noRows[Row any](fn.Call, []types.Value) ([]Row, error) { return nil, nil }
