package bind

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// userFunc presents a user's function as the registry presents its own.
func (b *binder) userFunc(user *catalog.Function) *fn.Func {
	f := &fn.Func{
		ID: user.ID, User: user, Schema: user.Schema, Name: user.Name, Result: resolve.ValueType(b.env.Catalog, user.Result),
		Volatility: user.Volatility, CalledOnNull: !user.Strict, Procedure: user.Procedure,
		Cost: float64(cmp.Or(user.Cost, catalog.DefaultCost)),
	}
	for _, p := range user.Params {
		t := resolve.ValueType(b.env.Catalog, p.Type)
		if p.IsInput() || user.Procedure {
			f.Args, f.ArgNames = append(f.Args, t), append(f.ArgNames, p.Name)
			f.Variadic = p.Mode == catalog.ParamVariadic
		}
		if p.Default != nil {
			// Only counted: userArgument binds the expression.
			f.Defaults = append(f.Defaults, types.Null)
		}
		if p.IsOutput() {
			name := cmp.Or(p.Name, "column"+strconv.Itoa(len(f.Columns)+1))
			f.Columns = append(f.Columns, types.Field{Name: name, Type: t, Typmod: types.NoTypmod, Domain: p.Type.Domain})
		}
	}
	if len(f.Columns) == 1 {
		f.Result = f.Columns[0].Type
	}
	switch {
	case user.Window:
		f.Window = func(fn.Call, fn.Partition) (types.Value, error) {
			return types.Null, pgerr.NotImplemented("calling a user's window function")
		}
	case user.ReturnsSet:
		f.Rows = func(c fn.Call, args []types.Value, yield func([]types.Value) error) error {
			return c.Session.RunFunction(user, c, args, yield)
		}
	default:
		f.Eval = func(c fn.Call, args []types.Value) (types.Value, error) {
			return c.Session.CallFunction(user, c, args)
		}
	}
	return f
}

// withDefaults settles the pseudo-types of a call of a user's function. The default
// of an omitted polymorphic parameter counts as its argument.
func (b *binder) withDefaults(c *candidate, args []plan.Expr) polymorphism {
	params, given := slices.Clone(c.params), typesOf(args)
	for i, p := range callParams(c.user) {
		isGiven := slices.Contains(c.positions, i) || c.positions == nil && i < len(args)
		if !isGiven && p.Default != nil && p.Type.Type().IsPolymorphic() {
			params, given = append(params, p.Type.Type()), append(given, b.stored(p.Default, Place{Clause: Default}, nil).Type())
		}
	}
	poly, ok := b.polymorphism(params, given)
	if !ok {
		fail(-1, pgerrcode.DatatypeMismatch, `arguments declared "anyelement" are not all alike`)
	}
	return poly
}

// callParams returns the parameters for which a call has arguments.
func callParams(user *catalog.Function) []catalog.Param {
	return lists.Filter(user.Params, func(p catalog.Param) bool { return p.IsInput() || user.Procedure })
}

// specialize gives a polymorphic function of the user's the types of one call,
// for which its body is then bound.
func (b *binder) specialize(c *candidate, poly polymorphism) {
	special, changed := *c.user, false
	resolveRef := func(ref *catalog.TypeRef) {
		if t := ref.Type(); t.IsPolymorphic() {
			actual, ok := resolve.RefOf(b.env.Catalog, poly.resolve(t))
			*ref, changed = actual, true
			if !ok {
				missing(-1, "passing a value of this type to a polymorphic function")
			}
			if domain := poly.domain(t); domain != 0 {
				ref.Domain, ref.Typmod = domain, b.domainTypmod(domain)
			}
		}
	}
	special.Params = slices.Clone(special.Params)
	for i := range special.Params {
		resolveRef(&special.Params[i].Type)
	}
	resolveRef(&special.Result)
	if changed {
		c.f, c.user = b.userFunc(&special), &special
	}
}

// userArgument finishes the nth argument of a user's function, which is nil if
// the call omits it.
func (b *binder) userArgument(user *catalog.Function, n int, arg plan.Expr) plan.Expr {
	p := callParams(user)[n]
	if arg == nil {
		return b.stored(p.Default, Place{Clause: Default, Target: &catalog.Column{Name: p.Name, Type: p.Type}}, nil)
	}
	if p.Type.Domain == 0 || p.Type.Domain == b.domainOf(arg) {
		return arg
	}
	return b.enterDomain(arg, p.Type.Domain)
}

func (b *binder) callStatement(stmt *pg.CallStmt) *result {
	s := b.newScope(nil)
	s.clause = callClause
	in := s.invocation(stmt.Funccall)
	in.procedure = true
	chosen := b.chooseFunction(in, b.candidates(in))
	call := b.invoke(in, chosen, stmt.Funccall)
	f := call.Func
	if !f.Procedure {
		pgerr.Raise(pgerr.New(pgerrcode.WrongObjectType, "%s is not a procedure", b.signature(in)).
			WithHint("To call a function, use SELECT.").At(in.location))
	}
	b.stmt.Call = call
	r := &result{node: oneRow(), noRows: len(f.Columns) == 0}
	for _, field := range f.Columns {
		r.outputs = append(r.outputs, output{name: field.Name, expr: null(field.Type)})
	}
	for i, arg := range call.Args {
		if chosen.isOutput(i) {
			b.stmt.OutputArgs = append(b.stmt.OutputArgs, arg)
		}
		if chosen.user != nil && !chosen.user.Params[i].IsInput() {
			call.Args[i] = null(arg.Type()) // It only holds a place, and is not evaluated.
		}
	}
	return r
}

// isOutput reports whether a procedure's nth parameter is a column of its result.
func (c *candidate) isOutput(n int) bool {
	if c.user != nil {
		return c.user.Params[n].IsOutput()
	}
	return slices.ContainsFunc(c.f.Columns, func(f types.Field) bool { return f.Name == c.f.ArgNames[n] })
}
