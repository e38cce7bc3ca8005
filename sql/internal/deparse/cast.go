package deparse

import (
	"cmp"
	"strings"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/types"
)

func (w *writer) constant(e *plan.Const) {
	mayBeAltered := !e.Value.IsNull() && w.Env.Catalog != w.source.Catalog && w.storing
	if mayBeAltered && e.T.Elem != nil && e.T.Elem.Category == types.CategoryComposite && isList(e.Value.Array()) {
		list := &plan.Form{Kind: plan.MakeArray, T: e.T}
		for _, value := range e.Value.Array().Values {
			list.Args = append(list.Args, &plan.Const{Value: value, T: e.T.Elem})
		}
		w.form(list)
		return
	}
	if mayBeAltered && e.T.Category == types.CategoryComposite {
		// Its table may have other columns now. A list of values can follow them.
		row := &plan.Form{Kind: plan.MakeRow, T: e.T}
		for i, value := range e.Value.Record().Values {
			row.Args = append(row.Args, &plan.Const{Value: value, T: e.T.Fields[i].Type})
		}
		w.row(row)
		return
	}
	// No cast can name the fields of an anonymous record, and a bare NULL takes them again.
	anonymous := cmp.Or(e.T.Elem, e.T).OID == types.AnyRecord.OID && cmp.Or(e.T.Elem, e.T).Fields != nil
	typed := w.literal(e)
	if !typed && !(w.storing && anonymous) {
		w.label(e.T)
	}
}

// isList reports whether ARRAY[...] can spell an array, with its elements side by side.
func isList(a *types.Array) bool { return len(a.Dims) == 1 && a.Dims[0].Lower == 1 }

// literal writes a constant's value, and reports whether that text has the
// constant's type without a cast.
func (w *writer) literal(e *plan.Const) bool {
	switch {
	case e.Value.IsNull():
		w.write("NULL")
		return e.T == types.Unknown && w.storing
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
	isConst = isConst && w.source.isPlain(c) && c.T.Category != types.CategoryComposite
	collation := w.source.Syntax[e.Arg].GetCollateClause()
	if w.storing && isForm(e.Arg, plan.MakeArray) {
		// A cast written on ARRAY[...] would bind back as casts of its elements.
		showImplicit = false
	}
	switch {
	case e.Keyword != "":
		w.write(e.Keyword)
	case e.Context != fn.Explicit && !showImplicit:
		w.operand(e.Arg, e, false)
	case collation != nil && !w.storing && e.T.Category == types.CategoryString:
		// PostgreSQL puts a cast inside COLLATE.
		inner := *e
		inner.Arg = w.bound(collation.Arg)
		w.collate(collation, func() { w.cast(&inner, showImplicit) })
	case isConst && c.T == e.T:
		w.literal(c)
		w.write("::", w.typeName(e.T, e.Typmod))
	case e.Typmod >= 0 && e.Arg.Type() != e.T:
		// PostgreSQL converts in two steps, and hides the first but for its parentheses.
		first := &plan.Cast{Arg: e.Arg, T: e.T, Typmod: types.NoTypmod}
		w.converted(first, e, w.typeName(e.T, e.Typmod))
	case w.storing && isForm(e.Arg, plan.MakeArray):
		w.expr(e.Arg, false)
		w.label(e.Arg.Type())
		w.write("::", w.typeName(e.T, e.Typmod))
	default:
		w.converted(e.Arg, e, w.typeName(e.T, e.Typmod))
	}
}

func (w *writer) domain(e *plan.Domain, showImplicit bool) {
	unchanged := !e.Explicit && w.source.DomainOf != nil && w.source.DomainOf(e.Arg) == e.Domain.ID
	if w.storing && e.Domain.Type.Typmod != types.NoTypmod {
		// An explicit cast would cut a value short where the implicit one refuses it.
		showImplicit = false
	}
	if e.Field != 0 || unchanged || !e.Explicit && !showImplicit {
		w.expr(e.Arg, showImplicit && !unchanged)
		return
	}
	arg := e.Arg
	if cast, ok := arg.(*plan.Cast); ok && w.source.isPlain(arg) && cast.Keyword == "" && cast.Typmod == e.Domain.Type.Typmod {
		// The cast to the domain implies the one to its base type.
		arg = &plan.Cast{Arg: cast.Arg, T: cast.T, Typmod: cast.Typmod, Context: fn.Implicit}
		if cast.Convert == nil && !callsFunction(cast) {
			arg = cast.Arg
		}
	}
	w.converted(arg, e, w.declaredType(catalog.TypeRef{Base: resolve.BaseID(e.Type()), Domain: e.Domain.ID}))
}

// declaredType returns the name of a type that may be a domain or a table's.
func (w *writer) declaredType(ref catalog.TypeRef) string {
	if id := max(ref.Domain, ref.RowOf); id != 0 {
		w.usage.use(id, 0)
		return resolve.TypeName(w.Env, ref)
	}
	return w.typeName(ref.Type(), ref.Typmod)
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
			return w.declaredType(ref)
		}
	}
	return t.Format(m)
}

// label writes a cast to a type after a value.
func (w *writer) label(t *types.Type) { w.write("::", w.typeName(t, types.NoTypmod)) }
