// Package deparse prints bound expressions and statements as SQL, in the forms
// of PostgreSQL's pg_get_expr and pg_get_viewdef. What it prints binds back to
// the same meaning, which lets the catalog store definitions as text.
package deparse

import (
	"bytes"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
)

// Style is one of PostgreSQL's layouts.
type Style uint8

// The styles.
const (
	// OneLine is EXPLAIN's: every operator has its parentheses.
	OneLine Style = iota
	// Indented is pg_get_expr's default: OneLine, with each clause and each CASE
	// on lines of its own.
	Indented
	// Pretty is Indented without the parentheses that precedence makes needless.
	Pretty
)

// Printer prints expressions and statements.
type Printer struct {
	// Env names objects, by its catalog and search path, and formats constants.
	Env   *fn.Env
	Style Style
	// Width is the length up to which items of a select list or of FROM share a
	// line. If it is negative, they all do.
	Width int
	// Column returns the text of a column that no Source explains, already quoted.
	Column func(plan.ColumnID) string
	// Subquery returns the text of such a subquery, such as (SubPlan 1).
	Subquery func(*plan.Subquery) string
}

// Expr prints an expression of a plan.
func (p Printer) Expr(e plan.Expr) string { return p.Source(&Source{Expr: e}) }

// Source prints a stored expression or statement.
func (p Printer) Source(s *Source) string { return p.writer(s).print(nil) }

// View prints a query whose outputs have been given other names.
func (p Printer) View(s *Source, names []string) string { return p.writer(s).print(names) }

// IndexKey prints an expression as a key of CREATE INDEX: in parentheses,
// unless it has the form of a function call.
func (p Printer) IndexKey(s *Source) string {
	if collation := s.Syntax[s.Expr].GetCollateClause(); collation != nil {
		key := *s
		key.Expr = s.typedExpr(s.Exprs[collation.Arg])
		return p.IndexKey(&key) + collateClause(collation)
	}
	if s.looksLikeCall(s.Expr) {
		return p.Source(s)
	}
	return "(" + p.Source(s) + ")"
}

func (s *Source) looksLikeCall(e plan.Expr) bool {
	if !s.isPlain(e) {
		return s.Calls[e] != nil || isJSONConstructor(s.Syntax[e]) || s.Syntax[e].GetFuncCall() != nil
	}
	switch e := e.(type) {
	case *plan.Call:
		return e.Mode == plan.Function || e.Mode == plan.NullIf
	case *plan.Cast:
		return e.Keyword != ""
	}
	return isForm(e, plan.Coalesce, plan.Greatest, plan.Least)
}

type writer struct {
	Printer
	source *Source
	// storing is set for the catalog's text, and usage then lists what it names.
	storing bool
	usage   *usage
	// level is the innermost query being printed, or nil.
	level *level
	// namings has the names that the open levels have given their relations.
	namings map[*Relation]*naming
	out     []byte
	indent  int
}

func (p Printer) writer(s *Source) *writer { return &writer{Printer: p, source: s} }

func (w *writer) print(names []string) string {
	if w.source.Statement != nil {
		w.statement(w.source.Statement, heading{names: names, visible: true})
		return string(w.out)
	}
	if table := w.source.Table; table != nil {
		defer w.enter([]*Relation{table})()
	}
	w.expr(w.source.Expr, false)
	return string(w.out)
}

func (w *writer) write(parts ...string) {
	for _, s := range parts {
		w.out = append(w.out, s...)
	}
}

// writeIf writes parts if a condition holds.
func (w *writer) writeIf(condition bool, parts ...string) {
	if condition {
		w.write(parts...)
	}
}

// capture returns what print writes, and leaves the output as it was.
func (w *writer) capture(print func()) string {
	outer := w.out
	w.out = nil
	print()
	text := string(w.out)
	w.out = outer
	return text
}

// node prints the expression that a node of the parse tree was bound to.
func (w *writer) node(node *pg.Node) { w.expr(w.bound(node), false) }

func (w *writer) bound(node *pg.Node) plan.Expr { return w.source.typedExpr(w.source.Exprs[node]) }

// expr prints e; showCast says whether an implicit cast at its top shows.
func (w *writer) expr(e plan.Expr, showCast bool) {
	if node := w.source.Syntax[e]; node != nil {
		w.syntax(e, node)
		return
	}
	if column := w.source.Reads[e]; column != nil {
		w.column(column, false)
		return
	}
	if call := w.source.Calls[e]; call != nil {
		w.writtenCall(call)
		return
	}
	switch e := e.(type) {
	case *plan.Const:
		w.constant(e)
	case *plan.Param:
		w.param(e)
	case *plan.Column:
		w.write(w.Column(e.ID))
	case *plan.Operand:
		w.write("VALUE")
	case *plan.Call:
		w.call(e)
	case *plan.Cast:
		w.cast(e, showCast)
	case *plan.Domain:
		w.domain(e, showCast)
	case *plan.Form:
		w.form(e)
	case *plan.Subquery:
		w.write(w.Subquery(e))
	}
}

// param prints a function's parameter. Stored text has its number, which no
// column can hide.
func (w *writer) param(e *plan.Param) {
	if f := w.source.Function; f != nil && !w.storing {
		if name := f.Inputs()[e.Index].Name; name != "" {
			w.writeIf(w.level.seesRelations(), parse.QuoteIdent(f.Name), ".")
			w.write(parse.QuoteIdent(name))
			return
		}
	}
	w.write("$", strconv.Itoa(e.Index+1))
}

// separated prints items with a separator between them.
func separated[T any](w *writer, separator string, items []T, print func(T)) {
	for i, item := range items {
		w.writeIf(i > 0, separator)
		print(item)
	}
}

// enclosed writes name(args), or the like with other brackets.
func (w *writer) enclosed(open string, args []plan.Expr, end string) {
	w.write(open)
	separated(w, ", ", args, func(arg plan.Expr) { w.expr(arg, true) })
	w.write(end)
}

func (w *writer) identifiers(names []string) {
	separated(w, ", ", names, func(name string) { w.write(parse.QuoteIdent(name)) })
}

// The steps of indentation. Beyond maxIndent it grows more slowly, and wraps round.
const (
	queryIndent = 8
	itemIndent  = 4
	maxIndent   = 40
)

// line writes a keyword, on a new line if the style indents.
func (w *writer) line(keyword string) { w.lineAt(w.indent, 0, keyword) }

// clause is line for a keyword that hangs to the left of its query's items.
func (w *writer) clause(keyword string, offset int) { w.lineAt(w.indent-queryIndent, offset, keyword) }

func (w *writer) lineAt(indent, offset int, keyword string) {
	if w.Style != OneLine {
		if indent >= maxIndent {
			indent = (maxIndent + (indent-maxIndent)/itemIndent) % maxIndent
		}
		w.trimSpaces()
		w.write("\n", strings.Repeat(" ", max(indent, 0)+offset))
	}
	w.write(keyword)
}

func (w *writer) trimSpaces() { w.out = bytes.TrimRight(w.out, " ") }

// wrap writes an item of a list, and first starts a new line if the item would
// not fit on this one, or if it must.
func (w *writer) wrap(item string, mayBreak, mustBreak bool) {
	switch {
	case w.Style == OneLine || w.Width < 0:
	case strings.HasPrefix(item, "\n"):
		w.trimSpaces()
	case mustBreak || mayBreak && len(w.out)-(bytes.LastIndexByte(w.out, '\n')+1)+len(item) > w.Width:
		w.clause("", itemIndent)
	}
	w.write(item)
}
