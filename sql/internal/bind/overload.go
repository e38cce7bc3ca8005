package bind

import (
	"cmp"
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/types"
)

// candidate is a signature laid over the arguments of one call.
type candidate struct {
	f *fn.Func
	// user is the descriptor, if f is a user's function.
	user *catalog.Function
	// params has the declared type for each argument of the call.
	params []*types.Type
	// positions has each argument's place in f.Args, in a call with names.
	positions []int
	// gathers says that the last arguments make up the variadic one.
	gathers bool
}

// choose narrows candidates to those that suit the argument types best, by the
// steps of the chapter "Type Conversion" in PostgreSQL's manual.
func (b *binder) choose(candidates []*candidate, args []*types.Type) []*candidate {
	exact := lists.Filter(candidates, func(c *candidate) bool {
		return slices.EqualFunc(c.params, args, func(p, a *types.Type) bool { return p.OID == a.OID })
	})
	if len(exact) > 0 {
		return exact
	}
	candidates = lists.Filter(candidates, func(c *candidate) bool { return b.accepts(c.params, args) })
	candidates = keepBest(candidates, args, func(param, arg *types.Type) bool { return param.OID == arg.OID })
	candidates = keepBest(candidates, args, func(param, arg *types.Type) bool {
		return param.OID == arg.OID || param.Preferred && param.Category == arg.Category
	})
	if len(candidates) > 1 {
		candidates = byUnknownCategories(candidates, args)
	}
	if len(candidates) > 1 {
		candidates = b.byKnownType(candidates, args)
	}
	return candidates
}

// keepBest keeps the candidates for which the most typed arguments score.
func keepBest(candidates []*candidate, args []*types.Type, scores func(param, arg *types.Type) bool) (kept []*candidate) {
	best := 0
	for _, c := range candidates {
		score := 0
		for i, arg := range args {
			if arg != types.Unknown && scores(c.params[i], arg) {
				score++
			}
		}
		if score > best {
			best, kept = score, nil
		}
		if score == best {
			kept = append(kept, c)
		}
	}
	return kept
}

// byUnknownCategories settles each untyped argument on a category: strings if any
// candidate takes one, else the one that all take; and on its preferred type.
func byUnknownCategories(candidates []*candidate, args []*types.Type) []*candidate {
	kept := candidates
	for i, arg := range args {
		if arg != types.Unknown {
			continue
		}
		in := func(category types.Category) []*candidate {
			return lists.Filter(candidates, func(c *candidate) bool { return c.params[i].Category == category })
		}
		fitting := in(types.CategoryString)
		if len(fitting) == 0 {
			fitting = in(candidates[0].params[i].Category)
			if len(fitting) < len(candidates) {
				return candidates
			}
		}
		if preferred := lists.Filter(fitting, func(c *candidate) bool { return c.params[i].Preferred }); len(preferred) > 0 {
			fitting = preferred
		}
		kept = lists.Filter(kept, func(c *candidate) bool { return slices.Contains(fitting, c) })
	}
	if len(kept) == 0 {
		return candidates
	}
	return kept
}

// byKnownType takes untyped arguments to have the type that all others share.
func (b *binder) byKnownType(candidates []*candidate, args []*types.Type) []*candidate {
	known := lists.Filter(args, func(t *types.Type) bool { return t != types.Unknown })
	if len(known) == 0 || slices.ContainsFunc(known, func(t *types.Type) bool { return t.OID != known[0].OID }) {
		return candidates
	}
	assumed := slices.Repeat(known[:1], len(args))
	if kept := lists.Filter(candidates, func(c *candidate) bool { return b.accepts(c.params, assumed) }); len(kept) == 1 {
		return kept
	}
	return candidates
}

func (b *binder) accepts(params, args []*types.Type) bool {
	for i, p := range params {
		if p != types.Any && !p.IsPolymorphic() && !b.coercible(args[i], p) {
			return false
		}
	}
	_, ok := b.polymorphism(params, args)
	return ok
}

// apply casts args to the chosen signature, and returns the call.
func (b *binder) apply(c *candidate, args []plan.Expr, mode plan.CallMode) *plan.Call {
	poly, _ := b.polymorphism(c.params, typesOf(args))
	if c.user != nil {
		poly = b.withDefaults(c, args)
	}
	b.settleDomains(&poly, c.params, args)
	cast := make([]plan.Expr, len(args))
	for i, arg := range args {
		switch param := c.params[i]; {
		case param == types.Any:
			cast[i] = arg
		case arg.Type() == types.Unknown:
			cast[i] = b.untypedArgument(arg, poly.resolve(param), cmp.Or(poly.domain(param), c.paramDomain(i)))
		default:
			cast[i] = b.implicitly(arg, poly.resolve(param))
		}
	}
	domain := poly.domain(c.f.Result)
	if c.user != nil {
		b.specialize(c, poly)
		domain = c.user.Result.Domain
	}
	call := &plan.Call{Func: c.f, Mode: mode, Domain: domain}
	b.stmt.Volatile = b.stmt.Volatile || c.f.Volatility == catalog.Volatile
	call.Args, call.Written = b.arrange(c, cast, poly)
	call.Site = &fn.Site{ArgTypes: typesOf(call.Args), ResultType: poly.resolve(c.f.Result)}
	call.Immutable = c.f.CastsToText && !slices.ContainsFunc(call.Site.ArgTypes, func(t *types.Type) bool {
		toText, _ := b.conversion(t, types.Text, fn.Explicit)
		return toText.volatility != catalog.Immutable
	})
	if len(c.f.Columns) > 1 {
		fields := slices.Clone(c.f.Columns)
		for i := range fields {
			fields[i].Type = poly.resolve(fields[i].Type)
			if !fields[i].Type.Modifiable() || fields[i].Typmod == 0 {
				fields[i].Typmod = types.NoTypmod
			}
		}
		call.Site.ResultType = types.RowType(fields)
	}
	return call
}

// untypedArgument gives a literal or a parameter a type, and a domain unless that is 0.
func (b *binder) untypedArgument(arg plan.Expr, t *types.Type, domain catalog.OID) plan.Expr {
	if domain != 0 {
		return b.enterDomain(b.settleInDomain(arg, t, domain), domain)
	}
	return b.implicitly(arg, t)
}

// arrange puts arguments in the signature's order, gathers the variadic ones and
// adds the defaults. It also returns how many come before the trailing defaults.
func (b *binder) arrange(c *candidate, args []plan.Expr, poly polymorphism) (all []plan.Expr, written int) {
	f := c.f
	if last := len(f.Args) - 1; c.gathers {
		if f.Args[last] == types.Any {
			return args, len(args)
		}
		args = append(args[:last:last], &plan.Form{Kind: plan.MakeArray, Args: args[last:], T: poly.resolve(f.Args[last])})
	}
	all = make([]plan.Expr, len(f.Args))
	for i, arg := range args {
		if c.positions != nil {
			i = c.positions[i]
		}
		all[i], written = arg, max(written, i+1)
	}
	for i := range all {
		switch {
		case c.user != nil:
			all[i] = b.userArgument(c.user, i, all[i])
		case all[i] == nil:
			all[i] = constant(poly.resolve(f.Args[i]), f.Defaults[i-len(f.Args)+len(f.Defaults)])
		}
	}
	return all, written
}
