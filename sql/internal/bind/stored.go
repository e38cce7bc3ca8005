package bind

import (
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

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

// Stored binds a stored expression, whatever env's search path.
func Stored(env *fn.Env, stored *catalog.Expr, at Place) (e plan.Expr, err error) {
	err = pgerr.Try(func() { e = newBinder(env).stored(stored, at, nil) })
	return e, err
}

// stored binds a stored expression over a row of its table. If row is nil and
// there is a table, b must be new, so that its columns get the first IDs.
func (b *binder) stored(stored *catalog.Expr, at Place, row []*plan.Column) (e plan.Expr) {
	b.inDefinition(b.as, stored.Uses, func() { e = b.placed(pgerr.Must(parse.Expr(stored.SQL)), at, row) })
	return e
}

func (b *binder) placed(node *pg.Node, at Place, row []*plan.Column) plan.Expr {
	s := b.newScope(nil)
	s.clause = clause{name: string(at.Clause), stored: strings.TrimSuffix(string(at.Clause), "s")}
	if at.Value != nil {
		s.operand = &plan.Operand{T: at.Value}
	}
	if t := at.Table; t != nil {
		if row == nil {
			row = s.newRow(t.Columns, t.Name)
		}
		s.all = []*relation{tableRelation(t, t.Name, asExprs(row), &plan.Access{Object: t})}
		s.show(s.all...)
		s.pin.relation(s, t, nil, s.all[0])
	}
	e := s.expr(node)
	switch {
	case at.Clause == Check:
		return s.require(e, types.Bool, "CHECK", node)
	case at.Clause == IndexPredicate:
		return s.require(e, types.Bool, "WHERE", node)
	case at.Target != nil && !at.Target.Type.Type().IsPolymorphic():
		return s.assignColumn(e, at.Target, "default expression", nil)
	case at.Clause == Default: // That of a polymorphic parameter gets its type from each call.
		return e
	}
	return s.typed(e)
}

// inDefinition runs f, which binds stored text on behalf of a role. That text is
// qualified, it names only what it uses, and its locations mean nothing to the client.
func (b *binder) inDefinition(as catalog.OID, uses []catalog.Ref, f func()) {
	b.depth++
	if b.depth > maxNesting {
		fail(-1, pgerrcode.StatementTooComplex, "views and domains are nested more than %d deep", maxNesting)
	}
	outer, private := b.context, b.stmt.Private
	b.context = context{env: storedEnv(b.env, uses), as: as}
	err := pgerr.Try(f)
	b.context, b.stmt.Private = outer, private
	b.depth--
	pgerr.Check(withoutPosition(err))
}

// storedEnv returns the environment for stored text, which has no search path.
func storedEnv(env *fn.Env, uses []catalog.Ref) *fn.Env {
	bare := resolve.WithCatalog(env, env.Catalog)
	bare.SearchPath, bare.Stored, bare.Uses = nil, true, uses
	return bare
}

func withoutPosition(err error) error {
	if err == nil {
		return nil
	}
	return pgerr.From(err).At(-1)
}

func parseOne(text string) *pg.Node { return pgerr.Must(parse.Script(text))[0].Node }
