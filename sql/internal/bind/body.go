package bind

import (
	"fmt"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Body is the bound body of a function in LANGUAGE sql. Its input parameters are
// $1 and so on. The last statement's output is cast to the function's result: one
// column for each output parameter, or else one.
type Body struct {
	Params     []*types.Type
	Statements []BodyStatement
	// IsVoid says that the function has no result, whatever the last statement gives.
	IsVoid bool
	// Record is set if that statement gives the output parameters as one record,
	// which should have these fields.
	Record *types.Type
}

// BodyStatement is a statement of a Body. Bound is nil unless it is a query, a write or a CALL.
type BodyStatement struct {
	parse.Statement
	Bound *plan.Statement
}

// FunctionBody binds a function in LANGUAGE sql. For one that returns record,
// defined is the type that a column definition list gives it, or nil.
func FunctionBody(env *fn.Env, f *catalog.Function, defined *types.Type) (*Body, error) {
	if f.Standard {
		env = storedEnv(env, f.Body.Uses)
	}
	body := new(Body)
	err := pgerr.Try(func() {
		statements := pgerr.Must(parse.Script(f.Body.SQL))
		for i, statement := range statements {
			pgerr.Check(rules.Check(statement))
			b, r := functionBinder(env, f), &result{noRows: true}
			body.Params, body.Statements = b.stmt.Params, append(body.Statements, BodyStatement{Statement: statement})
			if isBindable(statement.Node) {
				r, body.Statements[i].Bound = b.statement(statement.Node), b.stmt
			}
			if b.stmt.Call != nil && !r.noRows {
				fail(-1, pgerrcode.FeatureNotSupported, "calling procedures with output arguments is not supported in SQL functions")
			}
			if i == len(statements)-1 {
				b.fitResult(r, body, defined)
			}
			if isBindable(statement.Node) {
				b.finish(r)
			}
		}
		if len(statements) == 0 {
			functionBinder(env, f).fitResult(&result{noRows: true}, body, defined)
		}
	})
	return body, withoutPosition(err)
}

// InlinedBody binds a function in LANGUAGE sql for use inside a statement that has the given
// columns, to which its own are appended. If the function returns rows of a table's type, each
// field is an output. The result is nil unless the body is one query.
func InlinedBody(env *fn.Env, f *catalog.Function, columns []plan.ColumnInfo) (*plan.Statement, error) {
	statements, err := parse.Script(f.Body.SQL)
	if err != nil || len(statements) != 1 || statements[0].Node.GetSelectStmt() == nil {
		return nil, withoutPosition(err)
	}
	if f.Standard {
		env = storedEnv(env, f.Body.Uses)
	}
	b := functionBinder(env, f)
	b.stmt.Columns, b.owners = columns, make([]*scope, len(columns))
	err = pgerr.Try(func() {
		pgerr.Check(rules.Check(statements[0]))
		r := b.statement(statements[0].Node)
		b.fitResult(r, new(Body), nil)
		if f.Result.RowOf != 0 {
			unpackRow(r)
		}
		b.finish(r)
	})
	if err != nil {
		e := pgerr.From(err).At(-1)
		e.Where = fmt.Sprintf(`SQL function "%s" during inlining`, f.Name)
		return nil, e
	}
	return b.stmt, nil
}

// unpackRow undoes packResult.
func unpackRow(r *result) {
	row, ok := r.outputs[0].expr.(*plan.Form)
	if ok && row.Kind == plan.MakeRow {
		r.outputs = lists.Map(row.Args, func(field plan.Expr) output { return output{expr: field} })
	}
}

func isBindable(node *pg.Node) bool {
	switch node.Node.(type) {
	case *pg.Node_SelectStmt, *pg.Node_InsertStmt, *pg.Node_UpdateStmt, *pg.Node_DeleteStmt, *pg.Node_CallStmt:
		return true
	}
	return false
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
func (b *binder) fitResult(r *result, body *Body, defined *types.Type) {
	f := b.function
	outputs := b.userFunc(f).Columns
	declared := resolve.ValueType(b.env.Catalog, f.Result)
	if defined != nil {
		declared = defined
	}
	switch {
	case declared == types.Void:
		body.IsVoid = true
		return
	case r.noRows:
		b.wrongResult("Function's final statement must be SELECT or INSERT/UPDATE/DELETE RETURNING.")
	}
	for i, o := range r.outputs {
		r.outputs[i].expr = b.typed(o.expr)
	}
	isRecord := len(r.outputs) == 1 && r.outputs[0].expr.Type().IsComposite() && !f.Procedure
	switch {
	case len(outputs) > 1 && isRecord:
		body.Record = types.RowType(outputs)
	case len(outputs) > 1 || f.Procedure:
		var want []catalog.TypeRef
		for _, p := range f.Outputs() {
			want = append(want, p.Type)
		}
		b.fitColumns(r, want)
	case declared.IsComposite() && !isRecord:
		b.packResult(r, declared)
	case len(r.outputs) != 1:
		b.wrongResult("Final statement must return exactly one column.")
	default:
		e := r.outputs[0].expr
		r.outputs[0].expr = b.assign(e, f.Result)
		if r.outputs[0].expr == nil {
			b.wrongResult("Actual return type is %s.", e.Type())
		}
	}
}

func (b *binder) wrongResult(format string, args ...any) {
	pgerr.Raise(pgerr.New(pgerrcode.InvalidFunctionDefinition, "return type mismatch in function declared to return %s",
		resolve.TypeName(b.env, b.function.Result)).WithDetail(format, args...))
}

// packResult makes one record of r's outputs.
func (b *binder) packResult(r *result, t *types.Type) {
	if t.Fields != nil {
		var want []catalog.TypeRef
		for _, field := range t.Fields {
			ref, _ := resolve.TypeByID(b.env.Catalog, field.Type.OID)
			ref.Typmod, ref.Domain = field.Typmod, field.Domain
			want = append(want, ref)
		}
		b.fitColumns(r, want)
	}
	items := make([]plan.Expr, len(r.outputs))
	for i, o := range r.outputs {
		items[i] = o.expr
	}
	row := makeRow(items)
	if t.Fields != nil {
		row.T = t
	}
	r.outputs = []output{{name: b.function.Name, expr: row}}
}

func (b *binder) fitColumns(r *result, want []catalog.TypeRef) {
	for i, o := range r.outputs {
		if i == len(want) {
			b.wrongResult("Final statement returns too many columns.")
		}
		r.outputs[i].expr = b.assign(o.expr, want[i])
		if r.outputs[i].expr == nil {
			b.wrongResult("Final statement returns %s instead of %s at column %d.", o.expr.Type(), want[i].Type(), i+1)
		}
	}
	if len(r.outputs) < len(want) {
		b.wrongResult("Final statement returns too few columns.")
	}
}
