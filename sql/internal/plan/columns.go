package plan

import (
	"math/bits"
	"slices"
)

// ColumnSet is a set of columns. Only Add changes a set, so copies of one must
// not be added to; the other operations return new sets.
type ColumnSet []uint64

// SetOf returns the set of ids, without 0.
func SetOf(ids ...ColumnID) (s ColumnSet) {
	s.Add(ids...)
	return s
}

// Add adds ids, except 0.
func (s *ColumnSet) Add(ids ...ColumnID) {
	for _, id := range ids {
		if id == 0 {
			continue
		}
		if short := int(id/64) + 1 - len(*s); short > 0 {
			*s = append(*s, make([]uint64, short)...)
		}
		(*s)[id/64] |= 1 << (id % 64)
	}
}

func (s ColumnSet) word(i int) uint64 {
	if i < len(s) {
		return s[i]
	}
	return 0
}

// Has reports whether id is in s.
func (s ColumnSet) Has(id ColumnID) bool { return s.word(int(id/64))&(1<<(id%64)) != 0 }

// IsEmpty reports whether s has no columns.
func (s ColumnSet) IsEmpty() bool { return !s.Meets(s) }

// Meets reports whether s and t have a column in common.
func (s ColumnSet) Meets(t ColumnSet) bool {
	for i, w := range s {
		if w&t.word(i) != 0 {
			return true
		}
	}
	return false
}

// Within reports whether t has all of s.
func (s ColumnSet) Within(t ColumnSet) bool {
	for i, w := range s {
		if w&^t.word(i) != 0 {
			return false
		}
	}
	return true
}

// Union returns the columns that are in s or t.
func (s ColumnSet) Union(t ColumnSet) ColumnSet {
	u := make(ColumnSet, max(len(s), len(t)))
	for i := range u {
		u[i] = s.word(i) | t.word(i)
	}
	return u
}

// Minus returns the columns of s that are not in t.
func (s ColumnSet) Minus(t ColumnSet) ColumnSet {
	d := slices.Clone(s)
	for i := range d {
		d[i] &^= t.word(i)
	}
	return d
}

// Intersect returns the columns that are in both s and t.
func (s ColumnSet) Intersect(t ColumnSet) ColumnSet { return s.Minus(s.Minus(t)) }

// List returns the columns in order.
func (s ColumnSet) List() (ids []ColumnID) {
	for i, w := range s {
		for ; w != 0; w &= w - 1 {
			ids = append(ids, ColumnID(i*64+bits.TrailingZeros64(w)))
		}
	}
	return ids
}

// IDs returns the columns' IDs.
func IDs(columns []*Column) []ColumnID {
	ids := make([]ColumnID, len(columns))
	for i, c := range columns {
		ids[i] = c.ID
	}
	return ids
}

// Reads returns the columns that exprs read, but none of their subqueries' own.
func Reads(exprs ...Expr) (s ColumnSet) {
	for _, e := range exprs {
		s.addReads(e)
	}
	return s
}

func (s *ColumnSet) addReads(e Expr) {
	switch e := e.(type) {
	case *Column:
		s.Add(e.ID)
	case *Subquery:
		own := SetOf(IDs(e.Columns)...)
		*s = s.Union(Reads(e.Test).Minus(own)).Union(Free(e.Plan))
	default:
		for _, child := range Children(e) {
			s.addReads(child)
		}
	}
}

// NodeReads returns the columns that n itself reads.
func NodeReads(n Node) (s ColumnSet) {
	s.addNodeReads(n)
	return s
}

func (s *ColumnSet) addNodeReads(n Node) {
	EachExpr(n, s.addReads)
	switch n := n.(type) {
	case *SetOp:
		s.Add(n.LeftColumns...)
		s.Add(n.RightColumns...)
	case *WorkScan:
		s.Add(n.Work)
	case *CTEScan:
		s.Add(n.CTE.Free...)
	case *Update:
		s.Add(n.Key)
		s.Add(n.Old...)
	case *Delete:
		s.Add(n.Key)
		s.Add(n.Row...)
	case *Lock:
		for _, r := range n.Rows {
			s.Add(r.Key)
		}
	}
}

// NodeSets returns the columns that n itself sets.
func NodeSets(n Node) (s ColumnSet) {
	s.addNodeSets(n)
	return s
}

func (s *ColumnSet) addNodeSets(n Node) {
	switch n := n.(type) {
	case *Scan:
		s.Add(n.Key)
		s.Add(n.Columns...)
	case *SystemScan:
		s.Add(n.Columns...)
	case *Values:
		s.Add(n.Columns...)
	case *Project:
		s.Add(n.Columns...)
	case *WorkScan:
		s.Add(n.Columns...)
	case *CTEScan:
		s.Add(n.Columns...)
	case *Feed:
		s.Add(IDs(n.Columns)...)
	case *SetOp:
		s.Add(n.Work)
		s.Add(IDs(n.Columns)...)
	case *Generate:
		s.Add(n.Ordinality)
		for _, source := range n.Sources {
			s.Add(source.Columns...)
		}
	case *Aggregate:
		for i, key := range n.Keys {
			if _, kept := key.(*Column); !kept || key.(*Column).ID != n.KeyColumns[i] {
				s.Add(n.KeyColumns[i])
			}
		}
		for _, g := range n.Groupings {
			s.Add(g.Column)
		}
		s.addCalls(n.Calls)
	case *Window:
		s.addCalls(n.Calls)
	case *Update:
		s.Add(n.Row...)
		s.Add(n.Records...)
	case *Insert:
		s.Add(n.Row...)
		if c := n.OnConflict; c != nil {
			s.Add(c.Excluded...)
			s.Add(c.Existing...)
			s.Add(c.Records...)
		}
	}
}

func (s *ColumnSet) addCalls(calls []*AggregateCall) {
	for _, c := range calls {
		s.Add(c.Column)
	}
}

// Sets returns the columns that a tree sets.
func Sets(n Node) (s ColumnSet) {
	eachNode(n, s.addNodeSets)
	return s
}

// Free returns the columns that a tree reads and does not set.
func Free(n Node) (s ColumnSet) {
	eachNode(n, s.addNodeReads)
	return s.Minus(Sets(n))
}

// HasNode reports whether f holds for n or for any of the Inputs below it.
func HasNode(n Node, f func(Node) bool) bool {
	return f(n) || slices.ContainsFunc(inputSlots(n), func(input *Node) bool { return HasNode(*input, f) })
}

func eachNode(n Node, f func(Node)) {
	f(n)
	for _, input := range inputSlots(n) {
		eachNode(*input, f)
	}
}
