package convert

import (
	"cmp"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/internal/migrate/rewrite"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// unit is a statement of the input, and what becomes of it.
type unit struct {
	*rewrite.Draft
	// before is the text between the previous statement and this one. typed is the
	// statement as it stands, which ends in its terminator: any comments and the semicolon.
	before, typed, terminator string
	// original is set in a trial, and is the unit that this one is a copy of.
	original *unit

	steps   []*step
	changes []change
	// group holds the writes that pass only together, if this is the first of them. hasRun is set
	// for each of those, and isTriedTogether even if they have failed.
	group                   []*unit
	hasRun, isTriedTogether bool
}

// step is a statement of the output.
type step struct {
	rewrite.Statement
	// text is set for a changed INSERT or COPY, and is then all there is to print.
	text string
	rows int64
	// conflictsOnRerun marks an INSERT into a table of the same file, which fails on its own rows the second time.
	conflictsOnRerun bool
	// hasFailed marks a statement that stays although it has failed.
	hasFailed bool
	// dropsKeyEarly marks the DROP of a unique index whose replacement is built later.
	dropsKeyEarly bool
}

// change is a rewrite, with the error that has called for it, if one has.
type change struct {
	rewrite.Rewrite
	cause *pgconn.PgError
}

// record adds a change, unless it only repeats another.
func (u *unit) record(w rewrite.Rewrite, cause *pgconn.PgError) {
	w.Statements = nil
	c := change{w, cause}
	if !slices.ContainsFunc(u.changes, func(other change) bool { return other.message() == c.message() && other.Fidelity == c.Fidelity }) {
		u.changes = append(u.changes, c)
	}
}

func (u *unit) isChanged() bool { return len(u.changes) > 0 }

// fidelity is the worst of its changes'.
func (u *unit) fidelity() (worst rewrite.Fidelity) {
	for _, c := range u.changes {
		worst = max(worst, c.Fidelity)
	}
	return worst
}

// remove leaves the statement out, which changes nothing.
func (u *unit) remove() {
	u.steps = nil
	u.record(rewrite.Rewrite{}, nil)
}

// message says in one line what has changed, or what DSQL refuses.
func (c change) message() string {
	text := c.Summary
	if c.cause != nil && (text == "" || c.Fidelity == rewrite.Manual) {
		text = c.cause.Message
	}
	if c.Column != "" {
		return "column " + parse.QuoteIdent(c.Column) + ": " + text
	}
	return text
}

// advice says what follows from the change, or what a person can do.
func (c change) advice() string {
	if c.Fidelity != rewrite.Manual || c.cause == nil {
		return c.Note
	}
	advice := cmp.Or(c.Note, c.cause.Hint, "Do without it, or mend what it needs.")
	if c.Summary != "" {
		advice += " " + c.Summary
	}
	return advice
}
