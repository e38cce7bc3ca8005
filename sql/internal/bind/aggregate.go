package bind

import (
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// grouping is a call of GROUPING, before the keys that it names are known.
type grouping struct {
	args     []plan.Expr
	column   *plan.Column
	location int32
}

// derive adds a column that this level computes from several rows, or into several.
func (s *scope) derive(name string, t *types.Type) *plan.Column {
	c := s.newColumn(s, "", name, t, types.NoTypmod)
	s.derived.Add(c.ID)
	return c
}

// levelOf returns the innermost level whose columns exprs read, or s itself if
// they read none. That is the level at which an aggregate of them is computed.
func (s *scope) levelOf(reads plan.ColumnSet) *scope {
	ids := reads.List()
	for level := s; level != nil; level = level.parent {
		if slices.ContainsFunc(ids, func(id plan.ColumnID) bool { return s.owners[id] == level }) {
			return level
		}
	}
	return s
}

// aggregateParts binds what aggregates and window functions have in common.
func (s *scope) aggregateParts(c *pg.FuncCall, call *plan.Call) *plan.AggregateCall {
	if call.Func.NewAggregate != nil && len(call.Args) == 0 && !c.AggStar {
		fail(c.Location, pgerrcode.WrongObjectType, "%s(*) must be used to call a parameterless aggregate function", call.Func.Name)
	}
	agg := &plan.AggregateCall{Func: call.Func, Site: call.Site, Args: call.Args, Distinct: c.AggDistinct}
	aggregatesBefore := len(s.aggregates)
	agg.Filter = s.condition(clause{name: "FILTER", aggregates: true}, "FILTER", c.AggFilter)
	if len(s.aggregates) > aggregatesBefore && c.Over == nil {
		fail(locate(c.AggFilter), pgerrcode.GroupingError, "aggregate functions are not allowed in FILTER")
	}
	return agg
}

func (s *scope) aggregateCall(c *pg.FuncCall, call *plan.Call, setsBefore int) plan.Expr {
	agg := s.aggregateParts(c, call)
	s.orderAggregate(c, agg)
	if len(s.setCalls) > setsBefore {
		pgerr.Raise(misplacedSet("aggregate function calls cannot contain set-returning function calls", s.setCalls[setsBefore].location))
	}
	reads := plan.NodeReads(&plan.Aggregate{Calls: []*plan.AggregateCall{agg}})
	level := s.aggregateLevel(agg, reads)
	if !level.clause.aggregates {
		fail(c.Location, pgerrcode.GroupingError, "aggregate functions are not allowed in %s", level.clause.name)
	}
	if reads.Meets(level.windows.columns) {
		fail(locateRead(level.windows.columns, agg.Args...), pgerrcode.GroupingError, "aggregate function calls cannot contain window function calls")
	} else if reads.Meets(level.derived) {
		fail(locateRead(level.derived, agg.Args...), pgerrcode.GroupingError, "aggregate function calls cannot be nested")
	}
	return level.addCall(&level.aggregates, agg, call.Domain, c.Location)
}

// aggregateLevel returns the level of an aggregate that reads some columns. Its
// direct arguments do not decide it, and must not read a level further in.
func (s *scope) aggregateLevel(agg *plan.AggregateCall, reads plan.ColumnSet) *scope {
	if len(agg.Direct) == 0 {
		return s.levelOf(reads)
	}
	level := s.levelOf(plan.Reads(agg.Args...).Union(plan.Reads(agg.Filter)))
	for inner := s; inner != level; inner = inner.parent {
		for _, arg := range agg.Direct {
			if inner.readsOwn(arg) {
				fail(locateRead(plan.Reads(arg), arg), pgerrcode.GroupingError,
					"outer-level aggregate cannot contain a lower-level variable in its direct arguments")
			}
		}
	}
	return level
}

// orderAggregate binds an aggregate's ORDER BY or WITHIN GROUP, and checks its DISTINCT.
func (s *scope) orderAggregate(c *pg.FuncCall, agg *plan.AggregateCall) {
	f := agg.Func
	switch {
	case f.OrderedSet && !c.AggWithinGroup:
		fail(c.Location, pgerrcode.WrongObjectType, "WITHIN GROUP is required for ordered-set aggregate %s", f.Name)
	case c.AggWithinGroup && !f.OrderedSet:
		fail(c.Location, pgerrcode.WrongObjectType, "%s is not an ordered-set aggregate, so it cannot have WITHIN GROUP", f.Name)
	case f.OrderedSet:
		direct := len(c.Args)
		if f.Variadic && direct != len(c.AggOrder) || !f.Variadic && direct != f.DirectArgs {
			fail(c.Location, pgerrcode.UndefinedFunction, "function %s does not exist", s.signature(&invocation{name: resolve.Name{Name: f.Name}, args: agg.Args}))
		}
		for i := 0; f.Variadic && i < direct; i++ {
			pair := []plan.Expr{agg.Args[direct+i], agg.Args[i]}
			s.unify("WITHIN GROUP", pair, nil)
			agg.Args[direct+i], agg.Args[i] = pair[0], pair[1]
		}
		agg.Site.ArgTypes = typesOf(agg.Args)
		agg.Direct, agg.Args = agg.Args[:direct], agg.Args[direct:]
	}
	for i, node := range c.AggOrder {
		by := node.GetSortBy()
		var e plan.Expr
		if f.OrderedSet {
			e = agg.Args[i]
		} else {
			e = s.typed(s.exprApart(by.Node))
		}
		if agg.Distinct && !slices.ContainsFunc(agg.Args, func(arg plan.Expr) bool { return plan.Same(uncast(arg), uncast(e)) }) {
			fail(locate(by.Node), pgerrcode.InvalidColumnReference, "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list")
		}
		key := sortKey(e, by)
		agg.Order = append(agg.Order, key)
		agg.Site.Order = append(agg.Site.Order, fn.Direction{Desc: key.Desc, NullsFirst: key.NullsFirst})
	}
	for i, arg := range agg.Args {
		if agg.Distinct {
			needEquality(arg.Type(), locate(c.Args[min(i, len(c.Args)-1)]))
		}
	}
}

func uncast(e plan.Expr) plan.Expr {
	if c, ok := e.(*plan.Cast); ok && c.Context == fn.Implicit {
		return c.Arg
	}
	return e
}

// addCall returns the column of a call, which it adds unless calls has its like.
func (s *scope) addCall(calls *[]*plan.AggregateCall, call *plan.AggregateCall, domain catalog.OID, location int32) *plan.Column {
	i := slices.IndexFunc(*calls, func(o *plan.AggregateCall) bool {
		return o.Func == call.Func && o.Distinct == call.Distinct && plan.Same(o.Filter, call.Filter) &&
			sameExprs(o.Args, call.Args) && sameExprs(o.Direct, call.Direct) && sameOrder(o.Order, call.Order)
	})
	// Two volatile calls are two values, except that a sort key stands for the output like it.
	sorting := s.clause.name == "ORDER BY" || s.clause.name == "DISTINCT ON"
	if i < 0 || !sorting && plan.CallVolatility(call) == catalog.Volatile {
		i, call.Column = len(*calls), s.derive(call.Func.Name, call.Site.ResultType).ID
		s.stmt.Columns[call.Column].Domain = domain
		*calls = append(*calls, call)
	}
	return &plan.Column{ID: (*calls)[i].Column, T: call.Site.ResultType, Typmod: types.NoTypmod, Location: location}
}

func sameExprs(a, b []plan.Expr) bool { return slices.EqualFunc(a, b, plan.Same) }

func sameOrder(a, b []plan.SortKey) bool {
	return slices.EqualFunc(a, b, func(x, y plan.SortKey) bool {
		return x.Desc == y.Desc && x.NullsFirst == y.NullsFirst && plan.Same(x.Expr, y.Expr)
	})
}

func (s *scope) groupingCall(g *pg.GroupingFunc) plan.Expr {
	if len(g.Args) > 31 {
		fail(g.Location, pgerrcode.TooManyArguments, "GROUPING must have fewer than 32 arguments")
	}
	args := s.exprs(g.Args)
	level := s.levelOf(plan.Reads(args...))
	if !level.clause.aggregates {
		fail(g.Location, pgerrcode.GroupingError, "grouping operations are not allowed in %s", level.clause.name)
	}
	for _, other := range level.groupings {
		if sameExprs(other.args, args) {
			return other.column
		}
	}
	c := level.derive("grouping", types.Int4)
	level.groupings = append(level.groupings, grouping{args, c, locate(g.Args[0])})
	return c
}
