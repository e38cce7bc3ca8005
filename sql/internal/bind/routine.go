package bind

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// userFunc presents a user's function as the registry presents its own.
func (b *binder) userFunc(user *catalog.Function) *fn.Func {
	f := &fn.Func{
		ID: user.ID, Schema: user.Schema, Name: user.Name, Result: resolve.ValueType(b.env.Catalog, user.Result),
		Volatility: user.Volatility, CalledOnNull: !user.Strict, Procedure: user.Procedure,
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
			f.Columns = append(f.Columns, types.Field{Name: name, Type: t, Typmod: types.NoTypmod})
		}
	}
	if len(f.Columns) == 1 {
		f.Result = f.Columns[0].Type
	}
	if user.ReturnsSet {
		f.Rows = func(c fn.Call, args []types.Value, yield func([]types.Value) error) error {
			return c.Session.RunFunction(user, c, args, yield)
		}
	} else {
		f.Eval = firstRow(user, len(f.Columns) > 1)
	}
	return f
}

// specialize gives a polymorphic function of the user's the types of one call,
// for which its body is then bound.
func (b *binder) specialize(c *candidate, poly polymorphism) {
	special, changed := *c.user, false
	resolveRef := func(ref *catalog.TypeRef) {
		if t := ref.Type(); t.IsPolymorphic() {
			actual, ok := resolve.TypeByID(b.env.Catalog, poly.resolve(t).OID)
			if *ref, changed = actual, true; !ok || actual.Type() == types.AnyRecord && actual.RowOf == 0 {
				missing(-1, "passing an anonymous record to a polymorphic SQL function")
			}
		}
	}
	special.Params = slices.Clone(special.Params)
	for i := range special.Params {
		resolveRef(&special.Params[i].Type)
	}
	if resolveRef(&special.Result); changed {
		c.f, c.user = b.userFunc(&special), &special
	}
}

// firstRow evaluates a user's function that returns no set.
func firstRow(user *catalog.Function, asRecord bool) fn.Eval {
	return func(c fn.Call, args []types.Value) (result types.Value, err error) {
		if user.Procedure {
			// A CALL also passes the output parameters.
			var inputs []types.Value
			for i, p := range user.Params {
				if p.IsInput() {
					inputs = append(inputs, args[i])
				}
			}
			args = inputs
		}
		err = c.Session.RunFunction(user, c, args, func(row []types.Value) error {
			if asRecord {
				result = types.NewRecord(c.ResultType, slices.Clone(row))
			} else if len(row) > 0 {
				result = row[0]
			}
			return nil
		})
		return result, err
	}
}

// userArgument finishes the nth argument of a user's function, which is nil if
// the call omits it.
func (b *binder) userArgument(user *catalog.Function, n int, arg plan.Expr) plan.Expr {
	p := keep(user.Params, func(p catalog.Param) bool { return p.IsInput() || user.Procedure })[n]
	if arg == nil {
		return b.stored(p.Default, Place{Clause: Default, Target: &catalog.Column{Name: p.Name, Type: p.Type}}, nil)
	}
	return b.inDomain(arg, p.Type.Domain, false)
}

func (b *binder) callStatement(stmt *pg.CallStmt) *result {
	s := b.newScope(nil)
	s.clause = callClause
	in := s.invocation(stmt.Funccall)
	in.procedure = true
	call := b.invoke(in, b.chooseFunction(in, b.candidates(in)), stmt.Funccall)
	f := call.Func
	if !f.Procedure {
		pgerr.Raise(pgerr.New(pgerrcode.WrongObjectType, "%s is not a procedure", in.signature()).
			WithHint("To call a function, use SELECT.").At(in.location))
	}
	b.stmt.Procedure = f
	source := plan.Source{Expr: call, Expand: len(f.Columns) > 1}
	r := &result{noRows: len(f.Columns) == 0}
	for _, field := range f.Columns {
		c := b.newColumn(nil, "", field.Name, field.Type, types.NoTypmod)
		source.Columns, r.outputs = append(source.Columns, c.ID), append(r.outputs, output{name: field.Name, expr: c})
	}
	if r.noRows {
		source.Columns = []plan.ColumnID{b.newColumn(nil, "", f.Name, types.Void, types.NoTypmod).ID}
	}
	r.node = &plan.Generate{Input: oneRow(), Alias: f.Name, Sources: []plan.Source{source}}
	return r
}

