package bind

import (
	"cmp"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/types"
)

// polymorphism is what the pseudo-types stand for in one call. They form two
// families: anyelement's, whose arguments must agree exactly, and
// anycompatible's, whose arguments are cast to a common type.
type polymorphism struct{ exact, compatible family }

// family has the types that the arguments have settled. Any of them may be nil.
type family struct{ element, array, ranges *types.Type }

func isCompatibleFamily(t *types.Type) bool {
	return t == types.AnyCompatible || t == types.AnyCompatibleArray || t == types.AnyCompatibleNonArray ||
		t == types.AnyCompatibleRange || t == types.AnyCompatibleMultirange
}

// polymorphism settles the pseudo-types among params, and reports whether the
// arguments agree about them.
func (b *binder) polymorphism(params, args []*types.Type) (p polymorphism, ok bool) {
	var compatible []*types.Type
	for i, param := range params {
		if !param.IsPolymorphic() || args[i] == types.Unknown {
			continue
		}
		f := &p.exact
		if isCompatibleFamily(param) {
			f = &p.compatible
		}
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
func (p polymorphism) suits(params []*types.Type) bool {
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
func (p polymorphism) resolve(t *types.Type) *types.Type {
	if !t.IsPolymorphic() {
		return t
	}
	f := p.exact
	if isCompatibleFamily(t) {
		f = p.compatible
	}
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
