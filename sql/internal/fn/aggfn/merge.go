package aggfn

// These aggregates are fn.Mergeable. Those of floats and intervals are not, because
// their rounding or overflow depends on the order of the additions.

import (
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

func (c *counter) Merge(later fn.Aggregate) error {
	*c += *later.(*counter)
	return nil
}

func (f *fold) Merge(later fn.Aggregate) error { return addUnlessNull(f, later.(*fold).value) }

func (e *extreme) Merge(later fn.Aggregate) error { return addUnlessNull(e, later.(*extreme).value) }

func addUnlessNull(total fn.Aggregate, v types.Value) error {
	if v.IsNull() {
		return nil
	}
	return total.Add([]types.Value{v})
}

func (s *narrowSum) Merge(later fn.Aggregate) error {
	other := later.(*narrowSum)
	s.total, s.count = s.total+other.total, s.count+other.count
	return nil
}

func (s *integerSum) Merge(later fn.Aggregate) error {
	other := later.(*integerSum)
	count := s.count + other.count
	err := s.Add([]types.Value{types.NewInt(other.low)})
	s.wraps, s.count = s.wraps+other.wraps, count
	return err
}

func (s *numericSum) Merge(later fn.Aggregate) error {
	other := later.(*numericSum)
	count := s.count + other.count
	err := addUnlessNull(s, other.total)
	s.count = count
	return err
}
