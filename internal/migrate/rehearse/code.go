package rehearse

import (
	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/migrate/bodies"
	"github.com/dsql-local/dsql-local/internal/migrate/finding"
)

// code is the body of a DO block or of a routine.
type code struct {
	title, body string
	statements  []bodies.Statement
}

func newCode(title, body string) code { return code{title, body, bodies.Read(body).Statements} }

// blockOf returns the code of a DO, or an empty one for any other statement.
func blockOf(s *step) code {
	if !s.is("DO") {
		return code{}
	}
	return newCode("the block", bodies.OfBlock(s.tree()))
}

// statementsInBlock returns the SQL statements of a DO, whatever conditions surround them.
func statementsInBlock(s *step) (steps []*step) {
	for _, inner := range blockOf(s).statements {
		steps = append(steps, s.inner(inner.Text))
	}
	return steps
}

// inner returns a statement of the code that a step runs, at the place of that step.
func (s *step) inner(text string) *step {
	inner := derive(s.place, text)
	inner.searchPath = s.searchPath
	return inner
}

// codeRunBy returns a statement's block, and the routines that it calls, directly or in turn.
func (r *rehearsal) codeRunBy(s *step) (found []code) {
	if !s.runsCode() {
		return nil
	}
	found = []code{blockOf(s)}
	seen := map[*catalog.Function]bool{}
	for texts := []string{s.Text, found[0].body}; len(texts) > 0; texts = texts[1:] {
		for _, name := range namesCalledIn(texts[0]) {
			for _, f := range inAnySchema[*catalog.Function](r.schema.catalog, name) {
				if !seen[f] {
					seen[f], texts = true, append(texts, f.Body.SQL)
					found = append(found, newCode(r.name(f), f.Body.SQL))
				}
			}
		}
	}
	return found
}

// checkRestOfBlock reports the other refusals of a DO block, which has stopped at its first.
func (r *rehearsal) checkRestOfBlock(s *step) {
	for _, inner := range statementsInBlock(s) {
		if e := inner.statement().Refusal(inner.Text); e != nil {
			found := failure{step: inner, err: e}.finding()
			found.Detail = "The block holds " + finding.AbridgeSQL(inner.Text)
			r.add(s.place, found)
		}
	}
}
