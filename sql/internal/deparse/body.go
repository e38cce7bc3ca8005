package deparse

import pg "github.com/pganalyze/pg_query_go/v5"

// RETURN can be parsed only inside CREATE FUNCTION, so a stored body has it as a
// SELECT of one value without a name. Any other stored SELECT names its values,
// or has a FROM.

// AsWritten turns a statement of a stored body back into RETURN, if it was one.
func AsWritten(statement *pg.Node) *pg.Node {
	s := statement.GetSelectStmt()
	if len(s.GetTargetList()) != 1 || s.TargetList[0].GetResTarget().Name != "" || hasOwnClauses(s) ||
		len(s.FromClause)+len(s.GroupClause)+len(s.WindowClause) > 0 || s.WhereClause != nil || s.HavingClause != nil {
		return statement
	}
	return &pg.Node{Node: &pg.Node_ReturnStmt{ReturnStmt: &pg.ReturnStmt{Returnval: s.TargetList[0].GetResTarget().Val}}}
}

func (w *writer) returnStatement(s *pg.ReturnStmt) {
	defer w.enter(nil)()
	if w.storing {
		w.begin("SELECT ")
	} else {
		w.begin("RETURN ")
	}
	w.valueList([]*pg.Node{s.Returnval}, ", ")
}

// Body prints a function's standard body, as pg_get_function_sqlbody does.
func (p Printer) Body(statements []*Source) string {
	if len(statements) == 1 && statements[0].Statement.GetReturnStmt() != nil {
		p.Style = OneLine
		return p.Source(statements[0])
	}
	p.Style = Indented
	text := "BEGIN ATOMIC\n"
	for _, s := range statements {
		w := p.writer(s)
		w.indent = 1
		w.statement(s.Statement, heading{})
		text += string(w.out) + ";\n"
	}
	return text + "END"
}
