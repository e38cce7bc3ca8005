package bind

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// ordering is a query's ORDER BY and DISTINCT.
type ordering struct {
	keys []plan.SortKey
	// distinct is nil without DISTINCT.
	distinct []plan.Expr
}

func (o *ordering) rewrite(f func(plan.Expr) plan.Expr) {
	for i := range o.keys {
		o.keys[i].Expr = f(o.keys[i].Expr)
	}
	for i := range o.distinct {
		o.distinct[i] = f(o.distinct[i])
	}
}

func needEquality(t *types.Type, location int32) {
	if !t.Comparable() {
		pgerr.Raise(t.NoEqualityError().At(location))
	}
}

func sortKey(e plan.Expr, by *pg.SortBy) plan.SortKey {
	if !e.Type().Comparable() {
		pgerr.Raise(pgerr.New(pgerrcode.UndefinedFunction, "could not identify an ordering operator for type %s", e.Type()).
			WithHint("Use an explicit ordering operator or modify the query.").At(locate(by.Node)))
	}
	using := parse.LastName(by.UseOp)
	// The pattern operators sort by bytes, as the plain ones do here.
	if e.Type().Category == types.CategoryString && (using == "~<~" || using == "~>~") {
		using = strings.Trim(using, "~")
	}
	if using != "" && using != "<" && using != ">" {
		pgerr.Raise(pgerr.New(pgerrcode.WrongObjectType, "operator %s is not a valid ordering operator", using).
			WithHint(`Ordering operators must be "<" or ">" members of btree operator families.`).At(by.Location))
	}
	key := plan.SortKey{Expr: e, Desc: by.SortbyDir == pg.SortByDir_SORTBY_DESC || using == ">"}
	key.NullsFirst = by.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_FIRST || key.Desc && by.SortbyNulls != pg.SortByNulls_SORTBY_NULLS_LAST
	return key
}

// sortItem binds an item of ORDER BY, GROUP BY or DISTINCT ON: the position or
// the name of an output, or else an expression.
func (s *scope) sortItem(c clause, node *pg.Node, outputs []output) plan.Expr {
	i := s.namedOutput(c.name, node, outputs)
	if i < 0 {
		return s.typed(s.in(c, node))
	}
	s.pin.position(node, i)
	outputs[i].expr = s.typed(outputs[i].expr)
	return outputs[i].expr
}

func (s *scope) namedOutput(keyword string, node *pg.Node, outputs []output) int {
	if c := node.GetAConst(); c != nil {
		if c.GetIval() == nil {
			fail(c.Location, pgerrcode.SyntaxError, "non-integer constant in %s", keyword)
		}
		position := int(c.GetIval().Ival)
		if position < 1 || position > len(outputs) {
			fail(c.Location, pgerrcode.InvalidColumnReference, "%s position %d is not in select list", keyword, position)
		}
		return position - 1
	}
	ref := node.GetColumnRef()
	if len(ref.GetFields()) != 1 {
		return -1
	}
	name, found := parse.LastName(ref.Fields), -1
	if keyword == "GROUP BY" {
		if c, _ := s.findColumn(name, ref.Location); c != nil {
			return -1
		}
	}
	for i, o := range outputs {
		if o.name != name {
			continue
		}
		if found < 0 {
			found = i
		} else if !plan.Same(o.expr, outputs[found].expr) {
			fail(ref.Location, pgerrcode.AmbiguousColumn, `%s "%s" is ambiguous`, keyword, name)
		}
	}
	return found
}

func (s *scope) ordering(stmt *pg.SelectStmt, outputs []output) *ordering {
	o, c := &ordering{}, selectClause
	c.name = "ORDER BY"
	checkOutputs(max(len(stmt.SortClause), len(stmt.DistinctClause)))
	for _, node := range stmt.SortClause {
		by := node.GetSortBy()
		o.keys = append(o.keys, sortKey(s.sortItem(c, by.Node, outputs), by))
	}
	switch {
	case len(stmt.DistinctClause) == 0:
	case stmt.DistinctClause[0].Node == nil:
		s.distinctRows(stmt, o, outputs)
	default:
		s.distinctOn(stmt, o, outputs)
	}
	return o
}

func (s *scope) distinctRows(stmt *pg.SelectStmt, o *ordering, outputs []output) {
	if len(outputs) == 0 {
		fail(-1, pgerrcode.SyntaxError, "SELECT DISTINCT must have at least one column")
	}
	for i := range outputs {
		outputs[i].expr = s.typed(outputs[i].expr)
		needEquality(outputs[i].expr.Type(), locate(stmt.TargetList[min(i, len(stmt.TargetList)-1)]))
		o.distinct = append(o.distinct, outputs[i].expr)
	}
	for i, key := range o.keys {
		if plan.Index(o.distinct, key.Expr) < 0 {
			fail(locate(stmt.SortClause[i].GetSortBy().Node), pgerrcode.InvalidColumnReference,
				"for SELECT DISTINCT, ORDER BY expressions must appear in select list")
		}
	}
}

