package deparse

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// isLeaf reports whether a branch of a set operation is a query in its own right.
func isLeaf(s *pg.SelectStmt) bool { return s.Larg == nil || hasOwnClauses(s) }

func hasOwnClauses(s *pg.SelectStmt) bool {
	return s.WithClause != nil || len(s.SortClause)+len(s.LockingClause) > 0 || s.LimitCount != nil || s.LimitOffset != nil
}

func (w *writer) setOperation(s *pg.SelectStmt, h heading) {
	if left := s.Larg; !isLeaf(left) && (left.Op != s.Op || left.All != s.All) {
		w.write("(")
		w.indent += queryIndent
		w.line("")
		w.branch(left, h)
		w.indent -= queryIndent
		w.line(") ")
	} else {
		w.branch(left, h)
		w.line("")
		w.writeIf(w.Style == OneLine, " ")
	}
	w.write(strings.TrimPrefix(s.Op.String(), "SETOP_"), " ")
	w.writeIf(s.All, "ALL ")
	h.visible = false
	if isLeaf(s.Rarg) {
		w.line("")
		w.branch(s.Rarg, h)
		return
	}
	w.write("(")
	w.indent += queryIndent
	w.line("")
	w.branch(s.Rarg, h)
	w.indent -= queryIndent
	w.line(")")
}

func (w *writer) branch(s *pg.SelectStmt, h heading) {
	if !isLeaf(s) {
		w.setOperation(s, h)
		return
	}
	w.writeIf(hasOwnClauses(s), "(")
	w.query(s, h)
	w.writeIf(hasOwnClauses(s), ")")
}
