package mathfn

import (
	"math"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// seedable is a session that keeps a generator of its own, for setseed to restart.
type seedable interface{ RandomSource() *fn.Random }

func registerRandom(r *fn.Registry) {
	r.Add(fn.Func{Name: "random", Result: types.Float8, Volatility: catalog.Volatile, Eval: random})
	r.Add(fn.Func{Name: "setseed", Args: oneFloat, Result: types.Void, Volatility: catalog.Volatile, Eval: setSeed})
	r.Add(fn.Func{
		Name: "random_normal", Args: twoFloats, ArgNames: []string{"mean", "stddev"},
		Defaults: []types.Value{types.NewFloat(0), types.NewFloat(1)},
		Result:   types.Float8, Volatility: catalog.Volatile, Eval: randomNormal,
	})
}

func generator(c fn.Call) *fn.Random {
	if s, ok := c.Session.(seedable); ok {
		return s.RandomSource()
	}
	return new(fn.Random)
}

func random(c fn.Call, _ []types.Value) (types.Value, error) {
	return types.NewFloat(generator(c).Float()), nil
}

func randomNormal(c fn.Call, a []types.Value) (types.Value, error) {
	return types.NewFloat(a[0].Float() + float64(a[1].Float()*generator(c).Normal())), nil
}

func setSeed(c fn.Call, a []types.Value) (types.Value, error) {
	seed := a[0].Float()
	if math.IsNaN(seed) || math.Abs(seed) > 1 {
		return types.Null, pgerr.InvalidParameter("setseed parameter %s is out of allowed range [-1,1]", types.ShortFloat(seed))
	}
	generator(c).Seed(seed)
	return types.NewString(""), nil
}
