package comparefn

import (
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

// comparingContainers compares arrays, records or ranges. Only their values tell
// whether the types inside can be compared, so that is checked on each call.
func comparingContainers(op fn.Comparison) fn.Eval {
	return func(c fn.Call, a []types.Value) (types.Value, error) {
		t := c.ArgTypes[0]
		if err := checkComparable(op, t, a[0], a[1]); err != nil {
			return types.Null, err
		}
		return types.NewBool(op.Holds(t.Compare(a[0], a[1]))), nil
	}
}

// checkComparable fails if comparing two values of t would reach parts of
// different types, or of a type that has no order.
func checkComparable(op fn.Comparison, t *types.Type, a, b types.Value) error {
	switch {
	case t.Elem == nil && !t.IsComposite():
		return checkOrdered(op, t)
	case a.IsNull() || b.IsNull():
		return nil
	case t.IsComposite():
		return checkRecords(op, a.Record(), b.Record())
	case !t.Elem.IsComposite():
		return checkOrdered(op, t.Elem)
	}
	x, y := a.Array().Values, b.Array().Values
	for i := range min(len(x), len(y)) {
		if err := checkComparable(op, t.Elem, x[i], y[i]); err != nil {
			return err
		}
	}
	return nil
}

func checkOrdered(op fn.Comparison, t *types.Type) error {
	switch {
	case t.Comparable() && t != types.Unknown:
		return nil
	case op == fn.Equal || op == fn.NotEqual:
		return t.NoEqualityError()
	}
	return t.NoOrderError()
}

// checkRecords stops at the first columns that differ, as the comparison does.
func checkRecords(op fn.Comparison, a, b *types.Record) error {
	for i := range min(len(a.Values), len(b.Values)) {
		t, other := a.Type.Fields[i].Type, b.Type.Fields[i].Type
		if t.OID != other.OID {
			return types.DissimilarError(t, other, i)
		}
		x, y := a.Values[i], b.Values[i]
		if err := checkComparable(op, t, x, y); err != nil {
			return err
		}
		if x.IsNull() != y.IsNull() || !x.IsNull() && t.Compare(x, y) != 0 {
			return nil
		}
	}
	if len(a.Values) != len(b.Values) {
		return types.ErrColumnCounts
	}
	return nil
}
