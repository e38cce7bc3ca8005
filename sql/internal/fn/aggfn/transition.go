package aggfn

import (
	"slices"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// registerTransitions adds the steps of some aggregates, which PostgreSQL lets SQL
// call. The statistical ones keep their state in an array of floats.
func registerTransitions(r *fn.Registry) {
	booleans, float, state := fn.Args(types.Bool, types.Bool), types.Float8, types.Float8.ArrayOf()
	r.Scalar("booland_statefunc", booleans, types.Bool, func(_ fn.Call, a []types.Value) (types.Value, error) {
		return types.NewBool(a[0].Bool() && a[1].Bool()), nil
	})
	r.Scalar("boolor_statefunc", booleans, types.Bool, func(_ fn.Call, a []types.Value) (types.Value, error) {
		return types.NewBool(a[0].Bool() || a[1].Bool()), nil
	})
	r.Scalar("float4_accum", fn.Args(state, types.Float4), state, accumulate[moments])
	r.Scalar("float8_accum", fn.Args(state, float), state, accumulate[moments])
	r.Scalar("float8_regr_accum", fn.Args(state, float, float), state, accumulate[regression])
	r.Scalar("float8_combine", fn.Args(state, state), state, combine[moments])
	r.Scalar("float8_regr_combine", fn.Args(state, state), state, combine[regression])
}

// floatState is the state of an aggregate that can be held in an array.
type floatState[S any] interface {
	*S
	Add(args []types.Value) error
	// Slots lists the array's elements. The first is the count of rows.
	Slots() []*float64
	// Combine adds the rows of another state. Neither is empty.
	Combine(other *S)
}

func (m *moments) Slots() []*float64 { return []*float64{&m.n, &m.sum, &m.squares} }

func (s *regression) Slots() []*float64 {
	return append(s.x.Slots(), &s.y.sum, &s.y.squares, &s.products)
}

// gap returns how far the mean of m lies above that of other.
func (m *moments) gap(other *moments) float64 { return m.sum/m.n - other.sum/other.n }

func (m *moments) Combine(other *moments) {
	gap, n := m.gap(other), m.n+other.n
	*m = moments{n, m.sum + other.sum, m.squares + other.squares + m.n*other.n*gap*gap/n}
}

func (s *regression) Combine(other *regression) {
	s.products = s.products + other.products + s.x.n*other.x.n*s.x.gap(&other.x)*s.y.gap(&other.y)/(s.x.n+other.x.n)
	s.x.Combine(&other.x)
	s.y.Combine(&other.y)
}

func readState[S any, P floatState[S]](v types.Value) (P, error) {
	state := P(new(S))
	slots, array := state.Slots(), v.Array()
	if len(array.Dims) != 1 || len(array.Values) != len(slots) || slices.ContainsFunc(array.Values, types.Value.IsNull) {
		return nil, pgerr.InvalidParameter("expected %d-element float8 array", len(slots))
	}
	for i, slot := range slots {
		*slot = array.Values[i].Float()
	}
	if pairs, isPairs := any(state).(*regression); isPairs {
		pairs.y.n = pairs.x.n // The array has the count once.
	}
	return state, nil
}

func writeState(slots []*float64) types.Value {
	values := make([]types.Value, len(slots))
	for i, slot := range slots {
		values[i] = types.NewFloat(*slot)
	}
	return types.NewList(types.Float8, values)
}

func accumulate[S any, P floatState[S]](_ fn.Call, a []types.Value) (types.Value, error) {
	state, err := readState[S, P](a[0])
	if err != nil {
		return types.Null, err
	}
	err = state.Add(a[1:])
	return writeState(state.Slots()), err
}

func combine[S any, P floatState[S]](_ fn.Call, a []types.Value) (types.Value, error) {
	first, err := readState[S, P](a[0])
	if err != nil {
		return types.Null, err
	}
	second, err := readState[S, P](a[1])
	switch {
	case err != nil:
		return types.Null, err
	case *first.Slots()[0] == 0:
		first = second
	case *second.Slots()[0] != 0:
		first.Combine(second)
	}
	return writeState(first.Slots()), nil
}
