package rangefn

import (
	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

func registerConstructors(r *fn.Registry) {
	for _, t := range types.RangeTypes {
		multi := t.Multirange
		r.Scalar(t.Name, fn.Args(t.Subtype, t.Subtype), t, newRange).CalledOnNull = true
		r.Scalar(t.Name, fn.Args(t.Subtype, t.Subtype, types.Text), t, newRange).CalledOnNull = true
		r.Scalar(multi.Name, nil, multi, newMultirange)
		r.Scalar(multi.Name, fn.Args(t), multi, newMultirange)
		r.Scalar(multi.Name, fn.Args(t.ArrayOf()), multi, multirangeOfArray).Variadic = true
		r.AddCast(t, multi, fn.Explicit, func(_ *fn.Env, v types.Value) (types.Value, error) {
			return setOf(t, v).multirange(), nil
		})
	}
	r.Scalar("multirange", fn.Args(anyRange), anyMultirange, newMultirange)
}

func newRange(c fn.Call, a []types.Value) (types.Value, error) {
	brackets := "[)"
	if len(a) > 2 {
		if a[2].IsNull() {
			return types.Null, pgerr.New(pgerrcode.DataException, "range constructor flags argument must not be null")
		}
		brackets = a[2].Str()
	}
	switch brackets {
	case "[]", "[)", "(]", "()":
		return c.ResultType.NewRange(types.Range{
			Lower: types.Bound{Value: a[0], Inclusive: brackets[0] == '['},
			Upper: types.Bound{Value: a[1], Inclusive: brackets[1] == ']'},
		})
	}
	return types.Null, pgerr.New(pgerrcode.SyntaxError, "invalid range bound flags").WithHint(`Valid values are "[]", "[)", "(]", and "()".`)
}

func newMultirange(c fn.Call, members []types.Value) (types.Value, error) {
	ranges := make([]types.Range, len(members))
	for i, member := range members {
		if member.IsNull() {
			return types.Null, pgerr.New(pgerrcode.NullValueNotAllowedDataException, "multirange values cannot contain null members")
		}
		ranges[i] = member.Range()
	}
	return c.ResultType.NewMultirange(ranges), nil
}

func multirangeOfArray(c fn.Call, a []types.Value) (types.Value, error) {
	if len(a[0].Array().Dims) > 1 {
		return types.Null, pgerr.New(pgerrcode.CardinalityViolation, "multiranges cannot be constructed from multidimensional arrays")
	}
	return newMultirange(c, a[0].Array().Values)
}
