package deparse

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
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
	defer w.enter(w.relationsOf(s.FromClause))()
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

func (w *writer) values(lists []*pg.Node) {
	w.write("VALUES ")
	separated(w, ", ", lists, func(list *pg.Node) {
		w.write("(")
		w.valueList(list.GetList().Items, ",")
		w.write(")")
	})
}

// valueList prints values among which may be stars and DEFAULT.
func (w *writer) valueList(nodes []*pg.Node, separator string) {
	separated(w, separator, w.valuesOf(nodes), w.value)
}

// valuesOf returns such values, with nil for DEFAULT.
func (w *writer) valuesOf(nodes []*pg.Node) (values []plan.Expr) {
	for _, node := range nodes {
		if node.GetSetToDefault() != nil {
			values = append(values, nil)
		}
		for _, o := range w.source.Items[node] {
			values = append(values, w.source.typedExpr(o.Expr))
		}
	}
	return values
}

func (w *writer) value(e plan.Expr) {
	if e == nil {
		w.write("DEFAULT")
	} else {
		w.item(e, false)
	}
}

// valuesQuery prints VALUES, under a SELECT if its columns have been renamed.
func (w *writer) valuesQuery(s *pg.SelectStmt, h heading) {
	renamed := false
	for i := range w.valuesOf(s.ValuesLists[0].GetList().Items) {
		name := "column" + strconv.Itoa(i+1)
		c := &Column{Relation: &Relation{}, Name: name}
		w.namings[c.Relation] = &naming{name: "*VALUES*"}
		e := &plan.Column{T: types.Unknown}
		w.source.Reads[e] = c
		w.level.outputs = append(w.level.outputs, Output{name, e})
		renamed = renamed || i < len(h.names) && h.names[i] != name
	}
	w.level.count = 1
	if !renamed {
		w.begin("")
		w.values(s.ValuesLists)
		return
	}
	w.begin("SELECT")
	w.selectList(h.label(w.level.outputs), h.visible)
	w.clause(" FROM (", 2)
	w.values(s.ValuesLists)
	w.write(`) "*VALUES*"`)
}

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

func (w *writer) with(with *pg.WithClause) {
	if with == nil {
		return
	}
	w.level.ctes = with.Ctes
	w.begin("WITH ")
	w.writeIf(with.Recursive, "RECURSIVE ")
	separated(w, ", ", inOrderOfUse(with), func(node *pg.Node) { w.cte(node.GetCommonTableExpr()) })
	w.indent -= queryIndent
	w.line("")
	w.writeIf(w.Style == OneLine, " ")
}

// inOrderOfUse returns the queries of a WITH, each after those that it reads.
func inOrderOfUse(with *pg.WithClause) (ordered []*pg.Node) {
	if !with.Recursive {
		return with.Ctes
	}
	defined := map[string]bool{}
	for _, cte := range with.Ctes {
		defined[cte.GetCommonTableExpr().Ctename] = true
	}
	// awaited has, for each query, the others that it reads and that are not listed yet.
	awaited := map[*pg.Node]map[string]bool{}
	for _, cte := range with.Ctes {
		awaited[cte] = map[string]bool{}
		for _, rv := range parse.Find[*pg.RangeVar](cte) {
			if rv.Schemaname == "" && defined[rv.Relname] && rv.Relname != cte.GetCommonTableExpr().Ctename {
				awaited[cte][rv.Relname] = true
			}
		}
	}
	for rest := slices.Clone(with.Ctes); len(rest) > 0; rest = rest[1:] {
		ready := max(slices.IndexFunc(rest, func(cte *pg.Node) bool { return len(awaited[cte]) == 0 }), 0)
		rest[0], rest[ready] = rest[ready], rest[0]
		ordered = append(ordered, rest[0])
		for _, cte := range rest {
			delete(awaited[cte], rest[0].GetCommonTableExpr().Ctename)
		}
	}
	return ordered
}

func (w *writer) cte(c *pg.CommonTableExpr) {
	w.write(parse.QuoteIdent(c.Ctename))
	if len(c.Aliascolnames) > 0 {
		w.write("(")
		w.identifiers(resolve.Strings(c.Aliascolnames))
		w.write(")")
	}
	w.write(" AS ")
	w.writeIf(c.Ctematerialized == pg.CTEMaterialize_CTEMaterializeNever, "NOT MATERIALIZED ")
	w.writeIf(c.Ctematerialized == pg.CTEMaterialize_CTEMaterializeAlways, "MATERIALIZED ")
	w.write("(")
	w.line("")
	w.statement(c.Ctequery, heading{visible: true})
	w.line(")")
	if search := c.SearchClause; search != nil {
		if search.SearchBreadthFirst {
			w.write(" SEARCH BREADTH FIRST BY ")
		} else {
			w.write(" SEARCH DEPTH FIRST BY ")
		}
		w.identifiers(resolve.Strings(search.SearchColList))
		w.write(" SET ", parse.QuoteIdent(search.SearchSeqColumn))
	}
	if cycle := c.CycleClause; cycle != nil {
		w.write(" CYCLE ")
		w.identifiers(resolve.Strings(cycle.CycleColList))
		w.write(" SET ", parse.QuoteIdent(cycle.CycleMarkColumn))
		mark, other := w.capture(func() { w.node(cycle.CycleMarkValue) }), w.capture(func() { w.node(cycle.CycleMarkDefault) })
		if w.storing {
			mark, other = w.cycleMark(cycle.CycleMarkValue), w.cycleMark(cycle.CycleMarkDefault)
		}
		w.writeIf(mark != "true" || other != "false", " TO ", mark, " DEFAULT ", other)
		w.write(" USING ", parse.QuoteIdent(cycle.CyclePathColumn))
	}
}

// cycleMark returns a constant in the only form that CYCLE takes: with its type
// in front, if it needs one.
func (w *writer) cycleMark(node *pg.Node) string {
	e := w.bound(node)
	for len(plan.Children(e)) > 0 {
		e = plan.Children(e)[0]
	}
	typed := false
	text := w.capture(func() { typed = w.literal(e.(*plan.Const)) })
	if typed || text == "NULL" {
		return text
	}
	return parse.QuoteIdent(e.Type().Name) + " " + text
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
