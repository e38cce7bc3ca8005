package bind

import (
	"cmp"
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/internal/resolve"
	"github.com/dsql-local/dsql-local/sql/pgerr"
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
			o = t.addLayer(v, privilege)
		case *catalog.Sequence:
			fail(-1, pgerrcode.WrongObjectType, `cannot change sequence "%s"`, v.Name)
		case *catalog.Index:
			pgerr.Raise(resolve.UnsupportedFor(v, `cannot open relation "%s"`))
		default:
			fail(-1, pgerrcode.InsufficientPrivilege, "permission denied for table %s", o.Header().Name)
		}
	}
	t.findPositions()
	return t
}

// targetRow is through for a row that has the target's own name.
func (t *target) targetRow(row []*plan.Column) (*relation, []plan.Expr) {
	r, conds := t.through(row, t.alias, t.access)
	t.pin.relation(t.scope, t.rangeVar, t.rangeVar.Alias, r)
	return r, conds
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
	i, err := resolve.Column(t.named, item.Name)
	pgerr.Check(pgerr.Locate(err, item.Location))
	t.checkWritable(i, privilege)
	return i
}

// checkWritable refuses a column that a view computes, and records the privilege
// that each relation needs on it.
func (t *target) checkWritable(i int, privilege catalog.Privileges) {
	t.useColumn(t.access, i, privilege)
	for _, l := range slices.Backward(t.views) {
		i = t.source(l, i)
		t.useColumn(l.access, i, privilege)
	}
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
