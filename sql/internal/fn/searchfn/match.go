package searchfn

import (
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/textsearch"
)

func registerMatching(r *fn.Registry) {
	for _, name := range []string{"@@", "@@@"} {
		r.Operator(name, fn.Args(tsvector, tsquery), types.Bool, func(c fn.Call, a []types.Value) (types.Value, error) {
			return match(c, a[0], a[1])
		})
		r.Operator(name, fn.Args(tsquery, tsvector), types.Bool, func(c fn.Call, a []types.Value) (types.Value, error) {
			return match(c, a[1], a[0])
		})
	}
	r.Operator("@@", fn.Args(text, tsquery), types.Bool, matchText).Volatility = catalog.Stable
	r.Operator("@@", fn.Args(text, text), types.Bool, func(c fn.Call, a []types.Value) (types.Value, error) {
		query, err := queryParser(parsePlain).eval(c, a[1:])
		if err != nil {
			return types.Null, err
		}
		return matchText(c, []types.Value{a[0], query})
	}).Volatility = catalog.Stable
}

func matchText(c fn.Call, a []types.Value) (types.Value, error) {
	vector, err := toVector(c, a[:1])
	if err != nil {
		return types.Null, err
	}
	return match(c, vector, a[1])
}

func match(c fn.Call, vector, query types.Value) (_ types.Value, err error) {
	defer pgerr.Catch(&err)
	q := query.TSQuery()
	return types.NewBool(q != nil && inVector(c, vector.TSVector()).satisfies(q)), nil
}

// entriesOf returns the entries that a term names, whatever their weights.
func entriesOf(v textsearch.Vector, term *textsearch.Query) textsearch.Vector {
	first, _ := slices.BinarySearchFunc(v, term.Lexeme, func(e textsearch.Entry, lexeme string) int { return strings.Compare(e.Lexeme, lexeme) })
	end := first
	for end < len(v) && names(term, v[end].Lexeme) {
		end++
	}
	return v[first:end]
}

func names(term *textsearch.Query, lexeme string) bool {
	return lexeme == term.Lexeme || term.Prefix && strings.HasPrefix(lexeme, term.Lexeme)
}

// matches says where in a document a query is satisfied.
type matches struct {
	// ends has the last position of each match, in order. With negated set, it has
	// the only positions at which no match ends.
	ends    []int
	negated bool
	// width is the distance from a match's first word to its last.
	width int
	// unplaced is set if a lexeme was found that has no positions.
	unplaced bool
}

func (m matches) found() bool { return len(m.ends) > 0 || m.negated || m.unplaced }

// finder finds a term in a document. It raises an error once the statement is cancelled.
type finder func(term *textsearch.Query) matches

func inVector(c fn.Call, v textsearch.Vector) finder {
	return func(term *textsearch.Query) (m matches) {
		pgerr.Check(c.Interrupted())
		for _, e := range entriesOf(v, term) {
			m.unplaced = m.unplaced || len(e.Occurrences) == 0
			for _, o := range e.Occurrences {
				if term.Accepts(o.Weight) {
					m.ends = append(m.ends, o.Position)
				}
			}
		}
		m.ends = sortedSet(m.ends)
		return m
	}
}

func sortedSet(positions []int) []int {
	slices.Sort(positions)
	return slices.Compact(positions)
}

// satisfies evaluates a query. Outside a phrase, it does not matter where its terms are.
func (find finder) satisfies(q *textsearch.Query) bool {
	switch q.Op {
	case textsearch.Term:
		return find(q).found()
	case textsearch.Not:
		return !find.satisfies(q.Right)
	case textsearch.And:
		return find.satisfies(q.Left) && find.satisfies(q.Right)
	case textsearch.Or:
		return find.satisfies(q.Left) || find.satisfies(q.Right)
	}
	m := find.locate(q)
	return m.found() && !m.unplaced
}

// locate evaluates a query inside a phrase, where each operator applies to one place.
func (find finder) locate(q *textsearch.Query) matches {
	if q.Op == textsearch.Term {
		return find(q)
	}
	right := find.locate(q.Right)
	if q.Op == textsearch.Not {
		return right.complement()
	}
	left := find.locate(q.Left)
	switch {
	case q.Op != textsearch.Or && (!left.found() || !right.found()), !left.found() && !right.found():
		return matches{}
	case left.unplaced || right.unplaced:
		return matches{unplaced: true}
	case q.Op == textsearch.Phrase:
		width := left.width + q.Distance + right.width
		return both(left.widen(width), right)
	case !left.found():
		left.width = 0
	case !right.found():
		right.width = 0
	}
	width := max(left.width, right.width)
	left, right = left.widen(width), right.widen(width)
	if q.Op == textsearch.And {
		return both(left, right)
	}
	return both(left.complement(), right.complement()).complement()
}

func (m matches) complement() matches {
	m.negated = !m.negated
	return m
}

// widen moves the ends, so that matches with the same starts have that width.
func (m matches) widen(width int) matches {
	ends := make([]int, len(m.ends))
	for i, end := range m.ends {
		ends[i] = end + width - m.width
	}
	return matches{ends: ends, negated: m.negated, width: width}
}

// both returns the places where a and b end together, with the width of a.
func both(a, b matches) matches {
	common := matches{width: a.width, negated: a.negated && b.negated}
	if common.negated {
		common.ends = sortedSet(slices.Concat(a.ends, b.ends))
		return common
	}
	if a.negated {
		a, b = b, a
	}
	for _, end := range a.ends {
		if _, listed := slices.BinarySearch(b.ends, end); listed != b.negated {
			common.ends = append(common.ends, end)
		}
	}
	return common
}
