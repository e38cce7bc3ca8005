package deparse

import (
	"math"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/types"
)

var tests = map[plan.FormKind]string{
	plan.IsNull: " IS NULL", plan.IsNotNull: " IS NOT NULL",
	plan.IsTrue: " IS TRUE", plan.IsNotTrue: " IS NOT TRUE",
	plan.IsFalse: " IS FALSE", plan.IsNotFalse: " IS NOT FALSE",
}

func (w *writer) form(e *plan.Form) {
	switch e.Kind {
	case plan.And:
		w.logic(e, "", " AND ")
	case plan.Or:
		w.logic(e, "", " OR ")
	case plan.Not:
		w.logic(e, "NOT ", "")
	case plan.Case, plan.SimpleCase:
		w.conditional(e)
	case plan.Coalesce:
		w.enclosed("COALESCE(", e.Args, ")")
	case plan.Greatest:
		w.enclosed("GREATEST(", e.Args, ")")
	case plan.Least:
		w.enclosed("LEAST(", e.Args, ")")
	case plan.MakeArray:
		w.enclosed("ARRAY[", e.Args, "]")
		w.labelIf(len(e.Args) == 0, e.T)
	case plan.MakeRow:
		w.row(e)
	case plan.FieldOf:
		w.field(e)
	case plan.Element, plan.Slice, plan.SetElement:
		w.subscripts(e)
	case plan.RowCompare:
		w.rowCompare(e)
	default:
		w.open()
		w.operand(e.Args[0], e, true)
		w.write(tests[e.Kind])
		w.close()
	}
}

func (w *writer) labelIf(needed bool, t *types.Type) {
	if needed {
		w.write("::", w.typeName(t, types.NoTypmod))
	}
}

func (w *writer) logic(e *plan.Form, prefix, separator string) {
	w.open()
	w.write(prefix)
	for i, arg := range e.Args {
		if i > 0 {
			w.write(separator)
		}
		w.operand(arg, e, false)
	}
	w.close()
}

func (w *writer) conditional(e *plan.Form) {
	const step = 4
	args := e.Args
	w.line("CASE ")
	w.indent += step
	if e.Kind == plan.SimpleCase {
		w.expr(args[0], true)
		w.write(" ")
		args = args[1:]
	}
	for ; len(args) > 1; args = args[2:] {
		when := args[0]
		if equals, ok := when.(*plan.Call); ok && e.Kind == plan.SimpleCase {
			when = equals.Args[1]
		}
		w.line("WHEN ")
		w.expr(when, false)
		w.write(" THEN ")
		w.expr(args[1], true)
		w.write(" ")
	}
	w.line("ELSE ")
	w.expr(args[0], true)
	w.write(" ")
	w.indent -= step
	w.line("END")
}

func (w *writer) row(e *plan.Form) {
	// A stored list of columns would no longer fit its type after ADD COLUMN.
	if w.storing && e.Whole {
		ref, _ := resolve.TypeByID(w.Env.Catalog, e.T.OID)
		if table := w.Env.Catalog.Object(ref.RowOf); table != nil {
			w.write(parse.QuoteIdent(table.Header().Name), ".*")
			w.labelIf(true, e.T)
			return
		}
	}
	w.enclosed("ROW(", e.Args, ")")
	w.labelIf(e.T.Category == types.CategoryComposite, e.T)
}

func (w *writer) field(e *plan.Form) {
	row := e.Args[0]
	if isForm(row, plan.FieldOf, plan.Element) {
		w.expr(row, true)
	} else {
		w.enclosed("(", e.Args[:1], ")")
	}
	// A table's column may have been renamed since the expression was bound.
	t := row.Type()
	if ref, ok := resolve.TypeByID(w.Env.Catalog, t.OID); ok && ref.RowOf != 0 {
		t = resolve.ValueType(w.Env.Catalog, ref)
	}
	w.write(".", parse.QuoteIdent(t.Fields[e.Index].Name))
}

func (w *writer) subscripts(e *plan.Form) {
	if _, ok := e.Args[0].(*plan.Column); ok || isForm(e.Args[0], plan.FieldOf) {
		w.expr(e.Args[0], true)
	} else {
		w.enclosed("(", e.Args[:1], ")")
	}
	for rest := e.Args[1:]; len(rest) > 0; rest = rest[1:] {
		switch {
		case e.Kind == plan.SetElement && len(rest) == 1:
			w.enclosed(" := ", rest, "")
		case e.Kind == plan.Slice:
			w.bound("[", rest[0], math.MinInt32)
			w.bound(":", rest[1], math.MaxInt32)
			w.write("]")
			rest = rest[1:]
		default:
			w.write("[")
			w.expr(rest[0], false)
			w.write("]")
		}
	}
}

func (w *writer) bound(before string, e plan.Expr, omitted int64) {
	w.write(before)
	if c, ok := e.(*plan.Const); !ok || c.Value.IsNull() || c.Value.Int() != omitted {
		w.expr(e, false)
	}
}

func (w *writer) rowCompare(e *plan.Form) {
	var left, right []plan.Expr
	var operator string
	for _, arg := range e.Args {
		pair := arg.(*plan.Call)
		left, right, operator = append(left, pair.Args[0]), append(right, pair.Args[1]), pair.Func.Name
	}
	w.enclosed("(ROW(", left, ") "+operator)
	w.enclosed(" ROW(", right, "))")
}
