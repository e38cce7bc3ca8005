package aggfn

import (
	"math"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

// spread is a measure of dispersion.
type spread struct {
	// lost is the degrees of freedom that the mean takes: 1 for a sample, else 0.
	lost int64
	root bool
}

func registerVariances(r *fn.Registry) {
	for _, f := range []struct {
		name string
		spread
	}{
		{"var_pop", spread{0, false}}, {"var_samp", spread{1, false}}, {"variance", spread{1, false}},
		{"stddev_pop", spread{0, true}}, {"stddev_samp", spread{1, true}}, {"stddev", spread{1, true}},
	} {
		zero := types.NumericFromInt(0)
		for _, t := range fn.Args(types.Int2, types.Int4, types.Int8, types.Numeric) {
			add(r, f.name, fn.Args(t), types.Numeric, exactSpread{spread: f.spread, integer: t != types.Numeric, sum: zero, squares: zero})
		}
		add(r, f.name, fn.Args(types.Float4), types.Float8, floatSpread{spread: f.spread})
		add(r, f.name, fn.Args(types.Float8), types.Float8, floatSpread{spread: f.spread})
	}
}

// exactSpread takes integers or numerics. It sums their distances from the first,
// which have the same spread and are less likely to overflow.
type exactSpread struct {
	spread
	integer             bool
	count               int64
	first, sum, squares types.Value
}

func (s *exactSpread) Add(args []types.Value) error {
	x := args[0]
	if s.integer {
		x = types.NumericFromInt(x.Int())
	}
	if s.count == 0 {
		s.first = x
	}
	var m arithmetic
	x = m.keep(types.NumericSub(x, s.first))
	s.count, s.sum, s.squares = s.count+1, m.add(s.sum, x), m.add(s.squares, m.mul(x, x))
	return m.err
}

func (s *exactSpread) Result([]types.Value) (types.Value, error) {
	switch {
	case s.count <= s.lost:
		return types.Null, nil
	case !types.NumericIsFinite(s.sum):
		return types.NumericNaN(), nil
	}
	var m arithmetic
	n := types.NumericFromInt(s.count)
	numerator := m.add(m.mul(n, s.squares), types.NumericNeg(m.mul(s.sum, s.sum)))
	if types.NumericSign(numerator) <= 0 {
		return types.NumericFromInt(0), nil
	}
	result := m.keep(types.NumericDiv(numerator, m.mul(n, types.NumericFromInt(s.count-s.lost))))
	if s.root {
		result = m.keep(types.NumericSqrtAt(result, types.NumericScale(result)))
	}
	return result, m.err
}

// moments holds a count, a sum and the sum of squared deviations from the mean,
// updated by the method of Youngs and Cramer. The float64 conversions keep the
// compiler from fusing operations, which would change the last digit.
type moments struct{ n, sum, squares float64 }

func (m *moments) Add(args []types.Value) error {
	x, before := args[0].Float(), m.sum
	if d := m.step(x); m.n > 1 {
		m.squares += d * d / (m.n * (m.n - 1))
	}
	return m.settle(x, before)
}

// step counts x, and returns its deviation from the new mean times the new count.
func (m *moments) step(x float64) float64 {
	m.n++
	m.sum += x
	return float64(x*m.n) - m.sum
}

// settle tells an overflow from an input that was not finite, which leaves the
// deviations undefined.
func (m *moments) settle(x, sumBefore float64) error {
	if isInf(m.sum) || isInf(m.squares) || math.IsNaN(x) {
		if !isInf(x) && !isInf(sumBefore) && !math.IsNaN(x) {
			return types.ErrFloatOverflow
		}
		m.squares = math.NaN()
	}
	return nil
}

type floatSpread struct {
	moments
	spread
}

func (s *floatSpread) Result([]types.Value) (types.Value, error) {
	freedom := s.n - float64(s.lost)
	result := s.squares / freedom
	if s.root {
		result = math.Sqrt(result)
	}
	return floatIf(freedom > 0, result), nil
}
