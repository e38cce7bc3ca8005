package rehearse

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/internal/migrate/bodies"
	"github.com/dsql-local/dsql-local/internal/migrate/finding"
	"github.com/dsql-local/dsql-local/internal/migrate/scratch"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
)

// checkBranches takes a step that has succeeded, and reports the statements of its code
// that would fail if production's rows led to them.
func (r *rehearsal) checkBranches(s *step) {
	for _, p := range s.possible {
		if p.conditions == nil {
			continue
		}
		switch e := r.tryAlone(p); {
		case e == nil && p.lacksInto:
			e = &pgconn.PgError{Code: pgerrcode.SyntaxError, Message: "query has no destination for result data"}
			r.reportBranch(p, e, "", "Take the result with INTO, or discard it with PERFORM or EXECUTE.")
		case e == nil || strings.Contains(e.Message, bodies.Unknown):
		case codeOf(e) == Refused || codeOf(e) == TransactionRule || r.isMisnamed(s, p, e):
			r.reportBranch(p, e, "", cmp.Or(e.Hint, "Mend the statement, or remove its branch."))
		}
	}
}

// reportBranch reports the error that a statement may meet, with what it then shares its transaction with, if that matters.
func (r *rehearsal) reportBranch(p possibleStatement, e *pgconn.PgError, beside, hint string) {
	found := failure{step: p.step, err: e}.finding()
	found.Detail = "Other rows than the baseline's may lead to " + strings.ReplaceAll(finding.AbridgeSQL(p.Text), bodies.Unknown, "...")
	if beside != "" {
		found.Detail += ", in one transaction with " + beside
	}
	found.Hint = hint
	r.add(p.place, found)
}

// isMisnamed reports whether a query or a write in a step's code names what is sure not to exist.
func (r *rehearsal) isMisnamed(s *step, p possibleStatement, e *pgconn.PgError) bool {
	return (e.Code == pgerrcode.UndefinedTable || e.Code == pgerrcode.UndefinedColumn) && p.takesParameters() &&
		!p.mayHold(bodies.Unknown) && !slices.ContainsFunc(r.namesRunBy(s), bearsOnNames) && r.gaps.explain(p.step, e) == nil
}

// bearsOnNames recognises a word with which code may change what a name stands for, or ask whether it exists.
func bearsOnNames(word string) bool {
	return slices.Contains([]string{"create", "alter", "drop", "search_path"}, word) || slices.Contains(catalogNames, word)
}

// tryAlone plans a query or a write, and runs any other statement on a copy.
func (r *rehearsal) tryAlone(p possibleStatement) (e *pgconn.PgError) {
	if p.WaitsForJob() {
		return scratch.AsClientSees(rules.WaitInBlock.Err())
	}
	q := newQuery(&place{text: withParameters(p.Text, p.variables)})
	if q.takesParameters() && !q.changesSetting() {
		return r.probe.under(p.searchPath).planOf(q).err
	}
	r.onFork(r.connect, func(conn *client) {
		block := "BEGIN EXECUTE " + parse.QuoteLiteral(p.Text) + "; END"
		_, e = conn.under(p.searchPath).send(derive(p.place, "DO "+parse.QuoteLiteral(block)))
	})
	return e
}

// checkBranchesTogether reports a statement that breaks a rule on transactions if
// production's rows lead to it. What a condition on rows has to do with another is
// not known, so the other statement of the two must be sure to run as well.
func (r *rehearsal) checkBranchesTogether(block []*step) {
	if !slices.ContainsFunc(block, func(s *step) bool { return s.possible != nil }) {
		return
	}
	var transaction []possibleStatement
	for _, s := range block {
		for _, p := range append([]possibleStatement{{step: s}}, s.possible...) {
			switch {
			case p.Ends() && p.conditions != nil && len(block) > 1:
				e := &pgconn.PgError{Code: pgerrcode.InvalidTransactionTermination, Message: "invalid transaction termination"}
				r.reportBranch(p, e, "other statements", r.standAloneHint(block[0], "Code that commits must stand alone: move it out of BEGIN and COMMIT."))
				return
			case p.repeats:
				r.reportBranch(p, scratch.AsClientSees(rules.MultipleDDL.Err()), "the other turns of its loop", "End each turn with COMMIT.")
				return
			case p.Ends():
				transaction = nil
			case p.Defines() || p.writes():
				if slices.ContainsFunc(transaction, func(earlier possibleStatement) bool { return r.reportClash(earlier, p) }) {
					return
				}
				transaction = append(transaction, p)
			}
		}
	}
}

// reportClash reports two statements of one transaction if they break a rule, and says whether they do.
func (r *rehearsal) reportClash(a, b possibleStatement) bool {
	if len(a.conditions) < len(b.conditions) {
		a, b = b, a
	}
	if !a.Defines() && !b.Defines() || a.conditions == nil || !isSubset(b.conditions, a.conditions) {
		return false
	}
	rule := rules.DDLWithDML
	if a.Defines() && b.Defines() {
		rule = rules.MultipleDDL
	}
	beside := finding.AbridgeSQL(b.Text)
	if b.Implied {
		beside = "the tool's history row"
	}
	r.reportBranch(a, scratch.AsClientSees(rule.Err()), beside, r.standAloneHint(b.step, "Give each DDL statement a transaction of its own."))
	return true
}

// standAloneHint says how to part a statement from another, which may be one of the tool's.
func (r *rehearsal) standAloneHint(other *step, ifUsers string) string {
	if other.Implied {
		return r.unwrapHint(failure{step: other})
	}
	return ifUsers
}
