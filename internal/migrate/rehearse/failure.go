package rehearse

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// failure is a step's error, with what its transaction had done before.
type failure struct {
	*step
	err     *pgconn.PgError
	ddl     *place
	written int64
}

// codeOf sorts an error by the id of the rule that raised it.
func codeOf(e *pgconn.PgError) Code {
	switch e.Routine {
	case "":
		return Failed
	case pgerr.NotImplementedRoutine:
		return NotImplemented
	case "multiple-ddl", "ddl-with-dml":
		return TransactionRule
	case "row-limit", "transaction-size", "transaction-age", "row-size", "value-size", "key-size", "query-memory", "message-size":
		return Quota
	case "index-not-valid":
		return UnfinishedIndex
	}
	return Refused
}

// placeholder matches one of Flyway's or Liquibase's.
var placeholder = regexp.MustCompile(`\$\{[\w.:-]+\}`)

// finding returns what the server's error alone says.
func (f failure) finding() Finding {
	e := f.err
	found := Finding{Code: codeOf(e), Message: e.Message, Hint: e.Hint, SQLState: e.Code, Detail: e.Detail, redacted: redact(f.step, e)}
	if e.Code == pgerrcode.InternalError {
		found.Code = NotImplemented // a fault of ours, and none of the migration's
	}
	if found.Code != NotImplemented {
		found.Rule = e.Routine
	}
	if e.Code == pgerrcode.SyntaxError && strings.ContainsRune(f.Text, '\u00a0') {
		found.Hint = "Replace the statement's no-break space (U+00A0), which SQL reads as a letter."
	}
	if name := placeholder.FindString(f.Text); e.Code == pgerrcode.SyntaxError && name != "" {
		found.Hint = "Rehearse does not substitute placeholders such as " + name + ". Put the values in, or give the tool itself as -- COMMAND."
	}
	if f.Text == f.text {
		found.position = int(e.Position)
	}
	return found
}

// failed reports a step's error.
func (r *rehearsal) failed(f failure) {
	if cause := r.causeOf(f); cause != nil {
		r.logFailure(f.step, "skipped: it needs "+cause.String())
		return
	}
	found := f.finding()
	switch x := r.neededIndex(f); {
	case x != nil:
		r.describeUnfinished(&found, x)
	case found.Code == TransactionRule:
		r.describeTransactionRule(&found, f)
	case found.Code == Quota:
		r.describeQuota(&found, f)
	case found.Code == Refused && historyHint(f.step) != "":
		found.Hint = historyHint(f.step)
	case found.Code == Refused:
		if texts := standIns(f.step, f.err); len(texts) == 1 && derive(f.place, texts[0]).Async {
			found.Hint = "Write it as DSQL takes it:\n" + texts[0]
		}
	}
	if found.Hint == "" {
		found.Hint = "Mend the statement, or the rows that it meets."
		if isUndefined(f.err) && len(r.options.Baseline) == 0 {
			found.Hint = "If production has this object, load its schema with --baseline."
		}
	}
	r.logFailure(f.step, string(found.Code))
	r.add(f.place, found)
}

func (r *rehearsal) describeTransactionRule(found *Finding, f failure) {
	switch found.Detail = ""; {
	case f.implied:
		found.Detail = "The tool writes the file's history row in the same transaction."
	case f.ddl != nil:
		found.Detail = fmt.Sprintf("The transaction has run the DDL at %s.", f.ddl)
	}
	switch {
	case len(r.options.Command) > 0:
		found.Hint = "Make the migrator send each DDL statement alone, outside a transaction: " +
			"WithIsolateDDL(true) in goose, atomic = False in Django, disable_ddl_transaction! in Rails."
	case r.options.Transaction == File:
		found.Hint = cmp.Or(unwrapHints[r.tool], "Use a runner, or a DSQL mode of yours, that sends each statement "+
			"and the history row as transactions of their own; then leave out --transaction file.")
	default:
		found.Hint = "Let each DDL statement be a transaction of its own: move it out of BEGIN and COMMIT"
		if r.tool == migrate.Goose {
			found.Hint += ", and out of StatementBegin and StatementEnd"
		}
		found.Hint += "."
	}
}

// unwrapHints say how to keep each tool from making a file one transaction.
var unwrapHints = map[migrate.Tool]string{
	migrate.Goose:  `Put "-- +goose NO TRANSACTION" at the top of the file.`,
	migrate.Flyway: "Put executeInTransaction=false in the script's .conf file; or use Flyway's Aurora DSQL plugin, and leave out --transaction file.",
	migrate.GolangMigrate: "golang-migrate sends a file as one query, and its history row apart: give each DDL statement a file of its own, " +
		"or set x-multi-statement=true; then leave out --transaction file.",
}

func isUndefined(e *pgconn.PgError) bool {
	return e.Routine == "" && slices.Contains([]string{
		pgerrcode.UndefinedTable, pgerrcode.UndefinedColumn, pgerrcode.UndefinedObject,
		pgerrcode.UndefinedFunction, pgerrcode.InvalidSchemaName,
	}, e.Code)
}
