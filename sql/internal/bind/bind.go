// Package bind turns parse trees into plans. It resolves every name once, to a
// descriptor or a column ID, and gives every expression its type, by
// PostgreSQL's rules.
package bind

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

var errUnwritten = pgerr.NotImplemented("binding")

// Statement binds a SELECT, INSERT, UPDATE, DELETE or CALL. params has the types
// that the client declared, with nil for those to infer; with open set, the
// statement may use further parameters, as in the extended protocol.
func Statement(env *fn.Env, node *pg.Node, params []*types.Type, open bool) (*plan.Statement, error) {
	return nil, errUnwritten
}

// CopyFrom binds a COPY FROM as an Insert over a Feed, whose columns it returns.
// The Feed's values need not fit their columns' modifiers or domains yet.
func CopyFrom(env *fn.Env, stmt *pg.CopyStmt) (*plan.Statement, []types.Field, error) {
	return nil, nil, errUnwritten
}

// FunctionBody binds the statements of a user's function, whose input
// parameters become $1 and so on. The last one's output is cast to the function's
// result: one column for each output parameter, or else one.
func FunctionBody(env *fn.Env, f *catalog.Function) ([]*plan.Statement, error) {
	return nil, errUnwritten
}

// Clause is a place where an expression is stored. It names itself in errors.
type Clause string

// The places where expressions are stored.
const (
	Default        Clause = "DEFAULT expressions"
	Check          Clause = "check constraints"
	Generated      Clause = "column generation expressions"
	IndexKey       Clause = "index expressions"
	IndexPredicate Clause = "index predicates"
)

// Place says where an expression is stored.
type Place struct {
	Clause Clause
	// Table has the columns that it may read, and need not be in the catalog.
	Table *catalog.Table
	// Value is the type of VALUE, in a domain's constraint.
	Value *types.Type
	// Target is the column, domain or parameter to whose Type a Default or a
	// Generated expression is cast.
	Target *catalog.Column
}

// Expression binds an expression that is to be stored, and lists the user
// objects and the columns that it uses. The caller checks its volatility.
func Expression(env *fn.Env, node *pg.Node, at Place) (plan.Expr, []catalog.Ref, error) {
	return nil, nil, errUnwritten
}

// Stored binds a stored expression, whatever env's search path.
func Stored(env *fn.Env, e *catalog.Expr, at Place) (plan.Expr, error) {
	return nil, errUnwritten
}

// Pin binds a view's query, or one statement of the standard body of f, and
// returns it as text whose meaning no search path or new column can change. The
// text names objects as they are called in the catalog after, which is env's own
// except in a rename. Pin changes node.
func Pin(env *fn.Env, node *pg.Node, f *catalog.Function, after *catalog.Catalog) (catalog.Expr, []catalog.Column, error) {
	return catalog.Expr{}, nil, errUnwritten
}

// Updatable reports whether a view can be written through, and if not, why.
func Updatable(env *fn.Env, v *catalog.View) (ok bool, reason string) {
	return false, ""
}
