package rehearse

import (
	"cmp"
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/migrate/bodies"
	"github.com/dsql-local/dsql-local/internal/migrate/growth"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// checkBounded returns the warning for a write whose size depends on production's
// rows, or nil. It goes by the statement and the unique keys, since the baseline
// may hold few rows.
func (r *rehearsal) checkBounded(s *step) *Finding {
	if s.Implied || s.depth > 0 || s.isBackfill {
		return nil
	}
	if table := r.growsWith(s); table != "" {
		return unboundedWrite(table, r.batchHint(s))
	}
	return r.checkCodeBounded(s)
}

func unboundedWrite(table, hint string) *Finding {
	return &Finding{
		Code: UnboundedWrite, Hint: hint,
		Message: fmt.Sprintf("the rows that this statement writes grow with those of %s, and above %d it fails", table, maxRows),
	}
}

// growsWith returns the existing table with which the rows that a statement writes grow, or "".
func (r *rehearsal) growsWith(s *step) string {
	if s.CopyIn || !s.writes() || s.is("INSERT") && !s.mayHold("select", "table", "with") && !r.callsSetFunction(s) {
		return ""
	}
	return cmp.Or(growth.OfWrites(s.tree(), productionSchema{r, s}), r.cascadesTo(s))
}

// callsSetFunction reports, without parsing a statement, whether it may call a function of the user's that returns a set.
func (r *rehearsal) callsSetFunction(s *step) bool {
	return slices.ContainsFunc(namesCalledIn(s.Text), func(name string) bool {
		return slices.ContainsFunc(inAnySchema[*catalog.Function](r.schema.catalog, name), func(f *catalog.Function) bool { return f.ReturnsSet })
	})
}

// cascadesTo returns an existing table of which foreign keys make a statement write any number of rows, or "".
func (r *rehearsal) cascadesTo(s *step) string {
	for _, write := range parse.Writes(s.tree()) {
		table := r.table(s, parse.WrittenTable(write))
		if table == nil {
			continue
		}
		for referrer := range growth.Referrers(r.schema.catalog, table, write) {
			if referrer.Grows && r.mayHaveRows(referrer.Child.ID) {
				return r.name(referrer.Child)
			}
		}
	}
	return ""
}

// checkCodeBounded is checkBounded for the writes of a DO block, and of the routines
// that a statement calls. A loop that commits is taken to make batches of its own.
func (r *rehearsal) checkCodeBounded(s *step) *Finding {
	const inBatches = "write at most 3,000 rows in each turn of a loop that ends in COMMIT."
	if table := r.writesForEachRow(s); table != "" {
		return unboundedWrite(table, "It calls a routine that writes, once for each row. In a DO block, "+inBatches)
	}
	for _, code := range r.codeRunBy(s) {
		values := variableValues{}
		for _, statement := range code.statements {
			inner := values.putInto(s.inner(statement.Text))
			values.follow(statement)
			if statement.IsBatch() {
				r.noteCopy(inner)
				continue
			}
			if table := cmp.Or(r.growsWith(inner), r.writesForEachRow(inner)); table != "" {
				return unboundedWrite(table, fmt.Sprintf("Take the write out of %s, to get a cure for it. Or %s", code.title, inBatches))
			}
			if table := r.repeatsWith(inner, statement.Loops, code, values); table != "" {
				return unboundedWrite(table, fmt.Sprintf("All turns of the loop in %s are one transaction. Instead, %s", code.title, inBatches))
			}
		}
		if slices.ContainsFunc(code.statements, bodies.Statement.IsBatch) {
			return nil // the routines that it calls may be its batches
		}
	}
	return nil
}

// noteCopy takes a statement that is repeated in batches. If it inserts the rows of an
// existing table, its own table is as large from then on.
func (r *rehearsal) noteCopy(batch *step) {
	for _, insert := range parse.Find[*pg.InsertStmt](batch.tree()) {
		source := insert.SelectStmt.GetSelectStmt()
		isOneRow := source == nil || source.ValuesLists != nil || growth.GivesOneRow(source)
		if table := r.table(batch, insert.Relation); table != nil && !isOneRow && r.readsRows(batch, batch.tree()) {
			r.deploy.copies = append(r.deploy.copies, table.ID)
		}
	}
}

// readsRows reports whether a part of a step names a table that has production's rows, or a view.
func (r *rehearsal) readsRows(s *step, tree *pg.Node) bool {
	return slices.ContainsFunc(parse.Find[*pg.RangeVar](tree), func(name *pg.RangeVar) bool { return productionSchema{r, s}.Relation(name) != nil })
}

// callsWriter reports whether a statement calls a routine that writes, and none that commits.
func (r *rehearsal) callsWriter(s *step) (writes bool) {
	for _, code := range r.codeRunBy(s) {
		if slices.Contains(namesIn(code.body), "commit") {
			return false
		}
		writes = writes || slices.ContainsFunc(code.statements, func(inner bodies.Statement) bool { return s.inner(inner.Text).writes() })
	}
	return writes
}

// writesForEachRow returns the existing table for whose rows a query calls a routine that writes, or "".
func (r *rehearsal) writesForEachRow(s *step) string {
	if !s.is("SELECT") || !r.callsWriter(s) {
		return ""
	}
	return growth.OfQuery(s.tree(), productionSchema{r, s})
}

// repeatsWith returns the existing table with which the turns of the loops around a write grow, or "".
func (r *rehearsal) repeatsWith(s *step, loops []*bodies.Loop, in code, values variableValues) string {
	if len(loops) == 0 || !s.writes() && !r.callsWriter(s) {
		return ""
	}
	for _, l := range loops {
		table := ""
		switch {
		case l.Commits:
		case l.IsOpen:
			table = r.tableThatEndsLoop(s, in)
		default:
			table = growth.OfQuery(values.putInto(s.inner(l.Query)).tree(), productionSchema{r, s})
		}
		if table != "" {
			return table
		}
	}
	return ""
}

// tableThatEndsLoop returns an existing table on which the end of a loop around a write may depend:
// one that the code queries, or the write's own if the code asks whether it has found rows.
func (r *rehearsal) tableThatEndsLoop(write *step, in code) string {
	var readers []*pg.Node
	for _, statement := range in.statements {
		if inner := write.inner(statement.Text); inner.is("SELECT") {
			readers = append(readers, inner.tree())
		}
	}
	if names := namesIn(in.body); slices.Contains(names, "found") || slices.Contains(names, "row_count") {
		readers = append(readers, write.tree())
	}
	for _, name := range findAll[*pg.RangeVar](readers) {
		if relation := (productionSchema{r, write}).Relation(name); relation != nil {
			return r.name(relation)
		}
	}
	return ""
}

// productionSchema is the growth.Schema of a step, without the tables that this deploy has made.
type productionSchema struct {
	r *rehearsal
	s *step
}

func (p productionSchema) Relation(name *pg.RangeVar) catalog.Object {
	relation := p.r.relation(p.s, name)
	if view, isView := relation.(*catalog.View); isView && view.ID >= catalog.FirstUserID {
		return view
	}
	if relation == nil || !p.r.mayHaveRows(relation.Header().ID) {
		return nil
	}
	return relation
}

func (p productionSchema) Functions(call *pg.FuncCall) []*catalog.Function {
	return p.r.probe.under(p.s.searchPath).functionsFor(call)
}

func (p productionSchema) Within(f *catalog.Function) growth.Schema {
	return productionSchema{p.r, p.s.within(f)}
}

func (p productionSchema) Indexes(table *catalog.Table) []*catalog.Index {
	return p.r.schema.catalog.Indexes(table.ID)
}
