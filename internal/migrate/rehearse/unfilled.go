package rehearse

import (
	"fmt"
	"maps"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// A column that is added to a table is NULL in each of its rows until something fills it.
// So some jobs are known to fail in production, though the baseline has no row to show it.

// noteAddedColumns takes the changes that a statement has made to the catalog.
func (r *rehearsal) noteAddedColumns(changes []change) {
	for _, c := range changes {
		before, _ := c.before.(*catalog.Table)
		after, _ := c.after.(*catalog.Table)
		if before == nil || after == nil || !r.mayHaveRows(after.ID) || slices.Contains(r.deploy.emptied, after.ID) {
			continue
		}
		for position := len(before.Columns); position < len(after.Columns); position++ {
			r.deploy.unfilled[tableColumn{after.ID, position}] = true
		}
	}
}

// noteWrittenColumns goes by the words of a statement and of its code, so that it also covers an EXECUTE.
func (r *rehearsal) noteWrittenColumns(s *step) {
	if s.is("DELETE") && s.tree().GetDeleteStmt().GetWhereClause() == nil {
		if table := r.table(s, parse.WrittenTable(s.tree())); table != nil {
			r.deploy.emptied = append(r.deploy.emptied, table.ID)
		}
	}
	if len(r.deploy.unfilled) == 0 || s.Defines() || s.CopyIn {
		return
	}
	words := r.namesRunBy(s)
	updates, deletes := slices.Contains(words, "update"), slices.Contains(words, "delete")
	maps.DeleteFunc(r.deploy.unfilled, func(column tableColumn, _ bool) bool {
		table := catalog.Get[*catalog.Table](r.schema.catalog, column.table)
		return table == nil || updates && slices.Contains(words, table.Columns[column.position].Name) || deletes && slices.Contains(words, table.Name)
	})
}

// checkUnfilled warns of a job that has just begun, if NULL in the new columns is sure to fail it.
func (r *rehearsal) checkUnfilled(j *job, table *catalog.Table) {
	row := writtenRow{table: table, values: map[int]*pg.Node{}}
	for position, column := range table.Columns {
		if r.deploy.unfilled[tableColumn{table.ID, position}] && !column.Dropped {
			row.values[position] = nullConstant
		}
	}
	if len(row.values) == 0 || j.by.depth > 0 || !r.failsOnEachRow(j, row) || r.monitor.hasRow(table.ID, "true") {
		return
	}
	r.add(j.by.place, Finding{
		Code:    Unproven,
		Message: fmt.Sprintf("the %s passes only while the table is empty: nothing has filled its new columns, and a default does not reach old rows", j.title),
		Hint:    `Fill them first, by an UPDATE under the comment "-- dsql-local: backfill". If the table is empty in production, allow this finding.`,
	})
}

func (r *rehearsal) failsOnEachRow(j *job, row writtenRow) bool {
	if x := r.indexOf(j); x != nil {
		isUnknown := func(position int) bool { return row.values[position] == nil }
		return x.Unique && x.NullsNotDistinct && x.Predicate == nil && !slices.ContainsFunc(keyColumns(x), isUnknown)
	}
	k := row.table.ConstraintByID(j.object)
	return k.Check != nil && r.monitor.isSureToBreak(row, *k)
}
