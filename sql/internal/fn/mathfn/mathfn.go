// Package mathfn registers arithmetic, the mathematical functions, and the
// casts among numbers and oids.
package mathfn

import (
	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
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
}

func outOfRange(format string, args ...any) error {
	return pgerr.New(pgerrcode.NumericValueOutOfRange, format, args...)
}
