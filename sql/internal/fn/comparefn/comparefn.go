// Package comparefn registers the comparison operators of every type, the
// functions that count NULLs, and the casts of booleans.
package comparefn

import (
	"cmp"
	"strconv"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

// families lists the types that have comparison operators. Any two of a family
// compare with each other; types left out, such as varchar and regclass, borrow
// operators through their implicit casts.
var families = [][]*types.Type{
	{types.Int2, types.Int4, types.Int8}, {types.Float4, types.Float8}, {types.Text, types.Name},
	{types.Bool}, {types.Numeric}, {types.Bpchar}, {types.Char}, {types.Bytea}, {types.UUID}, {types.Inet},
	{types.Date}, {types.Time}, {types.TimeTZ}, {types.Timestamp}, {types.TimestampTZ}, {types.Interval},
	{types.JSONB}, {types.Oid}, {types.OidVector}, {types.Macaddr}, {types.Macaddr8}, {types.Bit}, {types.Varbit},
	{types.TSVector}, {types.TSQuery}, {types.LSN}, {types.Xid8}, {types.Tid},
}

// Register adds the package's operators, functions and casts.
func Register(r *fn.Registry) {
	for _, family := range families {
		for _, left := range family {
			for _, right := range family {
				if left.Comparable() {
					addComparisons(r, left, right, fn.GreaterOrEqual, comparing(left))
				}
			}
		}
	}
	addComparisons(r, types.Xid, types.Xid, fn.NotEqual, comparing(types.Xid))
	addXidComparisons(r)
	addComparisons(r, types.ACLItem, types.ACLItem, fn.Equal, comparing(types.ACLItem))
	addComparisons(r, types.Cid, types.Cid, fn.Equal, comparing(types.Cid))
	addComparisons(r, types.AnyRange, types.AnyRange, fn.GreaterOrEqual, comparingContainers)
	addComparisons(r, types.AnyMultirange, types.AnyMultirange, fn.GreaterOrEqual, comparingContainers)
	addComparisons(r, types.AnyArray, types.AnyArray, fn.GreaterOrEqual, comparingContainers)
	addComparisons(r, types.AnyRecord, types.AnyRecord, fn.GreaterOrEqual, comparingContainers)
	addImageOrder(r)
	addPatternOrder(r, types.Text)
	addPatternOrder(r, types.Bpchar)
	addNullCounter(r, "num_nulls", true)
	addNullCounter(r, "num_nonnulls", false)
	addBoolCasts(r)
}

// addComparisons registers the operators from = up to last.
func addComparisons(r *fn.Registry, left, right *types.Type, last fn.Comparison, eval func(fn.Comparison) fn.Eval) {
	for op := fn.Equal; op <= last; op++ {
		r.Operator(op.String(), fn.Args(left, right), types.Bool, eval(op)).Compares = op
	}
}

func comparing(t *types.Type) func(fn.Comparison) fn.Eval {
	compare := t.Comparer()
	return func(op fn.Comparison) fn.Eval {
		return func(_ fn.Call, a []types.Value) (types.Value, error) {
			return types.NewBool(op.Holds(compare(a[0], a[1]))), nil
		}
	}
}

// addXidComparisons compares an xid with an integer's 32 bits.
func addXidComparisons(r *fn.Registry) {
	for op := fn.Equal; op <= fn.NotEqual; op++ {
		r.Operator(op.String(), fn.Args(types.Xid, types.Int4), types.Bool, func(_ fn.Call, a []types.Value) (types.Value, error) {
			return types.NewBool(op.Holds(cmp.Compare(uint32(a[0].Int()), uint32(a[1].Int())))), nil
		})
	}
}

// addPatternOrder registers ~<~ and its kin, which in the C locale are < and its kin.
func addPatternOrder(r *fn.Registry, t *types.Type) {
	for op := fn.Less; op <= fn.GreaterOrEqual; op++ {
		r.Operator("~"+op.String()+"~", fn.Args(t, t), types.Bool, comparing(t)(op))
	}
}

func addNullCounter(r *fn.Registry, name string, null bool) {
	r.Add(fn.Func{
		Name: name, Args: fn.Args(types.Any), Variadic: true, Result: types.Int4, CalledOnNull: true,
		Eval: func(_ fn.Call, args []types.Value) (types.Value, error) {
			var count int64
			for _, v := range args {
				if v.IsNull() == null {
					count++
				}
			}
			return types.NewInt(count), nil
		},
	})
}

func addBoolCasts(r *fn.Registry) {
	r.AddCast(types.Int4, types.Bool, fn.Explicit, func(_ *fn.Env, v types.Value) (types.Value, error) {
		return types.NewBool(v.Int() != 0), nil
	})
	r.AddCast(types.Bool, types.Int4, fn.Explicit, func(_ *fn.Env, v types.Value) (types.Value, error) {
		if v.Bool() {
			return types.NewInt(1), nil
		}
		return types.NewInt(0), nil
	})
	for _, to := range fn.Args(types.Text, types.Varchar, types.Bpchar) {
		r.AddCast(types.Bool, to, fn.Assignment, func(_ *fn.Env, v types.Value) (types.Value, error) {
			return types.NewString(strconv.FormatBool(v.Bool())), nil
		})
	}
}
