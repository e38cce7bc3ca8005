package parse

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// Writes returns the INSERT, UPDATE and DELETE statements in a tree, outermost first.
func Writes(tree *pg.Node) []*pg.Node {
	return slices.DeleteFunc(Find[*pg.Node](tree), func(n *pg.Node) bool { return WrittenTable(n) == nil })
}

// WrittenTable returns the table of an INSERT, UPDATE or DELETE, and nil for any other node.
func WrittenTable(write *pg.Node) *pg.RangeVar {
	return cmp.Or(write.GetInsertStmt().GetRelation(), write.GetUpdateStmt().GetRelation(), write.GetDeleteStmt().GetRelation())
}

// ColumnOf returns the last two parts of a column's name. The first may be empty.
func ColumnOf(ref *pg.ColumnRef) (table, column string) {
	for _, field := range ref.GetFields() {
		table, column = column, field.GetString_().GetSval()
	}
	return table, column
}

// Strings returns the texts of a list of String nodes.
func Strings(nodes []*pg.Node) []string {
	texts := make([]string, len(nodes))
	for i, n := range nodes {
		texts[i] = n.GetString_().GetSval()
	}
	return texts
}

// LastName returns the last part of a dotted name. That is "" for a star, or if there is none.
func LastName(parts []*pg.Node) string {
	if len(parts) == 0 {
		return ""
	}
	return parts[len(parts)-1].GetString_().GetSval()
}

// FunctionName returns the name of the function that is called, without its schema.
func FunctionName(call *pg.FuncCall) string { return LastName(call.GetFuncname()) }

// Uncast returns an expression without the casts around it.
func Uncast(e *pg.Node) *pg.Node {
	for e.GetTypeCast() != nil {
		e = e.GetTypeCast().Arg
	}
	return e
}

// Alternatives returns the expressions of which a CASE or a COALESCE gives one, with nil
// for a missing ELSE. It returns none for any other expression.
func Alternatives(e *pg.Node) []*pg.Node {
	choice := e.GetCaseExpr()
	if choice == nil {
		return e.GetCoalesceExpr().GetArgs()
	}
	results := []*pg.Node{choice.Defresult}
	for _, arm := range choice.Args {
		results = append(results, arm.GetCaseWhen().Result)
	}
	return results
}

// BodyOf returns the text of a routine, which may be nil, and its language.
func BodyOf(routine *pg.CreateFunctionStmt) (body, language string) {
	options := OptionsByName(routine.GetOptions())
	language, _ = OptionText(options["language"])
	return LastName(options["as"].GetArg().GetList().GetItems()), language
}

// FirstSelect returns the leftmost query of a UNION and its like, or else the query itself.
func FirstSelect(query *pg.SelectStmt) *pg.SelectStmt {
	for query.Larg != nil {
		query = query.Larg
	}
	return query
}

// Conjuncts takes conditions apart at each AND.
func Conjuncts(conditions []*pg.Node) (flat []*pg.Node) {
	for _, c := range conditions {
		if c.GetBoolExpr().GetBoolop() == pg.BoolExprType_AND_EXPR {
			flat = append(flat, Conjuncts(c.GetBoolExpr().Args)...)
		} else {
			flat = append(flat, c)
		}
	}
	return flat
}

// KeywordOf returns the keyword of CURRENT_DATE, CURRENT_USER or their like.
func KeywordOf(v *pg.SQLValueFunction) string {
	return strings.TrimSuffix(strings.TrimPrefix(v.Op.String(), "SVFOP_"), "_N")
}
