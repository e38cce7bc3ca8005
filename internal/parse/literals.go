package parse

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// Literal is a plain number or a plain quoted string in a text.
type Literal struct {
	Offset int
	// Token is as written, with its quotes or its minus sign.
	Token string
}

// Text returns the literal without its quoting, and whether it is a string.
func (l Literal) Text() (text string, quoted bool) {
	if l.Token[0] != '\'' {
		return l.Token, false
	}
	return strings.ReplaceAll(l.Token[1:len(l.Token)-1], "''", "'"), true
}

// AppendLiterals finds a text's literals without parsing it. It may take part of
// another token for one, as the 5 in 1e+5; [Replaceable] knows better. A text
// with a parameter or an unterminated quote has none.
func AppendLiterals(dst []Literal, text string) []Literal {
	for l, base := (lexer{text: text}), len(dst); ; {
		token, err := l.next()
		start := l.pos - len(token)
		switch {
		case err != nil || token == "$":
			return dst[:base]
		case token == "":
			return dst
		case token[0] == '\'':
			dst = append(dst, Literal{start, token})
		case isDigit(token[0]):
			if rest := text[l.pos:]; len(rest) > 1 && rest[0] == '.' && isDigit(rest[1]) {
				l.pos += 1 + spanOf(rest[1:], isDigit)
			}
			if start > 1 && text[start-1] == '-' && strings.IndexByte(" (,=", text[start-2]) >= 0 {
				start--
			}
			if l.pos == len(text) || !isLetter(text[l.pos]) && text[l.pos] != '.' {
				dst = append(dst, Literal{start, text[start:l.pos]})
			}
		}
	}
}

// Replaceable reports, for each of a statement's literals, whether a parameter
// would mean the same there. That is so for a value that the statement stores, passes
// to a procedure, or compares a column with in its WHERE. Elsewhere a literal may
// name a column, as in ORDER BY 1, or shape the plan, as in LIMIT and LIKE.
func Replaceable(stmt *pg.Node, literals []Literal) []bool {
	r := replacer{literals, make([]bool, len(literals))}
	r.condition(stmt.GetSelectStmt().GetWhereClause())
	r.condition(stmt.GetUpdateStmt().GetWhereClause())
	r.condition(stmt.GetDeleteStmt().GetWhereClause())
	for _, item := range stmt.GetUpdateStmt().GetTargetList() {
		r.value(item.GetResTarget().Val)
		r.operand(item.GetResTarget().Val.GetAExpr(), "+", "-")
	}
	for _, row := range stmt.GetInsertStmt().GetSelectStmt().GetSelectStmt().GetValuesLists() {
		for _, item := range row.GetList().Items {
			r.value(item)
		}
	}
	for _, arg := range stmt.GetCallStmt().GetFunccall().GetArgs() {
		r.value(arg)
	}
	return r.replaceable
}

type replacer struct {
	literals    []Literal
	replaceable []bool
}

func (r replacer) condition(node *pg.Node) {
	for _, arg := range node.GetBoolExpr().GetArgs() {
		r.condition(arg)
	}
	r.operand(node.GetAExpr(), comparisons...)
}

// operand takes the right side of an operator whose left is a column.
func (r replacer) operand(e *pg.A_Expr, operators ...string) {
	if e.GetKind() == pg.A_Expr_Kind_AEXPR_OP && e.Lexpr.GetColumnRef() != nil && slices.Contains(operators, e.Name[0].GetString_().GetSval()) {
		r.value(e.Rexpr)
	}
}

func (r replacer) value(node *pg.Node) {
	// A cast without a location is a typed literal, such as date '2025-01-01'.
	if cast := node.GetTypeCast(); cast != nil && cast.Location >= 0 {
		node = cast.Arg
	}
	if c := node.GetAConst(); c != nil {
		if i, found := slices.BinarySearchFunc(r.literals, int(c.Location), func(l Literal, offset int) int { return l.Offset - offset }); found {
			r.replaceable[i] = true
		}
	}
}
