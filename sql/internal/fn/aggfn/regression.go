package aggfn

import (
	"math"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

func registerRegressions(r *fn.Registry) {
	args := fn.Args(types.Float8, types.Float8)
	statistic := func(name string, result func(s *regression) types.Value) {
		add(r, name, args, types.Float8, regression{result: result})
	}
	add(r, "regr_count", args, types.Int8, counter(0))
	statistic("regr_sxx", func(s *regression) types.Value { return types.NewFloat(s.x.squares) })
	statistic("regr_syy", func(s *regression) types.Value { return types.NewFloat(s.y.squares) })
	statistic("regr_sxy", func(s *regression) types.Value { return types.NewFloat(s.products) })
	statistic("regr_avgx", func(s *regression) types.Value { return types.NewFloat(s.x.sum / s.x.n) })
	statistic("regr_avgy", func(s *regression) types.Value { return types.NewFloat(s.y.sum / s.y.n) })
	statistic("covar_pop", func(s *regression) types.Value { return types.NewFloat(s.products / s.x.n) })
	statistic("covar_samp", func(s *regression) types.Value { return floatIf(s.x.n > 1, s.products/(s.x.n-1)) })
	statistic("regr_slope", func(s *regression) types.Value { return floatIf(s.x.squares != 0, s.products/s.x.squares) })
	statistic("regr_intercept", func(s *regression) types.Value {
		return floatIf(s.x.squares != 0, (s.y.sum-s.x.sum*s.products/s.x.squares)/s.x.n)
	})
	statistic("corr", func(s *regression) types.Value {
		return floatIf(s.x.squares != 0 && s.y.squares != 0, s.products/math.Sqrt(s.x.squares*s.y.squares))
	})
	statistic("regr_r2", func(s *regression) types.Value {
		if s.y.squares == 0 {
			return floatIf(s.x.squares != 0, 1)
		}
		return floatIf(s.x.squares != 0, s.products*s.products/(s.x.squares*s.y.squares))
	})
}

// regression takes pairs (y, x). Its result is asked only if it has rows.
type regression struct {
	x, y moments
	// products sums the products of the two deviations.
	products float64
	result   func(*regression) types.Value
}

func (s *regression) Add(args []types.Value) error {
	y, x, ySum, xSum := args[0].Float(), args[1].Float(), s.y.sum, s.x.sum
	if dx, dy := s.x.step(x), s.y.step(y); s.x.n > 1 {
		weight := 1 / (s.x.n * (s.x.n - 1))
		s.x.squares += float64(dx * dx * weight)
		s.y.squares += float64(dy * dy * weight)
		s.products += float64(dx * dy * weight)
	}
	if err := s.x.settle(x, xSum); err != nil {
		return err
	}
	if math.IsNaN(s.x.squares) || isInf(y) || math.IsNaN(y) {
		s.products = math.NaN()
	}
	return s.y.settle(y, ySum)
}

func (s *regression) Result([]types.Value) (types.Value, error) {
	if s.x.n == 0 {
		return types.Null, nil
	}
	return s.result(s), nil
}
