// Package optimize rewrites a bound statement into one that runs fast. It makes
// four passes: simplify folds constants and inlines WITH queries; prune drops
// unused columns; place pushes conditions down and picks indexes and join
// orders; and prune, again, tells each node which columns to carry.
//
// There is one way to join and to run a correlated subquery: the inner side runs
// for each outer row, with the conditions that read the outer row pushed into
// it. An equality among them is answered by an index, or else by a Hash that is
// built once. So no equi-join, IN or EXISTS is quadratic, wherever it stands.
package optimize

import (
	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// optimizer optimizes one statement.
type optimizer struct {
	env     *fn.Env
	stmt    *plan.Statement
	rows    func(table catalog.OID) int
	columns []plan.ColumnInfo
	// sizes has the row counts that were asked for, and scans counts the tables read.
	sizes map[catalog.OID]int
	scans int
	// origins has the table column behind each column that a Scan sets.
	origins map[plan.ColumnID]origin
	indexes map[*plan.Scan][]*index
	ctes    map[*plan.CTE]*plan.CTE
	// foldErrors has the error of each column whose constants could not be folded.
	foldErrors map[plan.ColumnID]error
}

// Statement replaces the statement's trees with optimized ones, which the
// executor needs. rows returns the number of rows in a table.
func Statement(env *fn.Env, s *plan.Statement, rows func(table catalog.OID) int) (err error) {
	defer pgerr.Catch(&err)
	o := &optimizer{
		env: env, stmt: s, rows: rows, columns: s.Columns, sizes: map[catalog.OID]int{}, origins: map[plan.ColumnID]origin{},
		indexes: map[*plan.Scan][]*index{}, ctes: map[*plan.CTE]*plan.CTE{},
	}
	var outputs plan.ColumnSet
	for _, out := range s.Output {
		outputs.Add(out.Column)
	}
	s.Root = o.tree(s.Root, outputs)
	for i, c := range s.Writers {
		s.Writers[i] = o.cte(c)
	}
	if o.scans > 1 {
		s.Sizes = o.sizes
	}
	return nil
}

// tree optimizes a statement's root, or a CTE's.
func (o *optimizer) tree(n plan.Node, outputs plan.ColumnSet) plan.Node {
	n = o.prune(o.simplify(n), outputs)
	return o.prune(o.placeQuery(n, nil, goal{}), outputs)
}

func (o *optimizer) cte(c *plan.CTE) *plan.CTE {
	if o.ctes[c] == nil {
		optimized := *c
		optimized.Plan = o.tree(c.Plan, plan.SetOf(c.Columns...))
		o.ctes[c] = &optimized
	}
	return o.ctes[c]
}

// enabled reads one of the planner's settings, such as enable_seqscan.
func (o *optimizer) enabled(setting string) bool {
	value, _ := o.env.Session.Setting(setting)
	return value != "off"
}

// poll ends the passes if the statement has been cancelled. Each pass calls it
// for each node.
func (o *optimizer) poll() { pgerr.Check(o.env.Interrupted()) }

// mapSubqueries replaces each subquery in n's own expressions by a copy that f has changed.
func mapSubqueries(n plan.Node, f func(*plan.Subquery)) plan.Node {
	var visit func(plan.Expr) plan.Expr
	visit = func(e plan.Expr) plan.Expr {
		e = plan.MapChildren(e, visit)
		if sub, ok := e.(*plan.Subquery); ok {
			sub = new(*sub)
			f(sub)
			return sub
		}
		return e
	}
	return plan.MapExprs(n, visit)
}

func hasSubquery(e plan.Expr) bool {
	return plan.Contains(e, func(e plan.Expr) bool { _, ok := e.(*plan.Subquery); return ok })
}

// split returns the items for which f holds, and the others.
func split[T any](list []T, f func(T) bool) (yes, no []T) {
	for _, item := range list {
		if f(item) {
			yes = append(yes, item)
		} else {
			no = append(no, item)
		}
	}
	return yes, no
}
