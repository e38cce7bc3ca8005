package sysview

import (
	"slices"

	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

// registerSnapshots adds the functions that read a snapshot, under their present
// names and their older ones. Our transactions have no ids, so none makes one.
func registerSnapshots(r *fn.Registry) {
	for _, family := range []struct {
		prefix       string
		snapshot, id *types.Type
	}{{"pg", types.PgSnapshot, types.Xid8}, {"txid", types.TxidSnapshot, types.Int8}} {
		args := fn.Args(family.snapshot)
		r.Scalar(family.prefix+"_snapshot_xmin", args, family.id, func(_ fn.Call, args []types.Value) (types.Value, error) {
			return types.NewInt(int64(types.SnapshotOf(args[0]).Min)), nil
		})
		r.Scalar(family.prefix+"_snapshot_xmax", args, family.id, func(_ fn.Call, args []types.Value) (types.Value, error) {
			return types.NewInt(int64(types.SnapshotOf(args[0]).Max)), nil
		})
		r.Add(fn.Func{Name: family.prefix + "_snapshot_xip", Args: args, Result: family.id, Rows: runningInSnapshot})
		r.Scalar(family.prefix+"_visible_in_snapshot", fn.Args(family.id, family.snapshot), types.Bool, visibleInSnapshot)
	}
}

func runningInSnapshot(_ fn.Call, args []types.Value, yield func([]types.Value) error) error {
	return yieldAll(lists.Map(types.SnapshotOf(args[0]).Running, func(id uint64) []types.Value {
		return []types.Value{types.NewInt(int64(id))}
	}), yield)
}

func visibleInSnapshot(_ fn.Call, args []types.Value) (types.Value, error) {
	id, s := uint64(args[0].Int()), types.SnapshotOf(args[1])
	return types.NewBool(id < s.Max && !slices.Contains(s.Running, id)), nil
}
