package parse

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// KeyNames returns the names of an index's columns, numbered where they repeat. Each
// key is a column's name, an expression, or an element of CREATE INDEX.
func KeyNames(keys []*pg.Node) (names []string) {
	for _, key := range keys {
		first := cmp.Or(expressionName(key, true), "expr")
		name := first
		for n := 1; slices.Contains(names, name); n++ {
			name = first + strconv.Itoa(n)
		}
		names = append(names, name)
	}
	return names
}

// expressionName returns the name of the column or function that e stands for,
// or, with loosely set, failing that a word for its syntax.
func expressionName(e *pg.Node, loosely bool) string {
	var weak string
	switch n := e.GetNode().(type) {
	case *pg.Node_String_:
		return n.String_.Sval
	case *pg.Node_IndexElem:
		return cmp.Or(n.IndexElem.Name, expressionName(n.IndexElem.Expr, loosely))
	case *pg.Node_ColumnRef:
		return LastName(n.ColumnRef.Fields)
	case *pg.Node_FuncCall:
		return LastName(n.FuncCall.Funcname)
	case *pg.Node_AIndirection:
		return cmp.Or(LastName(n.AIndirection.Indirection), expressionName(n.AIndirection.Arg, loosely))
	case *pg.Node_CollateClause:
		return expressionName(n.CollateClause.Arg, loosely)
	case *pg.Node_CoalesceExpr:
		return "coalesce"
	case *pg.Node_MinMaxExpr:
		return strings.ToLower(strings.TrimPrefix(n.MinMaxExpr.Op.String(), "IS_"))
	case *pg.Node_AExpr:
		if n.AExpr.Kind == pg.A_Expr_Kind_AEXPR_NULLIF {
			return "nullif"
		}
		return ""
	case *pg.Node_TypeCast:
		e, weak = n.TypeCast.Arg, LastName(n.TypeCast.TypeName.Names)
	case *pg.Node_CaseExpr:
		e, weak = n.CaseExpr.Defresult, "case"
	default:
		return ""
	}
	if name := expressionName(e, false); name != "" || !loosely {
		return name
	}
	return weak
}
