package finding

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// The terminal's colours, as SGR parameters.
const (
	Bold   = "1"
	Faint  = "2"
	Blue   = "1;34"
	red    = "1;31"
	green  = "1;32"
	yellow = "1;33"
)

// Text gathers a report for a terminal.
type Text struct {
	strings.Builder
	Colour bool
}

// Finish adds a report's notices, and its verdict in the colour of its summary, and writes all that to w.
func (t *Text) Finish(w io.Writer, notices []string, s Summary, verdict string) error {
	for _, notice := range notices {
		for line := range strings.SplitSeq(notice, "\n") {
			fmt.Fprintln(t, t.Paint("", line))
		}
	}
	colour := green
	if s.Errors > 0 {
		colour = red
	} else if s.Warnings > 0 {
		colour = yellow
	}
	fmt.Fprintln(t, t.Paint(colour, verdict))
	_, err := io.WriteString(w, t.String())
	return err
}

// Paint gives a text a colour, unless that is empty. It also disarms control characters, which rows and files may hold.
func (t *Text) Paint(colour, text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		}
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
	if !t.Colour || colour == "" {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

// Where names a file and, unless it is 0, a line.
func Where(file string, line int) string {
	if line == 0 {
		return file
	}
	return fmt.Sprintf("%s:%d", file, line)
}

// Finding prints a finding as a compiler would.
func (t *Text) Finding(f Finding) {
	colour := red
	if f.Level == Warning {
		colour = yellow
	}
	if f.File != "" {
		t.WriteString(t.Paint(Bold, Where(f.File, f.Line)+":") + " ")
	}
	fmt.Fprintf(t, "%s %s\n", t.Paint(colour, fmt.Sprintf("%s[%s]:", f.Level, f.Code)), t.Paint(Bold, f.Message))
	t.excerpt(f, colour)
	for _, statement := range f.Statements {
		shown, _ := window(fit(oneLine(statement), lineWidth), 0)
		t.sourceLine("", t.Paint("", shown))
	}
	t.remark("note", f.Detail)
	t.remark("rows", strings.Join(f.Rows, "\n"))
	t.remark("help", f.Hint)
}

const (
	// Gutter is the width of the column of line numbers.
	Gutter    = 5
	lineWidth = 120
)

// excerpt shows a statement's first line and, if the server points at a
// character, that line too.
func (t *Text) excerpt(f Finding, colour string) {
	if f.Source == "" {
		return
	}
	source := parse.HidePasswords(f.Source)
	lines, row, column := strings.Split(source, "\n"), 0, -1
	chars := []rune(f.Source)
	lead := string(chars[:min(max(f.Position-1, 0), len(chars))])
	// A position is of no use once a password before it has been hidden.
	if f.Position > 0 && strings.HasPrefix(source, lead) {
		before := strings.Split(lead, "\n")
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
		t.sourceLine(number(0), t.Paint("", shown))
	}
	if row > 1 {
		t.sourceLine("", "...")
	}
	shown, column := window(lines[row], column)
	t.sourceLine(number(row), t.Paint("", shown))
	if column >= 0 {
		t.sourceLine("", strings.Repeat(" ", column)+t.Paint(colour, "^"))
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

func (t *Text) sourceLine(number, text string) {
	fmt.Fprintf(t, "%s %s\n", t.Paint(Blue, fmt.Sprintf("%*s |", Gutter, number)), text)
}

func (t *Text) remark(label, text string) {
	lead := t.Paint(Blue, fmt.Sprintf("%*s =", Gutter, "")) + " " + t.Paint(Bold, label+":")
	for line := range strings.Lines(text) {
		fmt.Fprintf(t, "%s %s\n", lead, t.Paint("", strings.TrimSuffix(line, "\n")))
		lead = strings.Repeat(" ", Gutter+len(" = :")+len(label))
	}
}
