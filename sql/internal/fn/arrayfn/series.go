package arrayfn

import (
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

func registerSeries(r *fn.Registry) {
	for _, t := range fn.Args(types.Int4, types.Int8, types.Numeric) {
		rows := integerSeries
		if t == types.Numeric {
			rows = numericSeries
		}
		r.Add(fn.Func{Name: "generate_series", Args: fn.Args(t, t), Result: t, Rows: rows})
		r.Add(fn.Func{Name: "generate_series", Args: fn.Args(t, t, t), Result: t, Rows: rows})
	}
}

func integerSeries(_ fn.Call, args []types.Value, yield func([]types.Value) error) error {
	step := int64(1)
	if len(args) > 2 {
		step = args[2].Int()
	}
	if step == 0 {
		return types.ErrZeroStep
	}
	return count(args[0].Int(), args[1].Int(), step, yield)
}

func count(n, stop, step int64, yield func([]types.Value) error) error {
	row := make([]types.Value, 1)
	for ; step > 0 && n <= stop || step < 0 && n >= stop; n += step {
		row[0] = types.NewInt(n)
		if err := yield(row); err != nil {
			return err
		}
		if overflows := (n+step > n) != (step > 0); overflows {
			break
		}
	}
	return nil
}

func numericSeries(_ fn.Call, args []types.Value, yield func([]types.Value) error) error {
	for i, v := range args {
		name := [...]string{"start value", "stop value", "step size"}[i]
		switch {
		case types.NumericIsNaN(v):
			return pgerr.InvalidParameter("%s cannot be NaN", name)
		case !types.NumericIsFinite(v):
			return pgerr.InvalidParameter("%s cannot be infinity", name)
		}
	}
	n, stop, step := args[0], args[1], types.NumericFromInt(1)
	if len(args) > 2 {
		step = args[2]
	}
	direction := types.NumericSign(step)
	if direction == 0 {
		return types.ErrZeroStep
	}
	row := make([]types.Value, 1)
	for types.Numeric.Compare(n, stop)*direction <= 0 {
		row[0] = n
		if err := yield(row); err != nil {
			return err
		}
		next, overflow := types.NumericAdd(n, step)
		if overflow != nil { // It is past any stop.
			break
		}
		n = next
	}
	return nil
}
