package deparse

import (
	"math"

	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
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
		w.enclosed("COALESCE(", w.alternatives(e, e.Args...), ")")
	case plan.Greatest:
		w.enclosed("GREATEST(", w.alternatives(e, e.Args...), ")")
	case plan.Least:
		w.enclosed("LEAST(", w.alternatives(e, e.Args...), ")")
	case plan.MakeArray:
		w.enclosed("ARRAY[", w.alternatives(e, e.Args...), "]")
		if len(e.Args) == 0 {
			w.label(e.T)
		}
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

// alternatives returns values that a form chooses among. They leave their domains
// unless they all have the same.
func (w *writer) alternatives(e *plan.Form, values ...plan.Expr) []plan.Expr {
	if w.source.DomainOf == nil || w.source.DomainOf(e) != 0 {
		return values
	}
	return lists.Map(values, w.inBaseType)
}

func (w *writer) logic(e *plan.Form, prefix, separator string) {
	w.open()
	w.write(prefix)
	for i, arg := range e.Args {
		w.writeIf(i > 0, separator)
		w.operand(arg, e, false)
		if w.storing && i == 0 && e.Kind != plan.Not && w.source.isPlain(arg) && isForm(arg, e.Kind) {
			// The parser would merge the two lists, as it has not done with BETWEEN or IN.
			w.label(types.Bool)
		}
	}
	w.close()
}

func (w *writer) conditional(e *plan.Form) {
	args := e.Args
	w.line("CASE ")
	w.indent += itemIndent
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
		w.expr(w.alternatives(e, args[1])[0], true)
		w.write(" ")
	}
	w.line("ELSE ")
	w.expr(w.alternatives(e, args[0])[0], true)
	w.write(" ")
	w.indent -= itemIndent
	w.line("END")
}

func (w *writer) row(e *plan.Form) {
	if e.T.Category != types.CategoryComposite {
		w.rowOf(e.Args)
		return
	}
	// The table whose row type it has may have lost and gained columns since.
	ref, _ := resolve.TypeByID(w.Env.Catalog, e.T.OID)
	before, after := w.changedColumns(ref.RowOf)
	var items []plan.Expr
	rest := e.Args
	for i, column := range after {
		var item plan.Expr = &plan.Const{T: column.Type.Type()}
		if i < len(before) && !before[i].Dropped {
			item, rest = rest[0], rest[1:]
		}
		if !column.Dropped {
			items = append(items, item)
		}
	}
	w.rowOf(append(items, rest...))
	w.label(e.T)
}

func (w *writer) rowOf(items []plan.Expr) {
	w.write("ROW(")
	separated(w, ", ", items, func(item plan.Expr) { w.item(item, true) })
	w.write(")")
}

func (w *writer) field(e *plan.Form) {
	row := e.Args[0]
	if w.source.isPlain(row) && isForm(row, plan.FieldOf, plan.Element) {
		w.expr(row, true)
	} else {
		w.enclosed("(", e.Args[:1], ")")
	}
	name := row.Type().Fields[e.Index].Name
	if w.storing {
		if columns := resolve.FieldColumns(w.source.Catalog, row.Type()); columns != nil {
			of := columns[e.Index]
			name = resolve.Columns(w.Env.Catalog.Object(of.ID))[of.Column-1].Name
			w.usage.use(of.ID, of.Column)
		}
	}
	w.write(".", parse.QuoteIdent(name))
}

func (w *writer) subscripts(e *plan.Form) {
	container := e.Args[0]
	if bytes, ok := container.(*plan.Cast); ok && bytes.Context == fn.Implicit && bytes.Arg.Type() == types.Name {
		container = bytes.Arg // SQL has no words for this cast.
	}
	if w.source.isColumn(container) || w.source.isPlain(container) && isForm(container, plan.FieldOf) {
		w.expr(container, true)
	} else {
		w.enclosed("(", []plan.Expr{container}, ")")
	}
	for rest := e.Args[1:]; len(rest) > 0; rest = rest[1:] {
		switch {
		case e.Kind == plan.SetElement && len(rest) == 1:
			w.enclosed(" := ", rest, "")
		case e.Kind == plan.Slice:
			w.sliceBound("[", rest[0], math.MinInt32)
			w.sliceBound(":", rest[1], math.MaxInt32)
			w.write("]")
			rest = rest[1:]
		default:
			w.write("[")
			w.expr(rest[0], false)
			w.write("]")
		}
	}
}

func (w *writer) sliceBound(before string, e plan.Expr, omitted int64) {
	w.write(before)
	if c, ok := e.(*plan.Const); !ok || c.Value.IsNull() || !w.source.isPlain(e) || c.Value.Int() != omitted {
		w.expr(e, false)
	}
}

func (w *writer) rowCompare(e *plan.Form) {
	var left, right []plan.Expr
	var operator string
	for _, arg := range e.Args {
		pair := arg.(*plan.Call)
		args := w.arguments(pair)
		left, right, operator = append(left, args[0]), append(right, args[1]), pair.Func.Name
	}
	w.write("(")
	w.rowOf(left)
	w.write(" ", operator, " ")
	w.rowOf(right)
	w.write(")")
}
