package parse

import (
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// Tree parses one statement, for a tool that must know more of it than its
// Outline tells. The tree has no place for DSQL's ASYNC, which the Outline records.
func Tree(statement string) (*pg.Node, error) {
	stmts, err := Script(statement)
	if err != nil {
		return nil, err
	}
	if len(stmts) != 1 {
		return nil, fmt.Errorf("the text holds %d statements, not one", len(stmts))
	}
	return stmts[0].Node, nil
}

// Expr parses one expression. The tree's locations mean nothing to a client.
func Expr(text string) (*pg.Node, error) {
	target, err := selectTarget(text)
	if err != nil {
		return nil, err
	}
	if target == nil || target.Name != "" {
		return nil, pgerr.New(pgerrcode.SyntaxError, `invalid expression "%s"`, text)
	}
	return target.Val, nil
}

// TypeName parses a type as it is written in a cast, such as "numeric(6,2)[]".
func TypeName(text string) (*pg.TypeName, error) {
	invalid := pgerr.New(pgerrcode.SyntaxError, `invalid type name "%s"`, text)
	if strings.Trim(text, whitespace) == "" {
		return nil, invalid
	}
	target, err := selectTarget("NULL::" + text)
	if err != nil {
		return nil, err
	}
	cast := target.GetVal().GetTypeCast()
	if cast.GetArg().GetAConst() == nil || target.Name != "" || cast.TypeName.Setof {
		return nil, invalid
	}
	return cast.TypeName, nil
}

// selectTarget parses text as a select list. It returns nil unless that list
// has one item and nothing follows it.
func selectTarget(text string) (*pg.ResTarget, error) {
	stmts, err := Script("SELECT " + text)
	if err != nil {
		return nil, pgerr.From(err).At(-1)
	}
	sel := stmts[0].Node.GetSelectStmt()
	if len(stmts) != 1 || len(sel.GetTargetList()) != 1 {
		return nil, nil
	}
	target := sel.TargetList[0].GetResTarget()
	sel.TargetList = nil
	if !proto.Equal(sel, bareSelect()) {
		return nil, nil
	}
	return target, nil
}

func bareSelect(targets ...*pg.Node) *pg.SelectStmt {
	return &pg.SelectStmt{TargetList: targets, LimitOption: pg.LimitOption_LIMIT_OPTION_DEFAULT, Op: pg.SetOperation_SETOP_NONE}
}

// Deparse prints a statement, an expression or a type name as SQL that parses
// to the same tree.
func Deparse(node *pg.Node) (string, error) {
	if node.GetNode() == nil {
		return "", errors.New("deparsing an empty node")
	}
	prefix := ""
	if name := node.GetTypeName(); name != nil {
		null := &pg.Node{Node: &pg.Node_AConst{AConst: &pg.A_Const{Isnull: true}}}
		node, prefix = &pg.Node{Node: &pg.Node_TypeCast{TypeCast: &pg.TypeCast{Arg: null, TypeName: name}}}, "NULL::"
	}
	if !strings.HasSuffix(Kind(node), "Stmt") {
		sel := bareSelect(pg.MakeResTargetNodeWithVal(node, -1))
		node, prefix = &pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: sel}}, "SELECT "+prefix
	}
	messages := len(Find[proto.Message](node)) // The tree is no deeper than that.
	text, err := withStack(messages, pg.Deparse, &pg.ParseResult{Stmts: []*pg.RawStmt{{Stmt: quoteParameters(withParentheses(node))}}})
	if err != nil {
		return "", fmt.Errorf("deparsing: %w", err)
	}
	return strings.TrimPrefix(withoutParenthesesFunction(text), prefix), nil
}

// quoteParameters quotes, in place, the names that the library's printer writes bare.
func quoteParameters(tree *pg.Node) *pg.Node {
	Walk(tree, func(m proto.Message) bool {
		switch n := m.(type) {
		case *pg.NamedArgExpr:
			n.Name = QuoteIdent(n.Name)
		case *pg.FunctionParameter:
			if n.Name != "" {
				n.Name = QuoteIdent(n.Name)
			}
		}
		return true
	})
	return tree
}

// Kind returns PostgreSQL's name for a node's type, such as "SelectStmt", or ""
// for an empty node.
func Kind(node *pg.Node) string {
	m := node.ProtoReflect()
	field := m.WhichOneof(m.Descriptor().Oneofs().Get(0))
	if field == nil {
		return ""
	}
	return string(field.Message().Name())
}
