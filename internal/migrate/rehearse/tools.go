package rehearse

import (
	"slices"

	"github.com/dsql-local/dsql-local/internal/migrate"
)

// historyHint returns the cure for a refused statement that creates a tool's
// table of versions, which the user cannot edit. For any other it returns "".
func historyHint(s *step) string {
	const own = "This table is the migration tool's own. "
	switch s.tree().GetCreateStmt().GetRelation().GetRelname() {
	case "goose_db_version":
		return own + "Use goose's dialect for DSQL, DialectAuroraDSQL, with the option WithIsolateDDL(true)."
	case "__drizzle_migrations", "django_migrations", "knex_migrations", "knex_migrations_lock":
		return own + "Use the tool's adapter for Aurora DSQL, or create the table first, in a form that DSQL takes."
	}
	return ""
}

// noteAssumedTransactions says once that a clean rehearsal rests on the default
// of --transaction, where the files are of a tool that does otherwise unless told.
func (r *rehearsal) noteAssumedTransactions(migrations []*migration) {
	i := slices.IndexFunc(migrations, func(m *migration) bool {
		return slices.Contains([]migrate.Tool{migrate.Goose, migrate.Flyway, migrate.Drizzle}, m.tool) && !m.NoTransaction
	})
	if i >= 0 && r.options.Transaction == "" {
		r.note(&place{file: migrations[i].Path},
			"each statement is taken for a transaction; if %s makes a file one, as it does by default, add --transaction file", migrations[i].tool)
	}
}
