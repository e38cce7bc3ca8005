package types_test

import (
	"errors"
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

var numericOperators = []struct {
	name    string
	numeric func(a, b types.Value) (types.Value, error)
	exact   func(z, x, y *big.Rat) *big.Rat
}{
	{"add", types.NumericAdd, (*big.Rat).Add},
	{"sub", types.NumericSub, (*big.Rat).Sub},
	{"mul", types.NumericMul, (*big.Rat).Mul},
	{"div", types.NumericDiv, (*big.Rat).Quo},
}

func rational(v types.Value) *big.Rat {
	r, _ := new(big.Rat).SetString(types.NumericText(v))
	return r
}

// checkRounded also checks that got has the one representation of its value and scale.
func checkRounded(t *rapid.T, name string, got types.Value, exact *big.Rat, scale int) {
	want, err := types.ParseNumeric(exact.FloatString(scale))
	if err != nil || !types.Identical(got, want) {
		t.Fatalf("%s: got %s, want %s", name, types.NumericText(got), exact.FloatString(scale))
	}
}

func TestNumericArithmeticAgreesWithRationals(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := drawValue(t, types.Numeric, finiteNumerics), drawValue(t, types.Numeric, finiteNumerics)
		x, y := rational(a), rational(b)
		if got := types.Numeric.Compare(a, b); got != x.Cmp(y) {
			t.Fatalf("compare: got %d", got)
		}
		for _, op := range numericOperators {
			got, err := op.numeric(a, b)
			if wantErr := op.name == "div" && y.Sign() == 0; (err != nil) != wantErr {
				t.Fatalf("%s: error is %v", op.name, err)
			}
			if err == nil {
				checkRounded(t, op.name, got, op.exact(new(big.Rat), x, y), types.NumericScale(got))
			}
		}
		scale := rapid.IntRange(0, 30).Draw(t, "scale")
		rounded, err := types.NumericRound(a, scale)
		if err != nil {
			t.Fatal(err)
		}
		checkRounded(t, "round", rounded, x, scale)
	})
}

func TestSmallNumericsDoNotAllocate(t *testing.T) {
	a, b := types.NumericFromScaled(-1234567, 2), types.NumericFromScaled(875, 3)
	buf := make([]byte, 0, 64)
	allocations := testing.AllocsPerRun(10, func() {
		for _, op := range numericOperators {
			_, _ = op.numeric(a, b)
		}
		_, _ = types.NumericRound(a, 1)
		_, _ = types.ParseNumeric("12345.678")
		types.Numeric.Compare(a, b)
		types.Numeric.AppendKey(buf, a, false)
		types.Numeric.AppendText(buf, a, nil)
		types.Numeric.AppendBinary(buf, a)
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestHugeNumericsAreRefused(t *testing.T) {
	for _, s := range []string{"1e131072", "1e-16384", "1e1000000000", "1e99999999999999999999", strings.Repeat("9", 1<<20)} {
		if _, err := types.ParseNumeric(s); !errors.Is(err, pgerr.ErrNumericOverflow) {
			t.Errorf("%.30s: got %v", s, err)
		}
	}
}

func BenchmarkNumeric(b *testing.B) {
	x, y := types.NumericFromScaled(1234567891, 6), types.NumericFromScaled(1075, 3)
	for _, op := range numericOperators {
		b.Run(op.name, func(b *testing.B) {
			for b.Loop() {
				_, _ = op.numeric(x, y)
			}
		})
	}
}
