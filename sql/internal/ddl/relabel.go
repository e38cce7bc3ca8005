package ddl

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/deparse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// relabel puts objects whose names have changed, and rewrites the stored text
// that speaks of them: each piece is bound under the old names and printed
// under the new.
func (c *change) relabel(renamed ...catalog.Object) error {
	r := rewriter{before: withCatalog(c.env, c.env.Catalog), renamed: map[catalog.OID]bool{}}
	r.before.SearchPath, r.before.Stored = nil, true
	for _, o := range renamed {
		r.renamed[o.Header().ID] = true
		for inner := range c.env.Catalog.InSchema(o.Header().ID) {
			r.renamed[inner.Header().ID] = true
		}
		c.put(o)
	}
	r.after = c.env.Catalog
	users := map[catalog.OID]bool{}
	for id := range r.renamed {
		for o := range catalog.Dependents[catalog.Object](r.after, id) {
			users[o.Header().ID] = true
		}
	}
	for id := range users {
		o := catalog.Clone(r.after.Object(id))
		if r.object(o); r.err != nil {
			return pgerr.From(r.err).At(-1)
		}
		c.put(o)
	}
	return nil
}

// rewriter keeps its first error, and does nothing after it.
type rewriter struct {
	before  *fn.Env
	after   *catalog.Catalog
	renamed map[catalog.OID]bool
	err     error
}

// object rewrites the expressions of the copy o.
func (r *rewriter) object(o catalog.Object) {
	id := o.Header().ID
	columns := resolve.Columns(o)
	for i := range columns {
		r.expr(&columns[i].Default, 0, bind.Place{Clause: bind.Default, Target: &columns[i]})
		r.expr(&columns[i].Generated, id, bind.Place{Clause: bind.Generated, Target: &columns[i]})
	}
	switch o := o.(type) {
	case *catalog.Table:
		for i := range o.Constraints {
			r.expr(&o.Constraints[i].Check, id, bind.Place{Clause: bind.Check})
		}
	case *catalog.Index:
		r.keys(o.Keys, o.Table)
		r.expr(&o.Predicate, o.Table, bind.Place{Clause: bind.IndexPredicate})
	case *catalog.Statistics:
		r.keys(o.Keys, o.Table)
	case *catalog.Domain:
		r.expr(&o.Default, 0, bind.Place{Clause: bind.Default, Target: &catalog.Column{Type: o.Type}})
		for i := range o.Checks {
			r.expr(&o.Checks[i].Check, 0, bind.Place{Clause: bind.Check, Value: o.Type.Type()})
		}
	case *catalog.View:
		r.statements(&o.Query, nil)
	case *catalog.Function:
		for i, p := range o.Params {
			r.expr(&o.Params[i].Default, 0, bind.Place{Clause: bind.Default, Target: &catalog.Column{Type: p.Type}})
		}
		r.statements(&o.Body, catalog.Get[*catalog.Function](r.before.Catalog, id))
	}
}

func (r *rewriter) stale(e *catalog.Expr) bool {
	return r.err == nil && slices.ContainsFunc(uses(e), func(ref catalog.Ref) bool { return r.renamed[ref.ID] })
}

func (r *rewriter) keys(keys []catalog.IndexKey, of catalog.OID) {
	for i := range keys {
		r.expr(&keys[i].Expr, of, bind.Place{Clause: bind.IndexKey})
	}
}

// expr rewrites an expression that may read the columns of the table over.
func (r *rewriter) expr(e **catalog.Expr, over catalog.OID, at bind.Place) {
	if !r.stale(*e) {
		return
	}
	at.Table = catalog.Get[*catalog.Table](r.before.Catalog, over)
	var bound plan.Expr
	if bound, r.err = bind.Stored(r.before, *e, at); r.err == nil {
		*e = &catalog.Expr{SQL: deparse.Stored(r.before, r.after, resolve.Columns(r.after.Object(over)), bound), Uses: (*e).Uses}
	}
}

func (r *rewriter) statements(e *catalog.Expr, of *catalog.Function) {
	if !r.stale(e) {
		return
	}
	stmts, err := parse.Script(e.SQL)
	if r.err = err; err != nil {
		return
	}
	nodes := make([]*pg.Node, len(stmts))
	for i, stmt := range stmts {
		nodes[i] = stmt.Node
	}
	*e, r.err = pinBody(r.before, nodes, of, r.after)
}
