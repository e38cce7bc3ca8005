package convert

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/rehearse"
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

// render returns the converted file. It is the text as it was, if DSQL and the tool take that.
func (d *document) render(tool migrate.Tool) string {
	isUnwrapped := d.leaveTransactions(tool)
	isChanged := slices.ContainsFunc(d.parts, (*part).isChanged)
	if !isChanged && !isUnwrapped {
		return d.text
	}
	if tool == migrate.Goose {
		d.removeGooseBlocks()
	}
	var text strings.Builder
	for i, p := range d.parts {
		if p.down != nil && p.down.isRollback(p) && p.down.isChanged() {
			d.replaceRollback(i)
		}
		p.makeRepeatable()
		p.render(&text, tool)
	}
	return text.String() + afterGap(&text, d.after, d.parts[len(d.parts)-1].units)
}

func (p *part) isChanged() bool {
	return slices.ContainsFunc(p.units, (*unit).isChanged) || p.down != nil && p.down.isRollback(p) && p.down.isChanged()
}

// makeRepeatable lets a part be run again, if it can stop halfway.
func (p *part) makeRepeatable() {
	if fitsOneTransaction(p.units, 0) {
		return
	}
	for _, u := range p.units {
		for _, s := range u.steps {
			// IF NOT EXISTS would hide a mistake. A DROP may only miss what the conversion has dropped.
			wouldHide := s.hasFailed && s.Node.GetDropStmt() == nil
			if u.Source.Gset == nil && !wouldHide && rewrite.MakeRepeatable(s.Statement) {
				u.record(rewrite.Rewrite{}, nil)
			}
		}
	}
}

// dumpHeading matches the comment that pg_dump writes above an object.
var dumpHeading = regexp.MustCompile(`\n*--\n(?:-- TOC entry .*\n|-- Dependencies: .*\n)*-- Name: .*\n--\n+$`)

func (p *part) render(text *strings.Builder, tool migrate.Tool) {
	for i, u := range p.units {
		before, body := afterGap(text, u.before, p.units[:i]), u.render(tool)
		if body == "" {
			before = dumpHeading.ReplaceAllString(before, "\n")
		}
		// goose cuts only at the ends of lines, and its marks and our comments start one.
		unindented, indent := strings.TrimRight(before, " \t"), ""
		text.WriteString(unindented)
		switch {
		case body != "" && (tool == migrate.Goose || strings.HasPrefix(body, "--")) && !endsLine(text):
			text.WriteString("\n")
		case body == "" || strings.Contains(body, gooseBlockStart):
		case endsLine(text):
			indent = before[len(unindented):]
			text.WriteString(indent)
		default:
			text.WriteString(before[len(unindented):])
		}
		text.WriteString(strings.ReplaceAll(body, lineBreak, "\n"+indent))
	}
}

func endsLine(text *strings.Builder) bool {
	return text.Len() == 0 || strings.HasSuffix(text.String(), "\n")
}

// afterGap returns the text that follows some units, as it suits the last of them.
// One that is gone takes its line along, and one that ends in a comment needs a new line.
func afterGap(text *strings.Builder, gap string, units []*unit) string {
	if len(units) == 0 {
		return gap
	}
	switch last := units[len(units)-1]; {
	case last.isChanged() && len(last.steps) == 0 && endsLine(text):
		return strings.TrimPrefix(gap, "\n")
	case (len(last.steps) == 0 || strings.HasSuffix(text.String(), gooseBlockEnd)) && !strings.HasPrefix(gap, "\n"):
		return "\n" + gap
	}
	return gap
}

// lineBreak stands for the start of a line that may be indented, as none inside a
// statement may. No file holds a zero byte.
const lineBreak = "\x00"

// render returns the unit's comments and statements.
func (u *unit) render(tool migrate.Tool) string {
	if !u.isChanged() {
		return asOneQuery(u.typed, u.Source.Text, tool)
	}
	var statements []string
	for i, s := range u.steps {
		text, terminator := u.print(i), ";"
		if i == len(u.steps)-1 && (u.Source.Gset != nil || u.terminator != "") {
			terminator = u.terminator
		}
		if s.dropsKeyEarly {
			statements = append(statements, "-- dsql-local: allow "+string(rehearse.IndexDroppedEarly))
		}
		switch {
		case s.text != "":
			statements = append(statements, asOneQuery(s.text, strings.TrimSuffix(s.text, ";"), tool))
		case s.Backfill:
			statements = append(statements, "-- dsql-local: backfill", asOneQuery(text+terminator, text, tool))
		default:
			statements = append(statements, asOneQuery(text+terminator, text, tool))
		}
	}
	return strings.Join(slices.Concat(u.lostComments(statements), u.comments(), statements), lineBreak)
}

// print returns a step without its semicolon. The first of the typed statement's kind is printed like that.
func (u *unit) print(i int) string {
	s := u.steps[i]
	isAlike := func(s *step) bool { return s.Node != nil && parse.Kind(s.Node) == parse.Kind(u.Node) }
	switch {
	case s.text != "":
		return ""
	case s.Node == nil:
		return u.Source.Text
	case slices.IndexFunc(u.steps, isAlike) == i && (len(u.steps) == 1 || s.Node.GetAlterTableStmt() == nil):
		return printLike(u.Source.Text, s.Statement)
	}
	return s.SQL()
}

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
			columns = append(columns, quote(other.Column))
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
