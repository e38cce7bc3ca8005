package rehearse

import (
	"cmp"
	"slices"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/internal/migrate/finding"
	"github.com/dsql-local/dsql-local/internal/migrate/scratch"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
)

const onOtherRows = "Other rows than the baseline's may lead to "

// checkBranches takes a step that has succeeded, and reports the statements of its code
// that would fail if production's rows led to them.
func (r *rehearsal) checkBranches(s *step) {
	for _, p := range s.possible {
		if p.conditions == nil {
			continue
		}
		e := r.tryAlone(p)
		if e == nil {
			continue
		}
		isMisnamed := e.Code == pgerrcode.UndefinedTable || e.Code == pgerrcode.UndefinedColumn
		if codeOf(e) == Refused || codeOf(e) == TransactionRule || isMisnamed && p.takesParameters() && !r.mayDefine(s) && r.gaps.explain(p.step, e) == nil {
			found := failure{step: p.step, err: e}.finding()
			found.Detail, found.Hint = onOtherRows+finding.AbridgeSQL(p.Text), cmp.Or(found.Hint, "Mend the statement, or remove its branch.")
			r.add(s.place, found)
		}
	}
}

// mayDefine reports whether a step's code may make an object that its later statements name.
func (r *rehearsal) mayDefine(s *step) bool {
	return slices.ContainsFunc(r.codeRunBy(s), func(c code) bool {
		return slices.ContainsFunc(namesIn(c.body), func(word string) bool { return slices.Contains([]string{"create", "alter", "drop"}, word) })
	})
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
	found := failure{step: a.step, err: scratch.AsClientSees(rule.Err())}.finding()
	found.Detail = onOtherRows + finding.AbridgeSQL(a.Text) + ", in one transaction with " + finding.AbridgeSQL(b.Text)
	found.Hint = "Give each DDL statement a transaction of its own."
	if b.Implied {
		found.Detail = onOtherRows + finding.AbridgeSQL(a.Text) + ", in one transaction with the tool's history row"
		found.Hint = r.unwrapHint(failure{step: a.step, inToolsBlock: true})
	}
	r.add(a.place, found)
	return true
}
