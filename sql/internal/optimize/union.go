package optimize

import (
	"cmp"
	"slices"

	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/types"
)

// unions returns an access for each OR among conds all of whose branches can bound an
// index. It scans each branch, and passes a row only the first time that it comes.
func (o *optimizer) unions(s *plan.Scan, conds []cond) (options []access) {
	const maxTried = 4
	ors := lists.Filter(conds, func(c cond) bool { return !c.volatile && branchesOf(c.expr) != nil })
	if len(ors) == 0 || !o.enabled("enable_bitmapscan") {
		return nil
	}
	shared := lists.Filter(without(conds, ors), func(c cond) bool { return !c.volatile && !plan.HasSubquery(c.expr) })
	for _, or := range ors[:min(len(ors), maxTried)] {
		a := access{scan: *s, rest: without(conds, append(slices.Clip(shared), or))}
		for _, e := range branchesOf(or.expr) {
			branch, ok := o.branchAccess(s, condsOf(e), shared)
			if !ok {
				a.union = nil
				break
			}
			a.union = append(a.union, branch)
			a.Rows, a.Cost = a.Rows+branch.Rows, a.Cost+branch.Cost+branch.Rows*(buildCost+testCost(a.rest))
		}
		if a.union != nil {
			options = append(options, a)
		}
	}
	return options
}

// branchAccess returns the best scan that one of a branch's own conditions bounds.
func (o *optimizer) branchAccess(s *plan.Scan, own, shared []cond) (best access, found bool) {
	o.poll()
	o.effort++
	size := o.size(s.Table)
	for _, a := range o.accesses(s, slices.Concat(own, shared), nil) {
		if len(without(a.served, shared)) == 0 {
			continue
		}
		o.price(&a, size)
		if !found || a.Cost < best.Cost {
			best, found = a, true
		}
	}
	return best, found
}

// placeUnion builds the tree of a union. Its scans all set the same columns.
func (o *optimizer) placeUnion(s *plan.Scan, a access, l *loop) placed {
	key := &plan.Column{ID: s.Key, T: types.Bytea, Typmod: types.NoTypmod}
	if key.ID == 0 {
		key.ID = plan.ColumnID(len(o.stmt.Columns))
		o.stmt.Columns = append(o.stmt.Columns, plan.ColumnInfo{Qualifier: cmp.Or(s.Alias, s.Table.Name), Name: "row_key", Type: key.T})
	}
	var both func(branches []access) plan.Node
	both = func(branches []access) plan.Node {
		if len(branches) == 1 {
			scan := branches[0].node()
			scan.Key = key.ID
			return scan
		}
		half := len(branches) / 2
		return o.over(&plan.SetOp{Kind: plan.Union, All: true, Left: both(branches[:half]), Right: both(branches[half:])}, l)
	}
	p := o.filter(placed{node: &plan.Distinct{Estimated: a.Estimated, Input: both(a.union), Keys: []plan.Expr{key}}}, a.rest, l)
	*p.estimate() = a.Estimated
	return p
}
