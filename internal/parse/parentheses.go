package parse

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"
)

// The library's printer leaves out parentheses that an operand needs, so that
// (a OR b) IS NULL comes out as a OR b IS NULL. A tree has no node for parentheses.
// So such an operand is printed as the argument of a function, whose name is then
// taken out of the text.
const parenthesesFunction = "dsql_local_parentheses"

// withParentheses returns a copy of a tree in which each compound operand is such an argument.
func withParentheses(tree *pg.Node) *pg.Node {
	tree = proto.CloneOf(tree)
	Walk(tree, func(m proto.Message) bool {
		for _, operand := range operandsOf(m) {
			if isCompound(operand) {
				name := []*pg.Node{pg.MakeStrNode(parenthesesFunction)}
				operand.Node = pg.MakeFuncCallNode(name, []*pg.Node{{Node: operand.Node}}, -1).Node
			}
		}
		return true
	})
	return tree
}

// operandsOf returns the parts of a node that the grammar does not delimit.
func operandsOf(m proto.Message) []*pg.Node {
	switch n := m.(type) {
	case *pg.A_Expr:
		switch n.Kind {
		case pg.A_Expr_Kind_AEXPR_BETWEEN, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN, pg.A_Expr_Kind_AEXPR_BETWEEN_SYM, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM:
			return append([]*pg.Node{n.Lexpr}, n.Rexpr.GetList().GetItems()...)
		case pg.A_Expr_Kind_AEXPR_OP_ANY, pg.A_Expr_Kind_AEXPR_OP_ALL:
			return []*pg.Node{n.Lexpr}
		case pg.A_Expr_Kind_AEXPR_SIMILAR:
			return append([]*pg.Node{n.Lexpr}, n.Rexpr.GetFuncCall().GetArgs()...)
		}
		return []*pg.Node{n.Lexpr, n.Rexpr}
	case *pg.NullTest:
		return []*pg.Node{n.Arg}
	case *pg.BooleanTest:
		return []*pg.Node{n.Arg}
	case *pg.TypeCast:
		return []*pg.Node{n.Arg}
	case *pg.CollateClause:
		return []*pg.Node{n.Arg}
	case *pg.SubLink:
		return []*pg.Node{n.Testexpr}
	case *pg.A_Indirection:
		return []*pg.Node{n.Arg}
	case *pg.Constraint:
		if n.Contype == pg.ConstrType_CONSTR_DEFAULT {
			return []*pg.Node{n.RawExpr}
		}
	case *pg.FuncCall:
		if n.Funcformat == pg.CoercionForm_COERCE_SQL_SYNTAX {
			return n.Args
		}
	}
	return nil
}

// isCompound reports whether an expression is written with an operator at its top.
func isCompound(node *pg.Node) bool {
	switch n := node.GetNode().(type) {
	case *pg.Node_BoolExpr, *pg.Node_NullTest, *pg.Node_BooleanTest, *pg.Node_CollateClause:
		return true
	case *pg.Node_AExpr:
		return n.AExpr.Kind != pg.A_Expr_Kind_AEXPR_NULLIF
	case *pg.Node_SubLink:
		return n.SubLink.Testexpr != nil
	case *pg.Node_FuncCall:
		name := LastName(n.FuncCall.Funcname)
		return n.FuncCall.Funcformat == pg.CoercionForm_COERCE_SQL_SYNTAX && (name == "timezone" || name == "overlaps" || name == "is_normalized")
	}
	return false
}

// withoutParenthesesFunction leaves the parentheses of each call, and drops its name.
func withoutParenthesesFunction(text string) string {
	if !strings.Contains(text, parenthesesFunction) {
		return text
	}
	var b strings.Builder
	copied := 0
	for _, token := range Tokens(text) {
		if token.Text == parenthesesFunction {
			b.WriteString(text[copied:token.Offset])
			copied = token.End()
		}
	}
	return b.String() + text[copied:]
}
