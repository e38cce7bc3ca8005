package rehearse

import (
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/migrate/finding"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// statementsInBlock returns the SQL statements of a DO block, whatever conditions surround them.
func statementsInBlock(s *step) (steps []*step) {
	if !s.is("DO") {
		return nil
	}
	verbs := []string{"create", "alter", "drop", "insert", "update", "delete"}
	for _, arg := range s.tree().GetDoStmt().GetArgs() {
		outlines, _ := parse.Outlines(arg.GetDefElem().Arg.GetString_().GetSval()) // those before a fault will do
		for _, o := range outlines {
			tokens := parse.Tokens(o.Text)
			if i := slices.IndexFunc(tokens, func(t parse.Token) bool { return slices.Contains(verbs, strings.ToLower(t.Text)) }); i >= 0 {
				inner := derive(s.place, o.Text[tokens[i].Offset:])
				inner.searchPath, steps = s.searchPath, append(steps, inner)
			}
		}
	}
	return steps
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

// checkBlockBounded is checkBounded for the writes of a DO block. One that commits is
// taken to make batches of its own.
func (r *rehearsal) checkBlockBounded(s *step) *Finding {
	if slices.Contains(namesIn(s.Text), "commit") {
		return nil
	}
	for _, inner := range statementsInBlock(s) {
		if table := r.growsWith(inner); table != "" {
			return unboundedWrite(table, "Take the write out of the block, to get a cure for it. Or write at most 3,000 rows in each turn of a loop that ends in COMMIT.")
		}
	}
	return nil
}
