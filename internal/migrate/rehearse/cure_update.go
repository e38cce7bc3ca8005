package rehearse

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/migrate/backfill"
	"github.com/dsql-local/dsql-local/internal/migrate/growth"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// assignment is a column of an UPDATE with its new value, as a tree and as backfill takes it.
type assignment struct {
	column catalog.Column
	value  *pg.Node
	sql    string
}

// updateRows needs a condition that is false for a row that is done. The best compares
// the row with its new values. That takes values which stay the same once they are written.
func (c *cure) updateRows(u *pg.UpdateStmt) {
	assignments := c.assignmentsOf(u)
	if assignments == nil {
		return
	}
	var sets []string
	var values []*pg.Node
	for _, a := range assignments {
		sets, values = append(sets, parse.QuoteIdent(a.column.Name)+" = "+a.sql), append(values, a.value)
	}
	assigned, selection := assignedColumns(u.TargetList), append(slices.Clone(u.FromClause), u.WhereClause)
	if sources := slices.Concat(values, u.FromClause); c.reads(c.table.ID, sources...) && mentions(assigned, sources...) {
		c.advise("Its new values come from other rows that it changes too, which batches cannot imitate. " +
			"Compute them into a new column with dsql-local backfill, and then copy that column.")
		return
	}
	if c.movesRows(assigned) {
		c.advise("A batch cannot change a primary key, so copy the rows to a new table " +
			"with dsql-local backfill --copy-to, and then remove the old ones with --delete.")
		return
	}
	o := backfill.Options{Set: list(sets), Where: condition(u.FromClause, u.WhereClause), Cascade: c.passesOn(assigned)}
	switch empty := c.emptyColumn(assignments, assigned); {
	case c.r.volatility(selection...) == catalog.Volatile || c.reads(c.table.ID, selection...) && mentions(assigned, selection...):
		o.Where = c.decideFirst(o.Where)
		o.Set += ", " + o.Where + " = false"
	case c.staysTheSame(assignments, assigned, u):
		undone := lists.Map(assignments, c.differs)
		o.Where = both(o.Where, strings.Join(undone, " OR "))
	case fillsNulls(u.WhereClause, assigned):
	case empty != "":
		o.Where = both(o.Where, empty+" IS NULL")
		c.advise("This takes a row that has any value in %s for done. Here none has one yet; check that the same holds in production.", empty)
	default:
		o.Marker = c.newMarker()
	}
	c.sweep(c.relation, o)
}

// assignmentsOf returns nil for an UPDATE of a form that backfill has no flags for.
func (c *cure) assignmentsOf(u *pg.UpdateStmt) (assignments []assignment) {
	for _, node := range u.TargetList {
		target := node.GetResTarget()
		position := catalog.FindColumn(c.table.Columns, target.Name)
		if u.WithClause != nil || target.Indirection != nil || target.Val.GetMultiAssignRef() != nil || position < 0 {
			return nil
		}
		a := assignment{column: c.table.Columns[position], value: target.Val, sql: deparse(target.Val)}
		if len(u.FromClause) > 0 && a.value.GetSetToDefault() == nil {
			a.sql = "(" + subquery(a.value, u.FromClause, u.WhereClause) + " LIMIT 1)" // of several matches, UPDATE takes any
		}
		assignments = append(assignments, a)
	}
	return assignments
}

// mentions reports whether expressions may read any of some columns.
func mentions(columns []string, nodes ...*pg.Node) bool {
	return slices.ContainsFunc(findAll[*pg.ColumnRef](nodes), func(ref *pg.ColumnRef) bool {
		_, column := parse.ColumnOf(ref)
		return column == "" || slices.Contains(columns, parse.QuoteIdent(column))
	})
}

// withGenerated adds to some columns the generated ones, which change with them.
func (c *cure) withGenerated(assigned []string) []string {
	changed := slices.Clone(assigned)
	for _, column := range c.table.Columns {
		if column.Generated != nil && slices.ContainsFunc(namesIn(column.Generated.SQL), func(name string) bool { return slices.Contains(assigned, parse.QuoteIdent(name)) }) {
			changed = append(changed, parse.QuoteIdent(column.Name))
		}
	}
	return changed
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(name string) bool { return slices.Contains(b, name) })
}

