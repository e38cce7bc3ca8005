package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/types"
)

// A domain's values have its base type. So the binder adds the domain's checks
// wherever a value enters it, and works out separately which values are in one.

// inDomain checks e, or each of its elements, against a domain and those beneath
// it. id may be 0.
func (b *binder) inDomain(e plan.Expr, id catalog.OID, explicit bool) plan.Expr {
	if id == 0 {
		return e
	}
	check := b.domainCheck(e, id)
	check.Explicit, check.Elements = explicit, resolve.BaseID(e.Type()) != check.Domain.Type.Base
	return check
}

// enterDomain is inDomain for an argument. A parameter has no modifier, but its domain may.
func (b *binder) enterDomain(arg plan.Expr, id catalog.OID) plan.Expr {
	return b.inDomain(b.cast(arg, arg.Type(), b.domainTypmod(id), fn.Implicit), id, false)
}

func (b *binder) domainTypmod(id catalog.OID) types.Typmod {
	return catalog.Get[*catalog.Domain](b.env.Catalog, id).Type.Typmod
}

func (b *binder) domainCheck(e plan.Expr, id catalog.OID) *plan.Domain {
	check := &plan.Domain{Arg: e, Domain: catalog.Get[*catalog.Domain](b.env.Catalog, id)}
	place := Place{Clause: Check, Value: resolve.ValueType(b.env.Catalog, check.Domain.Type)}
	for d := check.Domain; d != nil; d = catalog.Get[*catalog.Domain](b.env.Catalog, d.Type.Domain) {
		check.NotNull = check.NotNull || d.NotNull
		byName := func(a, b catalog.Constraint) int { return strings.Compare(b.Name, a.Name) }
		for _, c := range slices.SortedFunc(slices.Values(d.Checks), byName) {
			check.Names = append(check.Names, c.Name)
			check.Checks = append(check.Checks, b.stored(c.Check, place, nil))
		}
	}
	// Collected backwards: the innermost domain's constraints are tested first.
	slices.Reverse(check.Names)
	slices.Reverse(check.Checks)
	return check
}

// checkFields checks the fields of a record, or of an array's records, that was read
// from text or JSON against their domains. It returns any other value as it is.
func (b *binder) checkFields(e plan.Expr) plan.Expr {
	for i, f := range cmp.Or(e.Type().Elem, e.Type()).Fields {
		if f.Domain == 0 {
			continue
		}
		check := b.domainCheck(e, f.Domain)
		check.Field, check.Elements = i+1, resolve.BaseID(f.Type) != check.Domain.Type.Base
		e = check
	}
	return e
}

func withoutFieldChecks(e plan.Expr) plan.Expr {
	if check, ok := e.(*plan.Domain); ok && (check.Field > 0 || !check.Explicit) {
		return withoutFieldChecks(check.Arg)
	}
	return e
}

// recordFillers are the built-in functions that fill a row type that the query gives.
var recordFillers = []string{
	"json_populate_record", "json_populate_recordset", "json_to_record", "json_to_recordset",
	"jsonb_populate_record", "jsonb_populate_recordset", "jsonb_to_record", "jsonb_to_recordset",
}

// checkFilled applies checkFields to a call's result if its function is one of those.
func (b *binder) checkFilled(call *plan.Call, result plan.Expr) plan.Expr {
	if call.Func.Schema != catalog.PgCatalogID || !slices.Contains(recordFillers, call.Func.Name) {
		return result
	}
	result = b.checkFields(result)
	if base := call.Args[0]; base.Type().IsComposite() { // The result has this row's domain, if any.
		return b.inDomain(result, b.domainOf(base), false)
	}
	return result
}

// domainOf returns the domain that e's values, or their elements, are declared with, or 0.
func (b *binder) domainOf(e plan.Expr) catalog.OID {
	switch e := e.(type) {
	case *plan.Column:
		return b.stmt.Columns[e.ID].Domain
	case *plan.Domain:
		if e.Field == 0 {
			return e.Domain.ID
		}
	case *plan.Call:
		return e.Domain
	case *plan.Param:
		if b.function != nil {
			return resolve.InputTypes(b.function)[e.Index].Domain
		}
	case *plan.Subquery:
		if len(e.Columns) == 1 && (e.Kind == plan.Scalar || e.Kind == plan.ArrayOfRows) {
			return b.domainOf(e.Columns[0])
		}
	case *plan.Form:
		if e.Kind == plan.FieldOf {
			return e.Args[0].Type().Fields[e.Index].Domain
		}
		return b.commonDomain(plan.Alternatives(e), e.T)
	}
	return 0
}

// commonDomain returns the domain that all of exprs have, if a value of type t
// that is made of them has it too, or 0.
func (b *binder) commonDomain(exprs []plan.Expr, t *types.Type) catalog.OID {
	if len(exprs) == 0 {
		return 0
	}
	id := b.domainOf(exprs[0])
	if id == 0 || slices.ContainsFunc(exprs[1:], func(e plan.Expr) bool { return b.domainOf(e) != id }) {
		return 0
	}
	base := catalog.Get[*catalog.Domain](b.env.Catalog, id).Type.Base
	if resolve.BaseID(t) != base && (t.Elem == nil || resolve.BaseID(t.Elem) != base) {
		return 0 // an element of a domain over an array
	}
	return id
}

// fieldOf describes e as a field of a row.
func (b *binder) fieldOf(name string, e plan.Expr) types.Field {
	return types.Field{Name: name, Type: e.Type(), Typmod: plan.TypmodOf(e), Domain: b.domainOf(e)}
}

// byDomains settles a choice among functions whose parameters differ only in their
// domains: for those of the arguments if one function has them all, else for base types.
func (b *binder) byDomains(candidates []*candidate, args []plan.Expr) []*candidate {
	if len(candidates) < 2 || slices.ContainsFunc(candidates, func(c *candidate) bool { return !slices.Equal(c.params, candidates[0].params) }) {
		return candidates
	}
	having := func(domain func(plan.Expr) catalog.OID) []*candidate {
		return lists.Filter(candidates, func(c *candidate) bool {
			for i, arg := range args {
				if c.paramDomain(i) != domain(arg) {
					return false
				}
			}
			return true
		})
	}
	if exact := having(b.domainOf); len(exact) == 1 {
		return exact
	}
	if plain := having(func(plan.Expr) catalog.OID { return 0 }); len(plain) == 1 {
		return plain
	}
	return candidates
}

// paramDomain returns the domain of the parameter that takes the ith argument, or 0.
func (c *candidate) paramDomain(i int) catalog.OID {
	if c.user == nil {
		return 0
	}
	if c.positions != nil {
		i = c.positions[i]
	}
	params := callParams(c.user)
	return params[min(i, len(params)-1)].Type.Domain
}
