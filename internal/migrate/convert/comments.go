package convert

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/migrate/rewrite"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// The starts of the comments that a conversion writes.
const (
	changedMark = "-- Changed for DSQL"
	manualMark  = "-- TODO for DSQL: "
	moreMark    = "-- ... "
	quoteMark   = "-- | "
)

// lostComments returns those inside the typed statement that its steps lack.
func (u *unit) lostComments(statements []string) (lost []string) {
	if u.fidelity() == rewrite.Manual || u.Source.CopyIn {
		return nil
	}
	all := strings.Join(statements, "\n")
	for _, comment := range parse.Comments(u.typed) {
		if !strings.Contains(all, comment.Text) {
			lost = append(lost, comment.Text)
		}
	}
	return lost
}

// comments returns the lines that explain the unit's changes. Above what a person must
// decide they also quote the statement, of which the output has a part at most.
func (u *unit) comments() (lines []string) {
	for i, c := range u.changes {
		switch c.Fidelity {
		case rewrite.Changed:
			lines = append(lines, u.explain(i)...)
		case rewrite.Manual:
			lines = slices.Concat(lines, []string{manualMark + disarm(strings.Join(strings.Fields(c.message()), " "))}, wrap(moreMark, c.advice()))
		}
	}
	if u.fidelity() != rewrite.Manual {
		return lines
	}
	quoted := u.typed
	if len(u.Changes) > 0 && u.Node != nil {
		quoted = printLike(u.Source.Text, u.Statement) + ";"
	}
	for line := range strings.SplitSeq(strings.ReplaceAll(quoted, "\r", "\n"), "\n") {
		lines = append(lines, strings.TrimRight(quoteMark+disarm(line), " "))
	}
	return lines
}

// explain returns one comment for all the columns that share a change, at the first of them.
func (u *unit) explain(i int) []string {
	c := u.changes[i]
	var columns []string
	for j, other := range u.changes {
		isSame := other.Summary == c.Summary && other.Note == c.Note && other.Column != "" && c.Column != ""
		if isSame && j < i {
			return nil
		}
		if isSame {
			columns = append(columns, parse.QuoteIdent(other.Column))
		}
	}
	c.Column = ""
	if columns == nil {
		return wrap(changedMark+": ", c.message()+" "+c.advice())
	}
	return wrap(changedMark+", in ", strings.Join(columns, ", ")+": "+c.message()+" "+c.advice())
}

// wrap makes comments of a text, which may hold names with any characters.
func wrap(mark, text string) (lines []string) {
	const width = 110
	line := mark
	for _, word := range strings.Fields(disarm(text)) {
		if len(line)+len(word) > width && line != mark && line != moreMark {
			lines, line = append(lines, strings.TrimSpace(line)), moreMark
		}
		line += word + " "
	}
	return append(lines, strings.TrimSpace(line))
}

// toolMarks are words that some tool obeys in a comment, wherever they stand.
var toolMarks = regexp.MustCompile(`(?i)\+goose|\+migrate|migrate:|dsql-local:|statement-breakpoint|\$\{`)

// disarm keeps the tools from obeying what a name or a string has brought into a comment.
func disarm(text string) string {
	return toolMarks.ReplaceAllStringFunc(text, func(mark string) string { return mark[:1] + " " + mark[1:] })
}
