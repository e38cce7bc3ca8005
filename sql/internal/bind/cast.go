package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// conversion is a way from one type to another.
type conversion struct {
	convert    fn.Convert
	volatility catalog.Volatility
}

// conversion finds the way between two types that a context allows.
func (b *binder) conversion(from, to *types.Type, context fn.CastContext) (conversion, bool) {
	if from.OID == to.OID || to == types.AnyRecord && from.IsComposite() {
		return conversion{}, true
	}
	if c := b.env.Registry.Cast(from, to); c != nil {
		return conversion{c.Convert, c.Volatility}, c.Context <= context
	}
	if from.Elem != nil && to.Elem != nil && to != types.Int2Vector && to != types.OidVector {
		each, ok := b.conversion(from.Elem, to.Elem, context)
		return conversion{eachElement(to.Elem, each.convert), each.volatility}, ok
	}
	if from == types.Unknown || to.Category == types.CategoryString && context >= fn.Assignment ||
		from.Category == types.CategoryString && context == fn.Explicit {
		return conversion{throughText(from, to), max(textVolatility(from), textVolatility(to))}, true
	}
	return conversion{}, false
}

func eachElement(elem *types.Type, convert fn.Convert) fn.Convert {
	return func(env *fn.Env, array types.Value) (types.Value, error) {
		return types.MapArray(array, elem, func(v types.Value) (types.Value, error) {
			if v.IsNull() || convert == nil {
				return v, nil
			}
			return convert(env, v)
		})
	}
}

func throughText(from, to *types.Type) fn.Convert {
	return func(env *fn.Env, v types.Value) (types.Value, error) {
		return to.ParseText(from.Text(v, env.Format), env.Format)
	}
}

// textVolatility says whether a type's text form depends on settings or the catalog.
func textVolatility(t *types.Type) catalog.Volatility {
	switch t.Category {
	case types.CategoryDateTime, types.CategoryTimespan, types.CategoryArray, types.CategoryComposite, types.CategoryPseudo,
		types.CategoryRange:
		return catalog.Stable
	}
	if isReg(t) {
		return catalog.Stable
	}
	return catalog.Immutable
}

func isReg(t *types.Type) bool {
	return t.Category == types.CategoryNumeric && strings.HasPrefix(t.Name, "reg")
}

// apply converts e, and then fits it to a modifier.
func (c conversion) apply(e plan.Expr, to *types.Type, m types.Typmod, context fn.CastContext) *plan.Cast {
	cast := &plan.Cast{Arg: e, T: to, Typmod: m, Convert: c.convert, Volatility: c.volatility, Context: context}
	if m != types.NoTypmod {
		cast.Convert = func(env *fn.Env, v types.Value) (_ types.Value, err error) {
			if c.convert != nil {
				v, err = c.convert(env, v)
				if err != nil {
					return v, err
				}
			}
			return to.ApplyTypmod(v, m, context == fn.Explicit)
		}
	}
	return cast
}

// cast converts e to a type, or returns nil if the context does not allow it.
func (b *binder) cast(e plan.Expr, to *types.Type, m types.Typmod, context fn.CastContext) plan.Expr {
	if e.Type() == types.Unknown {
		e = b.settle(e, to, literalTypmod(to, m, 0))
	}
	from := e.Type()
	if from.OID == types.AnyRecord.OID && to.Category == types.CategoryComposite {
		return b.castRecord(e, to, context)
	}
	if from.OID == to.OID && (m == plan.TypmodOf(e) || m == types.NoTypmod && context != fn.Explicit) ||
		to == types.AnyRecord && from.IsComposite() {
		return e
	}
	c, ok := b.conversion(from, to, context)
	if !ok {
		return nil
	}
	if convert := b.convertForTypmod(from, to, m); convert != nil {
		c.convert = convert
	}
	return b.checkFields(c.apply(e, to, m, context))
}

// convertForTypmod returns nil unless the conversion depends on the modifier, as
// that from an integer to bit(n) does.
func (b *binder) convertForTypmod(from, to *types.Type, m types.Typmod) fn.Convert {
	if from.Elem != nil && to.Elem != nil {
		if each := b.convertForTypmod(from.Elem, to.Elem, m); each != nil {
			return eachElement(to.Elem, each)
		}
	}
	if c := b.env.Registry.Cast(from, to); c != nil && c.ForTypmod != nil {
		return c.ForTypmod(m)
	}
	return nil
}

// literalTypmod returns the modifier under which a literal is read. As in PostgreSQL,
// the elements of an array are read under none but their domain's.
func literalTypmod(t *types.Type, m types.Typmod, domain catalog.OID) types.Typmod {
	if t.Elem != nil && domain == 0 {
		return types.NoTypmod
	}
	return m
}

