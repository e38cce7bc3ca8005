package deparse

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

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
		w.function(e, nil)
	case plan.Operator:
		w.operator(e, e.Func.Name)
	case plan.IsDistinct:
		w.operator(e, "IS DISTINCT FROM")
	case plan.NullIf:
		w.enclosed("NULLIF(", w.arguments(e), ")")
	case plan.AnyOf:
		w.quantified(e, "ANY")
	case plan.AllOf:
		w.quantified(e, "ALL")
	}
}

// arguments returns those of a call. PostgreSQL shows a cast where a value of a
// domain is taken as one of its base type.
func (w *writer) arguments(e *plan.Call) []plan.Expr {
	if e.Func.User != nil {
		return e.Args
	}
	args := slices.Clone(e.Args)
	for i, arg := range args {
		param := e.Func.Args[min(i, len(e.Func.Args)-1)]
		if !slices.Contains(takeDomains, param) {
			args[i] = w.inBaseType(arg)
		}
	}
	return args
}

// takeDomains are the parameter types that take a domain's value as it is.
var takeDomains = []*types.Type{types.Any, types.AnyElement, types.AnyNonArray, types.AnyCompatible, types.AnyRecord}

// inBaseType returns e, under an implicit cast if it is shown as a value of a domain.
func (w *writer) inBaseType(e plan.Expr) plan.Expr {
	if w.storing || w.source.DomainOf == nil {
		return e
	}
	if d := catalog.Get[*catalog.Domain](w.Env.Catalog, w.source.DomainOf(e)); d == nil || d.Type.Base != resolve.BaseID(e.Type()) {
		return e
	}
	return &plan.Cast{Arg: e, T: e.Type(), Typmod: types.NoTypmod, Context: fn.Implicit}
}

func (w *writer) operator(e *plan.Call, name string) {
	w.open()
	w.operands(e, name)
	w.close()
}

func (w *writer) operands(e *plan.Call, name string) {
	args := w.arguments(e)
	if left, ok := args[0].(*plan.Call); ok && w.storing && w.source.isPlain(left) && chains(left, e) {
		// Parentheses around each link would make a long chain too deep to parse.
		w.operands(left, left.Func.Name)
	} else if len(args) == 2 {
		w.operand(args[0], e, true)
	}
	w.writeIf(len(args) == 2, " ")
	w.write(name, " ")
	w.operand(args[len(args)-1], e, true)
	if c, ok := args[0].(*plan.Const); ok && len(args) == 1 && w.storing && w.source.isPlain(c) {
		// Without a cast the parser would take a minus for the number's sign.
		w.label(c.T)
	}
}

func (w *writer) quantified(e *plan.Call, quantifier string) {
	args := w.arguments(e)
	w.open()
	w.operand(args[0], e, true)
	w.write(" ", e.Func.Name, " ", quantifier, " (")
	w.operand(args[1], e, true)
	if w.source.Syntax[args[1]].GetSubLink().GetSubLinkType() == pg.SubLinkType_EXPR_SUBLINK {
		// Without a cast, this would compare with each row of the subquery.
		w.label(args[1].Type())
	}
	w.write(")")
	w.close()
}

func (w *writer) writtenCall(c *Call) {
	if f := c.Bound.Func; f.NewAggregate != nil || f.Window != nil {
		w.aggregate(c)
	} else {
		w.function(c.Bound, c)
	}
}

// function prints a plain call. written may be nil.
func (w *writer) function(e *plan.Call, written *Call) {
	args := w.arguments(e)[:e.Written]
	if e.Keyword != "" && len(args) == 0 {
		w.write(strings.ToUpper(e.Keyword))
		return
	}
	if e.Keyword != "" && w.standardSyntax(e, args) {
		return
	}
	variadic := e.Spread || e.Func.Variadic && len(args) == len(e.Func.Args) && e.Func.Args[len(args)-1] != types.Any
	names := make([]string, len(args))
	if written != nil && written.Positions != nil {
		args, variadic = make([]plan.Expr, len(written.Positions)), written.Written.FuncVariadic
		for i, position := range written.Positions {
			args[i], names[i] = e.Args[position], written.Written.Args[i].GetNamedArgExpr().GetName()
		}
	}
	w.write(w.functionName(e.Func), "(")
	for i, arg := range args {
		w.writeIf(i > 0, ", ")
		w.writeIf(variadic && i == len(args)-1, "VARIADIC ")
		w.writeIf(names[i] != "", parse.QuoteIdent(names[i]), " => ")
		w.expr(arg, true)
	}
	w.write(")")
}

