package rehearse

import (
	"fmt"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/migrate/growth"
)

// checkBounded returns the warning for a write whose size depends on production's
// rows, or nil. It goes by the statement and the unique keys, since the baseline
// may hold few rows.
func (r *rehearsal) checkBounded(s *step) *Finding {
	if s.Implied || s.depth > 0 || s.isBackfill {
		return nil
	}
	if s.is("DO") {
		return r.checkBlockBounded(s)
	}
	if table := r.growsWith(s); table != "" {
		return unboundedWrite(table, r.batchHint(s))
	}
	return nil
}

func unboundedWrite(table, hint string) *Finding {
	return &Finding{
		Code: UnboundedWrite, Hint: hint,
		Message: fmt.Sprintf("the rows that this statement writes grow with those of %s, and above %d it fails", table, maxRows),
	}
}

// growsWith returns the existing table with which the rows that a statement writes grow, or "".
func (r *rehearsal) growsWith(s *step) string {
	if s.CopyIn || !s.writes() || s.is("INSERT") && !s.mayHold("select", "table", "with") {
		return ""
	}
	return growth.OfWrites(s.tree(), productionSchema{r, s})
}

// productionSchema is the growth.Schema of a step, without the tables that this deploy has made.
type productionSchema struct {
	r *rehearsal
	s *step
}

func (p productionSchema) Relation(name *pg.RangeVar) catalog.Object {
	relation := p.r.relation(p.s, name)
	if relation == nil || !p.r.mayHaveRows(relation.Header().ID) {
		return nil
	}
	return relation
}

func (p productionSchema) Indexes(table *catalog.Table) []*catalog.Index {
	return p.r.schema.catalog.Indexes(table.ID)
}
