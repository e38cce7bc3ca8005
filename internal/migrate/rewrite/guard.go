package rewrite

import (
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// guardEnding is how a DO block ends that only lets its one statement find its work done.
var guardEnding = []string{"exception", "when", "duplicate_object", "then", "null", ";", "end"}

// UnwrapGuard takes a statement out of the DO block in which Drizzle and others
// put it for want of IF NOT EXISTS. DSQL has no EXCEPTION.
func (d *Draft) UnwrapGuard() {
	args := d.Node.GetDoStmt().GetArgs()
	if len(args) != 1 {
		return
	}
	body := args[0].GetDefElem().Arg.GetString_().GetSval()
	tokens := parse.Tokens(strings.TrimRight(body, "; \t\n"))
	last := len(tokens) - len(guardEnding)
	isWord := func(t parse.Token, word string) bool { return strings.EqualFold(t.Text, word) }
	if last < 2 || !isWord(tokens[0], "begin") || !slices.EqualFunc(tokens[last:], guardEnding, isWord) {
		return
	}
	inner, err := parse.Tree(body[tokens[1].Offset:tokens[last].Offset])
	if err == nil && (inner.GetCreateEnumStmt() != nil || inner.GetAlterTableStmt() != nil) {
		d.Node, d.IsGuarded, d.Changes = inner, true, append(d.Changes, exact())
	}
}
