package rehearse

import (
	"fmt"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// checkDraws runs a query's calls of nextval by themselves, since it may find no row to call them for.
func (e *examiner) checkDraws(q *query) *pgconn.PgError {
	for _, node := range parse.Find[*pg.Node](q.tree()) {
		if parse.SequenceOf(node.GetFuncCall()).Name == "" {
			continue
		}
		err := e.run(newQuery(&place{text: "SELECT " + deparse(node)}), nil)
		if err != nil && holdsForAnyValues(err, false) {
			return err
		}
	}
	return nil
}

// nearValues is how far ahead of a sequence a row counts as in its way. A few
// rows are often given ids so high that it will never reach them.
const nearValues = 1_000_000

// laggingSequences returns the sequences that are about to give a unique column
// a value which a row has, each under that column.
func (r *rehearsal) laggingSequences() map[tableColumn]*catalog.Sequence {
	lagging := map[tableColumn]*catalog.Sequence{}
	if len(r.app.queries) == 0 {
		return lagging
	}
	cat := r.schema.catalog
	for x := range catalog.All[*catalog.Index](cat) {
		if !x.Unique || len(x.Keys) != 1 || x.Keys[0].Expr != nil {
			continue
		}
		column := catalog.Get[*catalog.Table](cat, x.Table).Columns[x.Keys[0].Column]
		sequence := sequenceOf(cat, column)
		if sequence == nil || sequence.Increment < 0 {
			continue
		}
		next := fmt.Sprintf("(SELECT last_value::numeric + is_called::int FROM %s)", r.name(sequence))
		if r.monitor.hasRow(x.Table, fmt.Sprintf("%s - %s BETWEEN 0 AND %d", parse.QuoteIdent(column.Name), next, nearValues)) {
			lagging[tableColumn{x.Table, x.Keys[0].Column}] = sequence
		}
	}
	return lagging
}

// sequenceOf returns the sequence whose values a column gets as they are, or nil.
func sequenceOf(cat *catalog.Catalog, column catalog.Column) *catalog.Sequence {
	if column.Default == nil {
		return catalog.Get[*catalog.Sequence](cat, column.Sequence)
	}
	if parse.FunctionName(defaultOf(cat, column).GetFuncCall()) != "nextval" || len(column.Default.Uses) != 1 {
		return nil
	}
	return catalog.Get[*catalog.Sequence](cat, column.Default.Uses[0].ID)
}

// checkSequences reports the inserts that will meet taken keys, because the migration has left
// their sequence behind the rows. One that lags in the baseline is taken for a fault of the fixture.
func (r *rehearsal) checkSequences() {
	lagging := r.laggingSequences()
	for column := range r.laggedAtFirst {
		delete(lagging, column)
	}
	for _, q := range r.app.queries {
		if len(lagging) == 0 || q.plan.err != nil {
			continue
		}
		for _, column := range r.numberedColumns(q) {
			if sequence := lagging[column]; sequence != nil {
				r.addAbout(q, q.place, r.sequenceLags(column, sequence))
			}
		}
	}
}

// numberedColumns returns the columns that a query's inserts leave to a sequence.
func (r *rehearsal) numberedColumns(q *query) (columns []tableColumn) {
	restorePath := r.appConn().usePathOf(q)
	defer restorePath()
	for _, write := range q.writeStatements {
		table, write := r.monitor.throughViews(r.appConn().relation(parse.WrittenTable(write)), write)
		if table == nil {
			continue
		}
		for _, row := range writtenRows(r.schema.catalog, table, write) {
			for position, column := range table.Columns {
				value, isWritten := row.values[position]
				if isWritten && (value == nil && column.Identity != "" || parse.FunctionName(value.GetFuncCall()) == "nextval") {
					columns = append(columns, tableColumn{table.ID, position})
				}
			}
		}
	}
	return columns
}

func (r *rehearsal) sequenceLags(at tableColumn, sequence *catalog.Sequence) Finding {
	table := catalog.Get[*catalog.Table](r.schema.catalog, at.table)
	column := parse.QuoteIdent(table.Columns[at.position].Name)
	return Finding{
		Code: QueryBroken, SQLState: pgerrcode.UniqueViolation,
		Message: fmt.Sprintf("the query will meet duplicate keys: the migration leaves sequence %s behind the values in %s.%s", r.name(sequence), r.name(table), column),
		Hint: fmt.Sprintf("End the migration by moving the sequence past them:\nSELECT setval(%s, max(%s)) FROM %s;",
			parse.QuoteLiteral(r.name(sequence)), column, r.name(table)),
	}
}
