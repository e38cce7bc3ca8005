package aggfn

import (
	"math"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/datetime"
)

func registerSums(r *fn.Registry) {
	for _, t := range integers {
		add(r, "avg", fn.Args(t), types.Numeric, integerSum{mean: true})
	}
	add(r, "sum", fn.Args(types.Int2), types.Int8, narrowSum{})
	add(r, "sum", fn.Args(types.Int4), types.Int8, narrowSum{})
	add(r, "sum", fn.Args(types.Int8), types.Numeric, integerSum{})
	add(r, "sum", fn.Args(types.Numeric), types.Numeric, numericSum{})
	add(r, "avg", fn.Args(types.Numeric), types.Numeric, numericSum{mean: true})
	add(r, "sum", fn.Args(types.Interval), types.Interval, intervalSum{})
	add(r, "avg", fn.Args(types.Interval), types.Interval, intervalSum{mean: true})
	add(r, "sum", fn.Args(types.Float4), types.Float4, floatSum[float32]{})
	add(r, "sum", fn.Args(types.Float8), types.Float8, floatSum[float64]{})
	add(r, "avg", fn.Args(types.Float4), types.Float8, floatMean{})
	add(r, "avg", fn.Args(types.Float8), types.Float8, floatMean{})
}

// narrowSum adds integers of at most 32 bits.
type narrowSum struct {
	total, count int64
}

func (s *narrowSum) Add(args []types.Value) error {
	s.total, s.count = s.total+args[0].Int(), s.count+1
	return nil
}

func (s *narrowSum) Result([]types.Value) (types.Value, error) {
	if s.count == 0 {
		return types.Null, nil
	}
	return types.NewInt(s.total), nil
}

// integerSum adds integers exactly: their total is low + wraps * 2^64.
type integerSum struct {
	low, wraps, count int64
	mean              bool
}

func (s *integerSum) Add(args []types.Value) error {
	n := args[0].Int()
	switch next := s.low + n; {
	case n > 0 && next < s.low:
		s.wraps++
	case n < 0 && next > s.low:
		s.wraps--
	}
	s.low += n
	s.count++
	return nil
}

func (s *integerSum) Result([]types.Value) (types.Value, error) {
	sum := numericSum{total: types.NumericFromInt(s.low), count: s.count, mean: s.mean}
	if s.wraps != 0 {
		var m arithmetic
		half := types.NumericFromInt(1 << 32)
		sum.total = m.add(sum.total, m.mul(types.NumericFromInt(s.wraps), m.mul(half, half)))
	}
	return sum.Result(nil)
}

// arithmetic computes on numerics, and keeps the first error.
type arithmetic struct{ err error }

func (m *arithmetic) keep(v types.Value, err error) types.Value {
	if err == nil {
		return v
	}
	if m.err == nil {
		m.err = err
	}
	return types.NumericNaN()
}

func (m *arithmetic) add(a, b types.Value) types.Value { return m.keep(types.NumericAdd(a, b)) }
func (m *arithmetic) mul(a, b types.Value) types.Value { return m.keep(types.NumericMul(a, b)) }

type numericSum struct {
	total types.Value
	count int64
	mean  bool
	// widest counts the rows up to the last one that has the total's scale.
	widest int64
}

func (s *numericSum) Add(args []types.Value) (err error) {
	if s.count == 0 || types.NumericScale(args[0]) >= types.NumericScale(s.total) {
		s.widest = s.count + 1
	}
	s.count++
	if s.count == 1 {
		s.total = args[0]
		return nil
	}
	s.total, err = types.NumericAdd(s.total, args[0])
	return err
}

func (s *numericSum) Result([]types.Value) (types.Value, error) {
	switch {
	case s.count == 0:
		return types.Null, nil
	case s.mean:
		return types.NumericDiv(s.total, types.NumericFromInt(s.count))
	}
	return s.total, nil
}

type intervalSum struct {
	total datetime.Interval
	count int64
	mean  bool
}

func (s *intervalSum) Add(args []types.Value) (err error) {
	s.count++
	s.total, err = s.total.Add(args[0].Interval())
	return err
}

func (s *intervalSum) Result([]types.Value) (types.Value, error) {
	switch {
	case s.count == 0:
		return types.Null, nil
	case s.mean:
		mean, err := s.total.Div(float64(s.count))
		return types.NewInterval(mean), err
	}
	return types.NewInterval(s.total), nil
}

type floatSum[Float float32 | float64] struct {
	total   Float
	hasRows bool
}

func (s *floatSum[Float]) Add(args []types.Value) error {
	x, before := args[0].Float(), float64(s.total)
	if !s.hasRows {
		s.total, s.hasRows = Float(x), true
		return nil
	}
	s.total += Float(x)
	if isInf(float64(s.total)) && !isInf(x) && !isInf(before) {
		return types.ErrFloatOverflow
	}
	return nil
}

func (s *floatSum[Float]) Result([]types.Value) (types.Value, error) {
	if !s.hasRows {
		return types.Null, nil
	}
	return types.NewFloat(float64(s.total)), nil
}

func isInf(x float64) bool { return math.IsInf(x, 0) }

// floatMean keeps whole moments, because in PostgreSQL their overflow fails avg too.
type floatMean struct{ moments }

func (m *floatMean) Result([]types.Value) (types.Value, error) {
	return floatIf(m.n > 0, m.sum/m.n), nil
}

func floatIf(defined bool, x float64) types.Value {
	if !defined {
		return types.Null
	}
	return types.NewFloat(x)
}
