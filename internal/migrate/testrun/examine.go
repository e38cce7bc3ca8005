package testrun

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/activity"
	"github.com/dsql-local/dsql-local/internal/migrate/finding"
	"github.com/dsql-local/dsql-local/internal/migrate/plural"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql"
)

// examination makes the Part of one database.
type examination struct {
	Part
	record  *activity.Record
	catalog *catalog.Catalog
	db      *sql.Database
}

// Examine returns what a database's record has to report.
func Examine(db *sql.Database) *Part {
	e := &examination{record: db.Activity(), catalog: db.Data().Catalog(), db: db}
	e.Omitted = e.record.Omitted
	for _, s := range e.record.Statements {
		e.Calls += s.Calls
		if s.IsSetup {
			continue
		}
		e.checkStatement(s)
		for _, inner := range s.Inner {
			called := *inner
			called.Caller, called.Calls = s, s.Calls
			e.checkStatement(&called)
		}
	}
	for _, t := range e.record.Transactions {
		e.checkQuotas(t)
		e.checkRetries(t)
		e.checkLoops(t)
	}
	e.checkHotRows()
	e.checkConflicts()
	e.checkErrors()
	e.noteIndexes()
	return &e.Part
}

func (e *examination) add(subject string, weight int, f finding.Finding) *Candidate {
	e.Candidates = append(e.Candidates, Candidate{Finding: f, Subject: subject, Weight: weight})
	return &e.Candidates[len(e.Candidates)-1]
}

// historyName matches the names that migration tools give their own tables.
var historyName = regexp.MustCompile(`(?i)(^|[^a-z]|ef|pg)(migrations?_?(lock|history|log|info|versions?)?|` +
	`schema_(version|history|revision)s?|db_version|alembic_version|databasechangelog(lock)?)"?$`)

// isHistory recognises a table that stays small, and that only a deploy writes.
func isHistory(table string) bool { return historyName.MatchString(table) }

// subjectOf is the same for statements that differ only in the length of a list. One $
// stands for the parameters in a row, and for the rows of a VALUES.
func subjectOf(s *activity.Statement) string {
	var subject strings.Builder
	text, copied, isInList := s.Text(), 0, false
	tokens := parse.Tokens(text)
	for i, t := range tokens {
		if isParameter := i > 0 && tokens[i-1].Is("$"); isParameter {
			if !isInList {
				subject.WriteString(text[copied:t.Offset])
			}
			copied, isInList = t.End(), true
		} else if !t.Is("$", "(", ")", ",") {
			isInList = false
		}
	}
	return subject.String() + text[copied:]
}

// textsOf returns a statement's text, and that of the client's call if it is in a function.
func textsOf(s *activity.Statement) []string {
	if s.Caller == nil {
		return []string{s.Text()}
	}
	return []string{s.Text(), "run by: " + s.Caller.Text()}
}

func (e *examination) checkStatement(s *activity.Statement) {
	if s.Plan == nil || s.IsCut {
		return
	}
	tables := slices.Clone(s.Plan.Writes)
	for _, read := range s.Plan.Reads {
		tables = append(tables, read.Table)
	}
	tree, err := parse.Tree(s.Example)
	if err != nil || tree.GetCopyStmt() != nil || tree.GetExplainStmt() != nil || len(slices.DeleteFunc(tables, isHistory)) == 0 && s.Inner == nil {
		return
	}
	if s.Caller == nil {
		e.Queries = append(e.Queries, s.Text())
	}
	e.checkGrowth(s, tree)
	e.checkScans(s)
}

func (e *examination) checkRetries(t *activity.Transaction) {
	if t.Unretried == 0 {
		return
	}
	text := heaviest(t).Text()
	e.add(subjectOf(heaviest(t)), t.Unretried, finding.Finding{
		Code: UnretriedConflict, SQLState: "40001", Statements: []string{text},
		Message: fmt.Sprintf("a transaction failed with 40001 and was not run again, %s", plural.Count(t.Unretried, "time")),
		Hint:    "On DSQL any commit can fail so. Run the whole transaction again, with a backoff.",
	})
}

func (e *examination) checkConflicts() {
	for _, c := range e.record.Conflicts {
		statements := []string{c.Loser.Text(), "lost to: " + cmp.Or(c.Winner.Text(), "a job, or a transaction of the test's own")}
		const message = "%s on a row of %s"
		found := e.add(c.Table+strings.Join(statements, ""), c.Count, finding.Finding{
			Code: Conflict, SQLState: "40001", Statements: statements,
			Message: fmt.Sprintf(message, plural.Count(c.Count, "conflict"), withKey(c.Row)),
			Hint:    "Each conflict costs a retry. Keep these transactions short, or let them write different rows.",
		})
		found.WithoutValues = fmt.Sprintf(message, plural.Count(c.Count, "conflict"), c.Table)
	}
}

func withKey(row activity.Row) string {
	if row.Key == "" {
		return row.Table
	}
	return row.Table + ", " + finding.Abridge(row.Key)
}

func (e *examination) checkErrors() {
	for _, failure := range e.record.Errors {
		err, text := failure.Err, failure.Statement.Text()
		f := finding.Finding{
			Code: finding.CodeOf(err.Code, err.Routine), SQLState: err.Code, Rule: err.Routine, Statements: []string{text},
			Message: fmt.Sprintf("%s (%s)", err.Message, plural.Count(failure.Count, "time")), Hint: err.Hint,
		}
		redacted := ""
		if f.Code == finding.Failed {
			f.Hint = "If a test does not expect this error, the application may have swallowed it."
			redacted = fmt.Sprintf("SQLSTATE %s (%s)", err.Code, plural.Count(failure.Count, "time"))
		}
		e.add(err.Code+err.Routine+subjectOf(failure.Statement), failure.Count, f).WithoutValues = redacted
	}
}

// noteIndexes lists the indexes that enforce nothing and serve no foreign key.
func (e *examination) noteIndexes() {
	read := map[string]bool{}
	for _, s := range e.record.Statements {
		for _, name := range s.Indexes {
			read[name] = true
		}
	}
	e.Indexes = map[string]IndexUse{}
	for x := range catalog.All[*catalog.Index](e.catalog) {
		constraints := catalog.Get[*catalog.Table](e.catalog, x.Table).Constraints
		if x.Valid && !x.Unique && !slices.ContainsFunc(constraints, func(k catalog.Constraint) bool { return serves(x, k) }) {
			name := activity.Name(e.catalog, x)
			e.Indexes[name] = IndexUse{read[name], e.record.IndexBytes[uint32(x.ID)]}
		}
	}
}
