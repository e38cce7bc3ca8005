package bind

import (
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/deparse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// A definition is a view's query, a function's standard body, or an expression
// of a table or domain. It is bound with notes, from which deparse prints it:
// for the catalog when it is made or when something that it names changes, and
// for users who ask to see it.

// PinView binds the query of a new view, and returns its stored form and its columns.
func PinView(env *fn.Env, node *pg.Node) (query catalog.Expr, columns []catalog.Column, err error) {
	defer pgerr.Catch(&err)
	b := newBinder(env)
	source := b.pinStatement(node)
	if b.stmt.Writes {
		fail(-1, pgerrcode.FeatureNotSupported, "views must not contain data-modifying statements in WITH")
	}
	for _, o := range b.stmt.Output {
		columns = append(columns, catalog.Column{Name: o.Name, Type: declaredType(env, o)})
	}
	query = pgerr.Must(deparse.Stored(env, env.Catalog, source))
	// With the views beneath it, or with all its casts, the query may be past a
	// limit. That must fail now, and not at every later use.
	b = newBinder(env)
	b.inDefinition(0, query.Uses, func() { b.statement(parseOne(query.SQL)) })
	return query, columns, nil
}

// declaredType returns the type of a view's column.
func declaredType(env *fn.Env, o plan.Output) catalog.TypeRef {
	ref := catalog.TypeOf(o.Type, o.Typmod)
	if row, ok := resolve.RefOf(env.Catalog, o.Type); ok && row.RowOf != 0 {
		ref = row
	}
	ref.Domain = o.Domain
	return ref
}

// PinBody binds the statements of f's standard body, and returns their stored form.
func PinBody(env *fn.Env, f *catalog.Function, statements []*pg.Node) (body catalog.Expr, err error) {
	defer pgerr.Catch(&err)
	sources := make([]*deparse.Source, len(statements))
	for i, node := range statements {
		sources[i] = functionBinder(env, f).pinStatement(node)
	}
	return deparse.Stored(env, env.Catalog, sources...)
}

func (b *binder) pinStatement(node *pg.Node) *deparse.Source {
	source := b.startPinning()
	source.Statement = node
	b.finish(b.statement(node))
	return source
}

// PinExpression binds a new expression, and returns it also in its stored form.
// The caller checks its volatility.
func PinExpression(env *fn.Env, node *pg.Node, at Place) (stored *catalog.Expr, e plan.Expr, err error) {
	defer pgerr.Catch(&err)
	source := newBinder(env).pinExpression(node, at)
	stored, e = new(pgerr.Must(deparse.Stored(env, env.Catalog, source))), source.Expr
	// With all its parentheses the text may be too deep to parse.
	pgerr.Must(parse.Expr(stored.SQL))
	return stored, e, nil
}

func (b *binder) pinExpression(node *pg.Node, at Place) *deparse.Source {
	source := b.startPinning()
	source.StoresValues = at.Clause != Check && at.Clause != Default
	source.Expr = b.placed(node, at, nil)
	source.Table = source.Relations[at.Table]
	return source
}

// ViewSource binds a view's stored query for printing.
func ViewSource(env *fn.Env, v *catalog.View) (source *deparse.Source, err error) {
	defer pgerr.Catch(&err)
	b := newBinder(env)
	b.inDefinition(0, v.Query.Uses, func() { source = b.pinStatement(parseOne(v.Query.SQL)) })
	return source, nil
}

// BodySources binds the statements of a function's standard body for printing.
func BodySources(env *fn.Env, f *catalog.Function) (sources []*deparse.Source, err error) {
	err = pgerr.Try(func() {
		for _, statement := range pgerr.Must(parse.Script(f.Body.SQL)) {
			sources = append(sources, functionBinder(storedEnv(env, f.Body.Uses), f).pinStatement(deparse.AsWritten(statement.Node)))
		}
	})
	return sources, withoutPosition(err)
}

// ExpressionSource binds a stored expression for printing.
func ExpressionSource(env *fn.Env, stored *catalog.Expr, at Place) (source *deparse.Source, err error) {
	defer pgerr.Catch(&err)
	b := newBinder(env)
	b.inDefinition(0, stored.Uses, func() { source = b.pinExpression(pgerr.Must(parse.Expr(stored.SQL)), at) })
	return source, nil
}

// mayCall reports whether the text being bound can mean f. Stored text calls only
// the functions that it did when it was stored, whatever overloads they have gained.
func (b *binder) mayCall(f *catalog.Function) bool {
	return !b.env.Stored || slices.Contains(b.env.Uses, catalog.Ref{ID: f.ID})
}
