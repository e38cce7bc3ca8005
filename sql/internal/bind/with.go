package bind

import (
	"cmp"
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// cte is a WITH query. Under WITH RECURSIVE it is bound when it is first named,
// because the queries may name each other in any order.
type cte struct {
	def   *pg.CommonTableExpr
	level *scope
	// bound is nil until the query is bound, and binding is set meanwhile.
	bound   *plan.CTE
	binding bool
	fields  []types.Field
	origins []catalog.Ref
	noRows  bool
	// work is set while the recursive term is bound; readers has the levels
	// that read it.
	work    plan.ColumnID
	readers []*scope
	// written counts the fields that SEARCH and CYCLE did not add, and tracking
	// has the others as the recursive term reads them.
	written  int
	tracking []plan.Expr
}

func (s *scope) with(with *pg.WithClause) {
	var list []*cte
	s.withQueries += len(with.GetCtes())
	atMost(s.withQueries, maxCTEs, "WITH queries")
	for _, node := range with.GetCtes() {
		def := node.GetCommonTableExpr()
		if slices.ContainsFunc(list, func(c *cte) bool { return c.def.Ctename == def.Ctename }) {
			fail(def.Location, pgerrcode.DuplicateAlias, `WITH query name "%s" specified more than once`, def.Ctename)
		}
		list = append(list, &cte{def: def, level: s})
	}
	for i, c := range list {
		s.ctes = list[:i]
		if with.Recursive {
			s.ctes = list
		}
		if c.bound == nil {
			c.bind(with.Recursive)
		}
	}
	s.ctes = list
}

func (c *cte) bind(recursive bool) {
	s, def := c.level, c.def
	stmt := def.Ctequery.GetSelectStmt()
	if def.Ctequery.GetMergeStmt() != nil {
		fail(def.Location, pgerrcode.FeatureNotSupported, "MERGE not supported in WITH query")
	}
	if stmt == nil && s.parent != nil {
		fail(def.Location, pgerrcode.FeatureNotSupported, "WITH clause containing a data-modifying statement must be at the top level")
	}
	outer := s.innermost
	c.binding, s.innermost = true, c
	var r *result
	if recursive && stmt.GetOp() == pg.SetOperation_SETOP_UNION {
		r = c.bindUnion(stmt)
	} else {
		r = s.query(def.Ctequery, s)
	}
	if len(c.readers) == 0 && (def.SearchClause != nil || def.CycleClause != nil) {
		fail(def.Location, pgerrcode.SyntaxError, "WITH query is not recursive")
	}
	columns := s.materialize(r)
	c.binding, s.innermost, c.noRows = false, outer, r.noRows
	c.describe(r)
	for _, o := range r.outputs {
		c.origins = append(c.origins, o.origin)
	}
	c.bound = &plan.CTE{
		Name: def.Ctename, Plan: r.node, Columns: plan.IDs(columns), Free: plan.Free(r.node).List(),
		Materialized: def.Ctematerialized == pg.CTEMaterialize_CTEMaterializeAlways || plan.NodeVolatility(r.node) == catalog.Volatile,
	}
	if stmt == nil {
		s.stmt.Writers = append(s.stmt.Writers, c.bound)
	}
}

// describe takes the CTE's columns from a result.
func (c *cte) describe(r *result) {
	names := parse.Strings(c.def.Aliascolnames)
	if len(names) > len(r.outputs) {
		fail(c.def.Location, pgerrcode.InvalidColumnReference, `WITH query "%s" has %d columns available but %d columns specified`,
			c.def.Ctename, len(r.outputs), len(names))
	}
	c.fields = make([]types.Field, len(r.outputs))
	for i, o := range r.outputs {
		c.fields[i] = c.level.fieldOf(o.name, o.expr)
		if o.expr.Type() == types.Unknown {
			c.fields[i].Type = types.Text
		}
		if i < len(names) {
			c.fields[i].Name = names[i]
		}
	}
}

// bindUnion binds a UNION whose second branch may name the CTE itself.
func (c *cte) bindUnion(stmt *pg.SelectStmt) *result {
	s := c.level.newScope(c.level)
	s.with(stmt.WithClause)
	left := s.branch(stmt.Larg)
	c.describe(left)
	c.written = len(c.fields)
	c.checkTrackingNames()
	c.addTracking(left, nil)
	c.describe(left)
	work := s.newColumn(nil, "", "round", types.Int8, types.NoTypmod).ID
	c.work = work
	right := s.branch(stmt.Rarg)
	c.work = 0
	if len(c.tracking) > 0 {
		c.checkTrackedUnion(stmt, s)
		c.addTracking(right, c.tracking)
	} else if len(c.readers) == 0 {
		left.outputs = left.outputs[:c.written]
	}
	r := s.combine(stmt, left, right)
	if len(c.readers) > 0 {
		r.node.(*plan.SetOp).Work = work
		c.checkRecursion(stmt, r)
	}
	return s.orderSet(stmt, r, "UNION/INTERSECT/EXCEPT")
}

func (c *cte) checkRecursion(stmt *pg.SelectStmt, r *result) {
	switch reader := c.readers[0]; {
	case len(stmt.SortClause) > 0:
		fail(locate(stmt.SortClause[0].GetSortBy().Node), pgerrcode.FeatureNotSupported, "ORDER BY in a recursive query is not implemented")
	case stmt.LimitOffset != nil:
		fail(locate(stmt.LimitOffset), pgerrcode.FeatureNotSupported, "OFFSET in a recursive query is not implemented")
	case stmt.LimitCount != nil:
		fail(locate(stmt.LimitCount), pgerrcode.FeatureNotSupported, "LIMIT in a recursive query is not implemented")
	case len(reader.aggregates) > 0:
		fail(-1, pgerrcode.InvalidRecursion, "aggregate functions are not allowed in a recursive query's recursive term")
	}
	union := r.node.(*plan.SetOp)
	c.checkWorkScan(union.Right, union.Work, "")
	for i, f := range c.fields {
		e := r.outputs[i].expr
		if m := plan.TypmodOf(e); e.Type().OID != f.Type.OID || m != f.Typmod {
			pgerr.Raise(pgerr.New(pgerrcode.DatatypeMismatch, `recursive query "%s" column %d has type %s in non-recursive term but type %s overall`,
				c.def.Ctename, i+1, f.Type.Format(f.Typmod), e.Type().Format(m)).
				WithHint("Cast the output of the non-recursive term to the correct type.").At(locate(nodeAt(stmt.Larg.TargetList, i))))
		}
	}
}

// checkWorkScan refuses a recursive reference in a place where the rows of one
// round are not enough to compute the next. within names such a place above n.
func (c *cte) checkWorkScan(n plan.Node, work plan.ColumnID, within string) {
	left, right := within, within
	switch n := n.(type) {
	case *plan.WorkScan:
		if n.Work == work && within != "" {
			fail(-1, pgerrcode.InvalidRecursion, `recursive reference to query "%s" must not appear within %s`, c.def.Ctename, within)
		}
	case *plan.CTEScan:
		if slices.Contains(n.CTE.Free, work) {
			c.checkWorkScan(n.CTE.Plan, work, within)
		}
	case *plan.Join:
		if n.Kind != plan.InnerJoin {
			right = "an outer join"
		}
		if n.Kind == plan.FullJoin {
			left = right
		}
	case *plan.SetOp:
		if n.Kind == plan.Except {
			right = "EXCEPT"
		} else if n.Kind == plan.Intersect && n.All {
			right = "INTERSECT"
		}
		if n.Kind != plan.Union && n.All {
			left = right
		}
	}
	for i, input := range plan.Inputs(n) {
		if i == 0 {
			c.checkWorkScan(input, work, left)
		} else {
			c.checkWorkScan(input, work, right)
		}
	}
}

func (s *scope) findCTE(name string) *cte {
	for level := s; level != nil; level = level.parent {
		for _, c := range level.ctes {
			if c.def.Ctename == name {
				return c
			}
		}
	}
	return nil
}

func (s *scope) cteScan(c *cte, rv *pg.RangeVar) (plan.Node, *relation) {
	if c.binding {
		s.checkSelfReference(c, rv.Location)
	} else if c.bound == nil {
		c.bind(true)
	}
	if c.noRows {
		fail(rv.Location, pgerrcode.FeatureNotSupported, `WITH query "%s" does not have a RETURNING clause`, rv.Relname)
	}
	r := &relation{name: cmp.Or(rv.Alias.GetAliasname(), rv.Relname)}
	ids := make([]plan.ColumnID, len(c.fields))
	for i, f := range c.fields {
		ids[i] = s.addColumn(r, f)
	}
	r.rename(rv.Alias, "table")
	if c.binding {
		c.readers = append(c.readers, s)
		for i := c.written; i < len(r.columns); i++ {
			r.columns[i].hidden, c.tracking = true, append(c.tracking, r.columns[i].expr)
		}
		return &plan.WorkScan{Name: rv.Relname, Work: c.work, Columns: ids}, r
	}
	for i, origin := range c.origins {
		r.columns[i].origin = origin
	}
	c.bound.References++
	return &plan.CTEScan{CTE: c.bound, Alias: r.name, Columns: ids}, r
}

func (s *scope) checkSelfReference(c *cte, location int32) {
	const misplaced = `recursive reference to query "%s" must not appear %s`
	name, stmt := c.def.Ctename, c.def.Ctequery.GetSelectStmt()
	switch {
	case c.level.innermost != c:
		fail(c.def.Location, pgerrcode.FeatureNotSupported, "mutual recursion between WITH items is not implemented")
	case stmt == nil:
		fail(c.def.Location, pgerrcode.InvalidRecursion, `recursive query "%s" must not contain data-modifying statements`, name)
	case stmt.Op != pg.SetOperation_SETOP_UNION:
		fail(c.def.Location, pgerrcode.InvalidRecursion, `recursive query "%s" does not have the form non-recursive-term UNION [ALL] recursive-term`, name)
	case c.work == 0:
		fail(location, pgerrcode.InvalidRecursion, misplaced, name, "within its non-recursive term")
	case len(c.readers) > 0:
		fail(location, pgerrcode.InvalidRecursion, misplaced, name, "more than once")
	}
	for level := s.parent; level != c.level; level = level.parent {
		if level.clause.name != "" && level.clause != fromClause {
			fail(location, pgerrcode.InvalidRecursion, misplaced, name, "within a subquery")
		}
	}
}
