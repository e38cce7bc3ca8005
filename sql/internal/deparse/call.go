package deparse

import (
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/types"
)

func (w *writer) call(e *plan.Call) {
	switch e.Mode {
	case plan.Function:
		w.function(e)
	case plan.Operator:
		w.operator(e, e.Func.Name)
	case plan.IsDistinct:
		w.operator(e, "IS DISTINCT FROM")
	case plan.NullIf:
		w.enclosed("NULLIF(", e.Args, ")")
	case plan.AnyOf:
		w.quantified(e, "ANY")
	case plan.AllOf:
		w.quantified(e, "ALL")
	}
}

func (w *writer) operator(e *plan.Call, name string) {
	w.open()
	if len(e.Args) == 2 {
		w.operand(e.Args[0], e, true)
		w.write(" ")
	}
	w.write(name, " ")
	w.operand(e.Args[len(e.Args)-1], e, true)
	w.close()
}

func (w *writer) quantified(e *plan.Call, quantifier string) {
	w.open()
	w.operand(e.Args[0], e, true)
	w.write(" ", e.Func.Name, " ", quantifier, " (")
	// A cast written on ARRAY[...] would bind back as casts of its elements.
	w.operand(e.Args[1], e, !w.storing)
	w.write(")")
	w.close()
}

func (w *writer) function(e *plan.Call) {
	args := e.Args[:e.Written]
	switch {
	case e.Keyword != "" && len(args) == 0:
		w.write(e.Keyword)
	case e.Keyword != "" && w.standardSyntax(e, args):
	case e.Spread || e.Func.Variadic && len(args) == len(e.Func.Args) && e.Func.Args[len(args)-1] != types.Any:
		last := len(args) - 1
		w.enclosed(w.functionName(e.Func)+"(", args[:last], strings.Repeat(", ", min(last, 1)))
		w.enclosed("VARIADIC ", args[last:], ")")
	default:
		w.enclosed(w.functionName(e.Func)+"(", args, ")")
	}
}

func (w *writer) functionName(f *fn.Func) string {
	if own := catalog.Get[*catalog.Function](w.Env.Catalog, f.ID); own != nil {
		return resolve.ShortName(w.Env, own)
	}
	if f.Schema == catalog.PgCatalogID || slices.Contains(w.Env.SearchPath, f.Schema) {
		return parse.QuoteIdent(f.Name)
	}
	return resolve.QualifiedName(w.Env.Catalog, &catalog.Meta{Schema: f.Schema, Name: f.Name})
}

type signature struct {
	name string
	args int
}

// spellings holds the calls that SQL writes with keywords. $n is an argument,
// ^n one that is an operator's operand, and #n a constant written as a bare word.
var spellings = map[signature]string{
	{"timezone", 2}:      "(^2 AT TIME ZONE ^1)",
	{"overlaps", 4}:      "(($1, $2) OVERLAPS ($3, $4))",
	{"extract", 2}:       "EXTRACT(#1 FROM $2)",
	{"normalize", 1}:     "NORMALIZE($1)",
	{"normalize", 2}:     "NORMALIZE($1, #2)",
	{"is_normalized", 1}: "(^1 IS NORMALIZED)",
	{"is_normalized", 2}: "(^1 IS #2 NORMALIZED)",
	{"overlay", 3}:       "OVERLAY($1 PLACING $2 FROM $3)",
	{"overlay", 4}:       "OVERLAY($1 PLACING $2 FROM $3 FOR $4)",
	{"position", 2}:      "POSITION(($2) IN ($1))",
	{"substring", 2}:     "SUBSTRING($1 FROM $2)",
	{"substring", 3}:     "SUBSTRING($1 FROM $2 FOR $3)",
	{"btrim", 1}:         "TRIM(BOTH FROM $1)",
	{"btrim", 2}:         "TRIM(BOTH $2 FROM $1)",
	{"ltrim", 1}:         "TRIM(LEADING FROM $1)",
	{"ltrim", 2}:         "TRIM(LEADING $2 FROM $1)",
	{"rtrim", 1}:         "TRIM(TRAILING FROM $1)",
	{"rtrim", 2}:         "TRIM(TRAILING $2 FROM $1)",
}

// standardSyntax writes a call by its spelling, if it has one.
func (w *writer) standardSyntax(e *plan.Call, args []plan.Expr) bool {
	spelling, ok := spellings[signature{e.Func.Name, len(args)}]
	if e.Func.Name == "substring" && len(args) == 3 && args[1].Type() == types.Text {
		spelling = "SUBSTRING($1 SIMILAR $2 ESCAPE $3)"
	}
	for {
		i := strings.IndexAny(spelling, "$^#")
		if i < 0 {
			w.write(spelling)
			return ok
		}
		w.write(spelling[:i])
		switch arg := args[spelling[i+1]-'1']; spelling[i] {
		case '$':
			w.expr(arg, false)
		case '^':
			w.operand(arg, e, false)
		default:
			w.word(arg)
		}
		spelling = spelling[i+2:]
	}
}

// word writes a text constant bare if it is made of letters, and else quoted.
func (w *writer) word(e plan.Expr) {
	c, ok := e.(*plan.Const)
	switch {
	case !ok || c.Value.IsNull():
		w.expr(e, false)
	case parse.QuoteIdent(strings.ToLower(c.Value.Str())) == strings.ToLower(c.Value.Str()):
		w.write(c.Value.Str())
	default:
		w.literal(c)
	}
}
