package optimize

// A date, a timestamp and a timestamptz compare with each other without a cast, but
// their keys differ. This file restates such comparisons for hash tables and indexes.

import (
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/types"
)

// asMixed reads e as narrow op wide, and also returns its operator.
func asMixed(e plan.Expr) (narrow plan.Expr, op fn.Comparison, wide plan.Expr, f *fn.Func) {
	call, ok := e.(*plan.Call)
	if !ok || call.Mode != plan.Operator || call.Func.Mixed == nil {
		return nil, fn.NoComparison, nil, nil
	}
	mixed := call.Func.Mixed
	if mixed.Narrow == 1 {
		return call.Args[1], mixed.Mirror(), call.Args[0], call.Func
	}
	return call.Args[0], mixed.Comparison, call.Args[1], call.Func
}

// converted applies one of the conversions of a mixed operator.
func converted(e plan.Expr, to *types.Type, convert fn.Convert, f *fn.Func) plan.Expr {
	return &plan.Cast{Arg: e, T: to, Typmod: types.NoTypmod, Convert: convert, Volatility: f.Volatility}
}

// widened restates a comparison in the wide type if its narrow side is a value, so that
// the keys of the wide side serve.
func (m matcher) widened(e plan.Expr) plan.Expr {
	narrow, op, wide, f := asMixed(e)
	if f == nil || !m.isKnown(narrow) {
		return e
	}
	return m.compare(converted(narrow, wide.Type(), f.Mixed.Widen, f), op.String(), wide)
}

// narrowedBounds returns the bounds that a comparison with a wider value sets on a key.
func (m matcher) narrowedBounds(e, key plan.Expr) (bounds []plan.Expr) {
	narrow, op, wide, f := asMixed(e)
	if f == nil || !plan.Same(bare(narrow), key) || !m.isKnown(wide) || plan.HasSubquery(wide) {
		return nil
	}
	if op == fn.Equal || op == fn.Greater || op == fn.GreaterOrEqual {
		bounds = append(bounds, m.compare(narrow, ">=", converted(wide, narrow.Type(), f.Mixed.Least, f)))
	}
	if op == fn.Equal || op == fn.Less || op == fn.LessOrEqual {
		bounds = append(bounds, m.compare(narrow, "<=", converted(wide, narrow.Type(), f.Mixed.Greatest, f)))
	}
	return bounds
}
