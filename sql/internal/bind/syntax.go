package bind

import (
	"cmp"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// unnamed is the name of an output that suggests none.
const unnamed = "?column?"

// outputName returns the name that a bound output gets if it has no alias.
func (b *binder) outputName(node *pg.Node) string {
	return cmp.Or(parse.SuggestedName(node, b.subqueryNames), unnamed)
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
