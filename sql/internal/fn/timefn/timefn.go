// Package timefn holds the casts, operators and functions of dates, times and
// intervals, and the views of time zones.
package timefn

import (
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/datetime"
)

// Register adds the package's objects to r.
func Register(r *fn.Registry) {
	registerCasts(r)
	registerOperators(r)
	registerComparisons(r)
	registerExtract(r)
	registerTruncation(r)
	registerSpans(r)
	registerConstructors(r)
	registerZones(r)
	registerOverlaps(r)
	registerClock(r)
	registerSeries(r)
}

// sqlType ties a SQL type to the Go type in which it is computed, so that a
// function's signature and its code cannot disagree.
type sqlType[T any] struct {
	*types.Type
	get func(types.Value) T
	put func(T) types.Value
}

func integerType[T ~int | ~int64](t *types.Type) sqlType[T] {
	return sqlType[T]{t, func(v types.Value) T { return T(v.Int()) }, func(n T) types.Value { return types.NewInt(int64(n)) }}
}

var (
	date        = integerType[datetime.Date](types.Date)
	timeOfDay   = integerType[datetime.Time](types.Time)
	timestamp   = integerType[datetime.Timestamp](types.Timestamp)
	timestampTZ = integerType[datetime.Timestamp](types.TimestampTZ)
	int4        = integerType[int](types.Int4)
	timeTZ      = sqlType[datetime.TimeTZ]{types.TimeTZ, types.Value.TimeTZ, types.NewTimeTZ}
	interval    = sqlType[datetime.Interval]{types.Interval, types.Value.Interval, types.NewInterval}
	float8      = sqlType[float64]{types.Float8, types.Value.Float, types.NewFloat}
	text        = sqlType[string]{types.Text, types.Value.Str, types.NewString}
	boolean     = sqlType[bool]{types.Bool, types.Value.Bool, types.NewBool}
)

func (t sqlType[T]) result(v T, err error) (types.Value, error) {
	if err != nil {
		return types.Null, err
	}
	return t.put(v), nil
}

// adder is Registry.Scalar or Registry.Operator.
type adder func(name string, args []*types.Type, result *types.Type, eval fn.Eval) *fn.Func

func unary[A, R any](add adder, name string, a sqlType[A], r sqlType[R], f func(A) (R, error)) {
	add(name, fn.Args(a.Type), r.Type, func(_ fn.Call, args []types.Value) (types.Value, error) {
		return r.result(f(a.get(args[0])))
	})
}

func binary[A, B, R any](add adder, name string, a sqlType[A], b sqlType[B], r sqlType[R], f func(A, B) (R, error)) {
	add(name, fn.Args(a.Type, b.Type), r.Type, func(_ fn.Call, args []types.Value) (types.Value, error) {
		return r.result(f(a.get(args[0]), b.get(args[1])))
	})
}

func ternary[A, B, C, R any](add adder, name string, a sqlType[A], b sqlType[B], c sqlType[C], r sqlType[R], f func(A, B, C) (R, error)) {
	add(name, fn.Args(a.Type, b.Type, c.Type), r.Type, func(_ fn.Call, args []types.Value) (types.Value, error) {
		return r.result(f(a.get(args[0]), b.get(args[1]), c.get(args[2])))
	})
}

// zoned is binary for a function that also reads the connection's zone, and so
// is only stable.
func zoned[A, B, R any](add adder, name string, a sqlType[A], b sqlType[B], r sqlType[R], f func(A, B, *time.Location) (R, error)) {
	add(name, fn.Args(a.Type, b.Type), r.Type, func(c fn.Call, args []types.Value) (types.Value, error) {
		return r.result(f(a.get(args[0]), b.get(args[1]), c.Format.Zone))
	}).Volatility = catalog.Stable
}

// inUTC fits a zoned function to timestamps without a zone.
func inUTC[A, B, R any](f func(A, B, *time.Location) (R, error)) func(A, B) (R, error) {
	return func(a A, b B) (R, error) { return f(a, b, time.UTC) }
}

// inNamedZone fits a zoned function to a last argument that names the zone.
func inNamedZone[A, B, R any](f func(A, B, *time.Location) (R, error)) func(A, B, string) (R, error) {
	return func(a A, b B, name string) (none R, _ error) {
		zone, err := datetime.FindZone(name)
		if err != nil {
			return none, err
		}
		return f(a, b, zone.Location())
	}
}

func outOfRange(format string, args ...any) error {
	return pgerr.New(pgerrcode.DatetimeFieldOverflow, format, args...)
}
