package bind

import (
	"cmp"
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// setCall is a set-returning call in a select list, which a column stands for.
type setCall struct {
	call     plan.Expr
	column   *plan.Column
	location int32
	// done says that a Generate computes it already.
	done bool
}

func (s *scope) setReturning(call *plan.Call, location int32) plan.Expr {
	if !s.clause.sets {
		fail(location, pgerrcode.FeatureNotSupported, "set-returning functions are not allowed in %s", s.clause.name)
	}
	for _, other := range s.setCalls {
		if plan.Same(other.call, call) && plan.Volatility(call) != catalog.Volatile {
			// Listed again, so that the constructs around it notice it.
			s.setCalls = append(s.setCalls, setCall{other.call, other.column, location, true})
			return other.column
		}
	}
	c := s.derive(call.Func.Name, call.Type())
	s.stmt.Columns[c.ID].Domain = s.domainOf(call)
	s.setCalls = append(s.setCalls, setCall{call: call, column: c, location: location})
	return c
}

func misplacedSet(message string, location int32) error {
	return pgerr.New(pgerrcode.FeatureNotSupported, "%s", message).
		WithHint("You might be able to move the set-returning function into a LATERAL FROM item.").At(location)
}

// forbidSets returns a check that no set-returning call has been met since there
// were so many.
func (s *scope) forbidSets(construct string, before int) func() {
	return func() {
		if len(s.setCalls) > before {
			pgerr.Raise(misplacedSet("set-returning functions are not allowed in "+construct, s.setCalls[before].location))
		}
	}
}

// postponesSets reports whether the select list's set-returning calls run after
// ORDER BY and DISTINCT ON. As in PostgreSQL they do, unless one of them is a key.
func (s *scope) postponesSets(stmt *pg.SelectStmt, o *ordering) bool {
	if len(stmt.SortClause) == 0 || len(s.setCalls) == 0 {
		return false
	}
	keys := plan.Reads(o.distinct...)
	for _, key := range o.keys {
		keys = keys.Union(plan.Reads(key.Expr))
	}
	return !slices.ContainsFunc(s.setCalls, func(c setCall) bool { return !c.done && keys.Has(c.column.ID) })
}

// generate computes the set-returning calls whose columns are wanted, and those
// that they read. Calls at one depth of nesting run side by side.
func (s *scope) generate(input plan.Node, wanted plan.ColumnSet) plan.Node {
	var pending plan.ColumnSet
	for _, c := range slices.Backward(s.setCalls) {
		if !c.done && wanted.Has(c.column.ID) {
			pending.Add(c.column.ID)
			wanted = wanted.Union(plan.Reads(c.call))
		}
	}
	for !pending.IsEmpty() {
		node := &plan.Generate{Input: input}
		for i, c := range s.setCalls {
			if !c.done && pending.Has(c.column.ID) && !plan.Reads(c.call).Meets(pending) {
				s.setCalls[i].done = true
				node.Sources = append(node.Sources, plan.Source{Expr: c.call, Columns: []plan.ColumnID{c.column.ID}})
			}
		}
		input, pending = node, pending.Minus(plan.NodeSets(node))
	}
	return input
}

// rangeFunction binds functions in FROM. They see the items before them.
func (s *scope) rangeFunction(f *pg.RangeFunction) (plan.Node, *relation) {
	defer s.enter(clause{name: "functions in FROM", sets: true})()
	node, r := &plan.Generate{Input: oneRow()}, &relation{name: f.Alias.GetAliasname(), function: true}
	for _, item := range f.Functions {
		parts := item.GetList().Items
		defined := append(parts[1].GetList().GetItems(), f.Coldeflist...)
		for _, call := range splitUnnest(parts[0]) {
			node.Sources = append(node.Sources, s.source(r, call, defined))
		}
	}
	if only := node.Sources[0]; len(node.Sources) == 1 && !only.Expand {
		r.scalar = !f.Ordinality
		if call, ok := only.Expr.(*plan.Call); f.Alias != nil && (!ok || len(call.Func.Columns) == 0) {
			r.columns[0].name = r.name
		}
	}
	if t := node.Sources[0].Expr.Type(); len(node.Sources) == 1 && !f.Ordinality && t.Category == types.CategoryComposite {
		r.rowType = t
	}
	if f.Ordinality {
		node.Ordinality = s.addColumn(r, types.NewField("ordinality", types.Int8))
	}
	r.rename(f.Alias, "table")
	for _, c := range r.columns {
		s.stmt.Columns[c.expr.(*plan.Column).ID].Name = c.name
	}
	node.Alias = r.name
	return node, r
}

// splitUnnest reads unnest(a, b) as unnest(a), unnest(b).
func splitUnnest(node *pg.Node) (calls []*pg.Node) {
	c := node.GetFuncCall()
	if len(c.GetArgs()) < 2 || parse.LastName(c.Funcname) != "unnest" {
		return []*pg.Node{node}
	}
	for _, arg := range c.Args {
		calls = append(calls, pg.MakeFuncCallNode(c.Funcname, []*pg.Node{arg}, c.Location))
	}
	return calls
}

// source binds one function in FROM, and adds its columns to r.
func (s *scope) source(r *relation, node *pg.Node, defined []*pg.Node) plan.Source {
	e := s.typed(s.expr(node))
	r.name = cmp.Or(r.name, s.outputName(node))
	calls := s.setCalls
	s.setCalls = nil
	if node.GetFuncCall() != nil {
		e = withoutFieldChecks(e)
	}
	if len(calls) == 1 && e == plan.Expr(calls[0].column) {
		e = calls[0].call
	} else if len(calls) > 0 {
		fail(calls[0].location, pgerrcode.FeatureNotSupported, "set-returning functions must appear at top level of FROM")
	}
	call, _ := e.(*plan.Call)
	if e.Type() == types.AnyRecord || len(defined) > 0 {
		s.defineColumns(call, defined, locate(node))
	}
	source := plan.Source{Expr: e, Expand: e.Type().IsComposite()}
	if call != nil && source.Expand {
		source.Check = s.checkFilled(call, &plan.Operand{T: e.Type()})
	}
	fields := e.Type().Fields
	if !source.Expand {
		fields = []types.Field{s.fieldOf(s.outputName(node), e)}
		if call != nil && len(call.Func.Columns) == 1 {
			fields[0].Name = call.Func.Columns[0].Name
		}
	}
	for _, f := range fields {
		source.Columns = append(source.Columns, s.addColumn(r, f))
	}
	return source
}

// defineColumns gives the fields of a column definition list to a call's result.
func (s *scope) defineColumns(call *plan.Call, defined []*pg.Node, location int32) {
	switch {
	case len(defined) == 0:
		fail(location, pgerrcode.SyntaxError, `a column definition list is required for functions returning "record"`)
	case call != nil && len(call.Func.Columns) > 1:
		fail(locate(defined[0]), pgerrcode.SyntaxError, "a column definition list is redundant for a function with OUT parameters")
	case call != nil && call.Type().Category == types.CategoryComposite:
		fail(locate(defined[0]), pgerrcode.SyntaxError, "a column definition list is redundant for a function returning a named composite type")
	case call == nil || !call.Type().IsComposite():
		fail(locate(defined[0]), pgerrcode.SyntaxError, `a column definition list is only allowed for functions returning "record"`)
	}
	var fields []types.Field
	for _, node := range defined {
		def := node.GetColumnDef()
		if slices.ContainsFunc(fields, func(f types.Field) bool { return f.Name == def.Colname }) {
			fail(-1, pgerrcode.DuplicateColumn, `column name "%s" specified more than once`, def.Colname)
		}
		ref := s.typeName(def.TypeName)
		fields = append(fields, types.Field{Name: def.Colname, Type: resolve.ValueType(s.env.Catalog, ref), Typmod: ref.Typmod, Domain: ref.Domain})
	}
	given := call.Type().Fields
	if given != nil && !slices.EqualFunc(given, fields, func(a, b types.Field) bool { return a.Type.OID == b.Type.OID }) {
		fail(-1, pgerrcode.DatatypeMismatch, "function return row and query-specified return row do not match")
	}
	call.Site.ResultType = types.RowType(fields)
}

func (s *scope) addColumn(r *relation, f types.Field) plan.ColumnID {
	c := s.newColumn(s, r.name, f.Name, f.Type, f.Typmod)
	s.stmt.Columns[c.ID].Domain = f.Domain
	r.columns = append(r.columns, column{name: f.Name, expr: c})
	return c.ID
}
