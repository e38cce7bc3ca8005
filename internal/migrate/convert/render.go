package convert

import (
	"regexp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/rehearse"
	"github.com/dsql-local/dsql-local/internal/migrate/rewrite"
	"github.com/dsql-local/dsql-local/internal/parse"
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
	hasDroppedTable := false
	for _, u := range p.units {
		for _, s := range u.steps {
			hasDroppedTable = hasDroppedTable || s.Node.GetDropStmt().GetRemoveType() == pg.ObjectType_OBJECT_TABLE
			// IF NOT EXISTS would hide a mistake. A DROP may only miss what the conversion has dropped.
			// A rename must not pass if the second run has just dropped its table under the new name.
			wouldHide := s.hasFailed && s.Node.GetDropStmt() == nil || hasDroppedTable && s.Node.GetRenameStmt() != nil
			if u.Source.Gset != nil || wouldHide {
				continue
			}
			isChanged := rewrite.MakeRepeatable(s.Statement)
			if s.conflictsOnRerun {
				s.text, isChanged = u.Source.Text+" ON CONFLICT DO NOTHING;", true
			}
			if isChanged {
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
		case u.Source.CopyIn && s.Node == nil:
			statements = append(statements, u.Source.Text+";\n"+u.Source.Data+`\.`)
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
	s, typed := u.steps[i], u.Draft
	if len(u.Inner) == 1 && s.Node.GetDoStmt() == nil {
		typed = u.Inner[0]
	}
	isAlike := func(s *step) bool { return s.Node != nil && parse.Kind(s.Node) == parse.Kind(typed.Node) }
	switch {
	case s.text != "":
		return ""
	case s.Node == nil:
		return u.Source.Text
	case slices.IndexFunc(u.steps, isAlike) == i && (len(u.steps) == 1 || s.Node.GetAlterTableStmt() == nil):
		return printLike(typed.Source.Text, s.Statement)
	}
	return s.SQL()
}
