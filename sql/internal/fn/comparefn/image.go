package comparefn

import (
	"bytes"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

// addImageOrder registers *= and its kin, which compare records by how their
// fields are represented. They tell 1.0 from 1.00, and need no order of the types.
func addImageOrder(r *fn.Registry) {
	for op := fn.Equal; op <= fn.GreaterOrEqual; op++ {
		r.Operator("*"+op.String(), fn.Args(types.AnyRecord, types.AnyRecord), types.Bool, func(_ fn.Call, a []types.Value) (types.Value, error) {
			order, err := compareImages(a[0].Record(), a[1].Record())
			return types.NewBool(op.Holds(order)), err
		})
	}
}

func compareImages(a, b *types.Record) (int, error) {
	for i := range min(len(a.Values), len(b.Values)) {
		t := a.Type.Fields[i].Type
		if other := b.Type.Fields[i].Type; t.OID != other.OID {
			return 0, types.DissimilarError(t, other, i)
		}
		if order := compareImage(t, a.Values[i], b.Values[i]); order != 0 {
			return order, nil
		}
	}
	if len(a.Values) != len(b.Values) {
		return 0, types.ErrColumnCounts
	}
	return 0, nil
}

// compareImage goes by the binary format, in which numbers are unsigned as they
// are to PostgreSQL here. NULL is the largest.
func compareImage(t *types.Type, x, y types.Value) int {
	if x.IsNull() || y.IsNull() {
		return types.Bool.Compare(types.NewBool(x.IsNull()), types.NewBool(y.IsNull()))
	}
	return bytes.Compare(t.AppendBinary(nil, x), t.AppendBinary(nil, y))
}
