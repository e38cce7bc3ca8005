package aggfn

import (
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

// These aggregates follow a moving frame. Sums of floats do not, here or in
// PostgreSQL, because a subtraction would keep the rounding of a row that has left.
var _ = []fn.MovingAggregate{new(counter), &narrowSum{}, &integerSum{}, &numericSum{}, &intervalSum{}, &movingExtreme{}}

func (c *counter) Remove([]types.Value) bool {
	*c--
	return true
}

func (s *narrowSum) Remove(args []types.Value) bool {
	s.total, s.count = s.total-args[0].Int(), s.count-1
	return true
}

func (s *integerSum) Remove(args []types.Value) bool {
	n := args[0].Int()
	switch next := s.low - n; {
	case n > 0 && next > s.low:
		s.wraps--
	case n < 0 && next < s.low:
		s.wraps++
	}
	s.low, s.count = s.low-n, s.count-1
	return true
}

// Remove fails if the total would keep more decimals than any remaining row has.
func (s *numericSum) Remove(args []types.Value) bool {
	s.count, s.widest = s.count-1, s.widest-1
	if s.widest == 0 || !types.NumericIsFinite(s.total) {
		return false
	}
	var err error
	s.total, err = types.NumericSub(s.total, args[0])
	return err == nil
}

func (s *intervalSum) Remove(args []types.Value) bool {
	var err error
	s.count--
	s.total, err = s.total.Sub(args[0].Interval())
	return err == nil
}

// Moving implements fn.Movable.
func (e *extreme) Moving() fn.MovingAggregate { return &movingExtreme{extremeRule: e.extremeRule} }

// movingExtreme keeps each row that no later one beats. The oldest of them wins.
type movingExtreme struct {
	*extremeRule
	unbeaten       []numbered
	added, removed int
}

type numbered struct {
	value types.Value
	row   int
}

func (e *movingExtreme) Add(args []types.Value) error {
	n := len(e.unbeaten)
	for n > 0 && e.beats(args[0], e.unbeaten[n-1].value) {
		n--
	}
	e.unbeaten = append(e.unbeaten[:n], numbered{args[0], e.added})
	e.added++
	return nil
}

func (e *movingExtreme) Remove([]types.Value) bool {
	if e.unbeaten[0].row == e.removed {
		e.unbeaten = e.unbeaten[1:]
	}
	e.removed++
	return true
}

func (e *movingExtreme) Result([]types.Value) (types.Value, error) {
	if len(e.unbeaten) == 0 {
		return types.Null, nil
	}
	return e.unbeaten[0].value, nil
}
