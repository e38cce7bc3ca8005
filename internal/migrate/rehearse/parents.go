package rehearse

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/migrate/growth"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// A query's constants break a foreign key if the parent has no row with them. A baseline
// may lack rows that production has, so that counts only where the migration brings it
// about: by adding the key, by changing a default, or by removing the row.

// parentKey is a table, and the values that a query's constants ask of its columns, as SQL by position.
type parentKey struct {
	table  catalog.OID
	values map[int]string
}

func (key parentKey) condition(table *catalog.Table) string {
	var tests []string
	for position, value := range key.values {
		tests = append(tests, parse.QuoteIdent(table.Columns[position].Name)+" = "+value)
	}
	return strings.Join(tests, " AND ")
}

// parentRow is what the rehearsal has seen of the row with a parentKey.
type parentRow struct {
	key parentKey
	// exists is the latest answer, and wasFound is set for good once that is true.
	exists, wasFound bool
	// isExcused is set if the baseline has the foreign key and yet lacks the row.
	isExcused bool
	neededBy  map[*query]bool
}

// checkParents returns the error of a foreign key that a row is sure to break, or nil.
func (e *examiner) checkParents(conn *client, write *pg.Node, row writtenRow) *pgconn.PgError {
	for _, k := range row.table.Constraints {
		if k.Parent != nil && !conn.readsTable(write, k.Parent.Table) && e.lacksParent(row, k) {
			return &pgconn.PgError{
				Code: pgerrcode.ForeignKeyViolation,
				Message: fmt.Sprintf(`insert or update on table "%s" violates foreign key constraint "%s": its constants are in no row of "%s"`,
					row.table.Name, k.Name, e.conn.catalog().Object(k.Parent.Table).Header().Name),
			}
		}
	}
	return nil
}

// readsTable reports whether a write queries a table, and so may write nothing while that lacks a row.
func (c *client) readsTable(write *pg.Node, table catalog.OID) bool {
	return slices.ContainsFunc(parse.Find[*pg.RangeVar](write), func(name *pg.RangeVar) bool {
		relation := c.relation(name)
		return name != parse.WrittenTable(write) && relation != nil && relation.Header().ID == table
	})
}

// referredTo returns what is known of the row's parent. It has no values if the row may do without one.
func (row writtenRow) referredTo(k catalog.Constraint) parentKey {
	key := parentKey{k.Parent.Table, map[int]string{}}
	for i, position := range k.Columns {
		column, value := row.table.Columns[position], row.values[position]
		switch {
		case value != nil && !isNull(value):
			key.values[k.Parent.Columns[i]] = "CAST(" + deparse(value) + " AS " + baseType(column) + ")"
		case !column.NotNull && !k.Parent.MatchFull:
			return parentKey{}
		}
	}
	return key
}

func (e *examiner) lacksParent(row writtenRow, k catalog.Constraint) bool {
	r, q, child, key := e.r, e.query, row.table, row.referredTo(k)
	if len(key.values) == 0 {
		return false
	}
	hasWorked := r.deploy.number > 0 && q.plan.err == nil
	seen := r.app.parents[fmt.Sprint(key)]
	if seen == nil {
		isOldKey := catalog.Get[*catalog.Table](r.app.baseline, child.ID).ConstraintByID(k.ID) != nil
		seen = &parentRow{key: key, isExcused: isOldKey && !hasWorked, neededBy: map[*query]bool{}}
		r.app.parents[fmt.Sprint(key)] = seen
	}
	seen.neededBy[q], seen.exists = true, !r.monitor.lacksRow(key)
	seen.wasFound = seen.wasFound || seen.exists
	if seen.exists || seen.isExcused && !seen.wasFound || e.mayInsert(key, !hasWorked) {
		return false
	}
	showsRows := seen.wasFound || !r.mayHaveRows(key.table) || r.monitor.hasRow(key.table, "true") || r.monitor.hasRow(child.ID, "true")
	if !showsRows {
		r.note(q.place, "foreign key %s has no rows to check this query's constants on; load production's with --baseline", parse.QuoteIdent(k.Name))
	}
	return showsRows
}

// lacksRow is false too if the question fails, as after a column has been dropped.
func (c *client) lacksRow(key parentKey) bool {
	table := catalog.Get[*catalog.Table](c.catalog(), key.table)
	if table == nil {
		return false
	}
	rows, err := c.try("SELECT FROM " + qualifiedName(c.catalog(), table) + " WHERE " + key.condition(table) + " LIMIT 1")
	return err == nil && len(rows) == 0
}

// mayInsert reports whether one of the application's queries or routines writes a row with the constants of a key.
// New code may do so through parameters too, since no row has shown yet what it does without.
func (e *examiner) mayInsert(key parentKey, isNewCode bool) bool {
	for _, write := range e.writesNaming(e.conn.catalog().Object(key.table).Header().Name) {
		for _, row := range e.r.knownRows(e.conn.relation(parse.WrittenTable(write)), write) {
			if row.table.ID != key.table || write.GetInsertStmt() == nil {
				continue
			}
			known := row.evaluable(key.condition(row.table))
			if known == nil && isNewCode || known != nil && e.r.monitor.isTrue(deparse(known)) {
				return true
			}
		}
	}
	return false
}

// writesNaming returns the writes of the routines and the working queries that hold a name.
func (e *examiner) writesNaming(name string) (writes []*pg.Node) {
	for _, q := range e.r.app.byName[name] {
		if q == e.query || e.conn.planOf(q).err == nil {
			writes = append(writes, q.writeStatements...)
		}
	}
	for _, id := range e.r.app.callers[name] {
		f := catalog.Get[*catalog.Function](e.conn.catalog(), id)
		if f == nil {
			continue
		}
		for _, s := range readRoutine(f).Statements {
			writes = append(writes, newQuery(&place{text: s.Text}).writeStatements...)
		}
	}
	return writes
}

// checkParentsRemain examines again the queries whose parent rows a transaction has removed or added.
func (r *rehearsal) checkParentsRemain(block []*step) {
	if len(r.app.parents) == 0 {
		return
	}
	var last *step
	var words []string
	for _, s := range block {
		if s.changes() && !s.Defines() || r.callsWriter(s) {
			last, words = s, append(words, r.namesRunBy(s)...)
		}
	}
	if last == nil {
		return
	}
	mayChange, touched := r.tablesReachedBy(words), map[*query]bool{}
	for _, seen := range r.app.parents {
		if mayChange[seen.key.table] && seen.exists == r.monitor.lacksRow(seen.key) {
			seen.exists = !seen.exists
			maps.Copy(touched, seen.neededBy)
		}
	}
	r.checkQueries(inOrder(touched), last.place, nil)
}

// tablesReachedBy returns those that a write with some words may change: by name, through a view, or by a foreign key's action.
func (r *rehearsal) tablesReachedBy(words []string) map[catalog.OID]bool {
	cat, reached, seen := r.schema.catalog, map[catalog.OID]bool{}, map[string]bool{}
	for ; len(words) > 0; words = words[1:] {
		if seen[words[0]] {
			continue
		}
		seen[words[0]] = true
		for _, view := range inAnySchema[*catalog.View](cat, words[0]) {
			words = append(words, namesIn(view.Query.SQL)...)
		}
		for _, table := range inAnySchema[*catalog.Table](cat, words[0]) {
			reached[table.ID] = true
			for _, referrer := range growth.KeysReferringTo(cat, table) {
				if key := referrer.Key.Parent; key.OnDelete.WritesRows() || key.OnUpdate.WritesRows() {
					words = append(words, referrer.Child.Name)
				}
			}
		}
	}
	return reached
}