// distinctOn also sorts by the keys that ORDER BY leaves out, as PostgreSQL does.
func (s *scope) distinctOn(stmt *pg.SelectStmt, o *ordering, outputs []output) {
	c := selectClause
	c.name = "DISTINCT ON"
	for _, node := range stmt.DistinctClause {
		e := s.sortItem(c, node, outputs)
		needEquality(e.Type(), locate(node))
		o.distinct = append(o.distinct, e)
	}
	leading := slices.IndexFunc(o.keys, func(k plan.SortKey) bool { return plan.Index(o.distinct, k.Expr) < 0 })
	for i, e := range o.distinct {
		at := slices.IndexFunc(o.keys, func(k plan.SortKey) bool { return plan.Same(k.Expr, e) })
		if leading >= 0 && (at < 0 || at > leading) {
			fail(locate(stmt.DistinctClause[i]), pgerrcode.InvalidColumnReference, "SELECT DISTINCT ON expressions must match initial ORDER BY expressions")
		} else if at < 0 {
			o.keys = append(o.keys, plan.SortKey{Expr: e})
		}
	}
}

// sortAndLimit puts ORDER BY, DISTINCT and LIMIT on r. Their keys are computed
// below them, once; the other outputs only for the rows that pass.
func (s *scope) sortAndLimit(stmt *pg.SelectStmt, r *result, o *ordering) {
	p := &plan.Project{Input: r.node}
	var columns []*plan.Column
	o.rewrite(func(e plan.Expr) plan.Expr {
		if _, plain := e.(*plan.Column); plain {
			return e
		}
		if plan.Index(p.Exprs, e) < 0 {
			columns = append(columns, s.project(p, unnamed, e))
		}
		return columns[plan.Index(p.Exprs, e)]
	})
	distinctOn := o.distinct != nil && stmt.DistinctClause[0].Node != nil
	for i, out := range r.outputs {
		switch at := plan.Index(p.Exprs, out.expr); {
		case at < 0:
		case o.distinct != nil && !distinctOn && slices.Index(o.distinct, o.distinct[i]) < i && plan.Volatility(out.expr) == catalog.Volatile:
			// Two calls that look alike are two keys of a plain DISTINCT.
			r.outputs[i].expr = s.project(p, out.name, out.expr)
			o.distinct[i] = r.outputs[i].expr
		default:
			r.outputs[i].expr, s.stmt.Columns[columns[at].ID].Name = columns[at], out.name
		}
	}
	r.node = orInput(p)
	if o.distinct != nil && !distinctOn {
		r.node = &plan.Distinct{Input: r.node, Keys: o.distinct}
	}
	if len(o.keys) > 0 {
		r.node = &plan.Sort{Input: r.node, Keys: o.keys, Unstable: distinctOn}
	}
	if distinctOn {
		r.node = &plan.Distinct{Input: r.node, Keys: o.distinct}
	}
	r.node = s.generate(r.node, s.derived)
	if stmt.LimitCount == nil && stmt.LimitOffset == nil {
		return
	}
	if stmt.LimitOffset != nil {
		s.computeVolatile(r) // They run for the skipped rows too, as in PostgreSQL.
	}
	limit := &plan.Limit{Input: r.node, Offset: s.rowCount("OFFSET", stmt.LimitOffset), Count: s.rowCount("LIMIT", stmt.LimitCount)}
	if stmt.LimitOption == pg.LimitOption_LIMIT_OPTION_WITH_TIES {
		if stmt.LimitCount.GetAConst().GetIsnull() {
			fail(-1, pgerrcode.InvalidRowCountInLimitClause, "row count cannot be null in FETCH FIRST ... WITH TIES clause")
		}
		for _, key := range o.keys {
			limit.Ties = append(limit.Ties, key.Expr)
		}
	}
	r.node = limit
}

// computeVolatile makes r's node compute the volatile outputs, and not its reader.
func (s *scope) computeVolatile(r *result) {
	p := &plan.Project{Input: r.node}
	for i, o := range r.outputs {
		if plan.Volatility(o.expr) == catalog.Volatile {
			r.outputs[i].expr = s.project(p, o.name, o.expr)
		}
	}
	r.node = orInput(p)
}

func (s *scope) rowCount(keyword string, node *pg.Node) plan.Expr {
	if node == nil {
		return nil
	}
	return s.require(s.fixedValue(keyword, keyword, node), types.Int8, keyword, node)
}

// fixedValue binds an argument that is the same for all rows of this level.
func (s *scope) fixedValue(keyword, clauseName string, node *pg.Node) plan.Expr {
	e := s.in(clause{name: clauseName}, node)
	if s.readsOwn(e) {
		fail(locate(node), pgerrcode.InvalidColumnReference, "argument of %s must not contain variables", keyword)
	}
	return e
}
