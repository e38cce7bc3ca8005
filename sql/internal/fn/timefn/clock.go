package timefn

import (
	"context"
	"math"
	"time"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

func registerClock(r *fn.Registry) {
	reading := func(name string, volatility catalog.Volatility, read func(fn.Call) time.Time) {
		r.Scalar(name, nil, types.TimestampTZ, func(c fn.Call, _ []types.Value) (types.Value, error) {
			return types.NewTimestampTZ(read(c)), nil
		}).Volatility = volatility
	}
	reading("now", catalog.Stable, func(c fn.Call) time.Time { return c.Format.Now })
	reading("transaction_timestamp", catalog.Stable, func(c fn.Call) time.Time { return c.Format.Now })
	reading("statement_timestamp", catalog.Stable, func(c fn.Call) time.Time { return c.Session.StatementStart() })
	reading("clock_timestamp", catalog.Volatile, func(c fn.Call) time.Time { return c.Session.Now() })
	r.Scalar("timeofday", nil, types.Text, func(c fn.Call, _ []types.Value) (types.Value, error) {
		return types.NewString(c.Session.Now().In(c.Format.Zone).Format("Mon Jan 02 15:04:05.000000 2006 MST")), nil
	}).Volatility = catalog.Volatile

	sleeper := func(name string, arg *types.Type, seconds func(fn.Call, types.Value) float64) {
		r.Scalar(name, fn.Args(arg), types.Void, func(c fn.Call, args []types.Value) (types.Value, error) {
			return types.NewString(""), sleep(c.Context, seconds(c, args[0]))
		}).Volatility = catalog.Volatile
	}
	sleeper("pg_sleep", types.Float8, func(_ fn.Call, v types.Value) float64 { return v.Float() })
	sleeper("pg_sleep_for", types.Interval, func(_ fn.Call, v types.Value) float64 { return v.Interval().Duration().Seconds() })
	sleeper("pg_sleep_until", types.TimestampTZ, func(c fn.Call, v types.Value) float64 {
		return v.Time().Sub(c.Session.Now()).Seconds()
	})
}

func sleep(ctx context.Context, seconds float64) error {
	if !(seconds > 0) {
		return nil
	}
	const longest = math.MaxInt64 / 2
	select {
	case <-time.After(time.Duration(min(math.Ceil(seconds*float64(time.Second)), longest))):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
