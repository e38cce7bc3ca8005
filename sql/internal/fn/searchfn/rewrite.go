package searchfn

import (
	"cmp"
	"slices"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/textsearch"
)

// flatQuery is a query in which a chain of ANDs or ORs is one node, so that a
// part of it can be found in whatever order it was written.
type flatQuery struct {
	// node gives the operator or the term. Its own operands do not count.
	node *textsearch.Query
	// operands start with the right one.
	operands []*flatQuery
	// replaced marks a substitute, which is not searched again, and whose node is all of it.
	replaced bool
}

// rewrite replaces each occurrence of the second query in the first by the third.
func rewrite(_ fn.Call, a []types.Value) (types.Value, error) {
	q, target := a[0].TSQuery(), a[1].TSQuery()
	if q == nil || target == nil {
		return a[0], nil
	}
	r := replacement{target: flatten(target)}
	if substitute := a[2].TSQuery(); substitute != nil {
		r.whole, r.operand = asWritten(substitute), asWritten(substitute)
		r.operand.sortAll()
		r.operand.node = r.operand.binary()
		r.whole.replaced, r.operand.replaced = true, true
	}
	return types.NewTSQuery(flatten(q).replace(r).binary())
}

// replacement has what to look for, and its substitute, which is nil if it is empty.
type replacement struct {
	target *flatQuery
	// whole replaces a node. operand, which is sorted, replaces some operands of a chain.
	whole, operand *flatQuery
}

func asWritten(q *textsearch.Query) *flatQuery {
	f := &flatQuery{node: q}
	for _, operand := range []*textsearch.Query{q.Right, q.Left} {
		if operand != nil {
			f.operands = append(f.operands, asWritten(operand))
		}
	}
	return f
}

func flatten(q *textsearch.Query) *flatQuery {
	f := &flatQuery{node: q}
	f.gather(q)
	f.sort()
	return f
}

func (f *flatQuery) isChain() bool { return f.node.Op == textsearch.And || f.node.Op == textsearch.Or }

// gather adds the operands of q, and those of any that continue f's chain.
func (f *flatQuery) gather(q *textsearch.Query) {
	for _, operand := range []*textsearch.Query{q.Right, q.Left} {
		switch {
		case operand == nil:
		case f.isChain() && operand.Op == f.node.Op:
			f.gather(operand)
		default:
			f.operands = append(f.operands, flatten(operand))
		}
	}
}

func (f *flatQuery) sort() {
	if f.isChain() {
		slices.SortFunc(f.operands, (*flatQuery).compare)
	}
}

func (f *flatQuery) compare(other *flatQuery) int {
	if order := cmp.Or(cmp.Compare(other.node.Op, f.node.Op), cmp.Compare(len(other.operands), len(f.operands))); order != 0 {
		return order
	}
	return cmp.Or(
		slices.CompareFunc(f.operands, other.operands, (*flatQuery).compare),
		cmp.Compare(other.node.Distance, f.node.Distance),
		textsearch.CompareLexemes(f.node.Lexeme, other.node.Lexeme))
}

// replace changes f, and returns what stands in its place. An empty query is nil.
func (f *flatQuery) replace(r replacement) *flatQuery {
	target := r.target
	switch {
	case f.replaced || f.node.Op == textsearch.Term && f.compare(target) != 0:
		return f
	case f.compare(target) == 0:
		return r.whole
	case f.node.Op == target.node.Op && f.isChain():
		f.replaceOperands(target.operands, r.operand)
	}
	for i, operand := range f.operands {
		f.operands[i] = operand.replace(r)
	}
	f.operands = slices.DeleteFunc(f.operands, func(operand *flatQuery) bool { return operand == nil })
	switch {
	case len(f.operands) == 0:
		return nil
	case len(f.operands) == 1 && f.node.Op != textsearch.Not:
		return f.operands[0]
	}
	return f
}

// replaceOperands replaces those of a chain's operands that are wanted, if it has them all.
func (f *flatQuery) replaceOperands(wanted []*flatQuery, substitute *flatQuery) {
	var others []*flatQuery
	for _, operand := range f.operands {
		if len(wanted) > 0 && operand.compare(wanted[0]) == 0 {
			wanted = wanted[1:]
		} else {
			others = append(others, operand)
		}
	}
	if len(wanted) > 0 {
		return
	}
	if substitute != nil {
		others = append(others, substitute)
	}
	f.operands = others
	f.sort()
}

func (f *flatQuery) sortAll() {
	for _, operand := range f.operands {
		operand.sortAll()
	}
	f.sort()
}

// binary joins each chain two at a time, in the order that PostgreSQL does.
func (f *flatQuery) binary() *textsearch.Query {
	switch {
	case f == nil:
		return nil
	case f.node.Op == textsearch.Term || f.replaced:
		return f.node
	case f.node.Op == textsearch.Not:
		return textsearch.Negate(f.operands[0].binary())
	}
	q := textsearch.Join(f.node.Op, f.node.Distance, f.operands[1].binary(), f.operands[0].binary())
	for _, operand := range slices.Backward(f.operands[2:]) {
		q = textsearch.Join(f.node.Op, 0, operand.binary(), q)
	}
	return q
}
