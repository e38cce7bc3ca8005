package convert

// A deferred foreign key is checked at the end of a transaction, which the conversion may
// have taken away. Writes that rely on one then get a transaction of their own.

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/internal/migrate/rewrite"
)

// runTogether takes the error of a write that has run alone. If that has broken a foreign key,
// it runs the write again, in one transaction with those right after it.
func (c *converter) runTogether(u *unit, e *pgconn.PgError) {
	if e == nil || e.Code != pgerrcode.ForeignKeyViolation || u.isTriedTogether {
		return
	}
	var group []*unit
	var script strings.Builder
	for _, next := range c.part.units[slices.Index(c.part.units, u):] {
		if !slices.Contains([]string{"INSERT", "UPDATE", "DELETE"}, next.Source.Kind) {
			break
		}
		next.isTriedTogether, group = true, append(group, next)
		script.WriteString(next.Source.Text + "\n;")
	}
	if _, err := c.conn.Exec(c.ctx, script.String()).ReadAll(); err != nil || len(group) < 2 {
		return
	}
	u.group = group
	for _, member := range group {
		member.hasRun = true
	}
}

// joinDeferredWrites puts BEGIN and COMMIT around each such group that is in no transaction.
func (p *part) joinDeferredWrites() {
	for _, b := range p.blocks() {
		if b[0].Source.Begins() && len(b[0].steps) > 0 {
			continue
		}
		for _, first := range b {
			if first.group == nil {
				continue
			}
			last := first.group[len(first.group)-1]
			first.steps, last.steps = slices.Insert(first.steps, 0, &step{text: "BEGIN;"}), append(last.steps, &step{text: "COMMIT;"})
			first.record(rewrite.Rewrite{}, nil)
			last.record(rewrite.Rewrite{}, nil)
		}
	}
}
