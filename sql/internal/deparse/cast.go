package deparse

import (
	"strings"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/types"
)

func (w *writer) constant(e *plan.Const) {
	if typed := w.literal(e); !typed {
		w.write("::", w.typeName(e.T, types.NoTypmod))
	}
}

// literal writes a constant's value, and reports whether that text has the
// constant's type without a cast.
func (w *writer) literal(e *plan.Const) bool {
	switch {
	case e.Value.IsNull():
		w.write("NULL")
		return e.T == types.Unknown
	case e.T == types.Bool && e.Value.Bool():
		w.write("true")
		return true
	case e.T == types.Bool:
		w.write("false")
		return true
	}
	text := e.T.Text(e.Value, w.Env.Format)
	unsigned := text != "" && '0' <= text[0] && text[0] <= '9'
	if unsigned && (e.T == types.Int4 || e.T == types.Numeric && strings.Contains(text, ".")) {
		w.write(text)
		return true
	}
	w.write("'", strings.ReplaceAll(text, "'", "''"), "'")
	return e.T == types.Unknown
}

func (w *writer) cast(e *plan.Cast, showImplicit bool) {
	c, isConst := e.Arg.(*plan.Const)
	switch {
	case e.Keyword != "":
		w.write(e.Keyword)
	case e.Context != fn.Explicit && !showImplicit:
		w.operand(e.Arg, e, false)
	case isConst && c.T == e.T:
		w.literal(c)
		w.write("::", w.typeName(e.T, e.Typmod))
	case e.Typmod >= 0 && e.Arg.Type() != e.T:
		// PostgreSQL converts in two steps, and hides the first but for its parentheses.
		first := &plan.Cast{Arg: e.Arg, T: e.T, Typmod: types.NoTypmod}
		w.converted(first, e, w.typeName(e.T, e.Typmod))
	default:
		w.converted(e.Arg, e, w.typeName(e.T, e.Typmod))
	}
}

func (w *writer) domain(e *plan.Domain, showImplicit bool) {
	if e.Field == 0 && (e.Explicit || showImplicit) {
		w.converted(e.Arg, e, resolve.TypeName(w.Env, catalog.TypeRef{Base: e.Type().OID, Domain: e.Domain.ID}))
	} else {
		w.expr(e.Arg, false)
	}
}

func (w *writer) converted(arg, cast plan.Expr, to string) {
	w.open()
	w.operand(arg, cast, false)
	w.close()
	w.write("::", to)
}

func (w *writer) typeName(t *types.Type, m types.Typmod) string {
	switch {
	case t.Category == types.CategoryArray && t.Elem.ArrayOf() != nil && t.Elem.ArrayOf().OID == t.OID:
		return w.typeName(t.Elem, m) + "[]"
	case t == types.Bpchar && m == types.NoTypmod:
		return t.Name // A bare "character" would mean character(1).
	case t == types.Bit && m == types.NoTypmod:
		return `"bit"` // Without quotes it would mean bit(1).
	case t.Category == types.CategoryComposite:
		if ref, ok := resolve.TypeByID(w.Env.Catalog, t.OID); ok {
			return resolve.TypeName(w.Env, ref)
		}
	}
	return t.Format(m)
}
