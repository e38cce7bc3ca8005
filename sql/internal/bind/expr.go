package bind

import (
	"fmt"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// expr binds an expression. A string literal, NULL or a parameter may come back
// with the type Unknown, for its use to settle.
func (s *scope) expr(node *pg.Node) plan.Expr {
	s.descend()
	defer s.ascend()
	outer := s.collation
	s.collation = collation{inOperand: true}
	e := s.pin.expr(node, s.exprOfKind(node))
	s.collation = outer.merge(s.collation, e.Type())
	return e
}

func (s *scope) exprOfKind(node *pg.Node) plan.Expr {
	switch n := node.Node.(type) {
	case *pg.Node_AConst:
		return literal(n.AConst)
	case *pg.Node_ParamRef:
		return s.param(n.ParamRef)
	case *pg.Node_ColumnRef:
		return s.columnRef(node).expr
	case *pg.Node_AExpr:
		return s.operation(n.AExpr)
	case *pg.Node_BoolExpr:
		return s.logic(n.BoolExpr)
	case *pg.Node_FuncCall:
		return s.call(n.FuncCall)
	case *pg.Node_TypeCast:
		return s.typeCast(n.TypeCast)
	case *pg.Node_SubLink:
		return s.subLink(n.SubLink)
	case *pg.Node_NullTest:
		if n.NullTest.Nulltesttype == pg.NullTestType_IS_NULL {
			return test(plan.IsNull, s.expr(n.NullTest.Arg))
		}
		return test(plan.IsNotNull, s.expr(n.NullTest.Arg))
	case *pg.Node_BooleanTest:
		return s.booleanTest(n.BooleanTest)
	case *pg.Node_CaseExpr:
		return s.caseExpr(n.CaseExpr)
	case *pg.Node_CoalesceExpr:
		return s.coalesce(n.CoalesceExpr)
	case *pg.Node_MinMaxExpr:
		return s.extreme(n.MinMaxExpr)
	case *pg.Node_AArrayExpr:
		return s.array(n.AArrayExpr, nil, types.NoTypmod)
	case *pg.Node_RowExpr:
		return s.row(n.RowExpr)
	case *pg.Node_AIndirection:
		return s.indirection(node, len(n.AIndirection.Indirection))
	case *pg.Node_SqlvalueFunction:
		return s.keywordValue(n.SqlvalueFunction)
	case *pg.Node_CollateClause:
		return s.collate(n.CollateClause)
	case *pg.Node_GroupingFunc:
		return s.groupingCall(n.GroupingFunc)
	case *pg.Node_JsonIsPredicate:
		return s.isJSON(n.JsonIsPredicate)
	case *pg.Node_JsonObjectConstructor:
		return s.jsonObject(n.JsonObjectConstructor)
	case *pg.Node_JsonArrayConstructor:
		return s.jsonArray(n.JsonArrayConstructor)
	case *pg.Node_JsonArrayQueryConstructor:
		return s.jsonArrayQuery(n.JsonArrayQueryConstructor)
	case *pg.Node_JsonArrayAgg:
		return s.jsonAggregate(n.JsonArrayAgg.Constructor, nil, n.JsonArrayAgg.Arg, n.JsonArrayAgg.AbsentOnNull, false)
	case *pg.Node_JsonObjectAgg:
		agg := n.JsonObjectAgg
		return s.jsonAggregate(agg.Constructor, agg.Arg.Key, agg.Arg.Value, agg.AbsentOnNull, agg.Unique)
	case *pg.Node_SetToDefault:
		fail(n.SetToDefault.Location, pgerrcode.SyntaxError, "DEFAULT is not allowed in this context")
	}
	missing(locate(node), "expressions of the kind %s", parse.Kind(node))
	return nil
}

func (s *scope) exprs(nodes []*pg.Node) []plan.Expr {
	return lists.Map(nodes, s.expr)
}

func constant(t *types.Type, v types.Value) *plan.Const {
	return &plan.Const{Value: v, T: t, Location: -1}
}
func null(t *types.Type) *plan.Const { return constant(t, types.Null) }
func boolean(b bool) *plan.Const     { return constant(types.Bool, types.NewBool(b)) }

// test returns a form whose result is a boolean.
func test(kind plan.FormKind, args ...plan.Expr) plan.Expr {
	if len(args) == 1 && (kind == plan.And || kind == plan.Or) {
		return args[0]
	}
	return &plan.Form{Kind: kind, Args: args, T: types.Bool}
}

func literal(c *pg.A_Const) plan.Expr {
	switch v := c.Val.(type) {
	case *pg.A_Const_Ival:
		return constant(types.Int4, types.NewInt(int64(v.Ival.Ival)))
	case *pg.A_Const_Boolval:
		return boolean(v.Boolval.Boolval)
	case *pg.A_Const_Sval:
		return &plan.Const{Value: types.NewString(v.Sval.Sval), T: types.Unknown, Location: c.Location}
	case *pg.A_Const_Fval:
		t, value, err := Number(v.Fval.Fval)
		return constant(t, pgerr.Must(value, pgerr.Locate(err, c.Location)))
	case *pg.A_Const_Bsval:
		bits, err := types.Bit.ParseText(v.Bsval.Bsval, nil)
		return constant(types.Bit, pgerr.Must(bits, pgerr.Locate(err, c.Location)))
	}
	return &plan.Const{T: types.Unknown, Location: c.Location}
}

// Number reads a literal as the first of int4, int8 and numeric that holds it.
func Number(text string) (*types.Type, types.Value, error) {
	if !strings.Contains(text, ".") {
		if v, err := types.Int8.ParseText(text, nil); err == nil {
			if v.Int() == int64(int32(v.Int())) {
				return types.Int4, v, nil
			}
			return types.Int8, v, nil
		}
	}
	v, err := types.ParseNumeric(text)
	return types.Numeric, v, err
}

func (s *scope) logic(e *pg.BoolExpr) plan.Expr {
	kind, keyword := plan.Not, "NOT"
	switch e.Boolop {
	case pg.BoolExprType_AND_EXPR:
		kind, keyword = plan.And, "AND"
	case pg.BoolExprType_OR_EXPR:
		kind, keyword = plan.Or, "OR"
	}
	args := make([]plan.Expr, len(e.Args))
	for i, arg := range e.Args {
		args[i] = s.require(s.expr(arg), types.Bool, keyword, arg)
	}
	return test(kind, args...)
}

var booleanTests = map[pg.BoolTestType]plan.FormKind{
	pg.BoolTestType_IS_TRUE: plan.IsTrue, pg.BoolTestType_IS_NOT_TRUE: plan.IsNotTrue,
	pg.BoolTestType_IS_FALSE: plan.IsFalse, pg.BoolTestType_IS_NOT_FALSE: plan.IsNotFalse,
	pg.BoolTestType_IS_UNKNOWN: plan.IsNull, pg.BoolTestType_IS_NOT_UNKNOWN: plan.IsNotNull,
}

func (s *scope) booleanTest(t *pg.BooleanTest) plan.Expr {
	keyword := strings.ReplaceAll(t.Booltesttype.String(), "_", " ")
	return test(booleanTests[t.Booltesttype], s.require(s.expr(t.Arg), types.Bool, keyword, t.Arg))
}

func (s *scope) caseExpr(c *pg.CaseExpr) plan.Expr {
	defer s.forbidSets("CASE", len(s.setCalls))()
	form := &plan.Form{Kind: plan.Case}
	var operand *plan.Operand
	if c.Arg != nil {
		value := s.typed(s.exprApart(c.Arg))
		form.Kind, form.Args, operand = plan.SimpleCase, []plan.Expr{value}, &plan.Operand{T: value.Type()}
	}
	// The ELSE comes first, because it weighs most in choosing the type.
	results, nodes := []plan.Expr{null(types.Unknown)}, []*pg.Node{c.Defresult}
	var conditions []plan.Expr
	for _, node := range c.Args {
		when := node.GetCaseWhen()
		cond := s.exprApart(when.Expr)
		if operand != nil {
			cond = s.operator("=", operand, cond, when.Location)
		}
		conditions = append(conditions, s.require(cond, types.Bool, "CASE/WHEN", when.Expr))
		results, nodes = append(results, s.expr(when.Result)), append(nodes, when.Result)
	}
	if c.Defresult != nil {
		results[0] = s.expr(c.Defresult)
	}
	form.T = s.unify("CASE", results, nodes)
	for i, cond := range conditions {
		form.Args = append(form.Args, cond, results[i+1])
	}
	form.Args = append(form.Args, results[0])
	return form
}

func (s *scope) coalesce(c *pg.CoalesceExpr) plan.Expr {
	defer s.forbidSets("COALESCE", len(s.setCalls))()
	args := s.exprs(c.Args)
	return &plan.Form{Kind: plan.Coalesce, Args: args, T: s.unify("COALESCE", args, c.Args)}
}

func (s *scope) extreme(m *pg.MinMaxExpr) plan.Expr {
	form, keyword := &plan.Form{Kind: plan.Greatest, Args: s.exprs(m.Args)}, "GREATEST"
	if m.Op == pg.MinMaxOp_IS_LEAST {
		form.Kind, keyword = plan.Least, "LEAST"
	}
	form.T = s.unify(keyword, form.Args, m.Args)
	if !form.T.Comparable() {
		pgerr.Raise(form.T.NoOrderError())
	}
	return form
}

var (
	clockKeywords = map[string]*types.Type{
		"CURRENT_DATE": types.Date, "CURRENT_TIME": types.TimeTZ, "CURRENT_TIMESTAMP": types.TimestampTZ,
		"LOCALTIME": types.Time, "LOCALTIMESTAMP": types.Timestamp,
	}
	nameKeywords = map[string]string{
		"CURRENT_ROLE": "current_user", "CURRENT_USER": "current_user", "USER": "current_user",
		"SESSION_USER": "session_user", "CURRENT_CATALOG": "current_database", "CURRENT_SCHEMA": "current_schema",
	}
)

// keywordValue binds CURRENT_DATE, CURRENT_USER and their like.
func (s *scope) keywordValue(v *pg.SQLValueFunction) plan.Expr {
	keyword := parse.KeywordOf(v)
	t, ok := clockKeywords[keyword]
	if !ok {
		call := s.builtin(nameKeywords[keyword])
		call.Keyword = keyword
		return call
	}
	m := types.NoTypmod
	if v.Typmod >= 0 {
		m = pgerr.Must(t.Typmod([]int32{v.Typmod}))
		keyword = fmt.Sprintf("%s(%d)", keyword, m)
	}
	conversion, _ := s.conversion(types.TimestampTZ, t, fn.Explicit)
	cast := conversion.apply(s.builtin("now"), t, m, fn.Explicit)
	cast.Keyword = keyword
	return cast
}