// settleAs is settle for any value that is about to be converted to a declared type. It
// has work only if that is a domain, under whose modifier even a parameter is read.
func (b *binder) settleAs(e plan.Expr, ref catalog.TypeRef) plan.Expr {
	if e.Type() != types.Unknown || ref.Domain == 0 {
		return e
	}
	return b.settleInDomain(e, resolve.ValueType(b.env.Catalog, ref), ref.Domain)
}

func (b *binder) settleInDomain(e plan.Expr, t *types.Type, domain catalog.OID) plan.Expr {
	m := b.domainTypmod(domain)
	if p, ok := e.(*plan.Param); ok && m != types.NoTypmod {
		if b.stmt.ParamTypmods == nil {
			b.stmt.ParamTypmods = map[int]types.Typmod{}
		}
		b.stmt.ParamTypmods[p.Index] = m
	}
	return b.settle(e, t, m)
}

// settle gives a type to a literal or parameter that has none.
func (b *binder) settle(e plan.Expr, to *types.Type, m types.Typmod) plan.Expr {
	switch e := e.(type) {
	case *plan.Param:
		b.inferParam(e, to)
		return b.checkFields(e)
	case *plan.Const:
		if e.Value.IsNull() {
			return b.pin.typed(e, null(to))
		}
		v, err := b.parseLiteral(e.Value.Str(), to, m)
		v = pgerr.Must(v, pgerr.Locate(err, e.Location))
		return b.checkFields(b.pin.typed(e, constant(to, v)))
	}
	return e
}

func (b *binder) parseLiteral(text string, t *types.Type, m types.Typmod) (types.Value, error) {
	format := b.env.Format
	switch elem := cmp.Or(t.Elem, t); {
	case isReg(elem):
		format = new(*format)
		format.Names = resolve.Names(b.env)
	case textVolatility(elem) != catalog.Immutable:
		b.stmt.Private = true
	}
	return b.env.WithScratch(len(text), func() (types.Value, error) { return t.ParseUnder(text, m, format) })
}

// ReadsLikeParameter reports whether parseLiteral does nothing special for a type.
func ReadsLikeParameter(t *types.Type) bool {
	elem := cmp.Or(t.Elem, t)
	return elem != types.Interval && !isReg(elem)
}

// castRecord converts an anonymous record to a row type, field by field.
func (b *binder) castRecord(e plan.Expr, to *types.Type, context fn.CastContext) plan.Expr {
	from := e.Type().Fields
	if from == nil {
		return nil
	}
	cannot := pgerr.New(pgerrcode.CannotCoerce, "cannot cast type record to %s", to)
	if len(from) < len(to.Fields) {
		pgerr.Raise(cannot.WithDetail("Input has too few columns."))
	} else if len(from) > len(to.Fields) {
		pgerr.Raise(cannot.WithDetail("Input has too many columns."))
	}
	row := &plan.Form{Kind: plan.MakeRow, T: to}
	for i, f := range to.Fields {
		item := b.cast(fieldAt(e, i), f.Type, f.Typmod, context)
		if item == nil {
			pgerr.Raise(cannot.WithDetail("Cannot cast type %s to %s in column %d.", from[i].Type, f.Type, i+1))
		}
		row.Args = append(row.Args, b.inDomain(item, f.Domain, false))
	}
	return row
}

// implicitly is cast where overload resolution has found that it applies.
func (b *binder) implicitly(e plan.Expr, to *types.Type) plan.Expr {
	cast := b.cast(e, to, types.NoTypmod, fn.Implicit)
	if cast == nil {
		fail(-1, pgerrcode.CannotCoerce, "cannot cast type %s to %s", e.Type(), to)
	}
	return cast
}

func (b *binder) coercible(from, to *types.Type) bool {
	if from.OID == types.AnyRecord.OID && to.IsComposite() {
		return true
	}
	_, ok := b.conversion(from, to, fn.Implicit)
	return ok
}

// typed makes text of what has no type yet.
func (b *binder) typed(e plan.Expr) plan.Expr {
	if e.Type() == types.Unknown {
		return b.implicitly(e, types.Text)
	}
	return e
}

// require converts the argument of a construct that needs one type.
func (b *binder) require(e plan.Expr, t *types.Type, construct string, node *pg.Node) plan.Expr {
	cast := b.cast(e, t, types.NoTypmod, fn.Assignment)
	if cast == nil {
		fail(locate(node), pgerrcode.DatatypeMismatch, "argument of %s must be type %s, not type %s", construct, t, e.Type())
	}
	return cast
}