// FunctionBody binds the statements of a user's function, whose input
// parameters become $1 and so on. The last one's output is cast to the function's
// result: one column for each output parameter, or else one.
func FunctionBody(env *fn.Env, f *catalog.Function) (body []*plan.Statement, err error) {
	statements, err := parse.Script(f.Body.SQL)
	if err != nil {
		return nil, withoutPosition(err)
	}
	if f.Standard {
		env = withoutSearchPath(env)
	}
	err = pgerr.Try(func() {
		for i, statement := range statements {
			pgerr.Check(rules.Check(statement))
			b := functionBinder(env, f)
			r := b.statement(statement.Node)
			if i == len(statements)-1 {
				b.fitResult(r)
			}
			b.finish(r)
			body = append(body, b.stmt)
		}
		if len(statements) == 0 {
			functionBinder(env, f).fitResult(&result{noRows: true})
		}
	})
	return body, withoutPosition(err)
}

func functionBinder(env *fn.Env, f *catalog.Function) *binder {
	b := newBinder(env)
	b.function = f
	for _, ref := range resolve.InputTypes(f) {
		b.stmt.Params = append(b.stmt.Params, resolve.ValueType(env.Catalog, ref))
	}
	return b
}

// fitResult casts the outputs of a function's last statement to its result.
func (b *binder) fitResult(r *result) {
	f := b.function
	var want []catalog.TypeRef
	for _, p := range keep(f.Params, catalog.Param.IsOutput) {
		want = append(want, p.Type)
	}
	returned := f.Result
	if len(want) == 1 {
		returned = want[0]
	}
	declared := resolve.ValueType(b.env.Catalog, returned)
	if len(want) == 0 && (f.Procedure || declared == types.Void) {
		r.outputs = []output{{name: f.Name, expr: constant(types.Void, types.NewString(""))}}
		return
	}
	mismatch := func(format string, args ...any) {
		pgerr.Raise(pgerr.New(pgerrcode.InvalidFunctionDefinition, "return type mismatch in function declared to return %s",
			resolve.TypeName(b.env, f.Result)).WithDetail(format, args...))
	}
	if r.noRows {
		mismatch("Function's final statement must be SELECT or INSERT/UPDATE/DELETE RETURNING.")
	}
	whole := len(r.outputs) == 1 && r.outputs[0].expr.Type().IsComposite()
	switch {
	case len(want) > 1 && whole:
		r.outputs = fieldsOf(r.outputs[0].expr, -1)
		fallthrough
	case len(want) > 1:
		b.fitColumns(r, want, mismatch)
	case declared.IsComposite() && !whole:
		b.packResult(r, declared, mismatch)
	case len(r.outputs) != 1:
		mismatch("Final statement must return exactly one column.")
	default:
		e := r.outputs[0].expr
		if r.outputs[0].expr = b.assign(e, returned); r.outputs[0].expr == nil {
			mismatch("Actual return type is %s.", e.Type())
		}
	}
}

// packResult makes one record of r's outputs.
func (b *binder) packResult(r *result, t *types.Type, mismatch func(string, ...any)) {
	if t.Fields != nil {
		var want []catalog.TypeRef
		for _, field := range t.Fields {
			want = append(want, catalog.TypeOf(field.Type, field.Typmod))
		}
		b.fitColumns(r, want, mismatch)
	}
	items := make([]plan.Expr, len(r.outputs))
	for i, o := range r.outputs {
		items[i] = b.typed(o.expr)
	}
	row := makeRow(items)
	if t.Fields != nil {
		row.T = t
	}
	r.outputs = []output{{name: b.function.Name, expr: row}}
}

func (b *binder) fitColumns(r *result, want []catalog.TypeRef, mismatch func(string, ...any)) {
	for i, o := range r.outputs {
		if i == len(want) {
			mismatch("Final statement returns too many columns.")
		}
		if r.outputs[i].expr = b.assign(o.expr, want[i]); r.outputs[i].expr == nil {
			mismatch("Final statement returns %s instead of %s at column %d.", b.typed(o.expr).Type(), want[i].Type(), i+1)
		}
	}
	if len(r.outputs) < len(want) {
		mismatch("Final statement returns too few columns.")
	}
}
