package rehearse

import (
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgconn"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/migrate/rewrite"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// rewriterView is the scratch database as the rewriter sees it.
type rewriterView struct {
	r          *rehearsal
	searchPath func() string
}

func (d rewriterView) Relation(name *pg.RangeVar) catalog.Object {
	return d.r.probe.under(d.searchPath()).relation(name)
}

func (d rewriterView) Catalog() *catalog.Catalog { return catalogOf(d.r.db) }

func (d rewriterView) Value(query string) string { return d.r.probe.under(d.searchPath()).value(query) }

func (d rewriterView) Try(statements ...rewrite.Statement) (after *catalog.Catalog, e *pgconn.PgError) {
	d.r.onFork(d.r.connect, func(conn *client) {
		conn.under(d.searchPath())
		for i := 0; i < len(statements) && e == nil; i++ {
			_, e = conn.send(derive(&place{}, statements[i].SQL()))
		}
		after = conn.catalog()
	})
	if d.r.stopped() {
		return nil, &pgconn.PgError{Message: errStopped.Error()}
	}
	return after, e
}

// replace reports a failure, and runs what DSQL takes in place of the statement.
func (r *runner) replace(f failure) bool {
	s := f.step
	f.rewrite = rewrite.Rewrite{Fidelity: rewrite.Manual}
	if s.depth < rewrite.MaxDepth {
		f.rewrite = r.rewriter.Mend(s.statement(), f.err)
	}
	if f.rewrite.Parted {
		r.logFailure(s, string(codeOf(f.err)))
		r.runStandIns(s, f.rewrite)
		r.checkLeftBlock(s)
		return true
	}
	isUsersMistake := codeOf(f.err) == Failed && r.causeOf(f) == nil && !r.mayNeedExtension(f)
	found := r.failed(f)
	r.checkRestOfBlock(s)
	if f.rewrite.Fidelity == rewrite.Manual && !isUsersMistake {
		r.rerun.pointless = true
	}
	hasStandIn := f.rewrite.Fidelity != rewrite.Manual || len(f.rewrite.Statements) > 0
	switch {
	case !hasStandIn && isUsersMistake:
		r.gaps.undefined(s)
		return false
	case !hasStandIn:
		r.gaps.undone(s)
		return false
	}
	r.gaps.rewritten(s, f.rewrite)
	ranAsWritten, started := r.runStandIns(s, f.rewrite)
	if found != nil && found.Code == Refused && historyHint(s) == "" && ranAsWritten && max(s.fidelity, f.rewrite.Fidelity) != rewrite.Manual {
		found.Hint += r.showRewrite(f.rewrite)
	}
	if len(f.rewrite.Statements) > 0 {
		r.checkLeftBlock(s)
	}
	return started
}

// runStandIns runs the statements of a rewrite. It reports whether none of them
// failed, and whether the first one's work got done in some way.
func (r *runner) runStandIns(s *step, w rewrite.Rewrite) (ranAsWritten, started bool) {
	failuresBefore := r.failures
	for i, stmt := range w.Statements {
		next := derive(s.place, stmt.SQL())
		next.searchPath, next.depth, next.fidelity = r.searchPath, s.depth+1, max(s.fidelity, w.Fidelity)
		next.invented = s.invented || !w.Parted && (i > 0 || next.Kind != s.Kind)
		r.leaveBlock(r.abort())
		var done bool
		if stmt.Backfill || stmt.LoadOnly {
			r.logStep(next, 0)
			done = r.force(next)
		} else {
			done = r.run(next)
		}
		if !done && i == 0 && !w.Parted {
			return false, false
		}
	}
	return r.failures == failuresBefore, true
}

// showRewrite returns the end of a hint, which gives a rewrite's statements in full.
func (r *rehearsal) showRewrite(w rewrite.Rewrite) string {
	var lines []string
	for _, stmt := range w.Statements {
		if stmt.Backfill {
			lines = append(lines, "-- dsql-local: backfill")
		}
		if !stmt.NeedsBuild || r.options.RunnerWaits == Statement {
			lines = append(lines, stmt.SQL()+";")
		}
	}
	if lines == nil {
		return "\nHere the statement changes nothing, so leave it out."
	}
	if len(lines) > 1 {
		return "\nWrite it as DSQL takes it, each statement a transaction of its own:\n" + strings.Join(lines, "\n")
	}
	return "\nWrite it as DSQL takes it:\n" + strings.Join(lines, "\n")
}

// describeRewrite adds to a finding what the rewriter knows of its cause.
func describeRewrite(found *Finding, f failure) {
	w := f.rewrite
	if w.Column != "" {
		found.Message += ", for column " + parse.QuoteIdent(w.Column)
		found.Redacted += ", for column " + parse.QuoteIdent(w.Column)
	}
	if w.Location > 0 && w.Location < len(f.Text) && f.Text == f.text {
		found.Position = utf8.RuneCountInString(f.Text[:w.Location]) + 1
	}
	switch {
	case w.Note == "":
	case f.is("CREATE INDEX") && w.Fidelity == rewrite.Manual:
		found.Hint = w.Note // to leave the clause out would not serve
	default:
		found.Hint += " " + w.Note
	}
}
