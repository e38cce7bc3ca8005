package deparse

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
)

// NeedsSyntax reports whether node is one of the expressions of Source.Syntax.
func NeedsSyntax(node *pg.Node) bool {
	switch n := node.Node.(type) {
	case *pg.Node_SubLink, *pg.Node_GroupingFunc, *pg.Node_CollateClause, *pg.Node_BooleanTest, *pg.Node_JsonIsPredicate:
		return true
	case *pg.Node_AExpr:
		comparesRow := n.AExpr.Kind == pg.A_Expr_Kind_AEXPR_OP && n.AExpr.Lexpr.GetRowExpr() != nil
		return comparesRow && n.AExpr.Rexpr.GetSubLink().GetSubLinkType() == pg.SubLinkType_EXPR_SUBLINK
	}
	return isJSONConstructor(node)
}

// syntax prints such an expression, which was bound to e.
func (w *writer) syntax(e plan.Expr, node *pg.Node) {
	switch n := node.Node.(type) {
	case *pg.Node_SubLink:
		w.subLink(n.SubLink, e)
	case *pg.Node_AExpr:
		w.comparedWithQuery(e, "", n.AExpr.Rexpr.GetSubLink().Subselect)
	case *pg.Node_FuncCall:
		w.enclosed(parse.QuoteIdent(e.Type().Name)+"(", plan.Children(e), ")")
	case *pg.Node_GroupingFunc:
		w.write("GROUPING(")
		separated(w, ", ", n.GroupingFunc.Args, w.node)
		w.write(")")
	case *pg.Node_CollateClause:
		w.collate(n.CollateClause, func() { w.operand(w.bound(n.CollateClause.Arg), e, false) })
	case *pg.Node_BooleanTest:
		w.open()
		w.operand(w.bound(n.BooleanTest.Arg), e, false)
		w.write(" ", strings.ReplaceAll(n.BooleanTest.Booltesttype.String(), "_", " "))
		w.close()
	default:
		w.json(e, node)
	}
}

func (w *writer) collate(c *pg.CollateClause, operand func()) {
	w.open()
	operand()
	w.write(collateClause(c))
	w.close()
}

func collateClause(c *pg.CollateClause) string {
	return " COLLATE " + parse.QuoteIdent(parse.LastName(c.Collname))
}

func (w *writer) subquery(query *pg.Node) {
	w.write("(")
	w.statement(query, heading{})
	w.write(")")
}

func (w *writer) subLink(link *pg.SubLink, e plan.Expr) {
	switch link.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK:
		w.write("(EXISTS ")
		w.subquery(link.Subselect)
		w.write(")")
	case pg.SubLinkType_ANY_SUBLINK:
		w.comparedWithQuery(e.(*plan.Subquery).Test, " ANY", link.Subselect)
	case pg.SubLinkType_ALL_SUBLINK:
		w.comparedWithQuery(e.(*plan.Subquery).Test, " ALL", link.Subselect)
	default:
		w.writeIf(link.SubLinkType == pg.SubLinkType_ARRAY_SUBLINK, "ARRAY")
		w.subquery(link.Subselect)
	}
}

// comparedWithQuery prints the comparison of a value or a row with a subquery.
// test is one operator's call, or has one for each field.
func (w *writer) comparedWithQuery(test plan.Expr, quantifier string, query *pg.Node) {
	pairs := []plan.Expr{test}
	if form, ok := test.(*plan.Form); ok {
		pairs = form.Args
	}
	first := pairs[0].(*plan.Call)
	w.write("(")
	// A lone row must not be taken for a list of values.
	w.writeIf(w.storing && len(pairs) == 1 && isForm(first.Args[0], plan.MakeRow), "ROW")
	enclose := len(pairs) > 1 || w.storing && isForm(first.Args[0], plan.MakeRow)
	w.writeIf(enclose, "(")
	separated(w, ", ", pairs, func(pair plan.Expr) {
		if left := w.arguments(pair.(*plan.Call))[0]; enclose && w.storing {
			w.item(left, true)
		} else {
			w.expr(left, true)
		}
	})
	w.writeIf(enclose, ")")
	if operator := first.Func.Name + quantifier; operator == "= ANY" {
		w.write(" IN ")
	} else {
		w.write(" ", operator, " ")
	}
	w.subquery(query)
	w.write(")")
}
