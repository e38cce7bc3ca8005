package rewrite

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/migrate/bodies"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// blockStep is a statement of a DO block: one clause, or all from an IF to its END IF.
type blockStep []bodies.Clause

func (s blockStep) isIf() bool { return s[0].Starts("if") }

func blockOf(body string) Statement { return statementf("DO %s", parse.QuoteLiteral(body)) }

// unfoldBlock takes apart a refused DO block that holds only SQL and IF. An IF first becomes
// a block of its own, so that its condition is asked once the steps before it have run.
func (r *Rewriter) unfoldBlock(node *pg.Node) Rewrite {
	body := bodies.OfBlock(node)
	clauses := bodies.Clauses(body)
	if !isPlainBlock(clauses) || !r.options.NewDatabase {
		return manual("")
	}
	rewrite, steps, isKnown := Rewrite{Parted: true}, stepsWithin(clauses), true
	if len(steps) == 1 && steps[0].isIf() {
		steps, isKnown = r.takenArm(body, steps[0])
		rewrite.then(changed("The block becomes the statements that its IF chooses in a new database.", "Its condition is not asked again."))
	}
	var drafts []*Draft
	for _, step := range steps {
		text := bodies.TextOf(body, slices.Concat(step...))
		stmt := statementf("%s", text)
		if step.isIf() {
			stmt = blockOf("BEGIN " + text + "; END")
		}
		drafts, isKnown = append(drafts, &Draft{Statement: stmt}), isKnown && stmt.Node.Node != nil
	}
	if !isKnown {
		return manual("")
	}
	Foresee([][]*Draft{drafts}, nil)
	for _, d := range drafts {
		for _, change := range d.Changes {
			rewrite.then(change)
		}
		if !d.Absorbed {
			rewrite.then(exact(d.Statement))
		}
	}
	return rewrite
}

// takenArm returns the steps of the first arm of an IF whose condition holds. It fails if one cannot be asked.
func (r *Rewriter) takenArm(body string, conditional blockStep) (steps []blockStep, ok bool) {
	head, rest := conditional[0], stepsWithin(conditional)
	for {
		end := slices.IndexFunc(rest, func(s blockStep) bool { return startsLaterArm(s[0]) })
		if end < 0 {
			end = len(rest)
		}
		if head.Starts("else") {
			return rest[:end], true
		}
		answer := r.db.Value("SELECT (" + bodies.TextOf(body, head[1:]) + ") IS TRUE")
		if answer != "f" {
			return rest[:end], answer == "t"
		}
		if end == len(rest) {
			return nil, true
		}
		head, rest = rest[end][0], rest[end+1:]
	}
}

// maxNesting bounds the IFs within each other.
const maxNesting = 20

// unfoldable starts the statements that do the same by themselves as in a block. A SET LOCAL or a query would not.
var unfoldable = []string{"create", "alter", "drop", "comment", "grant", "revoke", "insert", "update", "delete"}

// isPlainBlock reports whether only such statements, IFs and notices stand between BEGIN and END.
func isPlainBlock(clauses []bodies.Clause) bool {
	last := len(clauses) - 1
	if last < 1 || !clauses[0].Starts("begin") || !clauses[last].Starts("end") || len(clauses[last]) > 1 {
		return false
	}
	depth := 0
	for _, c := range clauses[1:last] {
		depth += nesting(c)
		isPlain := c[0].Is(unfoldable...) || changesNothing(c) || nesting(c) != 0 || startsLaterArm(c) && depth > 0
		if !isPlain || depth < 0 || depth > maxNesting {
			return false
		}
	}
	return depth == 0
}

// stepsWithin returns the steps between the first and the last clause of a plain block or of an IF.
func stepsWithin(clauses []bodies.Clause) (steps []blockStep) {
	depth := 0
	for _, c := range clauses[1 : len(clauses)-1] {
		if depth > 0 {
			steps[len(steps)-1] = append(steps[len(steps)-1], c)
		} else if !changesNothing(c) {
			steps = append(steps, blockStep{c})
		}
		depth += nesting(c)
	}
	return steps
}

// nesting returns by how much a clause changes the number of open IFs.
func nesting(c bodies.Clause) int {
	switch {
	case c.Starts("if"):
		return 1
	case c.Starts("end", "if"):
		return -1
	}
	return 0
}

func startsLaterArm(c bodies.Clause) bool { return c[0].Is("else", "elsif", "elseif") }

func changesNothing(c bodies.Clause) bool {
	return c.Starts("null") || c.Starts("raise") && len(c) > 1 && c[1].Is("debug", "log", "info", "notice", "warning")
}
