package mathfn

import (
	"math"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// registerNumberCasts casts every number to every other: implicitly up this
// ladder, and by assignment down it.
func registerNumberCasts(r *fn.Registry) {
	ladder := fn.Args(types.Int2, types.Int4, types.Int8, types.Numeric, types.Float4, types.Float8)
	for i, from := range ladder {
		for j, to := range ladder {
			switch {
			case i < j:
				r.AddCast(from, to, fn.Implicit, converter(from, to))
			case i > j:
				r.AddCast(from, to, fn.Assignment, converter(from, to))
			}
		}
	}
}

func isFloat(t *types.Type) bool { return t == types.Float4 || t == types.Float8 }

func converter(from, to *types.Type) fn.Convert {
	switch {
	case from == types.Numeric && isFloat(to):
		return numericToFloat(to)
	case from == types.Numeric:
		return numericToInt(widthOf(to))
	case isFloat(from):
		return floatConverter(from, to)
	}
	return intConverter(from, to)
}

func intConverter(from, to *types.Type) fn.Convert {
	switch {
	case to == types.Numeric:
		return func(_ *fn.Env, v types.Value) (types.Value, error) { return types.NumericFromInt(v.Int()), nil }
	case to == types.Float4:
		return func(_ *fn.Env, v types.Value) (types.Value, error) {
			return types.NewFloat(float64(float32(v.Int()))), nil
		}
	case to == types.Float8:
		return func(_ *fn.Env, v types.Value) (types.Value, error) { return types.NewFloat(float64(v.Int())), nil }
	case to.Len > from.Len:
		return nil
	}
	w := widthOf(to)
	return func(_ *fn.Env, v types.Value) (types.Value, error) { return w.fit(v.Int(), true) }
}

func floatConverter(from, to *types.Type) fn.Convert {
	switch to {
	case types.Float8:
		return nil
	case types.Float4:
		return func(_ *fn.Env, v types.Value) (types.Value, error) {
			f := v.Float()
			return checkFloat(float64(float32(f)), math.IsInf(f, 0), f == 0)
		}
	case types.Numeric:
		return func(_ *fn.Env, v types.Value) (types.Value, error) {
			return types.NumericFromFloat(v.Float(), 8*int(from.Len)), nil
		}
	}
	w := widthOf(to)
	return func(_ *fn.Env, v types.Value) (types.Value, error) {
		f := math.RoundToEven(v.Float())
		return w.fit(int64(f), f >= math.MinInt64 && f < -math.MinInt64)
	}
}

func numericToInt(w *width) fn.Convert {
	return func(_ *fn.Env, v types.Value) (types.Value, error) {
		switch {
		case types.NumericIsNaN(v):
			return types.Null, pgerr.New(pgerrcode.FeatureNotSupported, "cannot convert NaN to %s", w.typ)
		case !types.NumericIsFinite(v):
			return types.Null, pgerr.New(pgerrcode.FeatureNotSupported, "cannot convert infinity to %s", w.typ)
		}
		return w.fit(types.NumericInt(v))
	}
}

// numericToFloat goes through text where a float4 would be rounded twice, and
// where the value may be out of range.
func numericToFloat(to *types.Type) fn.Convert {
	return func(_ *fn.Env, v types.Value) (types.Value, error) {
		if to == types.Float8 {
			if f := types.NumericFloat(v); f != 0 && !math.IsInf(f, 0) {
				return types.NewFloat(f), nil
			}
		}
		return to.ParseText(types.NumericText(v), nil)
	}
}

func registerOidCasts(r *fn.Registry) {
	regs := fn.Args(types.RegProc, types.RegProcedure, types.RegClass, types.RegType, types.RegNamespace, types.RegRole,
		types.RegOper, types.RegOperator, types.RegCollation, types.RegConfig, types.RegDictionary)
	for _, t := range append(regs, types.Oid) {
		r.AddCast(types.Int2, t, fn.Implicit, wrapToOid)
		r.AddCast(types.Int4, t, fn.Implicit, wrapToOid)
		r.AddCast(types.Int8, t, fn.Implicit, bigintToOid)
		r.AddCast(t, types.Int4, fn.Assignment, wrapToInt4)
		r.AddCast(t, types.Int8, fn.Assignment, nil)
	}
	for _, t := range regs {
		r.AddCast(types.Oid, t, fn.Implicit, nil)
		r.AddCast(t, types.Oid, fn.Implicit, nil)
	}
	r.AddCast(types.Xid8, types.Xid, fn.Explicit, wrapToOid)
	r.AddCast(types.RegProc, types.RegProcedure, fn.Implicit, nil)
	r.AddCast(types.RegProcedure, types.RegProc, fn.Implicit, nil)
	r.AddCast(types.RegOper, types.RegOperator, fn.Implicit, nil)
	r.AddCast(types.RegOperator, types.RegOper, fn.Implicit, nil)
	r.AddCast(types.Text, types.RegClass, fn.Implicit, textToRegClass).Volatility = catalog.Stable
	r.AddCast(types.Varchar, types.RegClass, fn.Implicit, textToRegClass).Volatility = catalog.Stable
}

func wrapToOid(_ *fn.Env, v types.Value) (types.Value, error) {
	return types.NewInt(int64(uint32(v.Int()))), nil
}

func wrapToInt4(_ *fn.Env, v types.Value) (types.Value, error) {
	return types.NewInt(int64(int32(v.Int()))), nil
}

func bigintToOid(_ *fn.Env, v types.Value) (types.Value, error) {
	if v.Int() < 0 || v.Int() > math.MaxUint32 {
		return types.Null, outOfRange("OID out of range")
	}
	return v, nil
}

// textToRegClass takes only names, where the type's input also takes an oid.
func textToRegClass(env *fn.Env, v types.Value) (types.Value, error) {
	id, err := env.Format.Names.Lookup(types.RegClass.OID, v.Str())
	return types.NewInt(int64(id)), err
}
