package aggfn

import (
	"slices"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

func registerHypotheticals(r *fn.Registry) {
	for _, ranking := range rankings {
		r.Add(fn.Func{
			Name: ranking.name, Args: fn.Args(types.Any), Variadic: true, OrderedSet: true, CalledOnNull: true, Result: ranking.result,
			NewAggregate: func(c fn.Call) fn.Aggregate { return &hypothetical{collected{call: c}, ranking.value} },
		})
	}
}

// hypothetical ranks its direct arguments as one more row of the group. It keeps
// the sorted rows end to end.
type hypothetical struct {
	collected
	value func(standing) types.Value
}

func (h *hypothetical) Add(args []types.Value) error {
	for i := range args {
		if err := h.collected.Add(args[i:]); err != nil {
			return err
		}
	}
	return nil
}

func (h *hypothetical) Result(direct []types.Value) (types.Value, error) {
	s := standing{end: 1, rows: len(h.values)/len(direct) + 1}
	var previous []types.Value
	for row := range slices.Chunk(h.values, len(direct)) {
		order := h.compare(row, direct)
		if order > 0 {
			break
		}
		s.end++
		if order < 0 {
			s.first++
			if previous == nil || h.compare(previous, row) != 0 {
				s.group++
			}
		}
		previous = row
	}
	return h.value(s), nil
}

// compare orders two rows as WITHIN GROUP does.
func (h *hypothetical) compare(a, b []types.Value) int {
	for i, direction := range h.call.Order {
		switch x, y := a[i], b[i]; {
		case x.IsNull() && y.IsNull():
		case x.IsNull() || y.IsNull():
			if x.IsNull() == direction.NullsFirst {
				return -1
			}
			return 1
		default:
			if direction.Desc {
				x, y = y, x
			}
			if order := h.call.ArgTypes[i].Compare(x, y); order != 0 {
				return order
			}
		}
	}
	return 0
}
