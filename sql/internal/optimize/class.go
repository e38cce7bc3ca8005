package optimize

import (
	"slices"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/types"
)

// class is columns of a join that its equalities make all equal. Any two of them can
// join their members, and if one equals a value then each does.
type class struct {
	*optimizer
	columns []plan.Expr
	// value reads none of the join's members. It may be nil.
	value plan.Expr
	// equalities has those that were written, and those made so far.
	equalities []cond
}

// maxClassEqualities bounds the equalities of one join that are put in classes.
const maxClassEqualities = 64

// addClasses takes from the graph's conditions the equalities between columns of its
// required members, and one equality of each class with a value.
func (g *graph) addClasses() {
	var required plan.ColumnSet
	for _, m := range g.members {
		if !m.optional {
			required = required.Union(m.sets)
		}
	}
	isColumn := func(e plan.Expr) bool { c, ok := bare(e).(*plan.Column); return ok && required.Has(c.ID) }
	var classes []*class
	classOf := func(e plan.Expr) int {
		return slices.IndexFunc(classes, func(c *class) bool { return plan.Among(c.columns, e) })
	}
	var taken []cond
	for _, c := range g.conds {
		left, right := g.interchangeable(c.expr)
		if left == nil || !isColumn(left) || !isColumn(right) || plan.Same(bare(left), bare(right)) || len(taken) == maxClassEqualities {
			continue
		}
		for _, side := range []plan.Expr{left, right} {
			if classOf(side) < 0 {
				classes = append(classes, &class{optimizer: g.optimizer, columns: []plan.Expr{side}})
			}
		}
		into, from := classes[classOf(left)], classes[classOf(right)]
		if into != from {
			into.columns, into.equalities = append(into.columns, from.columns...), append(into.equalities, from.equalities...)
			from.columns = nil
		}
		into.equalities, taken = append(into.equalities, c), append(taken, c)
	}
	for _, c := range g.conds {
		column, value := g.interchangeable(c.expr)
		if column != nil && classOf(column) < 0 {
			column, value = value, column
		}
		if i := classOf(column); i >= 0 && classes[i].value == nil && !plan.Reads(value).Meets(g.sets) && !plan.HasSubquery(value) {
			classes[i].value, classes[i].equalities, taken = value, append(classes[i].equalities, c), append(taken, c)
		}
	}
	g.conds = without(g.conds, taken)
	for _, c := range classes {
		reads := plan.Reads(c.columns...)
		for _, m := range g.members {
			if reads.Meets(m.sets) {
				m.classes, m.neighbors = append(m.classes, c), m.neighbors.Union(reads)
			}
		}
	}
}

// interchangeable takes apart an equality whose sides can each be compared with
// whatever the other can.
func (o *optimizer) interchangeable(e plan.Expr) (left, right plan.Expr) {
	left, op, right := plan.AsComparison(e)
	if op != fn.Equal {
		return nil, nil
	}
	if t := left.Type(); t != right.Type() && !types.SameKeys(t, types.Int8) || o.compare(left, "=", right) == nil {
		return nil, nil
	}
	return left, right
}

// appendReady adds the equalities that tie m's columns to the class, when it joins
// the members that set the columns before.
func (c *class) appendReady(conds []cond, m *member, before plan.ColumnSet) []cond {
	id := func(e plan.Expr) plan.ColumnID { return bare(e).(*plan.Column).ID }
	anchor := c.value
	for _, column := range c.columns {
		if anchor == nil && before.Has(id(column)) {
			anchor = column
		}
	}
	for _, column := range c.columns {
		switch {
		case !m.sets.Has(id(column)):
		case anchor == nil:
			anchor = column
		default:
			conds = append(conds, c.equality(column, anchor))
		}
	}
	return conds
}

func (c *class) equality(a, b plan.Expr) cond {
	for _, known := range c.equalities {
		sides := plan.Children(known.expr)
		if plan.Same(sides[0], a) && plan.Same(sides[1], b) || plan.Same(sides[0], b) && plan.Same(sides[1], a) {
			return known
		}
	}
	made := newCond(c.compare(a, "=", b))
	c.equalities = append(c.equalities, made)
	return made
}
