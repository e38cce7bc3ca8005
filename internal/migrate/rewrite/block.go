package rewrite

import (
	"slices"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/bodies"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// blockStep is a statement of a DO block: one clause, or all from an IF to its END IF.
type blockStep []bodies.Clause

func (s blockStep) isIf() bool { return s[0].Starts("if") }

func blockOf(body string) Statement { return statementf("DO %s", parse.QuoteLiteral(body)) }

// IsPlainBlock reports whether the statement is a DO block that holds only SQL and IF.
func (d *Draft) IsPlainBlock() bool { return isPlainBlock(bodies.Clauses(bodies.OfBlock(d.Node))) }

// RunBlock has the statements of a plain block run one by one, asking each condition once those before it have run. It returns
// new drafts of them, for [Draft.Inner], or nil if a condition cannot be asked or a statement cannot be read.
func (r *Rewriter) RunBlock(block *Draft, run func(*Draft)) []*Draft {
	body := bodies.OfBlock(block.Node)
	inner := []*Draft{}
	for steps := stepsWithin(bodies.Clauses(body)); len(steps) > 0; {
		step := steps[0]
		steps = steps[1:]
		if step.isIf() {
			arm, isKnown := r.takenArm(body, step)
			if !isKnown {
				return nil
			}
			steps = slices.Concat(arm, steps)
			continue
		}
		text := bodies.TextOf(body, slices.Concat(step...))
		d := block.innerDraft(text)
		if d == nil {
			return nil
		}
		inner = append(inner, d)
		run(block.innerDraft(text))
	}
	return inner
}

// innerDraft returns nil for a text that is no SQL.
func (d *Draft) innerDraft(text string) *Draft {
	stmt := statementf("%s", text)
	outlines, err := parse.Outlines(text)
	if stmt.Node.Node == nil || err != nil {
		return nil
	}
	return &Draft{Source: migrate.Statement{Outline: outlines[0], File: d.Source.File}, Statement: stmt}
}

// Unfolded returns the statements that a block runs, with what has been done to them.
func (d *Draft) Unfolded() Rewrite {
	rewrite := Rewrite{Parted: true}
	if slices.ContainsFunc(stepsWithin(bodies.Clauses(bodies.OfBlock(d.Node))), blockStep.isIf) {
		rewrite.then(changed("The block becomes the statements that its IF chooses in a new database.", "Its condition is not asked again."))
	}
	for _, inner := range d.Inner {
		if !inner.Absorbed {
			rewrite.then(exact(inner.Statement))
		}
		rewrite.then(exact(inner.Following...))
	}
	return rewrite
}

// unfoldIfChanged puts a block's statements in its place, if any of them has been changed for the sake of others.
func (d *Draft) unfoldIfChanged() {
	if !slices.ContainsFunc(d.Inner, func(inner *Draft) bool { return len(inner.Changes) > 0 }) {
		return
	}
	unfolded := d.Unfolded()
	d.Absorbed, d.Following, unfolded.Statements = true, unfolded.Statements, nil
	d.Changes = append(d.Changes, unfolded)
	for _, inner := range d.Inner {
		d.Changes, d.Widened = append(d.Changes, inner.Changes...), append(d.Widened, inner.Widened...)
	}
}

// withBlocksOpened returns a script with the statements that each block runs in its place, where those are known.
func withBlocksOpened(drafts []*Draft) (opened []*Draft) {
	for _, d := range drafts {
		if len(d.Inner) > 0 {
			opened = append(opened, d.Inner...)
		} else {
			opened = append(opened, d)
		}
	}
	return opened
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
