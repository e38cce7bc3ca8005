package bind

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// unnamed is the name of an output that suggests none.
const unnamed = "?column?"

// outputName returns the name that a bound output gets if it has no alias.
func (b *binder) outputName(node *pg.Node) string {
	name, _ := b.suggestName(node)
	return cmp.Or(name, unnamed)
}

// suggestName returns a name, and whether it is too good for a cast's type to replace.
func (b *binder) suggestName(node *pg.Node) (name string, firm bool) {
	switch n := node.GetNode().(type) {
	case *pg.Node_ColumnRef:
		name = lastName(n.ColumnRef.Fields)
	case *pg.Node_AIndirection:
		name = lastName(n.AIndirection.Indirection)
		if name == "" {
			return b.suggestName(n.AIndirection.Arg)
		}
	case *pg.Node_FuncCall:
		name = lastName(n.FuncCall.Funcname)
	case *pg.Node_TypeCast:
		name, firm = b.suggestName(n.TypeCast.Arg)
		if !firm {
			return lastName(n.TypeCast.TypeName.Names), false
		}
	case *pg.Node_CaseExpr:
		name, firm = b.suggestName(n.CaseExpr.Defresult)
		if !firm {
			return "case", false
		}
	case *pg.Node_CollateClause:
		return b.suggestName(n.CollateClause.Arg)
	case *pg.Node_AExpr:
		if n.AExpr.Kind == pg.A_Expr_Kind_AEXPR_NULLIF {
			name = "nullif"
		}
	case *pg.Node_SubLink:
		name = b.subqueryName(n.SubLink)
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
		name = strings.ToLower(keywordOf(n.SqlvalueFunction))
	}
	return name, name != ""
}

func (b *binder) subqueryName(link *pg.SubLink) string {
	switch link.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK:
		return "exists"
	case pg.SubLinkType_ARRAY_SUBLINK:
		return "array"
	case pg.SubLinkType_EXPR_SUBLINK:
		return b.subqueryNames[link]
	}
	return ""
}

func lastName(nodes []*pg.Node) string {
	for _, n := range slices.Backward(nodes) {
		if s := n.GetString_(); s != nil {
			return s.Sval
		}
	}
	return ""
}

// locate returns where an expression starts, or -1.
func locate(node *pg.Node) int32 {
	switch n := node.GetNode().(type) {
	case nil:
		return -1
	case *pg.Node_AExpr:
		return leftmost(n.AExpr.Location, n.AExpr.Lexpr)
	case *pg.Node_BoolExpr:
		return leftmost(n.BoolExpr.Location, n.BoolExpr.Args[0])
	case *pg.Node_TypeCast:
		return leftmost(cmp.Or(max(n.TypeCast.Location, 0), n.TypeCast.TypeName.Location), n.TypeCast.Arg)
	case *pg.Node_NullTest:
		return locate(n.NullTest.Arg)
	case *pg.Node_BooleanTest:
		return locate(n.BooleanTest.Arg)
	case *pg.Node_CollateClause:
		return locate(n.CollateClause.Arg)
	case *pg.Node_AIndirection:
		return locate(n.AIndirection.Arg)
	case *pg.Node_SubLink:
		return leftmost(n.SubLink.Location, n.SubLink.Testexpr)
	}
	message := node.ProtoReflect()
	inner := message.Get(message.WhichOneof(message.Descriptor().Oneofs().Get(0))).Message().Interface()
	if located, ok := inner.(interface{ GetLocation() int32 }); ok {
		return located.GetLocation()
	}
	return -1
}

func leftmost(location int32, first *pg.Node) int32 {
	if at := locate(first); at >= 0 && (at < location || location < 0) {
		return at
	}
	return location
}
