package timefn

import (
	"cmp"
	"time"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/datetime"
)

func registerSeries(r *fn.Registry) {
	for _, t := range fn.Args(types.Timestamp, types.TimestampTZ) {
		r.Add(fn.Func{
			Name: "generate_series", Args: fn.Args(t, t, types.Interval), Result: t, Volatility: volatilityOf(t),
			Rows: func(c fn.Call, args []types.Value, yield func([]types.Value) error) error {
				return series(c, args, zoneOf(t, c.Format), yield)
			},
		})
	}
	r.Add(fn.Func{
		Name: "generate_series", Args: fn.Args(types.TimestampTZ, types.TimestampTZ, types.Interval, types.Text), Result: types.TimestampTZ,
		Rows: func(c fn.Call, args []types.Value, yield func([]types.Value) error) error {
			zone, err := datetime.FindZone(args[3].Str())
			if err != nil {
				return err
			}
			return series(c, args, zone.Location(), yield)
		},
	})
}

// series adds the step to each value in turn, so one that passes through
// February keeps to the 28th. It may never end, and so heeds cancellation.
func series(c fn.Call, args []types.Value, zone *time.Location, yield func([]types.Value) error) error {
	current, last, step := timestamp.get(args[0]), timestamp.get(args[1]), args[2].Interval()
	direction := step.Compare(datetime.Interval{})
	if direction == 0 {
		return types.ErrZeroStep
	}
	row := make([]types.Value, 1)
	for cmp.Compare(current, last) != direction {
		if err := c.Interrupted(); err != nil {
			return err
		}
		next, err := current.Add(step, zone)
		if err != nil {
			return err
		}
		row[0], current = timestamp.put(current), next
		if err := yield(row); err != nil {
			return err
		}
	}
	return nil
}
