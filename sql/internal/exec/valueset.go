package exec

import "github.com/dsql-local/dsql-local/sql/types"

// valueSet answers IN for a set of rows, with SQL's three values.
type valueSet struct {
	keys keyTable
	// whole has the distinct rows without a NULL, if they have several columns,
	// and partial those with one. A row that is not found may still equal these.
	whole, partial buffer
}

func (s *valueSet) insert(r *run, of []*types.Type, row []types.Value) {
	r.tick()
	switch _, added := s.keys.insert(r, r.encode(of, row)); {
	case added && hasNull(row):
		s.partial.push(r, row)
	case added && len(row) > 1:
		s.whole.push(r, row)
	}
}

func (s *valueSet) contains(r *run, of []*types.Type, row []types.Value) types.Value {
	switch incomplete := hasNull(row); {
	case s.keys.len() == 0:
		return types.NewBool(false)
	case !incomplete && s.keys.find(r.encode(of, row)) >= 0:
		return types.NewBool(true)
	case incomplete && (len(row) == 1 || mayEqual(r, &s.whole, of, row)), mayEqual(r, &s.partial, of, row):
		return types.Null
	}
	return types.NewBool(false)
}

// mayEqual reports whether one of rows differs from row only where either is NULL.
func mayEqual(r *run, rows *buffer, of []*types.Type, row []types.Value) bool {
candidates:
	for i := range rows.len {
		r.tick()
		for j, v := range rows.row(i) {
			if !v.IsNull() && !row[j].IsNull() && of[j].Compare(row[j], v) != 0 {
				continue candidates
			}
		}
		return true
	}
	return false
}

func (s *valueSet) reset(r *run) {
	s.keys.reset(r)
	s.whole.reset(r)
	s.partial.reset(r)
}
