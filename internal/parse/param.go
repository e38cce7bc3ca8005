package parse

import (
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// The library widens PostgreSQL's grammar, so that it can read statements whose
// constants were replaced by parameters. It takes INTERVAL $1, SET x = $1,
// EXTRACT($1 FROM d), PASSWORD $1 and $1abc, all of which a server refuses.

// checkParams returns the syntax error of the first such parameter in a tree.
func checkParams(tree *pg.ParseResult, text string) error {
	if !strings.Contains(text, "$") {
		return nil
	}
	c := paramChecker{text: text}
	Walk(tree, c.visit)
	if c.first == nil {
		return nil
	}
	return c.first
}

type paramChecker struct {
	text  string
	first *pgerr.Error
}

func (c *paramChecker) visit(m proto.Message) bool {
	switch n := m.(type) {
	case *pg.Node:
		if ref := n.GetParamRef(); ref != nil {
			c.checkEnd(ref)
			return false
		}
	case *pg.TypeCast:
		// Only a typed literal has its type before its value.
		if ref := n.Arg.GetParamRef(); ref != nil && n.TypeName.Location >= 0 && n.TypeName.Location < ref.Location {
			c.refuse(n.Arg)
		}
	case *pg.VariableSetStmt:
		c.refuse(n.Args...)
	case *pg.DefElem:
		if n.Defname == "password" {
			c.refuse(n.Arg)
		}
	case *pg.FuncCall:
		if n.Funcformat == pg.CoercionForm_COERCE_SQL_SYNTAX && LastName(n.Funcname) == "extract" {
			c.refuse(n.Args[0])
		}
	}
	return true
}

// refuse reports those of the nodes that are parameters.
func (c *paramChecker) refuse(nodes ...*pg.Node) {
	for _, node := range nodes {
		if ref := node.GetParamRef(); ref != nil && c.checkEnd(ref) {
			number, _ := c.spelling(ref)
			c.report(ref, pgerr.New(pgerrcode.SyntaxError, `syntax error at or near "%s"`, number))
		}
	}
}

// checkEnd reports a parameter that runs into a word, and returns false for it.
func (c *paramChecker) checkEnd(ref *pg.ParamRef) bool {
	number, junk := c.spelling(ref)
	if junk != "" {
		c.report(ref, pgerr.New(pgerrcode.SyntaxError, `trailing junk after parameter at or near "%s%s"`, number, junk))
	}
	return junk == ""
}

// spelling returns a parameter as it is written, and any word that touches it.
func (c *paramChecker) spelling(ref *pg.ParamRef) (number, junk string) {
	text := c.text[ref.Location:]
	end := 1 + spanOf(text[1:], isDigit)
	number, rest := text[:end], text[end:]
	if strings.HasPrefix(rest, "$") {
		return number, ""
	}
	return number, rest[:spanOf(rest, inWord)]
}

func (c *paramChecker) report(ref *pg.ParamRef, e *pgerr.Error) {
	e = e.At(ref.Location)
	if c.first == nil || e.Offset < c.first.Offset {
		c.first = e
	}
}
