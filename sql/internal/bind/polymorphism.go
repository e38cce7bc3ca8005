package bind

import (
	"cmp"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/types"
)

// polymorphism is what the pseudo-types stand for in one call. They form two
// families: anyelement's, whose arguments must agree exactly, and
// anycompatible's, whose arguments are cast to a common type.
type polymorphism struct{ exact, compatible family }

// family has the types that the arguments have settled. Any of them may be nil.
type family struct {
	element, array, ranges *types.Type
	// domain is the one that all typed arguments give the element, or 0.
	domain catalog.OID
}

func (p *polymorphism) familyOf(t *types.Type) *family {
	switch t {
	case types.AnyCompatible, types.AnyCompatibleArray, types.AnyCompatibleNonArray, types.AnyCompatibleRange, types.AnyCompatibleMultirange:
		return &p.compatible
	}
	return &p.exact
}

// polymorphism settles the pseudo-types among params, and reports whether the
// arguments agree about them.
func (b *binder) polymorphism(params, args []*types.Type) (p polymorphism, ok bool) {
	var compatible []*types.Type
	for i, param := range params {
		if !param.IsPolymorphic() || args[i] == types.Unknown {
			continue
		}
		f := p.familyOf(param)
		switch element := f.take(param, args[i]); {
		case element == nil:
			return p, false
		case f == &p.compatible:
			compatible = append(compatible, element)
		case f.element != nil && f.element.OID != element.OID:
			return p, false
		default:
			f.element = element
		}
	}
	common, misfit := b.commonType(compatible)
	p.compatible.element = common
	return p, misfit < 0 && p.suits(params) &&
		!slices.ContainsFunc(compatible, func(t *types.Type) bool { return !b.coercible(t, common) })
}

// take notes an argument, and returns the element type that it implies, or nil if
// it does not fit its parameter.
func (f *family) take(param, arg *types.Type) *types.Type {
	switch param {
	case types.AnyArray:
		f.array = cmp.Or(f.array, arg)
		return arg.Elem
	case types.AnyCompatibleArray:
		return arg.Elem
	case types.AnyMultirange, types.AnyCompatibleMultirange:
		if arg.Range == nil {
			return nil
		}
		return f.take(types.AnyRange, arg.Range)
	case types.AnyRange, types.AnyCompatibleRange:
		if f.ranges != nil && f.ranges != arg {
			return nil
		}
		f.ranges = arg
		return arg.Subtype
	}
	return arg
}

// suits reports whether the settled types meet what the parameters ask of them.
// No type here is an enum, and a range cannot be cast to another subtype.
func (p *polymorphism) suits(params []*types.Type) bool {
	if r := p.compatible.ranges; r != nil && r.Subtype != p.compatible.element {
		return false
	}
	return !slices.ContainsFunc(params, func(param *types.Type) bool {
		return param == types.AnyEnum ||
			param == types.AnyNonArray && p.exact.element != nil && p.exact.element.Elem != nil ||
			param == types.AnyCompatibleNonArray && p.compatible.element.Elem != nil
	})
}

// resolve returns the type that a declared one stands for.
func (p *polymorphism) resolve(t *types.Type) *types.Type {
	if !t.IsPolymorphic() {
		return t
	}
	f := p.familyOf(t)
	if f.element == nil {
		fail(-1, pgerrcode.DatatypeMismatch, "could not determine polymorphic type because input has type unknown")
	}
	switch t {
	case types.AnyArray, types.AnyCompatibleArray:
		if f.array != nil {
			return f.array
		}
		return arrayOf(f.element, -1)
	case types.AnyRange, types.AnyCompatibleRange:
		return f.rangeType(t)
	case types.AnyMultirange, types.AnyCompatibleMultirange:
		return f.rangeType(t).Multirange
	}
	return f.element
}

func (f family) rangeType(declared *types.Type) *types.Type {
	if f.ranges == nil {
		fail(-1, pgerrcode.DatatypeMismatch, "could not determine polymorphic type %s because input has type unknown", declared)
	}
	return f.ranges
}

// settleDomains gives each family the domain that its typed arguments agree on.
func (b *binder) settleDomains(p *polymorphism, params []*types.Type, args []plan.Expr) {
	var seen []*family
	for i, param := range params {
		if !param.IsPolymorphic() || args[i].Type() == types.Unknown {
			continue
		}
		switch f, domain := p.familyOf(param), b.elementDomain(param, args[i]); {
		case !slices.Contains(seen, f):
			f.domain, seen = domain, append(seen, f)
		case f.domain != domain:
			f.domain = 0
		}
	}
}

// domainsClash reports whether arguments that must have exactly one type have different
// domains. Definitions that are already stored are not judged again.
func (b *binder) domainsClash(params []*types.Type, args []plan.Expr) bool {
	var p polymorphism
	var domains []catalog.OID
	for i, param := range params {
		// A client's parameter may have got its type from the other argument.
		_, isParam := args[i].(*plan.Param)
		isOpen := args[i].Type() == types.Unknown || isParam && b.function == nil && b.variables == nil
		if param.IsPolymorphic() && p.familyOf(param) == &p.exact && !isOpen {
			domains = append(domains, b.elementDomain(param, args[i]))
		}
	}
	return len(slices.Compact(domains)) > 1 && b.depth == 0
}

// declaredTypeNames names the types of args for a message, by their domains if they have any.
func (b *binder) declaredTypeNames(args []plan.Expr) []string {
	names := typeNames(typesOf(args))
	for i, arg := range args {
		if domain := b.domainOf(arg); domain != 0 {
			names[i] = resolve.TypeName(b.env, catalog.TypeRef{Base: resolve.BaseID(arg.Type()), Domain: domain})
		}
	}
	return names
}

// elementDomain returns the domain that an argument implies for its family's element.
// A domain over an array or a range counts only where any type would do.
func (b *binder) elementDomain(param *types.Type, arg plan.Expr) catalog.OID {
	ref := catalog.TypeRef{Base: resolve.BaseID(arg.Type()), Domain: b.domainOf(arg)}
	if standsForElement(param) || standsForArray(param) && resolve.IsDomainArray(b.env.Catalog, ref) {
		return ref.Domain
	}
	return 0
}

// domain returns the domain that a pseudo-type, or each of its elements, stands for, or 0.
func (p *polymorphism) domain(t *types.Type) catalog.OID {
	if standsForElement(t) || standsForArray(t) {
		return p.familyOf(t).domain
	}
	return 0
}

func standsForElement(t *types.Type) bool {
	return t == types.AnyElement || t == types.AnyNonArray || t == types.AnyCompatible || t == types.AnyCompatibleNonArray
}

func standsForArray(t *types.Type) bool { return t == types.AnyArray || t == types.AnyCompatibleArray }
