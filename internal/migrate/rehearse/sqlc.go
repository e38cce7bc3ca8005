package rehearse

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// sqlcHeader matches the comment that stands above each of sqlc's queries.
var sqlcHeader = regexp.MustCompile(`(?:--|/\*)\s*name:\s*\w+\s+:(?:one|many|exec|batch|copyfrom)`)

// generatedCode is what sqlc has made of a query. In place of *, it names the
// columns that there were before the deploy.
type generatedCode struct {
	deploy  int
	columns []pgconn.FieldDescription
}

// checkGeneratedCode is checkResultType for a query of sqlc's, whose code ignores a
// new column and fails without an old one.
func (r *rehearsal) checkGeneratedCode(q *query, before plan, after *place) {
	code := q.generated
	if code.deploy != r.deploy.number {
		code.deploy, code.columns = r.deploy.number, before.columns
	}
	var named []pgconn.FieldDescription
	unused := slices.Clone(q.plan.columns)
	for _, column := range code.columns {
		i := slices.IndexFunc(unused, func(c pgconn.FieldDescription) bool { return c.Name == column.Name })
		if i < 0 {
			r.generatedCodeBroke(q, column.Name, after)
			return
		}
		named = append(named, unused[i])
		unused = slices.Delete(unused, i, i+1)
	}
	r.checkResultType(q, code.columns, named, after)
}

func (r *rehearsal) generatedCodeBroke(q *query, column string, after *place) {
	if q.retyped {
		return
	}
	q.retyped = true
	r.addAbout(q, after, Finding{
		Code: QueryBroken, SQLState: pgerrcode.UndefinedColumn,
		Message: fmt.Sprintf("after this statement, the query at %s fails: sqlc has written column %s in place of *, and it is gone", q.place, parse.QuoteIdent(column)),
		Hint:    "The old code runs during the migration. Name the other columns in place of *, deploy that first, and move the statement to a later deploy.",
	})
}
