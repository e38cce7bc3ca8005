package aggfn

import (
	"testing"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
)

func TestCommonAggregatesDoNotAllocateForARow(t *testing.T) {
	samples := map[*types.Type]types.Value{
		types.Any: types.NewInt(1), types.Int4: types.NewInt(7), types.Int8: types.NewInt(1 << 62), types.Float8: types.NewFloat(0.1),
		types.Numeric: types.NumericFromScaled(1999, 2), types.Text: types.NewString("x"),
	}
	r := fn.NewRegistry(Register)
	for _, name := range []string{"count", "sum", "avg", "min", "max"} {
		for _, f := range r.Funcs(name) {
			if len(f.Args) == 0 || samples[f.Args[0]].IsNull() {
				continue
			}
			state, row := f.NewAggregate(fn.Call{}), []types.Value{samples[f.Args[0]]}
			allocations := testing.AllocsPerRun(100, func() {
				if err := state.Add(row); err != nil {
					t.Fatal(err)
				}
			})
			if allocations > 0 {
				t.Errorf("%s(%s) allocates %v times for a row", name, f.Args[0], allocations)
			}
		}
	}
}