func (w *writer) functionName(f *fn.Func) string {
	if own := catalog.Get[*catalog.Function](w.Env.Catalog, f.ID); own != nil {
		w.usage.use(own.ID, 0)
		if w.hasRival(own) {
			return resolve.QualifiedName(w.Env.Catalog, own)
		}
		return resolve.ShortName(w.Env, own)
	}
	if f.Schema == catalog.PgCatalogID || slices.Contains(w.Env.SearchPath, f.Schema) {
		return parse.QuoteIdent(f.Name)
	}
	return resolve.QualifiedName(w.Env.Catalog, &catalog.Meta{Schema: f.Schema, Name: f.Name})
}

// hasRival reports whether an overload's defaults would make a call of f ambiguous.
func (w *writer) hasRival(f *catalog.Function) bool {
	inputs := resolve.InputTypes(f)
	for other := range catalog.Named[*catalog.Function](w.Env.Catalog, f.Schema, f.Name) {
		params := other.Inputs()
		if len(params) > len(inputs) && params[len(inputs)].Default != nil && slices.Equal(resolve.InputTypes(other)[:len(inputs)], inputs) {
			return true
		}
	}
	return false
}

type signature struct {
	name string
	args int
}

// spellings holds the calls that SQL writes with keywords. $n is an argument,
// ^n one that is an operator's operand, and #n a constant written as a bare word.
var spellings = map[signature]string{
	{"timezone", 2}:         "(^2 AT TIME ZONE ^1)",
	{"pg_collation_for", 1}: "COLLATION FOR ($1)",
	{"overlaps", 4}:         "(($1, $2) OVERLAPS ($3, $4))",
	{"extract", 2}:          "EXTRACT(#1 FROM $2)",
	{"normalize", 1}:        "NORMALIZE($1)",
	{"normalize", 2}:        "NORMALIZE($1, #2)",
	{"is_normalized", 1}:    "(^1 IS NORMALIZED)",
	{"is_normalized", 2}:    "(^1 IS #2 NORMALIZED)",
	{"overlay", 3}:          "OVERLAY($1 PLACING $2 FROM $3)",
	{"overlay", 4}:          "OVERLAY($1 PLACING $2 FROM $3 FOR $4)",
	{"position", 2}:         "POSITION(($2) IN ($1))",
	{"substring", 2}:        "SUBSTRING($1 FROM $2)",
	{"substring", 3}:        "SUBSTRING($1 FROM $2 FOR $3)",
	{"btrim", 1}:            "TRIM(BOTH FROM $1)",
	{"btrim", 2}:            "TRIM(BOTH $2 FROM $1)",
	{"ltrim", 1}:            "TRIM(LEADING FROM $1)",
	{"ltrim", 2}:            "TRIM(LEADING $2 FROM $1)",
	{"rtrim", 1}:            "TRIM(TRAILING FROM $1)",
	{"rtrim", 2}:            "TRIM(TRAILING $2 FROM $1)",
}

// standardSyntax writes a call by its spelling, if it has one.
func (w *writer) standardSyntax(e *plan.Call, args []plan.Expr) bool {
	spelling, ok := spellings[signature{e.Func.Name, len(args)}]
	if e.Func.Name == "substring" && args[1].Type() == types.Text {
		if len(args) == 2 {
			return false
		}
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
	case !ok || c.Value.IsNull() || !w.source.isPlain(e):
		w.expr(e, false)
	case parse.QuoteIdent(strings.ToLower(c.Value.Str())) == strings.ToLower(c.Value.Str()):
		w.write(c.Value.Str())
	default:
		w.literal(c)
	}
}
