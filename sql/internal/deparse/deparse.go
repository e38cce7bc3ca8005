// Package deparse prints bound expressions as SQL, in the form of PostgreSQL's
// pg_get_expr. What it prints binds back to the same expression, which lets the
// catalog store expressions as text.
package deparse

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Style is one of PostgreSQL's layouts.
type Style uint8

// The styles.
const (
	// OneLine is EXPLAIN's: every operator has its parentheses.
	OneLine Style = iota
	// Indented is pg_get_expr's default: OneLine, with each CASE on lines of its own.
	Indented
	// Pretty is Indented without the parentheses that precedence makes needless.
	Pretty
)

// Printer prints expressions.
type Printer struct {
	// Env names objects, by its catalog and search path, and formats constants.
	Env   *fn.Env
	Style Style
	// Column returns the text of a column, already quoted.
	Column func(plan.ColumnID) string
	// Subquery returns the text of a whole subquery, such as (SubPlan 1).
	Subquery func(*plan.Subquery) string
	// ShowCasts shows an implicit cast at the top of an expression, as EXPLAIN
	// does for sort keys. Those in arguments always show.
	ShowCasts bool

	storing bool
}

// Columns returns a Printer.Column for the expressions stored with a table.
func Columns(columns []catalog.Column) func(plan.ColumnID) string {
	return func(id plan.ColumnID) string { return parse.QuoteIdent(columns[id-1].Name) }
}

// Stored returns the text for a catalog.Expr over columns. It qualifies objects,
// by the names that they have in c, and no setting of env affects it.
func Stored(env *fn.Env, c *catalog.Catalog, columns []catalog.Column, e plan.Expr) string {
	neutral, format := *env, types.DefaultFormat()
	neutral.Catalog, neutral.SearchPath, neutral.Format = c, nil, &format
	format.Names = resolve.Names(&neutral)
	return Printer{Env: &neutral, Column: Columns(columns), storing: true}.Expr(e)
}

// Expr prints an expression.
func (p Printer) Expr(e plan.Expr) string {
	w := writer{Printer: p}
	w.expr(e, p.ShowCasts)
	return string(w.out)
}

// IndexKey prints an expression as a key of CREATE INDEX: in parentheses,
// unless it has the form of a function call.
func (p Printer) IndexKey(e plan.Expr) string {
	if looksLikeCall(e) {
		return p.Expr(e)
	}
	return "(" + p.Expr(e) + ")"
}

func looksLikeCall(e plan.Expr) bool {
	switch e := e.(type) {
	case *plan.Call:
		return e.Mode == plan.Function || e.Mode == plan.NullIf
	case *plan.Form:
		return e.Kind == plan.Coalesce || e.Kind == plan.Greatest || e.Kind == plan.Least
	}
	return false
}

type writer struct {
	Printer
	out    []byte
	indent int
}

func (w *writer) write(parts ...string) {
	for _, s := range parts {
		w.out = append(w.out, s...)
	}
}

// expr prints e; showCast says whether an implicit cast at its top shows.
func (w *writer) expr(e plan.Expr, showCast bool) {
	switch e := e.(type) {
	case *plan.Const:
		w.constant(e)
	case *plan.Param:
		w.write("$", strconv.Itoa(e.Index+1))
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

// enclosed writes name(args), or the like with other brackets.
func (w *writer) enclosed(open string, args []plan.Expr, end string) {
	w.write(open)
	for i, arg := range args {
		if i > 0 {
			w.write(", ")
		}
		w.expr(arg, true)
	}
	w.write(end)
}

// line writes a keyword, on a new line if the style indents.
func (w *writer) line(keyword string) {
	if w.Style != OneLine {
		w.out = append(bytes.TrimRight(w.out, " "), '\n')
		w.write(strings.Repeat(" ", w.indent))
	}
	w.write(keyword)
}
