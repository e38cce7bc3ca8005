// Package optimize rewrites a bound statement into one that runs fast. It makes
// four passes: simplify folds constants and inlines WITH queries and SQL
// functions; prune drops unused columns; place pushes conditions down and picks
// indexes and join orders; and prune, again, tells each node which columns to carry.
//
// There is one way to join and to run a correlated subquery: the inner side runs
// for each outer row, with the conditions that read the outer row pushed into
// it. An equality among them is answered by an index, or else by a Hash that is
// built once. So no equi-join, IN or EXISTS is quadratic, wherever it stands.
//
// Choices are made by cost, from a sample of each table that is taken when a plan
// first needs it.
package optimize

import (
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/storage"
)

// Options is what the optimizer knows besides the statement.
type Options struct {
	// Data has the tables' rows, and Samples is that of the same database.
	Data    storage.Reader
	Samples *Samples
	// Args, unless nil, are the values of the parameters. The plan then suits no others.
	Args []types.Value
	// Explain asks for the plan that DSQL is known to take, even where ours is faster.
	Explain bool
}

// optimizer optimizes one statement.
type optimizer struct {
	Options
	env  *fn.Env
	stmt *plan.Statement
	// scans counts the reads of tables, and sizes has the row counts that were asked for.
	scans  int
	tables map[catalog.OID]bool
	sizes  map[catalog.OID]int
	// sampling is the answer of hasStatistics, once that is known.
	sampling *bool
	samples  map[catalog.OID]*sample
	matched  map[plan.Expr]*matches
	origins  map[plan.ColumnID]origin
	indexes  map[*plan.Scan][]*index
	ctes     map[*plan.CTE]*plan.CTE
	// foldErrors has the error of each column whose constants could not be folded.
	foldErrors map[plan.ColumnID]error
	// inlining has the functions whose bodies are being simplified, and inlined counts the
	// expressions of all bodies that were bound.
	inlining []catalog.OID
	inlined  int

	// effort counts the steps of planning so far, and cost sums the queries placed.
	effort int
	cost   float64
	// dependsOnValues says that the values of parameters could lead to a better plan.
	// risked is what this one may cost for the worst of them.
	dependsOnValues bool
	risked          float64
	// needsValues says that some index cannot be used without them, however small its table.
	needsValues bool
}

const (
	// maxEffort is the effort after which no alternative is placed just for its estimate.
	maxEffort = 5000
	// Planning costs about planningCost, and effortCost for each of its steps.
	planningCost = 3000
	effortCost   = 100
)

// Statement replaces the statement's trees with optimized ones, which the executor
// needs. A copy that was made of s before stays as it was bound.
func Statement(env *fn.Env, s *plan.Statement, options Options) (err error) {
	defer pgerr.Catch(&err)
	s.Columns, s.Access, s.Writers = slices.Clip(s.Columns), slices.Clip(s.Access), slices.Clone(s.Writers)
	o := &optimizer{
		Options: options, env: env, stmt: s, tables: map[catalog.OID]bool{}, sizes: map[catalog.OID]int{},
		origins: map[plan.ColumnID]origin{}, indexes: map[*plan.Scan][]*index{}, ctes: map[*plan.CTE]*plan.CTE{},
	}
	var outputs plan.ColumnSet
	for _, out := range s.Output {
		outputs.Add(out.Column)
	}
	s.Root = o.tree(s.Root, outputs)
	for i, c := range s.Writers {
		s.Writers[i] = o.cte(c)
	}
	if len(o.sizes) > 0 {
		s.Sizes = o.sizes
	}
	isDear := max(o.cost, o.risked) > float64(planningCost+effortCost*o.effort)
	s.WantsValues = o.needsValues || o.dependsOnValues && isDear && o.hasStatistics()
	return nil
}

// IsImmutable reports whether a stored expression is immutable once it is simplified, which is
// when PostgreSQL judges it. A SQL function that can be inlined then counts as its body.
func IsImmutable(env *fn.Env, e plan.Expr) bool {
	if plan.Volatility(e) != catalog.Immutable {
		o := &optimizer{env: env, stmt: &plan.Statement{Columns: make([]plan.ColumnInfo, 1)}}
		_ = pgerr.Try(func() { e = o.fold(e) }) // What cannot be simplified is judged as it stands.
	}
	return plan.Volatility(e) == catalog.Immutable
}

// canExplore reports whether an alternative is worth placing just for its estimate.
// Nested queries multiply their alternatives, so the effort is bounded.
func (o *optimizer) canExplore() bool { return o.effort < maxEffort && o.hasStatistics() }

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

// callsVolatile reports whether an expression of a tree is volatile. Locking rows is not.
func (o *optimizer) callsVolatile(n plan.Node) bool {
	return o.stmt.Volatile && plan.HasNode(n, func(n plan.Node) (found bool) {
		plan.EachExpr(n, func(e plan.Expr) { found = found || plan.Volatility(e) == catalog.Volatile })
		return found
	})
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
