package bind

import (
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/types"
)

// The SEARCH and CYCLE clauses of a recursive CTE add columns to both of its
// branches, after those that the user wrote.

// addTracking adds those columns to a branch. previous has their values in the
// row that the recursive branch read, and is nil for the other branch.
func (c *cte) addTracking(r *result, previous []plan.Expr) {
	s, search, cycle := c.level, c.def.SearchClause, c.def.CycleClause
	if search == nil && cycle == nil {
		return
	}
	written := s.materialize(r)
	add := func(name string, e plan.Expr) { r.outputs = append(r.outputs, output{name: name, expr: e}) }
	if search != nil {
		keys := c.trackedColumns("search", search.SearchColList, written, search.Location)
		var before plan.Expr
		if previous != nil {
			before, previous = previous[0], previous[1:]
		}
		if search.SearchBreadthFirst {
			add(search.SearchSeqColumn, makeRow(slices.Insert(keys, 0, s.nextDepth(before))))
		} else {
			add(search.SearchSeqColumn, s.extendPath(before, makeRow(keys)))
		}
	}
	if cycle == nil {
		return
	}
	row := makeRow(c.trackedColumns("cycle", cycle.CycleColList, written, cycle.Location))
	marks := s.exprs([]*pg.Node{cycle.CycleMarkValue, cycle.CycleMarkDefault})
	t := s.unify("CYCLE", marks, nil)
	needEquality(t, -1)
	if previous == nil {
		add(cycle.CycleMarkColumn, marks[1])
		add(cycle.CyclePathColumn, s.extendPath(nil, row))
		return
	}
	r.node = filtered(r.node, s.operator("<>", previous[0], marks[0], cycle.Location))
	seen := s.arrayOperator("=", plan.AnyOf, row, previous[1], cycle.Location)
	add(cycle.CycleMarkColumn, &plan.Form{Kind: plan.Case, T: t, Args: []plan.Expr{seen, marks[0], marks[1]}})
	add(cycle.CyclePathColumn, s.extendPath(previous[1], row))
}

func (c *cte) trackedColumns(keyword string, names []*pg.Node, written []*plan.Column, location int32) (keys []plan.Expr) {
	list := parse.Strings(names)
	for at, name := range list {
		if slices.Contains(list[:at], name) {
			fail(location, pgerrcode.DuplicateColumn, `%s column "%s" specified more than once`, keyword, name)
		}
		i := slices.IndexFunc(c.fields[:c.written], func(f types.Field) bool { return f.Name == name })
		if i < 0 || i >= len(written) {
			fail(location, pgerrcode.SyntaxError, `%s column "%s" not in WITH query column list`, keyword, name)
		}
		keys = append(keys, c.level.implicitly(written[i], c.fields[i].Type))
	}
	return keys
}

func (b *binder) nextDepth(order plan.Expr) plan.Expr {
	if order == nil {
		return constant(types.Int8, types.NewInt(0))
	}
	return b.operator("+", fieldAt(order, 0), constant(types.Int8, types.NewInt(1)), -1)
}

func (b *binder) extendPath(path, row plan.Expr) plan.Expr {
	if path == nil {
		return &plan.Form{Kind: plan.MakeArray, T: row.Type().ArrayOf(), Args: []plan.Expr{row}}
	}
	return b.builtin("array_append", path, row)
}

// checkTrackingNames refuses an added column whose name is taken.
func (c *cte) checkTrackingNames() {
	type added struct {
		role, name string
		location   int32
	}
	var columns []added
	if search := c.def.SearchClause; search != nil {
		columns = append(columns, added{"search sequence", search.SearchSeqColumn, search.Location})
	}
	if cycle := c.def.CycleClause; cycle != nil {
		columns = append(columns, added{"cycle mark", cycle.CycleMarkColumn, cycle.Location}, added{"cycle path", cycle.CyclePathColumn, cycle.Location})
	}
	for i, column := range columns {
		if slices.ContainsFunc(c.fields, func(f types.Field) bool { return f.Name == column.name }) {
			fail(column.location, pgerrcode.SyntaxError, `%s column name "%s" already used in WITH query column list`, column.role, column.name)
		}
		for _, earlier := range columns[:i] {
			if earlier.name == column.name {
				fail(earlier.location, pgerrcode.SyntaxError, "%s column name and %s column name are the same", earlier.role, column.role)
			}
		}
	}
}

// checkTrackedUnion refuses a UNION, bound at level, to whose branches no columns can be added.
func (c *cte) checkTrackedUnion(stmt *pg.SelectStmt, level *scope) {
	const prefix = "with a SEARCH or CYCLE clause, "
	reader := c.readers[0]
	switch {
	case stmt.Larg.Larg != nil:
		fail(-1, pgerrcode.FeatureNotSupported, prefix+"the left side of the UNION must be a SELECT")
	case stmt.Rarg.Larg != nil:
		fail(-1, pgerrcode.SyntaxError, prefix+"the right side of the UNION must be a SELECT")
	case reader.parent != level:
		fail(-1, pgerrcode.FeatureNotSupported,
			prefix+`the recursive reference to WITH query "%s" must be at the top level of its right-hand SELECT`, c.def.Ctename)
	}
	if len(stmt.Rarg.GroupClause) > 0 || stmt.Rarg.HavingClause != nil {
		missing(c.def.Location, "SEARCH or CYCLE over a recursive term that groups its rows")
	}
}