func (b *binder) explicitCast(e plan.Expr, to *types.Type, m types.Typmod, location int32) plan.Expr {
	var cast plan.Expr
	pgerr.Check(pgerr.Locate(pgerr.Try(func() { cast = b.cast(e, to, m, fn.Explicit) }), location))
	if cast == nil {
		failIfMissingCast(e.Type(), to, fn.Explicit, location)
		fail(location, pgerrcode.CannotCoerce, "cannot cast type %s to %s", e.Type(), to)
	}
	return cast
}

func (s *scope) typeCast(c *pg.TypeCast) plan.Expr {
	ref := s.typeName(c.TypeName)
	t := resolve.ValueType(s.env.Catalog, ref)
	var e plan.Expr
	// An integer must reach bit(n) in one step, so such an array is cast as a whole.
	if array := c.Arg.GetAArrayExpr(); array != nil && t.Elem != nil && (t.Elem != types.Bit || len(array.Elements) == 0) {
		e = s.array(array, t, ref.Typmod)
	} else {
		e = s.expr(c.Arg)
	}
	if t.Category == types.CategoryPseudo && t != types.AnyRecord && t != types.Void && t != types.CString {
		return e
	}
	e = s.explicitCast(s.settleAs(e, ref), t, ref.Typmod, c.Location)
	if ref.Domain == 0 && s.domainOf(e) != 0 {
		return conversion{}.apply(e, t, ref.Typmod, fn.Explicit)
	}
	return s.inDomain(e, ref.Domain, true)
}

func (b *binder) typeName(name *pg.TypeName) catalog.TypeRef {
	ref := pgerr.Must(resolve.Type(b.env, name))
	b.pin.typeName(name, ref)
	return ref
}

// assign converts a value for storing under a declared type, or returns nil.
func (b *binder) assign(e plan.Expr, ref catalog.TypeRef) plan.Expr {
	e = b.cast(b.settleAs(e, ref), resolve.ValueType(b.env.Catalog, ref), ref.Typmod, fn.Assignment)
	if e == nil {
		return nil
	}
	return b.inDomain(e, ref.Domain, false)
}

// assignColumn is assign for a column. what names the value in the error.
func (b *binder) assignColumn(e plan.Expr, c *catalog.Column, what string, node *pg.Node) plan.Expr {
	cast := b.assign(e, c.Type)
	if cast == nil {
		failIfMissingCast(e.Type(), c.Type.Type(), fn.Assignment, locate(node))
		pgerr.Raise(pgerr.New(pgerrcode.DatatypeMismatch, `column "%s" is of type %s but %s is of type %s`,
			c.Name, resolve.TypeName(b.env, c.Type.Unmodified()), what, e.Type()).
			WithHint("You will need to rewrite or cast the expression.").At(locate(node)))
	}
	return cast
}

// commonType chooses the type for a list of values. If there is none, it
// returns the choice so far and the index of the type that does not go with it.
func (b *binder) commonType(list []*types.Type) (common *types.Type, misfit int) {
	common = types.Unknown
	for i, t := range list {
		switch {
		case t == types.Unknown || t.OID == common.OID:
		case common == types.Unknown:
			common = t
		case t.Category != common.Category:
			return common, i
		case !common.Preferred && b.coercible(common, t) && !b.coercible(t, common):
			common = t
		}
	}
	if common == types.Unknown {
		return types.Text, -1
	}
	if common.OID == types.AnyRecord.OID && slices.ContainsFunc(list, func(t *types.Type) bool {
		return t != types.Unknown && !slices.EqualFunc(t.Fields, common.Fields, func(x, y types.Field) bool { return x.Type.OID == y.Type.OID })
	}) {
		return types.AnyRecord, -1
	}
	return common, -1
}

// unify converts exprs, in place, to their common type. nodes may be nil.
func (b *binder) unify(construct string, exprs []plan.Expr, nodes []*pg.Node) *types.Type {
	at := func(i int) int32 {
		if nodes == nil {
			return -1
		}
		return locate(nodes[i])
	}
	common, misfit := b.commonType(typesOf(exprs))
	if misfit >= 0 {
		fail(at(misfit), pgerrcode.DatatypeMismatch, "%s types %s and %s cannot be matched", construct, common, exprs[misfit].Type())
	}
	for i, e := range exprs {
		exprs[i] = b.cast(e, common, types.NoTypmod, fn.Implicit)
		if exprs[i] == nil {
			fail(at(i), pgerrcode.CannotCoerce, "%s could not convert type %s to %s", strings.Replace(construct, "CASE", "CASE/WHEN", 1), e.Type(), common)
		}
	}
	return common
}

func typesOf(exprs []plan.Expr) []*types.Type {
	list := make([]*types.Type, len(exprs))
	for i, e := range exprs {
		list[i] = e.Type()
	}
	return list
}
