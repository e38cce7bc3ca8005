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
		element := key.GetIndexElem()
		expression := cmp.Or(element.GetExpr(), key)
		first := cmp.Or(key.GetString_().GetSval(), element.GetName(), SuggestedName(expression, nil), "expr")
		name := first
		for n := 1; slices.Contains(names, name); n++ {
			name = first + strconv.Itoa(n)
		}
		names = append(names, name)
	}
	return names
}

// SuggestedName returns the name that an expression gives to a column, or "".
// subqueries has the name of each scalar subquery's output, and may be nil.
func SuggestedName(node *pg.Node, subqueries map[*pg.SubLink]string) string {
	name, _ := suggestName(node, subqueries)
	return name
}

// suggestName returns a name, and whether it is too good for a cast's type to replace.
func suggestName(node *pg.Node, subqueries map[*pg.SubLink]string) (name string, firm bool) {
	switch n := node.GetNode().(type) {
	case *pg.Node_ColumnRef:
		name = lastField(n.ColumnRef.Fields)
	case *pg.Node_AIndirection:
		name = lastField(n.AIndirection.Indirection)
		if name == "" {
			return suggestName(n.AIndirection.Arg, subqueries)
		}
	case *pg.Node_FuncCall:
		name = FunctionName(n.FuncCall)
	case *pg.Node_TypeCast:
		name, firm = suggestName(n.TypeCast.Arg, subqueries)
		if !firm {
			return LastName(n.TypeCast.TypeName.Names), false
		}
	case *pg.Node_CaseExpr:
		name, firm = suggestName(n.CaseExpr.Defresult, subqueries)
		if !firm {
			return "case", false
		}
	case *pg.Node_CollateClause:
		return suggestName(n.CollateClause.Arg, subqueries)
	case *pg.Node_AExpr:
		if n.AExpr.Kind == pg.A_Expr_Kind_AEXPR_NULLIF {
			name = "nullif"
		}
	case *pg.Node_SubLink:
		name = subqueryName(n.SubLink, subqueries)
	case *pg.Node_JsonObjectConstructor:
		name = "json_object"
	case *pg.Node_JsonArrayConstructor, *pg.Node_JsonArrayQueryConstructor:
		name = "json_array"
	case *pg.Node_JsonArrayAgg:
		name = "json_arrayagg"
	case *pg.Node_JsonObjectAgg:
		name = "json_objectagg"
	case *pg.Node_GroupingFunc:
		name = "grouping"
	case *pg.Node_AArrayExpr:
		name = "array"
	case *pg.Node_RowExpr:
		name = "row"
	case *pg.Node_CoalesceExpr:
		name = "coalesce"
	case *pg.Node_MinMaxExpr:
		name = strings.ToLower(strings.TrimPrefix(n.MinMaxExpr.Op.String(), "IS_"))
	case *pg.Node_SqlvalueFunction:
		name = strings.ToLower(KeywordOf(n.SqlvalueFunction))
	}
	return name, name != ""
}

func subqueryName(link *pg.SubLink, subqueries map[*pg.SubLink]string) string {
	switch link.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK:
		return "exists"
	case pg.SubLinkType_ARRAY_SUBLINK:
		return "array"
	case pg.SubLinkType_EXPR_SUBLINK:
		return subqueries[link]
	}
	return ""
}

// lastField is LastName, but passes over stars and subscripts.
func lastField(steps []*pg.Node) string {
	for _, step := range slices.Backward(steps) {
		if s := step.GetString_(); s != nil {
			return s.Sval
		}
	}
	return ""
}
