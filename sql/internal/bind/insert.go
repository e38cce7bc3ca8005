package bind

import (
	"slices"
	"strconv"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// insertedValues is the VALUES of an INSERT, where DEFAULT may stand.
var insertedValues = clause{name: "VALUES", sets: true}

// insertion is an INSERT being bound.
type insertion struct {
	*target
	stmt *pg.InsertStmt
	node *plan.Insert
	// listed are the positions among the target's columns that get values.
	listed []int
}

func (s *scope) newInsertion(stmt *pg.InsertStmt) (*insertion, *relation) {
	in := &insertion{target: s.target(stmt.Relation, "insert into", catalog.Insert), stmt: stmt, node: &plan.Insert{}}
	var written *relation
	in.node.Target, written = in.written()
	in.node.Values = make([]plan.Expr, len(in.table.Columns))
	for _, node := range stmt.Cols {
		item := node.GetResTarget()
		i := in.column(item, catalog.Insert)
		if first := slices.Index(in.listed, i); first >= 0 && (in.part(first) == nil || len(item.Indirection) == 0) {
			fail(item.Location, pgerrcode.DuplicateColumn, `column "%s" specified more than once`, item.Name)
		}
		in.listed = append(in.listed, i)
	}
	return in, written
}

func (s *scope) insert(stmt *pg.InsertStmt) *result {
	s.with(stmt.WithClause)
	in, written := s.newInsertion(stmt)
	s.all = append(s.all, written)
	switch source := stmt.SelectStmt.GetSelectStmt(); {
	case source == nil:
		in.node.Input = oneRow()
	case len(source.ValuesLists) > 0 && source.WithClause == nil && len(source.SortClause)+len(source.LockingClause) == 0 &&
		source.LimitCount == nil && source.LimitOffset == nil:
		in.fromValues(source.ValuesLists)
	default:
		in.fromQuery(source)
	}
	in.addDefaults()
	if stmt.OnConflictClause != nil {
		in.node.OnConflict = in.onConflict(stmt.OnConflictClause)
	}
	s.show(written)
	return s.returning(in.node, stmt.ReturningList)
}

// part returns the nth item of the column list if it has subscripts, or nil.
func (in *insertion) part(n int) *pg.ResTarget {
	if item := nodeAt(in.stmt.Cols, n).GetResTarget(); len(item.GetIndirection()) > 0 {
		return item
	}
	return nil
}

// joinParts turns the values that a row has for parts of a column into values of
// the whole column. Each holds the parts before it too, so the last is the one to store.
func (in *insertion) joinParts(row []plan.Expr) {
	for n := range row {
		item := in.part(n)
		if item == nil {
			continue
		}
		var whole plan.Expr = null(in.columns[in.listed[n]].Type.Type())
		for earlier := range n {
			if in.listed[earlier] == in.listed[n] {
				whole = row[earlier]
			}
		}
		row[n] = in.assignPart(whole, item, row[n])
	}
}

// fitWidth matches the column list to rows of n values. nodes locate them.
func (in *insertion) fitWidth(n int, nodes []*pg.Node) {
	if len(in.stmt.Cols) == 0 {
		for i, c := range in.columns {
			if !c.Dropped && len(in.listed) < n {
				in.checkWritable(i, catalog.Insert)
				in.listed = append(in.listed, i)
			}
		}
	}
	if n > len(in.listed) {
		fail(locate(nodeAt(nodes, len(in.listed))), pgerrcode.SyntaxError, "INSERT has more expressions than target columns")
	} else if n < len(in.listed) {
		fail(locate(in.stmt.Cols[n]), pgerrcode.SyntaxError, "INSERT has more target columns than expressions")
	}
}

func nodeAt(nodes []*pg.Node, i int) *pg.Node {
	if i < len(nodes) {
		return nodes[i]
	}
	return nil
}

// value converts what is given for the nth listed column. nil stands for
// DEFAULT, in the argument and in the result.
func (in *insertion) value(n int, e plan.Expr, node *pg.Node) plan.Expr {
	return in.accept(in.positions[in.listed[n]], e, node)
}

// accept is value for the table's column at a position.
func (in *insertion) accept(position int, e plan.Expr, node *pg.Node) plan.Expr {
	if e == nil {
		return nil
	}
	c := &in.table.Columns[position]
	e = in.assignColumn(e, c, "expression", node)
	const refusal = `cannot insert a non-DEFAULT value into column "%s"`
	switch {
	case c.Generated != nil:
		pgerr.Raise(computedColumn(c, refusal))
	case c.Identity != "" && in.stmt.Override == pg.OverridingKind_OVERRIDING_USER_VALUE:
		return nil
	case c.Identity == catalog.IdentityAlways && in.stmt.Override != pg.OverridingKind_OVERRIDING_SYSTEM_VALUE:
		pgerr.Raise(computedColumn(c, refusal).WithHint("Use OVERRIDING SYSTEM VALUE to override."))
	}
	return e
}

func (in *insertion) fromValues(lists []*pg.Node) {
	c := insertedValues
	c.sets = len(lists) == 1
	leave := in.enter(c)
	rows := in.valueRows(lists)
	leave()
	in.fitWidth(len(rows[0]), lists[0].GetList().Items)
	if len(rows) == 1 {
		in.node.Input = in.generate(oneRow(), in.derived)
		in.setValues(rows[0], lists[0].GetList().Items)
		return
	}
	input := &plan.Values{Rows: rows}
	defaults := make([]plan.Expr, len(in.listed))
	for i, row := range rows {
		in.joinParts(row)
		for n, e := range row {
			row[n] = in.value(n, e, nodeAt(lists[i].GetList().Items, n))
			if row[n] == nil {
				if defaults[n] == nil {
					position := in.positions[in.listed[n]]
					defaults[n] = in.orNull(in.defaultAt(position), position)
				}
				row[n] = defaults[n]
			}
		}
	}
	for n, i := range in.listed {
		c := in.newColumn(nil, "*VALUES*", "column"+strconv.Itoa(n+1), rows[0][n].Type(), types.NoTypmod)
		input.Columns, in.node.Values[in.positions[i]] = append(input.Columns, c.ID), c
	}
	in.node.Input = input
}

func (in *insertion) fromQuery(query *pg.SelectStmt) {
	inner := in.newScope(in.scope)
	r := inner.selectStatement(query)
	inner.computeVolatile(r) // The query runs before the defaults, which may share a sequence with it.
	in.fitWidth(len(r.outputs), query.TargetList)
	row := make([]plan.Expr, len(r.outputs))
	for n, o := range r.outputs {
		row[n] = o.expr
	}
	in.node.Input = r.node
	in.setValues(row, query.TargetList)
}

func (in *insertion) setValues(row []plan.Expr, nodes []*pg.Node) {
	in.joinParts(row)
	for n, e := range row {
		in.node.Values[in.positions[in.listed[n]]] = in.value(n, e, nodeAt(nodes, n))
	}
}

func (in *insertion) addDefaults() {
	in.checkViewColumns()
	for position, e := range in.node.Values {
		if e == nil {
			in.node.Values[position] = in.defaultAt(position)
		}
	}
}
