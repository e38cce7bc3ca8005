package convert

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/finding"
	"github.com/dsql-local/dsql-local/internal/migrate/plural"
	"github.com/dsql-local/dsql-local/internal/migrate/rehearse"
	"github.com/dsql-local/dsql-local/internal/migrate/rewrite"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
)

// The findings of a conversion. The report also has those of the output's rehearsal.
const (
	// Changed is a rewrite after which the database behaves otherwise.
	Changed finding.Code = "changed"
	// Manual is something that DSQL lacks, and that a person must do without.
	Manual finding.Code = "manual"
)

// Report is the outcome of a conversion. Its JSON form is that of --format json.
type Report struct {
	// Tool is the one that the output is for.
	Tool    string   `json:"tool"`
	Notices []string `json:"notices"`
	// Findings are at the input's statements, and then, from the rehearsal, at the output's.
	Findings []finding.Finding `json:"findings"`
	Summary  Summary           `json:"summary"`
}

// Summary counts the input's statements, the findings, and the three kinds of change.
type Summary struct {
	finding.Summary
	// Exact counts the statements that are rewritten with no change of behaviour.
	Exact int `json:"exact"`
	// Changed counts those findings, and Manual all that are errors.
	Changed int `json:"changed"`
	Manual  int `json:"manual"`
}

// Passed reports whether nothing needs a person.
func (r *Report) Passed() bool { return r.Summary.Manual == 0 }

func (in *input) report() *Report {
	r := &Report{Findings: []finding.Finding{}}
	for _, m := range in.migrations {
		r.addPart(m)
		if m.down != nil {
			r.addPart(m.down)
		}
	}
	for _, d := range in.documents {
		r.addOpenTasks(d)
	}
	for _, s := range in.skipped {
		if s.Code {
			r.add(finding.Finding{
				Code: Manual, Level: finding.Error, File: s.Path, Message: "the migration is in code, and is copied as it is",
				Hint: "Convert its statements by hand. Later migrations have been converted without its work.",
			})
		}
	}
	return r
}

func (r *Report) add(f finding.Finding) {
	r.Findings = append(r.Findings, f)
	if f.Level == finding.Error {
		r.Summary.Errors++
		r.Summary.Manual++
	} else {
		r.Summary.Warnings++
	}
	if f.Code == Changed {
		r.Summary.Changed++
	}
}

func (r *Report) addPart(p *part) {
	r.Summary.Statements += len(p.units)
	for _, u := range slices.SortedFunc(slices.Values(p.units), func(a, b *unit) int { return a.Source.Offset - b.Source.Offset }) {
		if u.isChanged() && u.fidelity() == rewrite.Exact {
			r.Summary.Exact++
		}
		for _, c := range u.changes {
			if c.Fidelity != rewrite.Exact {
				r.add(u.finding(c))
			}
		}
	}
}

func (u *unit) finding(c change) finding.Finding {
	s := u.Source
	f := finding.Finding{Code: Changed, Level: finding.Warning, File: s.File, Line: s.Line, Message: c.message(), Hint: c.advice(), Source: parse.HidePasswords(s.Text)}
	if c.Location > 0 && c.Location < len(s.Text) && u.Node.GetCreateStmt() != nil && s.Kind == "CREATE TABLE" {
		f.Position = utf8.RuneCountInString(s.Text[:c.Location]) + 1
	}
	if c.Fidelity != rewrite.Manual {
		return f
	}
	f.Code, f.Level = Manual, finding.Error
	if c.cause == nil {
		return f
	}
	f.SQLState = c.cause.Code
	if rule := rules.ByID(c.cause.Routine); rule != nil {
		f.Rule = rule.ID
	} else if !s.Defines() {
		f.Redacted = "the statement fails with SQLSTATE " + c.cause.Code
	}
	return f
}

// addOpenTasks reports the comments of an earlier conversion that nobody has dealt with.
func (r *Report) addOpenTasks(d *document) {
	if !strings.Contains(d.text, manualMark) {
		return
	}
	line, counted := 1, 0
	for _, comment := range parse.Comments(d.text) {
		message, isTask := strings.CutPrefix(comment.Text, manualMark)
		if !isTask {
			continue
		}
		line, counted = line+strings.Count(d.text[counted:comment.Offset], "\n"), comment.Offset
		r.add(finding.Finding{
			Code: Manual, Level: finding.Error, File: d.path, Line: line, Message: message, Redacted: "an earlier conversion has left this to do",
			Hint: "An earlier conversion has left this to do. Remove the comment once it is done.",
		})
	}
}

// rehearse adds the findings of a rehearsal of the output. If the tool goes on before
// an index that it needs is built, the output is for our own runner after all.
func (r *Report) rehearse(ctx context.Context, in *input) error {
	// A new database has no rows but those that the rehearsal has seen, and no other writers.
	o := rehearse.Options{Tool: string(in.tool), Allow: []finding.Code{rehearse.UnboundedWrite, rehearse.Unproven, rehearse.IndexDroppedEarly}}
	for _, root := range in.roots {
		o.Paths = append(o.Paths, root.to)
	}
	rehearsal, err := rehearse.Run(ctx, o)
	if err != nil {
		return err
	}
	isTooEarly := func(f finding.Finding) bool { return f.Code == rehearse.UnfinishedIndex }
	switch {
	case in.tool != migrate.DSQLLocal && slices.ContainsFunc(rehearsal.Findings, isTooEarly):
		r.Notices = append(r.Notices, fmt.Sprintf("%s cannot wait for an index that a later statement needs.", in.tool))
		in.found, in.tool = migrate.DSQLLocal, migrate.DSQLLocal
		return r.rehearse(ctx, in)
	case in.tool != in.found && (in.found.SendsFilesWhole() || in.found.SpansFiles()):
		r.Notices = append(r.Notices, fmt.Sprintf("%s cannot be told to send each statement of a file by itself.", in.found))
	}
	r.Tool, r.Notices = string(in.tool), slices.Concat(r.Notices, rehearsal.Notices, []string{in.usage(o.Paths)})
	for _, f := range rehearsal.Findings {
		r.add(f)
	}
	return nil
}

// usage says how the output is applied.
func (in *input) usage(paths []string) string {
	if in.tool != migrate.DSQLLocal {
		return fmt.Sprintf("The output in %s is for %s, and was rehearsed so.", in.out, in.tool)
	}
	return "The output is for dsql-local migrate, and was rehearsed so. Give it " + strings.Join(paths, ", then ") +
		". Rehearse later migrations with --tool dsql-local."
}

func (r *Report) verdict() string {
	s := r.Summary
	return fmt.Sprintf("Converted %s: %d rewritten exactly, %s of behaviour, %d for a human.",
		plural.Count(s.Statements, "statement"), s.Exact, plural.Count(s.Changed, "change"), s.Manual)
}

// WriteText prints the findings as a compiler would, and then the counts.
func (r *Report) WriteText(w io.Writer, colour bool) error {
	t := &finding.Text{Colour: colour}
	for _, level := range []finding.Level{finding.Warning, finding.Error} { // what needs a person is then the last on the screen
		for _, f := range r.Findings {
			if f.Level == level {
				t.Finding(f)
			}
		}
	}
	return t.Finish(w, r.Notices, r.Summary.Summary, r.verdict())
}

// WriteGitHub prints an annotation of GitHub Actions for each finding.
func (r *Report) WriteGitHub(w io.Writer) error {
	return finding.WriteGitHub(w, r.Findings, r.Notices, r.verdict())
}
