package aggfn

import (
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

// These aggregates follow a moving frame. Sums of floats do not, here or in
// PostgreSQL, because a subtraction would keep the rounding of a row that has left.
var _ = []fn.MovingAggregate{new(counter), &narrowSum{}, &integerSum{}, &numericSum{}, &intervalSum{}, &extreme{}}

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
	if s.count, s.widest = s.count-1, s.widest-1; s.widest == 0 || !types.NumericIsFinite(s.total) {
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

// Remove fails for the row that holds the extreme.
func (e *extreme) Remove([]types.Value) bool {
	e.rows, e.holder = e.rows-1, e.holder-1
	return e.holder > 0
}
