package bind

import (
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

var setKinds = map[pg.SetOperation]plan.SetKind{
	pg.SetOperation_SETOP_UNION: plan.Union, pg.SetOperation_SETOP_INTERSECT: plan.Intersect, pg.SetOperation_SETOP_EXCEPT: plan.Except,
}

func (s *scope) branch(stmt *pg.SelectStmt) *result {
	if len(stmt.LockingClause) > 0 {
		fail(-1, pgerrcode.FeatureNotSupported, "%s is not allowed with UNION/INTERSECT/EXCEPT", lockStrength(stmt.LockingClause[0].GetLockingClause()))
	}
	return s.newScope(s).selectStatement(stmt)
}

func (s *scope) setOperation(stmt *pg.SelectStmt) *result {
	left := s.branch(stmt.Larg)
	return s.combine(stmt, left, s.branch(stmt.Rarg))
}

// combine joins two bound branches by stmt's set operator.
func (s *scope) combine(stmt *pg.SelectStmt, left, right *result) *result {
	keyword := strings.TrimPrefix(stmt.Op.String(), "SETOP_")
	at := func(i int) *pg.Node { return nodeAt(stmt.Rarg.TargetList, i) }
	if len(left.outputs) != len(right.outputs) {
		fail(locate(at(0)), pgerrcode.SyntaxError, "each %s query must have the same number of columns", keyword)
	}
	node := &plan.SetOp{Kind: setKinds[stmt.Op], All: stmt.All}
	r := &result{node: node}
	for i, o := range left.outputs {
		pair := []plan.Expr{o.expr, right.outputs[i].expr}
		t := s.unify(keyword, pair, []*pg.Node{nil, at(i)})
		if node.Kind != plan.Union || !node.All {
			needEquality(t, -1)
		}
		left.outputs[i].expr, right.outputs[i].expr = pair[0], pair[1]
		c := s.newColumn(s, "", o.name, t, plan.CommonTypmod(pair))
		s.stmt.Columns[c.ID].Domain = s.commonDomain(pair, t)
		node.Columns, r.outputs = append(node.Columns, c), append(r.outputs, output{name: o.name, expr: c})
	}
	node.LeftColumns, node.RightColumns = plan.IDs(s.materialize(left)), plan.IDs(s.materialize(right))
	node.Left, node.Right = left.node, right.node
	if node.Kind == plan.Union && !node.All {
		keepDuplicates(node.Left)
		keepDuplicates(node.Right)
	}
	r.lock = func(strength string) []lockable {
		fail(-1, pgerrcode.FeatureNotSupported, "%s is not allowed with UNION/INTERSECT/EXCEPT", strength)
		return nil
	}
	return r
}

// keepDuplicates spares a UNION under another the work that the outer one does
// again, which would make a long chain quadratic.
func keepDuplicates(branch plan.Node) {
	if set, ok := branch.(*plan.SetOp); ok && set.Kind == plan.Union {
		set.All = true
	}
}

// orderSet applies the clauses that follow a set operation or VALUES.
func (s *scope) orderSet(stmt *pg.SelectStmt, r *result, what string) *result {
	if len(stmt.LockingClause) > 0 {
		fail(-1, pgerrcode.FeatureNotSupported, "%s is not allowed with %s", lockStrength(stmt.LockingClause[0].GetLockingClause()), what)
	}
	rows := &relation{}
	if stmt.Larg == nil {
		rows.name = "*VALUES*"
	}
	for _, o := range r.outputs {
		rows.columns = append(rows.columns, column{name: o.name, expr: o.expr})
	}
	s.show(rows)
	s.pin.relation(s, stmt, nil, rows)
	order := s.ordering(stmt, r.outputs)
	for i, key := range order.keys {
		written := stmt.SortClause[i].GetSortBy().Node
		_, plain := key.Expr.(*plan.Column)
		if stmt.Larg != nil && (!plain || written.GetCollateClause() != nil) || plan.Reads(key.Expr).Meets(s.derived) {
			pgerr.Raise(pgerr.New(pgerrcode.FeatureNotSupported, "invalid UNION/INTERSECT/EXCEPT ORDER BY clause").
				WithDetail("Only result column names can be used, not expressions or functions.").
				WithHint("Add the expression/function to every SELECT, or move the UNION into a FROM clause.").
				At(locate(written)))
		}
	}
	s.sortAndLimit(stmt, r, order)
	return r
}
