package parse

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"
)

// AppendWithout appends a text with a zero byte in place of each of its literals.
func AppendWithout(dst []byte, text string, literals []Literal) []byte {
	done := 0
	for _, l := range literals {
		dst, done = append(append(dst, text[done:l.Offset]...), 0), l.Offset+len(l.Token)
	}
	return append(dst, text[done:]...)
}

// Generalize returns a statement with parameters in place of its values, where it
// can still be prepared so. With keepCompared, the values that it compares stay. The
// arguments of a function are replaced if it is among the routines. Of a write or a query
// that does not parse, it replaces all strings.
func Generalize(text string, keepCompared bool, routines ...string) string {
	text = strings.TrimRight(strings.TrimSpace(HidePasswords(text)), "; \t\r\n")
	tokens, parameters := Tokens(text), 0
	isValue := func(t Token) bool { return strings.HasSuffix(t.Text, "'") }
	if stmt, err := Tree(text); err == nil {
		offsets := valueOffsets(stmt, keepCompared, routines)
		isValue = func(t Token) bool { return offsets[t.Offset] }
		for _, ref := range Find[*pg.ParamRef](stmt) {
			parameters = max(parameters, int(ref.Number))
		}
	}
	var general strings.Builder
	done := 0
	for _, t := range tokens {
		if t.Offset >= done && isValue(t) {
			parameters++
			general.WriteString(text[done:t.Offset] + "$" + strconv.Itoa(parameters))
			done = t.Offset + valueLength(text[t.Offset:], t)
		}
	}
	return general.String() + text[done:]
}

// valueLength measures the constant that a text starts with, whose first token is t.
func valueLength(text string, t Token) int {
	if strings.ContainsAny(t.Text, "'$") {
		return len(t.Text)
	}
	end := len(text) - len(strings.TrimLeft(text, "-"+whitespace))
	for end < len(text) && (isLetter(text[end]) || isDigit(text[end]) || text[end] == '.' || isSign(text[end]) && text[end-1]|0x20 == 'e') {
		end++
	}
	return end
}

// valueOffsets returns where the constants stand whose type a parameter would get too:
// those that are stored, cast or set against something that is no constant.
func valueOffsets(stmt *pg.Node, keepCompared bool, routines []string) map[int]bool {
	offsets := map[int]bool{}
	add := func(nodes ...*pg.Node) {
		for _, node := range nodes {
			if c := node.GetAConst(); c.GetIval() != nil || c.GetFval() != nil || c.GetSval() != nil {
				offsets[int(c.Location)] = true
			}
		}
	}
	if !slices.Contains([]string{"SelectStmt", "InsertStmt", "UpdateStmt", "DeleteStmt", "CallStmt"}, Kind(stmt)) {
		return nil
	}
	add(stmt.GetCallStmt().GetFunccall().GetArgs()...)
	Walk(stmt, func(m proto.Message) bool {
		switch n := m.(type) {
		case *pg.InsertStmt:
			for _, row := range n.SelectStmt.GetSelectStmt().GetValuesLists() {
				add(row.GetList().Items...)
			}
			for _, item := range n.OnConflictClause.GetTargetList() {
				add(item.GetResTarget().Val)
			}
		case *pg.UpdateStmt:
			for _, item := range n.TargetList {
				add(item.GetResTarget().Val)
			}
		case *pg.FuncCall:
			if slices.Contains(routines, FunctionName(n)) {
				for _, arg := range n.Args {
					add(arg, arg.GetNamedArgExpr().GetArg())
				}
			}
		case *pg.TypeCast:
			// A cast without a location is a typed literal, such as date '2025-01-01'.
			if n.Location >= 0 {
				add(n.Arg)
			}
		case *pg.A_Expr:
			if !keepCompared && isComparison(n) && n.Lexpr.GetAConst() == nil && n.Lexpr.GetParamRef() == nil {
				add(append(n.Rexpr.GetList().GetItems(), n.Rexpr)...)
			}
		case *pg.InferClause, *pg.SortBy:
			return false // These must match an index or the select list, constants and all.
		case *pg.SelectStmt:
			if n.GroupClause != nil || n.DistinctClause != nil {
				n.TargetList, n.GroupClause, n.DistinctClause = nil, nil, nil // The same holds.
			}
		}
		return true
	})
	return offsets
}

var comparisons = []string{"=", "<>", "<", "<=", ">", ">="}

func isComparison(e *pg.A_Expr) bool {
	operator := LastName(e.Name)
	return e.Lexpr != nil && (e.Kind != pg.A_Expr_Kind_AEXPR_OP || slices.Contains(comparisons, operator))
}
