package jsonfn

import (
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

func registerAggregates(r *fn.Registry, t *types.Type) {
	add := func(suffix string, l layout) {
		args := fn.Args(types.AnyElement)
		l.aggregated = true
		if l.object {
			args = fn.Args(types.Any, types.Any)
		}
		addStable(r, fn.Func{Name: t.Name + suffix, Args: args, Result: t, CalledOnNull: true, NewAggregate: func(c fn.Call) fn.Aggregate {
			return &aggregate{call: c, builder: newBuilder(t, l, c.Format)}
		}})
	}
	add("_agg", layout{})
	add("_agg_strict", layout{skipNulls: true})
	add("_object_agg", layout{object: true})
	add("_object_agg_strict", layout{object: true, skipNulls: true})
	add("_object_agg_unique", layout{object: true, unique: true})
	add("_object_agg_unique_strict", layout{object: true, unique: true, skipNulls: true})
}

// aggregate builds an array or an object from a group, and is NULL without rows.
type aggregate struct {
	call    fn.Call
	builder builder
	hasRows bool
}

func (a *aggregate) Add(args []types.Value) (err error) {
	b, argTypes, before := &a.builder, a.call.ArgTypes, a.builder.size
	a.hasRows = true
	switch {
	case !b.object:
		err = b.add("", argTypes[0], args[0])
	case args[0].IsNull() && b.binary:
		err = pgerr.InvalidParameter("field name must not be null")
	case args[0].IsNull():
		err = errNullKey
	default:
		err = b.addMember(argTypes[0], args[0], argTypes[1], args[1])
	}
	if err != nil {
		return err
	}
	return a.call.Session.Reserve(b.size - before)
}

func (a *aggregate) Result([]types.Value) (types.Value, error) {
	if !a.hasRows {
		return types.Null, nil
	}
	return a.builder.result()
}
