package rehearse

import (
	"fmt"
	"io"
	"strings"

	"github.com/dsql-local/dsql-local/internal/migrate/finding"
)

// WriteText prints the findings, then the timeline and a summary.
func (r *Report) WriteText(w io.Writer, colour bool) error {
	t := &finding.Text{Colour: colour}
	for _, f := range r.Findings {
		t.Finding(f)
		t.WriteString("\n")
	}
	writeTimeline(t, r.Timeline)
	writeQueries(t, r.Queries)
	return t.Finish(w, r.Notices, r.Summary, r.verdict())
}

// WriteGitHub prints an annotation of GitHub Actions for each finding.
func (r *Report) WriteGitHub(w io.Writer) error {
	return finding.WriteGitHub(w, r.Findings, r.Notices, r.verdict())
}

func (r *Report) verdict() string { return r.Summary.Verdict("Rehearsed", len(r.Allowed)) }

// writeTimeline puts each file's name above its steps, and a job's phases on one line.
func writeTimeline(t *finding.Text, events []Event) {
	if len(events) > 0 {
		fmt.Fprintln(t, t.Paint(finding.Bold, "Timeline"))
	}
	file := ""
	for i := 0; i < len(events); i++ {
		e := events[i]
		message := e.Message
		switch e.Kind {
		case StepEvent:
			if e.File != file {
				file = e.File
				fmt.Fprintf(t, "  %s\n", t.Paint(finding.Bold, file))
			}
			fmt.Fprintf(t, "  %s  %s\n", t.Paint(finding.Blue, fmt.Sprintf("%*d", finding.Gutter, e.Line)), t.Paint("", message))
			continue
		case JobEvent:
			title := message[:strings.LastIndex(message, ": ")+2]
			for ; i+1 < len(events) && events[i+1].Kind == JobEvent && strings.HasPrefix(events[i+1].Message, title); i++ {
				message += " > " + strings.TrimPrefix(events[i+1].Message, title)
			}
		default:
			if e.File != "" && e.File != file {
				message = finding.Where(e.File, e.Line) + ": " + message
			}
		}
		fmt.Fprintf(t, "  %s  %s\n", t.Paint(finding.Faint, fmt.Sprintf("%*s", finding.Gutter, e.Kind)), t.Paint("", message))
	}
	if len(events) > 0 {
		t.WriteString("\n")
	}
}

func writeQueries(t *finding.Text, queries []Query) {
	if len(queries) == 0 {
		return
	}
	fmt.Fprintln(t, t.Paint(finding.Bold, "Queries"))
	for _, q := range queries {
		fmt.Fprintf(t, "  %s  %s\n", t.Paint(finding.Bold, finding.Where(q.File, q.Line)), t.Paint("", finding.AbridgeSQL(q.SQL)))
		fmt.Fprintf(t, "    before: %s\n    after:  %s\n", t.Paint("", q.Before), t.Paint("", q.After))
	}
	t.WriteString("\n")
}
