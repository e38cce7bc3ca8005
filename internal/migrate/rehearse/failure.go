package rehearse

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/migrate/finding"
	"github.com/dsql-local/dsql-local/internal/migrate/rewrite"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
)

// failure is a step's error, with what its transaction had done before.
type failure struct {
	*step
	err     *pgconn.PgError
	ddl     *place
	written int64
	// inToolsBlock is set if the tool has begun the transaction, and not the user.
	inToolsBlock bool
	// fileOptsOut is set if the file has asked its tool for no transaction.
	fileOptsOut bool
	rewrite     rewrite.Rewrite
}

// ruleOf returns the rule of DSQL's that raised an error, or nil.
func ruleOf(e *pgconn.PgError) *rules.Rule { return rules.ByID(e.Routine) }

func codeOf(e *pgconn.PgError) Code { return finding.CodeOf(e.Code, e.Routine) }

// finding returns what the server's error alone says.
func (f failure) finding() Finding {
	e := f.err
	e.Message = parse.HideQuotedPassword(e.Message, f.Text)
	found := Finding{Code: codeOf(e), Message: e.Message, Hint: e.Hint, SQLState: e.Code, Detail: e.Detail, Redacted: redact(f.step, e)}
	if rule := ruleOf(e); rule != nil {
		found.Rule = rule.ID
	}
	if e.Code == pgerrcode.SyntaxError {
		if strings.ContainsRune(f.Text, '\u00a0') {
			found.Hint = "Replace the statement's no-break space (U+00A0), which SQL reads as a letter."
		}
		if name := placeholder(f.Text); name != "" {
			found.Hint = "Rehearse does not substitute placeholders such as " + name + ". Put the values in, or give the tool itself as -- COMMAND."
		}
	}
	if f.Text == f.text {
		found.Position = int(e.Position)
	}
	return found
}

// failed reports a step's error, and returns the finding. That is nil if the error
// only follows from an earlier one, or repeats it.
func (r *rehearsal) failed(f failure) *Finding {
	r.failures++
	if cause := r.causeOf(f); cause != nil {
		r.logFailure(f.step, "skipped: it needs "+cause.String())
		return nil
	}
	found := r.describe(f)
	r.logFailure(f.step, string(found.Code))
	return r.add(f.place, found)
}

// causeOf returns the statement whose failure, already reported, explains this
// one, or nil.
func (r *rehearsal) causeOf(f failure) *place {
	if x := r.neededIndex(f); x != nil {
		if j := r.jobs.byObject[x.ID]; j != nil && !j.open() {
			return j.by.place
		}
	}
	if role := missingRole(f); role != "" {
		return r.gaps.missing[role]
	}
	if f.depth > 0 && codeOf(f.err) == Failed && (f.invented || f.fidelity == rewrite.Manual) && !isUndefined(f.err) {
		return f.place // the stand-in is only a likeness
	}
	return r.gaps.explain(f.step, f.err)
}

func (r *rehearsal) describe(f failure) Finding {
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
		describeRewrite(&found, f)
	case found.Code == Failed:
		r.describeMistake(&found, f)
	}
	if found.Hint == "" {
		found.Hint = "Mend the statement, or the rows that it meets."
	}
	return found
}

// describeMistake gives the cure for an error that PostgreSQL has too.
func (r *rehearsal) describeMistake(found *Finding, f failure) {
	switch role := missingRole(f); {
	case role != "":
		found.Hint = fmt.Sprintf("Create the role first, or load it with --baseline. Later statements that name %s are skipped.", parse.QuoteIdent(role))
		mark(r.gaps.missing, role, f.place)
	case r.mayNeedExtension(f):
		found.Hint = fmt.Sprintf("If this comes from an extension, such as that at %s, do without it: DSQL has none.", r.gaps.extension)
	case f.Backfill != nil && f.err.Code == "":
		found.Hint = "Mend the backfill. Its WHERE must match the rows that are still to do, and none that is done."
	case found.Hint == "" && isUndefined(f.err) && len(r.options.Baseline) == 0:
		found.Hint = "If production has this object, load its schema with --baseline."
	}
}

// mayNeedExtension reports whether a function or a type is missing after an extension has been refused.
func (r *rehearsal) mayNeedExtension(f failure) bool {
	isUndefinedType := f.err.Code == pgerrcode.UndefinedObject && f.rewrite.Column != ""
	return r.gaps.extension != nil && (isUndefinedType || f.err.Code == pgerrcode.UndefinedFunction)
}

// missingRole returns the role that a statement names and the database lacks, or "".
func missingRole(f failure) string {
	if f.err.Code != pgerrcode.UndefinedObject {
		return ""
	}
	for _, role := range parse.Find[*pg.RoleSpec](f.tree()) {
		if f.err.Message == fmt.Sprintf(`role "%s" does not exist`, role.Rolename) {
			return role.Rolename
		}
	}
	return ""
}

func (r *rehearsal) describeTransactionRule(found *Finding, f failure) {
	found.Detail = ""
	switch {
	case f.Implied:
		found.Detail = "The tool writes the file's history row in the same transaction."
	case f.ddl != nil:
		found.Detail = fmt.Sprintf("The transaction has run the DDL at %s.", f.ddl)
	}
	switch rule := ruleOf(f.err); {
	case rule != rules.MultipleDDL && rule != rules.DDLWithDML && !f.inToolsBlock:
		// The rule's own hint says which statement must stand alone.
	case f.runsCode() && f.ddl == nil && !f.inToolsBlock:
		found.Hint = "A block of code is one transaction. Take each DDL statement out of it, to stand alone."
	case len(r.options.Command) > 0:
		found.Hint = "Make the migrator send each DDL statement alone, outside a transaction: " +
			"WithIsolateDDL(true) in goose, atomic = False in Django, disable_ddl_transaction! in Rails."
	case f.inToolsBlock:
		found.Hint = r.unwrapHint(f)
	default:
		found.Hint = "Let each such statement be a transaction of its own: move it out of BEGIN and COMMIT."
	}
}

func isUndefined(e *pgconn.PgError) bool {
	return e.Routine == "" && slices.Contains([]string{
		pgerrcode.UndefinedTable, pgerrcode.UndefinedColumn, pgerrcode.UndefinedObject,
		pgerrcode.UndefinedFunction, pgerrcode.InvalidSchemaName,
	}, e.Code)
}
