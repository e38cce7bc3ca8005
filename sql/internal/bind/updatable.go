package bind

import (
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// layer is one view that is written through.
type layer struct {
	view  *catalog.View
	query *pg.SelectStmt
	// access is to the relation beneath the view.
	access *plan.Access
	// sources has that relation's column for each of the view's, or -1 for one
	// that the view computes. positions has the same for the table.
	sources, positions []int
}

const noUpdatableColumns = "Views that have no updatable columns are not automatically updatable."

func (l layer) hasPlainColumn() bool {
	return slices.ContainsFunc(l.sources, func(i int) bool { return i >= 0 })
}

// layerOf returns a view as a layer, or else the reason why no write can pass it.
func layerOf(env *fn.Env, v *catalog.View) (l layer, reason string) {
	query := parseOne(v.Query.SQL).GetSelectStmt()
	s := newBinder(env).newScope(nil)
	var r *result
	s.inDefinition(0, v.Query.Uses, func() { r = s.selectStatement(query) })
	if obstacle := s.writeObstacle(query); obstacle != "" {
		return l, "Views " + obstacle + " are not automatically updatable."
	}
	l = layer{view: v, query: query, access: &plan.Access{Object: s.all[0].object, As: viewOwner(v)}}
	for _, o := range r.outputs {
		l.sources = append(l.sources, o.origin.Column-1)
	}
	return l, ""
}

// writeObstacle names what keeps the rows of this level from being those of one relation.
func (s *scope) writeObstacle(query *pg.SelectStmt) string {
	switch {
	case len(query.DistinctClause) > 0:
		return "containing DISTINCT"
	case len(query.GroupClause) > 0:
		return "containing GROUP BY"
	case query.HavingClause != nil:
		return "containing HAVING"
	case query.Larg != nil:
		return "containing UNION, INTERSECT, or EXCEPT"
	case query.WithClause != nil:
		return "containing WITH"
	case query.LimitCount != nil || query.LimitOffset != nil:
		return "containing LIMIT or OFFSET"
	case len(s.aggregates) > 0:
		return "that return aggregate functions"
	case !s.windows.columns.IsEmpty():
		return "that return window functions"
	case len(s.setCalls) > 0:
		return "that return set-returning functions"
	case len(s.all) != 1 || s.all[0].object == nil || catalog.Get[*catalog.Sequence](s.env.Catalog, s.all[0].object.Header().ID) != nil:
		return "that do not select from a single table or view"
	}
	return ""
}

// CheckOptionObstacle returns why a view cannot have a check option, or "" if it can.
func CheckOptionObstacle(env *fn.Env, v *catalog.View) (reason string, err error) {
	defer pgerr.Catch(&err)
	l, reason := layerOf(env, v)
	if reason == "" && !l.hasPlainColumn() {
		reason = noUpdatableColumns
	}
	return reason, nil
}

// WritableColumns reports, for each column of a table or view, whether it can be
// given a value. It returns nil if not even a DELETE can reach a table.
func WritableColumns(env *fn.Env, o catalog.Object) []bool {
	if t, isTable := o.(*catalog.Table); isTable {
		return slices.Repeat([]bool{true}, len(t.Columns))
	}
	v, isView := o.(*catalog.View)
	if !isView {
		return nil
	}
	var l layer
	var reason string
	err := pgerr.Try(func() { l, reason = layerOf(env, v) })
	if err != nil || reason != "" {
		return nil
	}
	beneath := WritableColumns(env, l.access.Object)
	if beneath == nil {
		return nil
	}
	writable := make([]bool, len(l.sources))
	for i, source := range l.sources {
		writable[i] = source >= 0 && beneath[source]
	}
	return writable
}

// addLayer puts a view beneath those that t has passed so far, and returns the
// relation beneath it.
func (t *target) addLayer(v *catalog.View, privilege catalog.Privileges) catalog.Object {
	l, reason := layerOf(t.env, v)
	if reason == "" && privilege != catalog.Delete && !l.hasPlainColumn() {
		reason = noUpdatableColumns
	}
	if reason != "" {
		pgerr.Raise(pgerr.New(pgerrcode.ObjectNotInPrerequisiteState, `cannot %s view "%s"`, t.verb, v.Name).WithDetail("%s", reason).
			WithHint("A view can be written through if it selects plain columns from one table. DSQL has no triggers or rules."))
	}
	t.views = slices.Insert(t.views, 0, l)
	t.useBeneath(t.access, l.access)
	return l.access.Object
}

// source returns the column beneath a view that a write to its ith column reaches.
func (t *target) source(l layer, i int) int {
	if l.sources[i] < 0 {
		pgerr.Raise(pgerr.New(pgerrcode.FeatureNotSupported, `cannot %s column "%s" of view "%s"`, t.verb, l.view.Columns[i].Name, l.view.Name).
			WithDetail("View columns that are not columns of their base relation are not updatable."))
	}
	return l.sources[i]
}

// findPositions follows the columns of each view, and so t's own, down to the table.
func (t *target) findPositions() {
	t.positions = make([]int, len(t.table.Columns))
	for i := range t.positions {
		t.positions[i] = i
	}
	for n, l := range t.views {
		above := slices.Clone(l.sources)
		for i, source := range l.sources {
			if source >= 0 {
				above[i] = t.positions[source]
			}
		}
		t.views[n].positions, t.positions = above, above
	}
}

// through shows a row of the table as the named relation has it. It also returns
// each view's condition on that row, which may be nil.
func (t *target) through(row []*plan.Column, alias string, access *plan.Access) (r *relation, conds []plan.Expr) {
	var base catalog.Object = t.table
	values := asExprs(row)
	for _, l := range t.views {
		t.inDefinition(viewOwner(l.view), l.view.Query.Uses, func() {
			from, s := l.query.FromClause[0].GetRangeVar(), t.newScope(nil)
			inner := tableRelation(base, from.Relname, values, l.access)
			inner.rename(from.Alias, "table")
			s.show(inner)
			base, values = l.view, nil
			for _, o := range s.selectList(selectClause, l.query.TargetList) {
				values = append(values, s.typed(o.expr))
			}
			conds = append(conds, s.condition(whereClause, "WHERE", l.query.WhereClause))
		})
	}
	return tableRelation(t.named, alias, values, access), conds
}

// visibleRows returns the rows of a scan of the table that pass the views'
// conditions, as through gave them.
func (t *target) visibleRows(scan plan.Node, conds []plan.Expr) plan.Node {
	for i, l := range t.views {
		scan = guarded(filtered(scan, conds[i]), l.view)
	}
	return scan
}

// guarded puts a barrier on the rows of a view, if the view asks for one.
func guarded(rows plan.Node, o catalog.Object) plan.Node {
	if v, ok := o.(*catalog.View); ok && v.SecurityBarrier {
		return &plan.Limit{Input: rows, Barrier: true}
	}
	return rows
}
