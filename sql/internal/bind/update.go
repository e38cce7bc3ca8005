package bind

import (
	"cmp"
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// matching is the rows that an UPDATE or DELETE finds.
type matching struct {
	input plan.Node
	scan  *plan.Scan
	row   []*plan.Column
}

// match binds the FROM or USING list and the WHERE of a write. The target comes
// first among the relations that it leaves visible.
func (t *target) match(from []*pg.Node, where *pg.Node) matching {
	scan, row := t.scan(t.table, t.alias)
	r, conds := t.targetRow(row)
	t.all = append(t.all, r)
	t.show(outOfReach([]*relation{r}, func(err *pgerr.Error, r *relation) *pgerr.Error { return err.WithHint("%s", unreachable(r)) })...)
	input := t.from(t.visibleRows(scan, conds), from)
	t.visible[0] = r
	if c := where.GetCurrentOfExpr(); c != nil {
		fail(-1, pgerrcode.InvalidCursorName, `cursor "%s" does not exist`, c.CursorName)
	}
	return matching{filtered(input, t.condition(whereClause, "WHERE", where)), scan, row}
}

func (s *scope) update(stmt *pg.UpdateStmt) *result {
	s.with(stmt.WithClause)
	t := s.target(stmt.Relation, "update", catalog.Update)
	m := t.match(stmt.FromClause, stmt.WhereClause)
	node := &plan.Update{Input: m.input, Key: m.scan.Key, Old: m.scan.Columns, Assignments: t.assignments(stmt.TargetList, m.row)}
	node.Target, s.visible[0] = t.written()
	return s.returning(node, stmt.ReturningList)
}

func (s *scope) delete(stmt *pg.DeleteStmt) *result {
	s.with(stmt.WithClause)
	t := s.target(stmt.Relation, "delete from", catalog.Delete)
	m := t.match(stmt.UsingClause, stmt.WhereClause)
	node := &plan.Delete{Target: plan.Target{Table: t.table, Alias: t.alias, Row: m.scan.Columns}, Input: m.input, Key: m.scan.Key}
	return s.returning(node, stmt.ReturningList)
}

// assignments binds a SET list, by the position of the table's columns.
func (t *target) assignments(items []*pg.Node, old []*plan.Column) (a plan.Assignments) {
	defer t.enter(clause{name: "UPDATE"})()
	set := make([]plan.Expr, len(old))
	// partial marks the columns of which only parts have been assigned.
	partial := make([]bool, len(old))
	values := t.assignedValues(items, &a)
	for i, node := range items {
		item, value := node.GetResTarget(), values[i]
		named := t.column(item, catalog.Update)
		position := t.positions[named]
		c := &t.table.Columns[position]
		if set[position] != nil && (!partial[position] || len(item.Indirection) == 0) {
			fail(-1, pgerrcode.SyntaxError, `multiple assignments to same column "%s"`, c.Name)
		}
		partial[position] = len(item.Indirection) > 0
		if partial[position] {
			value = t.assignPart(cmp.Or[plan.Expr](set[position], old[position]), item, value)
		}
		if value == nil {
			value = t.updateDefault(named)
		}
		switch {
		case value == nil:
			set[position] = t.orNull(t.tableDefault(position), position)
		case c.Generated != nil || c.Identity == catalog.IdentityAlways:
			pgerr.Raise(computedColumn(c, `column "%s" can only be updated to DEFAULT`))
		default:
			set[position] = t.assignColumn(value, c, "expression", item.Val)
		}
	}
	a.Set = set
	return a
}

// assignedValues binds the right sides of a SET list. All are bound before any
// is cast, so that a parameter which is assigned to two types is an error.
func (s *scope) assignedValues(items []*pg.Node, a *plan.Assignments) (values []plan.Expr) {
	for _, node := range items {
		value := node.GetResTarget().Val
		if multi := value.GetMultiAssignRef(); multi == nil {
			values = append(values, s.valueOrDefault(value))
		} else if multi.Colno == 1 {
			values = append(values, s.assignedRow(multi, a)...)
		}
	}
	return values
}

// valueOrDefault returns nil for DEFAULT.
func (s *scope) valueOrDefault(node *pg.Node) plan.Expr {
	if node.GetSetToDefault() != nil {
		return nil
	}
	return s.expr(node)
}

// assignedRow binds the right side of SET (a, b) = ..., and adds it to a if it is a subquery.
func (s *scope) assignedRow(multi *pg.MultiAssignRef, a *plan.Assignments) (values []plan.Expr) {
	checkWidth := func(have, want int, location int32) {
		if have != want {
			fail(location, pgerrcode.SyntaxError, "number of columns does not match number of values")
		}
	}
	if link := multi.Source.GetSubLink(); link.GetSubLinkType() == pg.SubLinkType_EXPR_SUBLINK {
		sub := s.rowSubquery(link)
		checkWidth(len(sub.Columns), int(multi.Ncolumns), link.Location)
		record := s.newColumn(nil, "", "row", sub.T, types.NoTypmod)
		a.Subqueries, a.Records = append(a.Subqueries, sub), append(a.Records, record.ID)
		return rowFields(record, len(sub.Columns))
	}
	row := multi.Source.GetRowExpr()
	if row == nil {
		fail(locate(multi.Source), pgerrcode.FeatureNotSupported, "source for a multiple-column UPDATE item must be a sub-SELECT or ROW() expression")
	}
	for _, node := range row.Args {
		if node.GetSetToDefault() != nil {
			values = append(values, nil)
		} else {
			values = append(values, s.rowItems(&pg.RowExpr{Args: []*pg.Node{node}})...)
		}
	}
	checkWidth(len(values), int(multi.Ncolumns), row.Location)
	return values
}

// assignPart binds SET column[subscripts] = value. Only jsonb columns have parts.
func (s *scope) assignPart(whole plan.Expr, item *pg.ResTarget, value plan.Expr) plan.Expr {
	var subscripts []*pg.A_Indices
	for _, step := range item.Indirection {
		if step.GetAIndices() == nil {
			fail(item.Location, pgerrcode.DatatypeMismatch, `cannot assign to field "%s" of column "%s" because its type %s is not a composite type`,
				step.GetString_().GetSval(), item.Name, whole.Type())
		}
		subscripts = append(subscripts, step.GetAIndices())
	}
	element := s.subscript(whole, subscripts, item.Location)
	if value == nil {
		fail(max(locate(item.Val), item.Location), pgerrcode.FeatureNotSupported, "cannot set an array element to DEFAULT")
	}
	cast := s.cast(value, types.JSONB, types.NoTypmod, fn.Assignment)
	if cast == nil {
		pgerr.Raise(pgerr.New(pgerrcode.DatatypeMismatch, `subscripted assignment to "%s" requires type jsonb but expression is of type %s`, item.Name, value.Type()).
			WithHint("You will need to rewrite or cast the expression.").At(item.Location))
	}
	args := append(slices.Clip(plan.Children(element)), cast)
	if first, ok := args[1].(*plan.Cast); ok && first.Arg.Type().Category == types.CategoryNumeric {
		// A number as the first subscript makes an array of a NULL.
		empty := s.implicitly(constant(types.Unknown, types.NewString("[]")), types.JSONB)
		args[0] = &plan.Form{Kind: plan.Coalesce, T: types.JSONB, Args: []plan.Expr{whole, empty}}
	}
	return &plan.Form{Kind: plan.SetElement, T: types.JSONB, Args: args}
}
