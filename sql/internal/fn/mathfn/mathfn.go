// Package mathfn registers arithmetic, the mathematical functions, and the
// casts among numbers and oids.
package mathfn

import (
	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Register adds the package's operators, functions and casts.
func Register(r *fn.Registry) {
	registerNumberCasts(r)
	registerOidCasts(r)
	registerIntegers(r)
	registerFloatOperators(r)
	registerFloatFunctions(r)
	registerTrigonometry(r)
	registerNumerics(r)
	registerBuckets(r)
	registerRandom(r)
	registerLSN(r)
	addStep(r, "int4inc", types.Int4, types.NewInt(1))
	addStep(r, "int8inc", types.Int8, types.NewInt(1))
	addStep(r, "int8dec", types.Int8, types.NewInt(-1))
	addStep(r, "numeric_inc", types.Numeric, types.NumericFromInt(1))
}

// addStep registers a function that adds a constant.
func addStep(r *fn.Registry, name string, t *types.Type, step types.Value) {
	add := r.ExactOperator("+", t, t).Eval
	r.Scalar(name, fn.Args(t), t, func(c fn.Call, a []types.Value) (types.Value, error) {
		return add(c, []types.Value{a[0], step})
	})
}

func outOfRange(format string, args ...any) error {
	return pgerr.New(pgerrcode.NumericValueOutOfRange, format, args...)
}
