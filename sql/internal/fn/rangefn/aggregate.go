package rangefn

import (
	"unsafe"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

func registerAggregates(r *fn.Registry) {
	for _, kind := range bothKinds {
		r.Add(fn.Func{
			Name: "range_agg", Args: fn.Args(kind), Result: anyMultirange,
			NewAggregate: func(c fn.Call) fn.Aggregate { return &unionAggregate{call: c} },
		})
		r.Add(fn.Func{
			Name: "range_intersect_agg", Args: fn.Args(kind), Result: kind,
			NewAggregate: func(c fn.Call) fn.Aggregate { return &intersectionAggregate{typ: c.ResultType} },
		})
	}
}

// unionAggregate collects ranges, and merges them when it is asked for the result.
type unionAggregate struct {
	call fn.Call
	// all has no type before the first row.
	all set
}

func (u *unionAggregate) Add(args []types.Value) error {
	s := setOf(u.call.ArgTypes[0], args[0])
	u.all = set{s.typ, append(u.all.ranges, s.ranges...)}
	return u.call.Session.Reserve(len(s.ranges) * int(unsafe.Sizeof(types.Range{})))
}

func (u *unionAggregate) Result([]types.Value) (types.Value, error) {
	if u.all.typ == nil {
		return types.Null, nil
	}
	result := u.all.multirange()
	u.all.ranges = result.Ranges() // A window asks again after each row.
	return result, nil
}

type intersectionAggregate struct {
	typ *types.Type
	// common has no type before the first row.
	common set
}

func (n *intersectionAggregate) Add(args []types.Value) error {
	s := setOf(n.typ, args[0])
	if n.common.typ != nil {
		s = intersection(n.common, s)
	}
	n.common = s
	return nil
}

func (n *intersectionAggregate) Result([]types.Value) (types.Value, error) {
	if n.common.typ == nil {
		return types.Null, nil
	}
	return n.common.as(n.typ)
}
