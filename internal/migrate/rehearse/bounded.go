package rehearse

import (
	"cmp"
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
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
	if s.CopyIn || !s.writes() || s.is("INSERT") && !s.mayHold("select", "table", "with") {
		return ""
	}
	return cmp.Or(growth.OfWrites(s.tree(), productionSchema{r, s}), r.cascadesTo(s))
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
// that a statement calls. Code that commits is taken to make batches of its own.
func (r *rehearsal) checkCodeBounded(s *step) *Finding {
	for _, code := range r.codeRunBy(s) {
		if slices.Contains(namesIn(code.body), "commit") {
			return nil
		}
		for _, inner := range code.statements(s) {
			if table := r.growsWith(inner); table != "" {
				return unboundedWrite(table, fmt.Sprintf("Take the write out of %s, to get a cure for it. "+
					"Or write at most 3,000 rows in each turn of a loop that ends in COMMIT.", code.title))
			}
		}
	}
	return nil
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
