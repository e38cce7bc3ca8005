package rehearse

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
)

// The terminal's colours, as SGR parameters.
const (
	bold   = "1"
	faint  = "2"
	red    = "1;31"
	green  = "1;32"
	yellow = "1;33"
	blue   = "1;34"
)

type textWriter struct {
	strings.Builder
	colour bool
}

// WriteText prints the findings as a compiler would, then the timeline and a summary.
func (r *Report) WriteText(w io.Writer, colour bool) error {
	t := &textWriter{colour: colour}
	for _, f := range r.Findings {
		t.finding(f)
	}
	t.timeline(r.Timeline)
	t.queries(r.Queries)
	for _, notice := range r.Notices {
		for line := range strings.SplitSeq(notice, "\n") {
			fmt.Fprintln(t, t.paint("", line))
		}
	}
	t.summary(r)
	_, err := io.WriteString(w, t.String())
	return err
}

// paint also disarms control characters, which rows and files may hold.
func (t *textWriter) paint(colour, text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		}
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
	if !t.colour || colour == "" {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

func where(file string, line int) string { return (&place{file: file, line: line}).String() }

func (t *textWriter) finding(f Finding) {
	colour := red
	if f.Level == Warning {
		colour = yellow
	}
	fmt.Fprintf(t, "%s %s %s\n", t.paint(bold, where(f.File, f.Line)+":"), t.paint(colour, fmt.Sprintf("%s[%s]:", f.Level, f.Code)), t.paint(bold, f.Message))
	t.excerpt(f, colour)
	t.remark("note", f.Detail)
	t.remark("rows", strings.Join(f.Rows, "\n"))
	t.remark("help", f.Hint)
	t.WriteString("\n")
}

const (
	gutter    = 5
	lineWidth = 120
)

// excerpt shows a statement's first line and, if the server points at a
// character, that line too.
func (t *textWriter) excerpt(f Finding, colour string) {
	if f.source == "" {
		return
	}
	lines, row, column := strings.Split(f.source, "\n"), 0, -1
	if chars := []rune(f.source); f.position > 0 {
		before := strings.Split(string(chars[:min(f.position-1, len(chars))]), "\n")
		row, column = len(before)-1, len([]rune(before[len(before)-1]))
	}
	number := func(row int) string {
		if f.File == CommandFile {
			return ""
		}
		return strconv.Itoa(f.Line + row)
	}
	if row > 0 {
		shown, _ := window(lines[0], 0)
		t.sourceLine(number(0), t.paint("", shown))
	}
	if row > 1 {
		t.sourceLine("", "...")
	}
	shown, column := window(lines[row], column)
	t.sourceLine(number(row), t.paint("", shown))
	if column >= 0 {
		t.sourceLine("", strings.Repeat(" ", column)+t.paint(colour, "^"))
	}
}

// window cuts a long line down to the part around a column, and returns where
// that column then is.
func window(line string, column int) (string, int) {
	chars := []rune(line)
	if start := column - lineWidth/2; len(chars) > lineWidth && start > 3 {
		chars, column = append([]rune("..."), chars[start:]...), column-start+3
	}
	if len(chars) > lineWidth {
		chars = append(chars[:lineWidth], []rune("...")...)
	}
	return string(chars), column
}

func (t *textWriter) sourceLine(number, text string) {
	fmt.Fprintf(t, "%s %s\n", t.paint(blue, fmt.Sprintf("%*s |", gutter, number)), text)
}

func (t *textWriter) remark(label, text string) {
	lead := t.paint(blue, fmt.Sprintf("%*s =", gutter, "")) + " " + t.paint(bold, label+":")
	for line := range strings.Lines(text) {
		fmt.Fprintf(t, "%s %s\n", lead, t.paint("", strings.TrimSuffix(line, "\n")))
		lead = strings.Repeat(" ", gutter+len(" = :")+len(label))
	}
}

// timeline puts each file's name above its steps, and a job's phases on one line.
func (t *textWriter) timeline(events []Event) {
	if len(events) > 0 {
		fmt.Fprintln(t, t.paint(bold, "Timeline"))
	}
	file := ""
	for i := 0; i < len(events); i++ {
		e := events[i]
		message := e.Message
		switch e.Kind {
		case StepEvent:
			if e.File != file {
				file = e.File
				fmt.Fprintf(t, "  %s\n", t.paint(bold, file))
			}
			fmt.Fprintf(t, "  %s  %s\n", t.paint(blue, fmt.Sprintf("%*d", gutter, e.Line)), t.paint("", message))
			continue
		case JobEvent:
			title := message[:strings.LastIndex(message, ": ")+2]
			for ; i+1 < len(events) && events[i+1].Kind == JobEvent && strings.HasPrefix(events[i+1].Message, title); i++ {
				message += " > " + strings.TrimPrefix(events[i+1].Message, title)
			}
		default:
			if e.File != "" && e.File != file {
				message = where(e.File, e.Line) + ": " + message
			}
		}
		fmt.Fprintf(t, "  %s  %s\n", t.paint(faint, fmt.Sprintf("%*s", gutter, e.Kind)), t.paint("", message))
	}
	if len(events) > 0 {
		t.WriteString("\n")
	}
}

func (t *textWriter) queries(queries []Query) {
	if len(queries) == 0 {
		return
	}
	fmt.Fprintln(t, t.paint(bold, "Queries"))
	for _, q := range queries {
		fmt.Fprintf(t, "  %s  %s\n", t.paint(bold, where(q.File, q.Line)), t.paint("", abridge(q.SQL)))
		fmt.Fprintf(t, "    before: %s\n    after:  %s\n", t.paint("", q.Before), t.paint("", q.After))
	}
	t.WriteString("\n")
}

func (t *textWriter) summary(r *Report) {
	colour := green
	if r.Summary.Errors > 0 {
		colour = red
	} else if r.Summary.Warnings > 0 {
		colour = yellow
	}
	fmt.Fprintln(t, t.paint(colour, r.verdict()))
}

func (r *Report) verdict() string {
	s := r.Summary
	line := fmt.Sprintf("Rehearsed %s: %s, %s", count(s.Statements, "statement"), count(s.Errors, "error"), count(s.Warnings, "warning"))
	if len(r.Allowed) > 0 {
		line += fmt.Sprintf(", %d allowed", len(r.Allowed))
	}
	return line + "."
}
