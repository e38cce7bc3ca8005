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
	"github.com/dsql-local/dsql-local/internal/activity"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// checkRow returns the error of the first constraint that a row is sure to break, or nil.
func (c *client) checkRow(row writtenRow) *pgconn.PgError {
	for _, position := range slices.Sorted(maps.Keys(row.values)) {
		column, value := row.table.Columns[position], row.values[position]
		if column.NotNull && isNull(value) {
			return &pgconn.PgError{
				Code:    pgerrcode.NotNullViolation,
				Message: fmt.Sprintf(`null value in column "%s" of relation "%s" violates not-null constraint`, column.Name, row.table.Name),
			}
		}
		if domain := c.catalog().Object(column.Type.Domain); domain != nil {
			_, err := c.try("SELECT CAST(" + deparse(value) + " AS " + activity.Name(c.catalog(), domain) + ")")
			if e := serverError(err); e != nil && pgerrcode.IsIntegrityConstraintViolation(e.Code) {
				return e
			}
		}
	}
	for _, constraint := range row.table.Constraints {
		if constraint.Check != nil && c.isSureToBreak(row, constraint) {
			return &pgconn.PgError{
				Code:    pgerrcode.CheckViolation,
				Message: fmt.Sprintf(`new row for relation "%s" violates check constraint "%s"`, row.table.Name, constraint.Name),
			}
		}
	}
	return c.checkIndexKeys(row)
}

func isNull(value *pg.Node) bool { return parse.Uncast(value).GetAConst().GetIsnull() }

// isSureToBreak evaluates a check on the known columns.
func (c *client) isSureToBreak(row writtenRow, constraint catalog.Constraint) bool {
	var known, names []string
	for position, column := range row.table.Columns {
		if value := row.values[position]; value != nil && slices.Contains(constraint.Columns, position) {
			known = append(known, "CAST("+deparse(value)+" AS "+baseType(column)+") AS "+parse.QuoteIdent(column.Name))
			names = append(names, parse.QuoteIdent(column.Name))
		}
	}
	if len(known) == 0 && !constraint.NotValid {
		return false
	}
	check, _ := parse.Expr(constraint.Check.SQL) // the server has stored it
	name := parse.QuoteIdent(row.table.Name)
	if broken := brokenWhen(check, names); broken != "" {
		rows, _ := c.try(fmt.Sprintf("SELECT 1 FROM (SELECT %s) AS %s WHERE %s", list(known), name, broken)) // an error proves nothing
		if len(rows) > 0 {
			return true
		}
	}
	// A check that is NOT VALID also refuses the update of an old row that breaks it.
	kept := columnNames(row.table, row.kept)
	broken := brokenWhen(check, slices.Concat(names, kept))
	if !constraint.NotValid || kept == nil || broken == "" || !c.hasRow(row.table.ID, "true") {
		return false
	}
	passing, err := c.try(fmt.Sprintf("SELECT 1 FROM (SELECT %s FROM %s) AS %s WHERE NOT (%s) LIMIT 1",
		list(slices.Concat(known, kept)), activity.Name(c.catalog(), row.table), name, broken))
	return err == nil && len(passing) == 0
}

// brokenWhen returns a condition on some columns under which a check is false
// whatever the others hold, or "" if there is none.
func brokenWhen(check *pg.Node, known []string) string {
	if e := check.GetBoolExpr(); e != nil && e.Boolop != pg.BoolExprType_NOT_EXPR {
		var parts []string
		for _, arg := range e.Args {
			parts = append(parts, brokenWhen(arg, known))
		}
		decided := slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" })
		switch {
		case e.Boolop == pg.BoolExprType_AND_EXPR && len(decided) > 0:
			return "(" + strings.Join(decided, " OR ") + ")"
		case len(decided) == len(parts):
			return "(" + strings.Join(parts, " AND ") + ")"
		}
		return ""
	}
	for _, ref := range parse.Find[*pg.ColumnRef](check) {
		if _, column := parse.ColumnOf(ref); !slices.Contains(known, parse.QuoteIdent(column)) {
			return ""
		}
	}
	return "(" + deparse(check) + ") IS FALSE"
}

// checkIndexKeys returns the error of an index's expression that cannot be computed for a row, or nil.
func (c *client) checkIndexKeys(row writtenRow) *pgconn.PgError {
	for _, x := range c.catalog().Indexes(row.table.ID) {
		for _, key := range x.Keys {
			if key.Expr == nil || x.Predicate != nil {
				continue
			}
			value := row.evaluable(key.Expr.SQL)
			if value == nil {
				continue
			}
			_, err := c.try("SELECT " + deparse(value))
			if e := serverError(err); e != nil && pgerrcode.IsDataException(e.Code) {
				return &pgconn.PgError{Code: e.Code, Message: e.Message + ", in a key of index " + parse.QuoteIdent(x.Name)}
			}
		}
	}
	return nil
}
