package deparse

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// heading says how the outputs of a query are labelled.
type heading struct {
	// names, unless nil, replace those of the outputs.
	names []string
	// visible is false where nothing can see the names, as in EXISTS.
	visible bool
}

// statement prints a query or a write, as a level of its own.
func (w *writer) statement(node *pg.Node, h heading) {
	outer := w.indent
	switch n := node.Node.(type) {
	case *pg.Node_SelectStmt:
		w.query(n.SelectStmt, h)
	case *pg.Node_InsertStmt:
		w.insert(n.InsertStmt, h)
	case *pg.Node_UpdateStmt:
		w.update(n.UpdateStmt, h)
	case *pg.Node_DeleteStmt:
		w.delete(n.DeleteStmt, h)
	case *pg.Node_ReturnStmt:
		w.returnStatement(n.ReturnStmt)
	default:
		pgerr.Raise(pgerr.NotImplemented("%s in a stored definition", parse.Kind(node)))
	}
	w.indent = outer
}

// begin writes a statement's first keyword, and indents what follows.
func (w *writer) begin(keyword string) {
	w.writeIf(w.Style != OneLine, " ")
	w.write(keyword)
	w.indent += queryIndent
}

func (w *writer) query(s *pg.SelectStmt, h heading) {
	outer := w.indent
	relations := w.relationsOf(s.FromClause)
	if len(s.ValuesLists) > 0 {
		relations = append(relations, w.source.Relations[s])
	}
	defer w.enter(relations)()
	w.with(s.WithClause)
	switch {
	case s.Larg != nil:
		w.setOperation(s, h)
	case len(s.ValuesLists) > 0:
		w.valuesQuery(s, h)
	default:
		w.selectClauses(s, h)
	}
	if len(s.SortClause) > 0 {
		w.clause(" ORDER BY ", 1)
		w.orderBy(s.SortClause, func(key *pg.Node) { w.outputKey(key, s.Larg != nil) })
	}
	w.limit(s)
	w.locks(s)
	w.indent = outer
}

func (w *writer) selectClauses(s *pg.SelectStmt, h heading) {
	w.level.windows = s.WindowClause
	w.level.outputs = h.label(w.source.outputs(s.TargetList))
	w.begin("SELECT")
	w.writeIf(len(s.DistinctClause) > 0, " DISTINCT")
	if len(s.DistinctClause) > 0 && s.DistinctClause[0].Node != nil {
		w.write(" ON (")
		separated(w, ", ", w.withoutRepeats(s.DistinctClause), func(key *pg.Node) { w.outputKey(key, false) })
		w.write(")")
	}
	w.selectList(w.level.outputs, h.visible)
	w.from(" FROM ", s.FromClause)
	w.where(s.WhereClause)
	w.groupBy(s)
	if s.HavingClause != nil {
		w.clause(" HAVING ", 0)
		w.node(s.HavingClause)
	}
	if len(s.WindowClause) > 0 {
		w.clause(" WINDOW ", 1)
		separated(w, ", ", s.WindowClause, func(node *pg.Node) {
			w.write(parse.QuoteIdent(node.GetWindowDef().Name), " AS ")
			w.window(node.GetWindowDef())
		})
	}
}

// label gives outputs the names of the heading.
func (h heading) label(outputs []Output) []Output {
	for i := range min(len(h.names), len(outputs)) {
		outputs[i].Name = h.names[i]
	}
	return outputs
}

func (w *writer) where(condition *pg.Node) {
	if condition != nil {
		w.clause(" WHERE ", 1)
		w.node(condition)
	}
}

func (w *writer) selectList(outputs []Output, visible bool) {
	afterMultiline := false
	for i, o := range outputs {
		w.writeIf(i > 0, ",")
		w.write(" ")
		item := w.capture(func() { w.output(o, visible) })
		w.wrap(item, i > 0, afterMultiline)
		afterMultiline = strings.Contains(item[1:], "\n")
	}
}

// output prints an item of a select list, with AS unless its name goes without saying.
func (w *writer) output(o Output, visible bool) {
	w.item(o.Expr, true)
	implied := ""
	if c := w.source.Reads[o.Expr]; c != nil {
		implied = w.columnName(c)
	} else if !visible && !w.storing {
		implied = "?column?"
	}
	w.writeIf(o.Name != implied, " AS ", parse.QuoteIdent(o.Name))
}

// item prints an expression of a list in which a star would be spelled out. A
// cast keeps a whole row in one piece.
func (w *writer) item(e plan.Expr, showCast bool) {
	w.expr(e, showCast)
	if c := w.source.Reads[e]; c != nil && c.Name == "" {
		w.label(e.Type())
	}
}

func (w *writer) limit(s *pg.SelectStmt) {
	if s.LimitOffset != nil {
		w.clause(" OFFSET ", 0)
		w.rowCount(s.LimitOffset)
	}
	switch {
	case s.LimitCount == nil:
	case s.LimitOption == pg.LimitOption_LIMIT_OPTION_WITH_TIES:
		w.clause(" FETCH FIRST (", 0)
		w.rowCount(s.LimitCount)
		w.write(") ROWS WITH TIES")
	case s.LimitCount.GetAConst().GetIsnull():
		w.clause(" LIMIT ALL", 0)
	default:
		w.clause(" LIMIT ", 0)
		w.rowCount(s.LimitCount)
	}
}

// rowCount prints a number of rows. PostgreSQL hides its cast to bigint, but not
// the parentheses that the cast needs.
func (w *writer) rowCount(node *pg.Node) {
	if e := w.bound(node); e.Type() == types.Int8 {
		w.expr(e, false)
	} else {
		w.operand(e, &plan.Cast{Arg: e}, false)
	}
}

var (
	lockStrengths = map[pg.LockClauseStrength]string{
		pg.LockClauseStrength_LCS_FORUPDATE: " FOR UPDATE", pg.LockClauseStrength_LCS_FORKEYSHARE: " FOR KEY SHARE",
	}
	waitPolicies = map[pg.LockWaitPolicy]string{pg.LockWaitPolicy_LockWaitError: " NOWAIT", pg.LockWaitPolicy_LockWaitSkip: " SKIP LOCKED"}
)

// locks prints a locking clause for each table or subquery that one covers.
func (w *writer) locks(s *pg.SelectStmt) {
	for _, node := range s.LockingClause {
		lock := node.GetLockingClause()
		for _, r := range w.lockable(s.FromClause) {
			named := func(name *pg.Node) bool { return name.GetRangeVar().Relname == r.Name }
			if len(lock.LockedRels) == 0 || slices.ContainsFunc(lock.LockedRels, named) {
				w.clause(lockStrengths[lock.Strength], 0)
				w.write(" OF ", parse.QuoteIdent(w.namings[r].name), waitPolicies[lock.WaitPolicy])
			}
		}
	}
}

func (w *writer) lockable(items []*pg.Node) (found []*Relation) {
	for _, item := range items {
		if join := item.GetJoinExpr(); join != nil {
			found = append(found, w.lockable([]*pg.Node{join.Larg, join.Rarg})...)
		} else if r := w.relationOf(item); r.Object != nil || item.GetRangeSubselect() != nil {
			found = append(found, r)
		}
	}
	return found
}
