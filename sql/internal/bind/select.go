package bind

import (
	"strconv"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// result is a bound query.
type result struct {
	node    plan.Node
	outputs []output
	// noRows marks a write without RETURNING.
	noRows bool
	// lock finds the table rows behind it, as relation.lock does.
	lock func(strength string) []lockable
}

// output is a column of a result. Its expression is evaluated on the node's
// rows, and may still be of type Unknown.
type output struct {
	name   string
	expr   plan.Expr
	origin catalog.Ref
}

// materialize gives each output a column of its own that r.node sets.
func (b *binder) materialize(r *result) []*plan.Column {
	p := &plan.Project{Input: r.node}
	columns := make([]*plan.Column, len(r.outputs))
	// A long chain of set operations must not be walked once for each link.
	own, taken := plan.NodeSets(r.node), plan.ColumnSet{}
	if _, isSet := r.node.(*plan.SetOp); !isSet {
		own = plan.Sets(r.node)
	}
	for i, o := range r.outputs {
		c, plain := o.expr.(*plan.Column)
		if !plain || !own.Has(c.ID) || taken.Has(c.ID) {
			c = b.project(p, o.name, b.typed(o.expr))
		}
		taken.Add(c.ID)
		columns[i], r.outputs[i].expr = c, c
	}
	r.node = orInput(p)
	return columns
}

func (s *scope) selectStatement(stmt *pg.SelectStmt) *result {
	if stmt.IntoClause != nil {
		fail(stmt.IntoClause.Rel.Location, pgerrcode.SyntaxError, "SELECT ... INTO is not allowed here")
	}
	s.descend()
	defer s.ascend()
	s.with(stmt.WithClause)
	switch {
	case stmt.Larg != nil:
		return s.orderSet(stmt, s.setOperation(stmt), "UNION/INTERSECT/EXCEPT")
	case len(stmt.ValuesLists) > 0:
		return s.orderSet(stmt, s.values(stmt.ValuesLists), "VALUES")
	}
	r := &result{node: s.from(nil, stmt.FromClause)}
	s.defineWindows(stmt.WindowClause)
	r.outputs = s.selectList(selectClause, stmt.TargetList)
	r.node = filtered(r.node, s.condition(whereClause, "WHERE", stmt.WhereClause))
	having := s.condition(clause{name: "HAVING", aggregates: true}, "HAVING", stmt.HavingClause)
	order := s.ordering(stmt, r.outputs)
	for _, def := range s.windows.defined {
		s.window(def)
	}
	grouped := having != nil || len(stmt.GroupClause)+len(s.aggregates)+len(s.groupings) > 0
	if grouped {
		s.group(stmt, r, having, order)
	}
	r.node = s.addWindows(r.node, order)
	if !s.postponesSets(stmt, order) {
		r.node = s.generate(r.node, s.derived)
	}
	s.sortAndLimit(stmt, r, order)
	r.lock = func(strength string) []lockable { return s.lockables(stmt, strength, nil) }
	s.lockRows(stmt, r)
	return r
}

// selectList binds a select list or RETURNING.
func (s *scope) selectList(c clause, list []*pg.Node) (outputs []output) {
	defer s.enter(c)()
	for _, node := range list {
		target := node.GetResTarget()
		items := s.expand(target.Val)
		if target.Name != "" && len(items) == 1 {
			items[0].name = target.Name
		}
		outputs = append(outputs, items...)
		checkOutputs(len(outputs))
	}
	return outputs
}

// group puts the Aggregate and HAVING on r, and rewrites all that is above them.
func (s *scope) group(stmt *pg.SelectStmt, r *result, having plan.Expr, order *ordering) {
	g := s.groupBy(stmt, r.node, r.outputs)
	for i := range r.outputs {
		r.outputs[i].expr = g.above(r.outputs[i].expr)
	}
	order.rewrite(g.above)
	for i, w := range s.windows.nodes {
		s.windows.nodes[i] = plan.MapExprs(w, g.above).(*plan.Window)
	}
	for i, c := range s.setCalls {
		if !c.done {
			s.setCalls[i].call = g.above(c.call)
		}
	}
	for _, call := range s.aggregates {
		for i := range call.Direct {
			if err := pgerr.Try(func() { call.Direct[i] = g.above(call.Direct[i]) }); err != nil {
				pgerr.Raise(pgerr.From(err).WithDetail("Direct arguments of an ordered-set aggregate must use only grouped columns."))
			}
		}
	}
	r.node = filtered(g.node, g.above(having))
}

func (s *scope) values(lists []*pg.Node) *result {
	node, r := &plan.Values{Rows: s.valueRows(lists)}, &result{}
	exprs, nodes := make([]plan.Expr, len(lists)), make([]*pg.Node, len(lists))
	for i := range node.Rows[0] {
		for j, row := range node.Rows {
			items := lists[j].GetList().Items
			exprs[j], nodes[j] = row[i], items[min(i, len(items)-1)]
		}
		t := s.unify("VALUES", exprs, nodes)
		for j, row := range node.Rows {
			row[i] = exprs[j]
		}
		name := "column" + strconv.Itoa(i+1)
		c := s.newColumn(s, "*VALUES*", name, t, plan.CommonTypmod(exprs))
		s.stmt.Columns[c.ID].Domain = s.commonDomain(exprs, t)
		node.Columns, r.outputs = append(node.Columns, c.ID), append(r.outputs, output{name: name, expr: c})
	}
	r.node = node
	return r
}

// valueRows binds the lists of a VALUES. Under an INSERT, a DEFAULT comes back as nil.
func (s *scope) valueRows(lists []*pg.Node) [][]plan.Expr {
	inserting := s.clause.name == insertedValues.name
	if !inserting {
		defer s.enter(clause{name: "VALUES"})()
	}
	rows := make([][]plan.Expr, len(lists))
	for i, list := range lists {
		items := list.GetList().Items
		rows[i] = make([]plan.Expr, 0, len(items))
		for _, item := range items {
			if c := item.GetAConst(); c != nil && s.pin == nil {
				rows[i] = append(rows[i], literal(c))
			} else if inserting && item.GetSetToDefault() != nil {
				rows[i] = append(rows[i], nil)
			} else {
				for _, o := range s.expand(item) {
					rows[i] = append(rows[i], o.expr)
				}
			}
		}
		if len(rows[i]) != len(rows[0]) {
			fail(locate(items[0]), pgerrcode.SyntaxError, "VALUES lists must all be the same length")
		}
	}
	return rows
}
