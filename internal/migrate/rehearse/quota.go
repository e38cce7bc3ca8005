package rehearse

import (
	"fmt"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/plural"
	"github.com/dsql-local/dsql-local/internal/rules"
)

const maxRows = rules.MaxRowsWritten

// describeQuota gives the true count of rows, where the server stopped at the limit.
func (r *rehearsal) describeQuota(found *Finding, f failure) {
	rule := ruleOf(f.err)
	if rule != rules.RowLimit && rule != rules.TransactionSize {
		return
	}
	rows, known := r.countRows(f.step)
	total := rows + f.written
	isOnlyTheLastStraw := rows <= maxRows && total > maxRows
	switch {
	case !known:
	case rule == rules.TransactionSize:
		found.Message += ": the statement writes " + plural.Count(rows, "row")
	case rows > maxRows:
		found.Message += fmt.Sprintf(": the statement writes %d rows, and the limit is %d", rows, maxRows)
	case isOnlyTheLastStraw && f.Implied:
		found.Message += fmt.Sprintf(": the tool's history row brings the transaction to %d rows, and the limit is %d", total, maxRows)
		found.Hint = "Write fewer rows in this file, and the rest in " + r.nextTransaction() + "."
	case isOnlyTheLastStraw:
		found.Message += fmt.Sprintf(": this statement brings the transaction to %d rows, and the limit is %d", total, maxRows)
		found.Hint = "Commit between the statements, so that each transaction stays within the limit."
		if f.inToolsBlock {
			found.Hint = "Move this statement to " + r.nextTransaction() + ", since the tool makes one transaction of it and those before it."
		}
	default:
		found.Message += fmt.Sprintf(": with those that foreign keys or WITH queries add, the statement's %s pass the limit of %d", plural.Count(rows, "row"), maxRows)
	}
	found.Redacted = found.Message
	if !isOnlyTheLastStraw {
		found.Hint = r.batchHint(f.step)
	}
}

// nextTransaction says where the tool begins another.
func (r *rehearsal) nextTransaction() string {
	switch {
	case r.tool.SpansFiles() && r.options.Transaction == "":
		return "a later deploy"
	case r.tool == migrate.Liquibase:
		return "a changeset of its own"
	}
	return "a file of its own"
}

// countRows runs a statement on a fork without quotas.
func (r *rehearsal) countRows(s *step) (rows int64, known bool) {
	r.onFork(r.connectLifted, func(lifted *client) {
		done, e := lifted.under(s.searchPath).send(s)
		rows, known = done.Rows, e == nil && (done.Rows > 0 || !s.CopyIn && s.writes())
	})
	return rows, known
}