func (c *cure) movesRows(assigned []string) bool {
	return overlap(c.withGenerated(assigned), columnNames(c.table, c.table.PrimaryKey))
}

// passesOn reports whether a foreign key writes other rows when some columns change.
func (c *cure) passesOn(assigned []string) bool {
	return slices.ContainsFunc(growth.KeysReferringTo(c.r.schema.catalog, c.table), func(k growth.Referrer) bool {
		return k.Key.Parent.OnUpdate.WritesRows() && overlap(assigned, columnNames(c.table, k.Key.Parent.Columns))
	})
}

// staysTheSame reports whether an update would give a row the same values a second time.
func (c *cure) staysTheSame(assignments []assignment, assigned []string, u *pg.UpdateStmt) bool {
	changed := c.withGenerated(assigned)
	if u.FromClause != nil && mentions(changed, u.WhereClause) && !fillsNulls(u.WhereClause, assigned) {
		return false // it may join another row next time
	}
	return !slices.ContainsFunc(assignments, func(a assignment) bool {
		return a.value.GetSetToDefault() != nil || c.r.volatility(a.value) != catalog.Immutable ||
			mentions(changed, a.value) && !isIdempotent(a.value, a.column.Name, changed)
	})
}

// isIdempotent recognises the usual ways to tidy a column, which change nothing a
// second time: lower(c), trim(c), coalesce(c, 0) and their like.
func isIdempotent(value *pg.Node, column string, changed []string) bool {
	if coalesce := value.GetCoalesceExpr(); coalesce != nil {
		_, first := parse.ColumnOf(coalesce.Args[0].GetColumnRef())
		return first == column && !mentions(changed, coalesce.Args[1:]...)
	}
	for call := value.GetFuncCall(); len(call.GetArgs()) == 1; call = value.GetFuncCall() {
		if !slices.Contains([]string{"lower", "upper", "btrim", "ltrim", "rtrim", "abs"}, parse.FunctionName(call)) {
			return false
		}
		value = call.Args[0]
	}
	_, innermost := parse.ColumnOf(value.GetColumnRef())
	return innermost == column
}

// emptyColumn returns a column that an update fills for the first time, with values
// such as now() that depend on no column which it sets, or else "".
func (c *cure) emptyColumn(assignments []assignment, assigned []string) string {
	if slices.ContainsFunc(assignments, func(a assignment) bool { return mentions(c.withGenerated(assigned), a.value) }) ||
		!c.r.monitor.hasRow(c.table.ID, "true") {
		return ""
	}
	for _, a := range assignments {
		if name := parse.QuoteIdent(a.column.Name); c.r.volatility(a.value) != catalog.Immutable && !c.r.monitor.hasRow(c.table.ID, name+" IS NOT NULL") {
			return name
		}
	}
	return ""
}

// fillsNulls reports whether an update takes only the rows in which a column that it sets is NULL.
func fillsNulls(where *pg.Node, assigned []string) bool {
	return slices.ContainsFunc(parse.Conjuncts([]*pg.Node{where}), func(condition *pg.Node) bool {
		test := condition.GetNullTest()
		_, column := parse.ColumnOf(test.GetArg().GetColumnRef())
		return test.GetNulltesttype() == pg.NullTestType_IS_NULL && slices.Contains(assigned, parse.QuoteIdent(column))
	})
}

// differs returns the condition that a column does not hold a value as it would
// store it, which for a number or a time may be rounded.
func (c *cure) differs(a assignment) string {
	column, columnType := parse.QuoteIdent(a.column.Name), baseType(a.column)
	if columnType == "json" { // which has no equality
		return column + "::text IS DISTINCT FROM CAST(" + a.sql + " AS json)::text"
	}
	from := parse.NameOf(c.relation).String()
	if c.relation.Alias != nil {
		from += " " + parse.QuoteIdent(c.relation.Alias.Aliasname)
	}
	// With no row to read, each subquery gives a NULL of its type.
	valueType, err := c.r.probe.under(c.s.searchPath).try("SELECT pg_typeof((SELECT " + a.sql + " FROM " + from + " LIMIT 0))::text")
	if err == nil && valueType[0][0] == columnType {
		return column + " IS DISTINCT FROM (" + a.sql + ")"
	}
	return column + " IS DISTINCT FROM CAST(" + a.sql + " AS " + columnType + ")"
}
