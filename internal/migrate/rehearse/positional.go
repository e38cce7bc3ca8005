package rehearse

import (
	"fmt"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// filledColumn is a column that gets a value of an INSERT which names none.
type filledColumn struct {
	position int
	name     string
}

// filledByPosition returns those of a query, in the order of its values.
func (c *client) filledByPosition(q *query) (filled []filledColumn) {
	for _, write := range q.writeStatements {
		insert := write.GetInsertStmt()
		if insert == nil || insert.Cols != nil {
			continue
		}
		table, isTable := c.relation(insert.Relation).(*catalog.Table)
		if !isTable {
			continue
		}
		left := len(insertedValues(insert)[0])
		for position, column := range table.Columns {
			if !column.Dropped && left > 0 {
				filled, left = append(filled, filledColumn{position, column.Name}), left-1
			}
		}
	}
	return filled
}

// checkShiftedValues reports an INSERT that still succeeds, but puts a value in another column.
func (r *rehearsal) checkShiftedValues(q *query, before plan, after *place) {
	for i, now := range q.plan.filled[:min(len(q.plan.filled), len(before.filled))] {
		then := before.filled[i]
		if now.position == then.position || now.name == then.name {
			continue
		}
		r.addAbout(q, after, Finding{
			Code: QueryBroken,
			Message: fmt.Sprintf("after this statement, the query at %s puts the value for %s in %s, since it names no columns",
				q.place, parse.QuoteIdent(then.name), parse.QuoteIdent(now.name)),
			Hint: "The old code runs during the migration. Name the columns in the INSERT, deploy that first, and move the statement to a later deploy.",
		})
		return
	}
}
