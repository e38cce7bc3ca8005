package bind

import (
	"cmp"
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// target is what a statement writes: a table, perhaps through views.
type target struct {
	*scope
	rangeVar *pg.RangeVar
	// named is the table or view as the statement names it.
	named   catalog.Object
	columns []catalog.Column
	alias   string
	access  *plan.Access
	table   *catalog.Table
	// views lie between named and table, the innermost first.
	views []layer
	// positions has the table's column for each of columns, or -1 if there is none.
	positions []int
	// verb is "insert into", "update" or "delete from".
	verb string
}

// layer is one view that is written through.
type layer struct {
	view  *catalog.View
	query *pg.SelectStmt
	// access is to the relation beneath the view, and positions has the table's
	// column for each of that relation's, or -1.
	access    *plan.Access
	positions []int
}

func (s *scope) target(rv *pg.RangeVar, verb string, privilege catalog.Privileges) *target {
	s.stmt.Writes = true
	named := pgerr.Must(resolve.Relation(s.env, rv))
	t := &target{
		scope: s, rangeVar: rv, named: named, columns: resolve.Columns(named), verb: verb,
		alias: cmp.Or(rv.Alias.GetAliasname(), rv.Relname), access: s.use(named, privilege),
	}
	for o := named; t.table == nil; {
		switch v := o.(type) {
		case *catalog.Table:
			t.table = v
		case *catalog.View:
			query, base, reason := updatableQuery(s.env, v)
			if reason != "" {
				pgerr.Raise(pgerr.New(pgerrcode.ObjectNotInPrerequisiteState, `cannot %s view "%s"`, verb, v.Name).WithDetail("%s", reason).
					WithHint("A view can be written through if it selects plain columns from one table. DSQL has no triggers or rules."))
			}
			l := layer{view: v, query: query, access: &plan.Access{Object: base, As: viewOwner(v)}}
			t.views, o = slices.Insert(t.views, 0, l), base
			s.useBeneath(t.access, l.access)
		case *catalog.Sequence:
			fail(-1, pgerrcode.WrongObjectType, `cannot change sequence "%s"`, v.Name)
		case *catalog.Index:
			pgerr.Raise(pgerr.New(pgerrcode.WrongObjectType, `cannot open relation "%s"`, v.Name).WithDetail("This operation is not supported for indexes."))
		default:
			fail(-1, pgerrcode.InsufficientPrivilege, "permission denied for table %s", o.Header().Name)
		}
	}
	return t
}

// Updatable reports whether a view can be written through, and if not, why.
func Updatable(env *fn.Env, v *catalog.View) (ok bool, reason string) {
	if err := pgerr.Try(func() { _, _, reason = updatableQuery(env, v) }); err != nil {
		return false, pgerr.From(err).Message
	}
	return reason == "", reason
}

// updatableQuery returns a view's query and its one relation, or why it has none.
func updatableQuery(env *fn.Env, v *catalog.View) (query *pg.SelectStmt, base catalog.Object, reason string) {
	query = parseOne(v.Query.SQL).GetSelectStmt()
	s := newBinder(env).newScope(nil)
	s.inDefinition(0, v.Query.Uses, func() { s.selectStatement(query) })
	switch {
	case len(query.DistinctClause) > 0:
		reason = "containing DISTINCT"
	case len(query.GroupClause) > 0:
		reason = "containing GROUP BY"
	case query.HavingClause != nil:
		reason = "containing HAVING"
	case query.Larg != nil:
		reason = "containing UNION, INTERSECT, or EXCEPT"
	case query.WithClause != nil:
		reason = "containing WITH"
	case query.LimitCount != nil || query.LimitOffset != nil:
		reason = "containing LIMIT or OFFSET"
	case len(s.aggregates) > 0:
		reason = "that return aggregate functions"
	case !s.windows.columns.IsEmpty():
		reason = "that return window functions"
	case len(s.setCalls) > 0:
		reason = "that return set-returning functions"
	case len(s.all) != 1 || s.all[0].object == nil:
		reason = "that do not select from a single table or view"
	default:
		return query, s.all[0].object, ""
	}
	return nil, nil, "Views " + reason + " are not automatically updatable."
}

// through shows a row of the table as the named relation has it. It also returns
// each view's condition on that row, which may be nil.
func (t *target) through(row []*plan.Column, alias string, access *plan.Access) (r *relation, conds []plan.Expr) {
	var base catalog.Object = t.table
	values := asExprs(row)
	for i, l := range t.views {
		t.views[i].positions = positionsIn(row, values)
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
	t.positions = positionsIn(row, values)
	return tableRelation(t.named, alias, values, access), conds
}

// targetRow is through for a row that has the target's own name.
func (t *target) targetRow(row []*plan.Column) (*relation, []plan.Expr) {
	r, conds := t.through(row, t.alias, t.access)
	t.pin.relation(t.scope, t.rangeVar, t.rangeVar.Alias, r)
	return r, conds
}

func positionsIn(row []*plan.Column, values []plan.Expr) []int {
	positions := make([]int, len(values))
	for i, e := range values {
		positions[i] = slices.IndexFunc(row, func(c *plan.Column) bool { return isColumn(e, c.ID) })
	}
	return positions
}

// written returns the plan's target, and the relation that RETURNING sees.
func (t *target) written() (plan.Target, *relation) {
	row := t.newRow(t.table.Columns, t.alias)
	r, conds := t.targetRow(row)
	p := plan.Target{Table: t.table, Alias: t.alias, Row: plan.IDs(row)}
	for i, l := range t.views {
		cascaded := slices.ContainsFunc(t.views[i:], func(l layer) bool { return l.view.CheckOption == "cascaded" })
		if conds[i] != nil && (cascaded || l.view.CheckOption != "") {
			p.Checks = append(p.Checks, plan.ViewCheck{View: l.view.Name, Cond: conds[i]})
		}
	}
	return p, r
}

// column returns the position among t.columns of the one that item assigns to.
func (t *target) column(item *pg.ResTarget, privilege catalog.Privileges) int {
	name := t.named.Header().Name
	i := catalog.FindColumn(t.columns, item.Name)
	if i < 0 {
		fail(item.Location, pgerrcode.UndefinedColumn, `column "%s" of relation "%s" does not exist`, item.Name, name)
	}
	t.checkWritable(i, privilege)
	return i
}

func (t *target) checkWritable(i int, privilege catalog.Privileges) {
	if t.positions[i] < 0 {
		pgerr.Raise(pgerr.New(pgerrcode.FeatureNotSupported, `cannot %s column "%s" of view "%s"`, t.verb, t.columns[i].Name, t.named.Header().Name).
			WithDetail("View columns that are not columns of their base relation are not updatable."))
	}
	t.useColumn(t.access, i, privilege)
	for _, l := range t.views {
		t.useColumn(l.access, slices.Index(l.positions, t.positions[i]), privilege)
	}
}

// defaultAt returns the value that the table's column gets if none is given, or
// nil for a plain NULL.
func (t *target) defaultAt(position int) plan.Expr {
	c := t.table.Columns[position]
	if c.Dropped || c.Generated != nil {
		return nil
	}
	if i := slices.Index(t.positions, position); i >= 0 {
		c.Default = cmp.Or(t.columns[i].Default, c.Default)
	}
	if c.Identity != "" && c.Default == nil {
		return t.assign(nextValue(catalog.Get[*catalog.Sequence](t.env.Catalog, c.Sequence)), c.Type)
	}
	if d := catalog.Get[*catalog.Domain](t.env.Catalog, c.Type.Domain); d != nil {
		c.Default = cmp.Or(c.Default, d.Default)
	}
	switch {
	case c.Default != nil:
		return t.stored(c.Default, Place{Clause: Default, Target: &c}, nil)
	case c.Type.Domain != 0:
		return t.assign(null(types.Unknown), c.Type)
	}
	return nil
}

// defaultOrNull is defaultAt where nil would mean something else.
func (t *target) defaultOrNull(position int) plan.Expr {
	if e := t.defaultAt(position); e != nil {
		return e
	}
	return null(t.table.Columns[position].Type.Type())
}

// nextValue is an identity column's default. Unlike nextval, it needs no
// privilege on the sequence.
func nextValue(seq *catalog.Sequence) plan.Expr {
	f := &fn.Func{
		Schema: catalog.PgCatalogID, Name: "nextval", Args: fn.Args(types.RegClass), Result: types.Int8, Volatility: catalog.Volatile,
		Eval: func(c fn.Call, _ []types.Value) (types.Value, error) {
			n, err := c.Session.NextValue(seq)
			return types.NewInt(n), err
		},
	}
	arg := constant(types.RegClass, types.NewInt(int64(seq.ID)))
	return &plan.Call{Func: f, Site: &fn.Site{ArgTypes: f.Args, ResultType: f.Result}, Args: []plan.Expr{arg}, Written: 1}
}

// computedColumn returns the error for giving a value to a column that makes its own.
func computedColumn(c *catalog.Column, format string) *pgerr.Error {
	err := pgerr.New(pgerrcode.GeneratedAlways, format, c.Name)
	if c.Generated != nil {
		return err.WithDetail(`Column "%s" is a generated column.`, c.Name)
	}
	return err.WithDetail(`Column "%s" is an identity column defined as GENERATED ALWAYS.`, c.Name)
}

// returning finishes a write. The relations that it may read are visible.
func (s *scope) returning(node plan.Node, list []*pg.Node) *result {
	return &result{node: node, outputs: s.selectList(clause{name: "RETURNING"}, list), noRows: len(list) == 0}
}
