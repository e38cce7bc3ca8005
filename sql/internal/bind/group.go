package bind

import (
	"cmp"
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// grouper builds a level's Aggregate, and rewrites what is computed above it.
type grouper struct {
	*scope
	node    *plan.Aggregate
	outputs []output
	// columns pair up with the node's keys.
	columns []*plan.Column
	// hasSets says that GROUP BY has grouping sets. Two outputs are then two keys
	// even if they are written alike, and named has the key of each that is one.
	hasSets bool
	named   map[plan.Expr]int
}

// groupBy binds GROUP BY, whose items may name outputs.
func (s *scope) groupBy(stmt *pg.SelectStmt, input plan.Node, outputs []output) *grouper {
	g := &grouper{scope: s, node: &plan.Aggregate{Input: input}, outputs: outputs, named: map[plan.Expr]int{}}
	g.hasSets = slices.ContainsFunc(stmt.GroupClause, func(item *pg.Node) bool { return item.GetGroupingSet() != nil })
	sets := [][]int{nil}
	for _, item := range stmt.GroupClause {
		var product [][]int
		for _, right := range g.sets(item) {
			for _, left := range sets {
				g.weigh((len(left) + len(right)) / 4)
				product = append(product, slices.Compact(slices.Sorted(slices.Values(slices.Concat(left, right)))))
			}
			checkSets(len(product), item)
		}
		sets = product
	}
	if stmt.GroupDistinct {
		slices.SortFunc(sets, slices.Compare)
		sets = slices.CompactFunc(sets, slices.Equal)
	}
	if len(sets) > 1 {
		g.node.Sets = sets
	}
	g.node.Calls = s.aggregates
	for _, call := range s.groupings {
		bound := plan.Grouping{Column: call.column.ID}
		for _, arg := range call.args {
			key := plan.Index(g.node.Keys, arg)
			if key < 0 {
				fail(call.location, pgerrcode.GroupingError, "arguments to GROUPING must be grouping expressions of the associated query level")
			}
			bound.Keys = append(bound.Keys, key)
		}
		g.node.Groupings = append(g.node.Groupings, bound)
	}
	return g
}

func checkSets(count int, item *pg.Node) {
	if count > maxGroupingSets {
		fail(locate(item), pgerrcode.StatementTooComplex, "too many grouping sets present (maximum %d)", maxGroupingSets)
	}
}

// sets returns the grouping sets that one item stands for.
func (g *grouper) sets(item *pg.Node) (sets [][]int) {
	set := item.GetGroupingSet()
	if set == nil {
		return [][]int{g.keys(item)}
	}
	if set.Kind == pg.GroupingSetKind_GROUPING_SET_SETS {
		for _, inner := range set.Content {
			sets = append(sets, g.sets(inner)...)
			checkSets(len(sets), item)
		}
		return sets
	}
	if set.Kind == pg.GroupingSetKind_GROUPING_SET_CUBE && len(set.Content) > maxCubeElements {
		fail(set.Location, pgerrcode.TooManyColumns, "CUBE is limited to %d elements", maxCubeElements)
	}
	sets = [][]int{nil}
	for _, element := range set.Content {
		// ROLLUP extends its longest set, and CUBE every one.
		keys, extended := g.keys(element), sets
		if set.Kind == pg.GroupingSetKind_GROUPING_SET_ROLLUP {
			extended = sets[len(sets)-1:]
		}
		for _, base := range extended {
			g.weigh((len(base) + len(keys)) / 4)
			sets = append(sets, slices.Concat(base, keys))
		}
		checkSets(len(sets), item)
	}
	slices.Reverse(sets)
	return sets
}

// keys binds an expression, or a list of them in brackets.
func (g *grouper) keys(item *pg.Node) (keys []int) {
	if row := item.GetRowExpr(); row != nil && row.RowFormat == pg.CoercionForm_COERCE_IMPLICIT_CAST {
		for _, inner := range row.Args {
			keys = append(keys, g.keys(inner)...)
		}
		return keys
	}
	e := g.sortItem(clause{name: "GROUP BY", sets: true}, item, g.outputs)
	needEquality(e.Type(), locate(item))
	switch reads := plan.Reads(e); {
	case reads.Meets(g.windows.columns):
		fail(locateRead(g.windows.columns, e), pgerrcode.WindowingError, "window functions are not allowed in GROUP BY")
	case slices.ContainsFunc(g.aggregates, func(c *plan.AggregateCall) bool { return reads.Has(c.Column) }):
		fail(locateRead(g.derived, e), pgerrcode.GroupingError, "aggregate functions are not allowed in GROUP BY")
	case reads.Meets(g.derived):
		g.node.Input = g.generate(g.node.Input, reads)
	}
	return []int{g.outputKey(e)}
}

// outputKey returns the key of the output that e is, or else of the first that
// is written like it.
func (g *grouper) outputKey(e plan.Expr) int {
	at := slices.IndexFunc(g.outputs, func(o output) bool { return o.expr == e })
	if at < 0 {
		at = slices.IndexFunc(g.outputs, func(o output) bool { return plan.Same(o.expr, e) })
	}
	if at < 0 || !g.hasSets {
		return g.addKey(e)
	}
	e = g.outputs[at].expr
	if _, known := g.named[e]; !known {
		g.named[e] = g.newKey(e)
	}
	return g.named[e]
}

func (g *grouper) addKey(e plan.Expr) int {
	if i := plan.Index(g.node.Keys, e); i >= 0 {
		return i
	}
	return g.newKey(e)
}

func (g *grouper) newKey(e plan.Expr) int {
	checkOutputs(len(g.columns) + 1)
	c, plain := e.(*plan.Column)
	if !plain || g.owners[c.ID] != g.scope || slices.Contains(g.node.KeyColumns, c.ID) {
		c = g.derive(unnamed, e.Type())
		c.Typmod, g.stmt.Columns[c.ID].Domain = plan.TypmodOf(e), g.domainOf(e)
	}
	g.node.Keys, g.node.KeyColumns, g.columns = append(g.node.Keys, e), append(g.node.KeyColumns, c.ID), append(g.columns, c)
	return len(g.columns) - 1
}

// above rewrites an expression to read the groups, and refuses what else it
// reads of this level.
func (g *grouper) above(e plan.Expr) plan.Expr {
	e = plan.Replace(e, func(part plan.Expr) plan.Expr {
		pgerr.Check(g.env.Interrupted())
		if _, isConst := part.(*plan.Const); isConst && part != e {
			return part
		}
		if i, ok := g.named[part]; ok {
			return g.columns[i]
		}
		if i := plan.Index(g.node.Keys, part); i >= 0 {
			return g.columns[i]
		}
		return nil
	})
	for _, id := range plan.Reads(e).Minus(g.derived).List() {
		if g.owners[id] == g.scope && !slices.Contains(g.node.KeyColumns, id) && !g.addDependent(id) {
			g.ungrouped(e, id)
		}
	}
	return e
}

// addDependent groups by a column too, if its table's primary key is in every set.
func (g *grouper) addDependent(id plan.ColumnID) bool {
	for _, r := range g.all {
		table, isTable := r.object.(*catalog.Table)
		if !isTable || len(table.PrimaryKey) == 0 {
			continue
		}
		var wanted plan.Expr
		if isColumn(r.present, id) {
			wanted = r.present
		}
		keyed := 0
		for _, c := range r.columns {
			if isColumn(c.expr, id) {
				wanted = c.expr
			}
			if key := plan.Index(g.node.Keys, c.expr); key >= 0 && slices.Contains(table.PrimaryKey, c.position) &&
				!slices.ContainsFunc(g.node.Sets, func(set []int) bool { return !slices.Contains(set, key) }) {
				keyed++
			}
		}
		if wanted != nil && keyed == len(table.PrimaryKey) {
			key := g.addKey(wanted)
			for i := range g.node.Sets {
				g.node.Sets[i] = append(g.node.Sets[i], key)
			}
			return true
		}
	}
	return false
}

func isColumn(e plan.Expr, id plan.ColumnID) bool {
	c, ok := e.(*plan.Column)
	return ok && c.ID == id
}

func (g *grouper) ungrouped(e plan.Expr, id plan.ColumnID) {
	name := g.stmt.Columns[id].Qualifier + ".*"
	for _, r := range slices.Backward(g.all) {
		for _, c := range r.columns {
			if isColumn(c.expr, id) {
				name = cmp.Or(r.name, "unnamed_subquery") + "." + c.name
			}
		}
	}
	if plan.Contains(e, func(part plan.Expr) bool { return isColumn(part, id) }) {
		fail(locateRead(plan.SetOf(id), e), pgerrcode.GroupingError,
			`column "%s" must appear in the GROUP BY clause or be used in an aggregate function`, name)
	}
	fail(locateRead(plan.SetOf(id), e), pgerrcode.GroupingError, `subquery uses ungrouped column "%s" from outer query`, name)
}

// locateRead returns where exprs or their subqueries first read one of columns, or -1.
func locateRead(columns plan.ColumnSet, exprs ...plan.Expr) int32 {
	location := int32(-1)
	var inNode func(plan.Node)
	inExpr := func(e plan.Expr) {
		plan.Contains(e, func(part plan.Expr) bool {
			if c, ok := part.(*plan.Column); ok && columns.Has(c.ID) && location < 0 {
				location = c.Location
			} else if sub, ok := part.(*plan.Subquery); ok {
				inNode(sub.Plan)
			}
			return location >= 0
		})
	}
	inNode = func(n plan.Node) {
		plan.EachExpr(n, inExpr)
		for _, input := range plan.Inputs(n) {
			inNode(input)
		}
	}
	for _, e := range exprs {
		inExpr(e)
	}
	return location
}
