package rehearse

import (
	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/migrate/finding"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// code is the body of a DO block or of a routine.
type code struct {
	title, body string
}

// blockOf returns the code of a DO, or an empty one for any other statement.
func blockOf(s *step) code {
	block := code{title: "the block"}
	if !s.is("DO") {
		return block
	}
	for _, arg := range s.tree().GetDoStmt().GetArgs() {
		if arg.GetDefElem().Defname == "as" {
			block.body = arg.GetDefElem().Arg.GetString_().GetSval()
		}
	}
	return block
}

// statementsInBlock returns the SQL statements of a DO, whatever conditions surround them.
func statementsInBlock(s *step) (steps []*step) {
	for _, inner := range readBody(blockOf(s).body).statements {
		steps = append(steps, s.inner(inner.text))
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
			for _, f := range functionsCalled(r.schema.catalog, name) {
				if !seen[f] {
					seen[f], texts = true, append(texts, f.Body.SQL)
					found = append(found, code{title: r.name(f), body: f.Body.SQL})
				}
			}
		}
	}
	return found
}

// refusal returns what DSQL's rules say to a statement's text alone, or nil.
func (s *step) refusal() error {
	if s.tree() == nil {
		return nil
	}
	return rules.Check(parse.Statement{Node: s.tree(), Text: s.Text, Async: s.Async})
}

// checkRestOfBlock reports the other refusals of a DO block, which has stopped at its first.
func (r *rehearsal) checkRestOfBlock(s *step) {
	for _, inner := range statementsInBlock(s) {
		if err := inner.refusal(); err != nil {
			found := failure{step: inner, err: asClientSees(pgerr.From(err), inner)}.finding()
			found.Detail = "The block holds " + finding.AbridgeSQL(inner.Text)
			r.add(s.place, found)
		}
	}
}
