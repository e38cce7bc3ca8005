package bind

import (
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// operation binds whatever the grammar builds around an operator.
func (s *scope) operation(e *pg.A_Expr) plan.Expr {
	name := s.operatorName(e.Name, e.Location)
	switch e.Kind {
	case pg.A_Expr_Kind_AEXPR_OP_ANY:
		return s.arrayOperator(name, plan.AnyOf, s.expr(e.Lexpr), s.expr(e.Rexpr), e.Location)
	case pg.A_Expr_Kind_AEXPR_OP_ALL:
		return s.arrayOperator(name, plan.AllOf, s.expr(e.Lexpr), s.expr(e.Rexpr), e.Location)
	case pg.A_Expr_Kind_AEXPR_DISTINCT:
		return s.distinctFrom(e)
	case pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		return notDistinct(s.distinctFrom(e))
	case pg.A_Expr_Kind_AEXPR_NULLIF:
		return s.equality(plan.NullIf, s.expr(e.Lexpr), s.expr(e.Rexpr), e.Location)
	case pg.A_Expr_Kind_AEXPR_IN:
		return s.inList(name, e)
	case pg.A_Expr_Kind_AEXPR_BETWEEN, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN,
		pg.A_Expr_Kind_AEXPR_BETWEEN_SYM, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM:
		return s.between(e)
	}
	if e.Lexpr == nil {
		return s.operator(name, nil, s.expr(e.Rexpr), e.Location)
	}
	if link := e.Rexpr.GetSubLink(); e.Lexpr.GetRowExpr() != nil && link.GetSubLinkType() == pg.SubLinkType_EXPR_SUBLINK {
		return s.compareToSubquery(name, s.rowItems(e.Lexpr.GetRowExpr()), link, e.Location)
	}
	return s.compare(name, s.side(e.Lexpr), s.side(e.Rexpr), e.Location)
}

func (s *scope) operatorName(parts []*pg.Node, location int32) string {
	if len(parts) == 1 {
		return parts[0].GetString_().Sval
	}
	name := s.dotted(parse.Strings(parts), location)
	if name.Schema == "pg_catalog" {
		return name.Name
	}
	_, err := resolve.Schema(s.env, name.Schema)
	pgerr.Check(pgerr.Locate(err, location))
	return name.String()
}

// side is one side of an operator. Two that are both written as rows compare
// field by field.
type side struct {
	expr  plan.Expr
	isRow bool
}

func (s *scope) side(node *pg.Node) side { return side{s.expr(node), node.GetRowExpr() != nil} }

func (s *scope) compare(name string, left, right side, location int32) plan.Expr {
	if left.isRow && right.isRow {
		return s.compareRows(name, plan.Children(left.expr), plan.Children(right.expr), location)
	}
	return s.operator(name, left.expr, right.expr, location)
}

// operator applies an operator; left is nil for a prefix one.
func (b *binder) operator(name string, left, right plan.Expr, location int32) *plan.Call {
	args := []plan.Expr{left, right}
	if left == nil {
		args = args[1:]
	}
	return b.apply(b.findOperator(name, args, location), args, plan.Operator)
}

func (b *binder) findOperator(name string, args []plan.Expr, location int32) *candidate {
	found := b.operatorsAmong(b.env.Registry.Operators(name), typesOf(args))
	if len(found) != 1 {
		ambiguous := b.failIfMissingOperator(name, typesOf(args), location)
		pgerr.Raise(noOperator(name, b.declaredTypeNames(args), ambiguous || len(found) > 1).At(location))
	}
	if b.domainsClash(found[0].params, args) {
		pgerr.Raise(noOperator(name, b.declaredTypeNames(args), false).At(location))
	}
	return found[0]
}

// operatorsAmong returns the operators that suit the operands best.
func (b *binder) operatorsAmong(operators []*fn.Func, args []*types.Type) []*candidate {
	// An untyped side is first taken to have the other's type.
	first, last := args[0], args[len(args)-1]
	if first == types.Unknown {
		first = last
	} else if last == types.Unknown {
		last = first
	}
	for _, f := range operators {
		if len(f.Args) == len(args) && f.Args[0] == first && f.Args[len(args)-1] == last {
			return []*candidate{{f: f, params: f.Args}}
		}
	}
	var candidates []*candidate
	for _, f := range operators {
		if len(f.Args) == len(args) {
			candidates = append(candidates, &candidate{f: f, params: f.Args})
		}
	}
	return b.choose(candidates, args)
}

func noOperator(name string, args []string, ambiguous bool) *pgerr.Error {
	written := name + " " + args[len(args)-1]
	hint := "No operator matches the given name and argument type. You might need to add an explicit type cast."
	if len(args) == 2 {
		written = args[0] + " " + written
		hint = "No operator matches the given name and argument types. You might need to add explicit type casts."
	}
	if ambiguous {
		return pgerr.New(pgerrcode.AmbiguousFunction, "operator is not unique: %s", written).
			WithHint("Could not choose a best candidate operator. You might need to add explicit type casts.")
	}
	return pgerr.New(pgerrcode.UndefinedFunction, "operator does not exist: %s", written).WithHint("%s", hint)
}

// equality applies = in one of the modes that are built on it.
func (b *binder) equality(mode plan.CallMode, left, right plan.Expr, location int32) *plan.Call {
	call := b.operator("=", left, right, location)
	call.Mode = mode
	return call
}

// arrayOperator binds left op ANY (array), or ALL.
func (b *binder) arrayOperator(name string, mode plan.CallMode, left, array plan.Expr, location int32) plan.Expr {
	elem := types.Unknown
	if t := array.Type(); t != types.Unknown {
		elem = t.Elem
		if elem == nil {
			fail(location, pgerrcode.WrongObjectType, "op ANY/ALL (array) requires array on right side")
		}
	}
	call := b.operator(name, left, null(elem), location)
	if call.Type() != types.Bool {
		fail(location, pgerrcode.WrongObjectType, "op ANY/ALL (array) requires operator to yield boolean")
	}
	call.Mode, call.Args[1] = mode, b.implicitly(array, arrayOf(call.Args[1].Type(), location))
	return call
}

// inList binds IN, whose operator is =, and NOT IN, whose operator is <>. The
// items that read no column become one array if they have a common type.
func (s *scope) inList(name string, e *pg.A_Expr) plan.Expr {
	mode, joiner := plan.AnyOf, plan.Or
	if name == "<>" {
		mode, joiner = plan.AllOf, plan.And
	}
	before := s.weight
	left := s.side(e.Lexpr)
	leftWeight := s.weight - before
	var items, others []side
	var fixed []plan.Expr
	for _, node := range e.Rexpr.GetList().Items {
		item := s.side(node)
		items = append(items, item)
		if s.readsOwn(item.expr) {
			others = append(others, item)
		} else {
			fixed = append(fixed, item.expr)
		}
	}
	var tests []plan.Expr
	if array := s.listAsArray(left.expr, fixed); array != nil {
		tests, items = append(tests, s.arrayOperator(name, mode, left.expr, array, e.Location)), others
	}
	s.repeat(s.weight-leftWeight, len(items)+len(tests))
	for _, item := range items {
		tests = append(tests, s.require(s.compare(name, left, item, e.Location), types.Bool, "IN", nil))
	}
	return test(joiner, tests...)
}

func (b *binder) listAsArray(left plan.Expr, items []plan.Expr) plan.Expr {
	list := append([]*types.Type{left.Type()}, typesOf(items)...)
	common, misfit := b.commonType(list)
	if len(items) < 2 || misfit >= 0 || common.OID == types.AnyRecord.OID || common.ArrayOf() == nil ||
		slices.ContainsFunc(list, func(t *types.Type) bool { return !b.coercible(t, common) }) {
		return nil
	}
	for i, item := range items {
		items[i] = b.implicitly(item, common)
	}
	return &plan.Form{Kind: plan.MakeArray, Args: items, T: common.ArrayOf()}
}

// readsOwn reports whether e reads a column of this level.
func (s *scope) readsOwn(e plan.Expr) bool {
	return slices.ContainsFunc(plan.Reads(e).List(), func(id plan.ColumnID) bool { return s.owners[id] == s })
}

func (s *scope) between(e *pg.A_Expr) plan.Expr {
	bounds := e.Rexpr.GetList().Items
	before := s.weight
	value, low, high := s.side(e.Lexpr), s.side(bounds[0]), s.side(bounds[1])
	s.repeat(before, 4)
	above, below, both, either := ">=", "<=", plan.And, plan.Or
	if e.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN || e.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM {
		above, below, both, either = "<", ">", plan.Or, plan.And
	}
	within := func(low, high side) plan.Expr {
		return test(both, s.compare(above, value, low, e.Location), s.compare(below, value, high, e.Location))
	}
	if e.Kind == pg.A_Expr_Kind_AEXPR_BETWEEN || e.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN {
		return within(low, high)
	}
	return test(either, within(low, high), within(high, low))
}

func (s *scope) distinctFrom(e *pg.A_Expr) plan.Expr {
	left, right := s.side(e.Lexpr), s.side(e.Rexpr)
	switch {
	case e.Rexpr.GetAConst().GetIsnull() && !left.expr.Type().IsComposite():
		return test(plan.IsNotNull, left.expr)
	case e.Lexpr.GetAConst().GetIsnull() && !right.expr.Type().IsComposite():
		return test(plan.IsNotNull, right.expr)
	case !left.isRow || !right.isRow:
		return s.equality(plan.IsDistinct, left.expr, right.expr, e.Location)
	}
	fields := s.pairUp("=", plan.Children(left.expr), plan.Children(right.expr), e.Location)
	for _, f := range fields {
		f.(*plan.Call).Mode = plan.IsDistinct
	}
	return test(plan.Or, fields...)
}

// notDistinct negates what distinctFrom returns.
func notDistinct(distinct plan.Expr) plan.Expr {
	if form, ok := distinct.(*plan.Form); ok && form.Kind == plan.IsNotNull {
		return test(plan.IsNull, form.Args...)
	}
	return test(plan.Not, distinct)
}

// pairUp applies an operator to each pair of fields.
func (b *binder) pairUp(name string, left, right []plan.Expr, location int32) (calls []plan.Expr) {
	if len(left) != len(right) {
		fail(location, pgerrcode.SyntaxError, "unequal number of entries in row expressions")
	} else if len(left) == 0 {
		fail(location, pgerrcode.FeatureNotSupported, "cannot compare rows of zero length")
	}
	for i := range left {
		call := b.operator(name, left[i], right[i], location)
		if call.Type() != types.Bool {
			fail(location, pgerrcode.DatatypeMismatch, "row comparison operator must yield type boolean, not type %s", call.Type())
		}
		calls = append(calls, call)
	}
	return calls
}

func (b *binder) compareRows(name string, left, right []plan.Expr, location int32) plan.Expr {
	calls := b.pairUp(name, left, right, location)
	if len(calls) == 1 {
		return calls[0]
	}
	switch name {
	case "=", "*=":
		return test(plan.And, calls...)
	case "<>", "*<>":
		return test(plan.Or, calls...)
	case "<", "<=", ">", ">=", "~<~", "~<=~", "~>~", "~>=~":
		return test(plan.RowCompare, calls...)
	}
	pgerr.Raise(pgerr.New(pgerrcode.FeatureNotSupported, "could not determine interpretation of row comparison operator %s", name).
		WithHint("Row comparison operators must be associated with btree operator families.").At(location))
	return nil
}
