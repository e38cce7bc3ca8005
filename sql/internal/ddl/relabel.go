package ddl

import (
	"maps"
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/deparse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// relabel puts objects whose names have changed, and rewrites the stored text
// that speaks of them.
func (c *change) relabel(renamed ...catalog.Object) error {
	before, changed := c.env.Catalog, map[catalog.OID]bool{}
	for _, o := range renamed {
		changed[o.Header().ID] = true
		for inner := range c.env.Catalog.InSchema(o.Header().ID) {
			changed[inner.Header().ID] = true
		}
		c.put(o)
	}
	return c.rewriteUsers(before, changed)
}

// followColumns rewrites the stored text that reads relations which have gained
// or lost columns. A new column could make a name ambiguous, and a lost one would
// shift a list of aliases.
func (c *change) followColumns(before *catalog.Catalog, relations ...catalog.OID) error {
	changed := map[catalog.OID]bool{}
	for _, id := range relations {
		changed[id] = true
	}
	return c.rewriteUsers(before, changed)
}

// rewriteUsers binds each definition that uses a changed object in the catalog
// before the change, and prints it for the present one.
func (c *change) rewriteUsers(before *catalog.Catalog, changed map[catalog.OID]bool) error {
	r := rewriter{before: resolve.WithCatalog(c.env, before), after: c.env.Catalog, changed: changed}
	users := map[catalog.OID]bool{}
	for id := range changed {
		for o := range catalog.Dependents[catalog.Object](r.after, id) {
			users[o.Header().ID] = true
		}
	}
	for _, id := range slices.Sorted(maps.Keys(users)) {
		o := catalog.Clone(r.after.Object(id))
		r.rewritten = false
		r.object(o)
		if r.err != nil {
			return pgerr.From(r.err).At(-1)
		}
		if r.rewritten {
			c.put(o)
		}
	}
	return nil
}

// rewriter keeps its first error, and does nothing after it.
type rewriter struct {
	before  *fn.Env
	after   *catalog.Catalog
	changed map[catalog.OID]bool
	// rewritten says that some text of the current object has changed.
	rewritten bool
	err       error
}

// object rewrites the definitions of the copy o.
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
			r.expr(&o.Checks[i].Check, 0, bind.Place{Clause: bind.Check, Value: resolve.ValueType(r.before.Catalog, o.Type)})
		}
	case *catalog.View:
		if r.stale(&o.Query) {
			source, err := bind.ViewSource(r.before, o)
			o.Query = r.print(o.Query, err, source)
		}
	case *catalog.Function:
		for i, p := range o.Params {
			r.expr(&o.Params[i].Default, 0, bind.Place{Clause: bind.Default, Target: &catalog.Column{Type: p.Type}})
		}
		if r.stale(&o.Body) {
			sources, err := bind.BodySources(r.before, catalog.Get[*catalog.Function](r.before.Catalog, id))
			o.Body = r.print(o.Body, err, sources...)
		}
	}
}

func (r *rewriter) stale(e *catalog.Expr) bool {
	return r.err == nil && slices.ContainsFunc(e.Dependencies(), func(ref catalog.Ref) bool { return r.changed[ref.ID] })
}

func (r *rewriter) keys(keys []catalog.IndexKey, of catalog.OID) {
	for i := range keys {
		r.expr(&keys[i].Expr, of, bind.Place{Clause: bind.IndexKey})
	}
}

// expr rewrites an expression that may read the columns of the table over.
func (r *rewriter) expr(e **catalog.Expr, over catalog.OID, at bind.Place) {
	if r.stale(*e) {
		at.Table = catalog.Get[*catalog.Table](r.before.Catalog, over)
		source, err := bind.ExpressionSource(r.before, *e, at)
		*e = new(r.print(**e, err, source))
	}
}

// print returns the new form of a definition, given the outcome of binding the
// old. One that was broken already stays as it is, and blocks no change.
func (r *rewriter) print(old catalog.Expr, bindErr error, sources ...*deparse.Source) (rewritten catalog.Expr) {
	if bindErr != nil {
		r.err = r.before.Interrupted()
		return old
	}
	rewritten, r.err = deparse.Stored(r.before, r.after, sources...)
	r.rewritten = r.rewritten || rewritten.SQL != old.SQL || !slices.Equal(rewritten.Uses, old.Uses)
	return rewritten
}
