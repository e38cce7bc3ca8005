// Package finding is the form in which the commands report what would go wrong on
// DSQL: as text, as JSON, or as annotations of GitHub Actions.
package finding

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/migrate/plural"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// Level is how grave a finding is.
type Level string

// The levels.
const (
	Error   Level = "error"
	Warning Level = "warning"
)

// CommandFile is the File of findings at the statements of a user's command.
const CommandFile = "<command>"

// Finding is one thing that would go wrong.
type Finding struct {
	Code  Code  `json:"code"`
	Level Level `json:"level"`
	// File and Line are where the statement starts. In CommandFile, Line is the
	// statement's number, or 0.
	File    string `json:"file"`
	Line    int    `json:"line"`
	Message string `json:"message"`
	Hint    string `json:"hint"`
	// SQLState, Rule and Detail come from the server's error, if there was one.
	SQLState string `json:"sqlstate,omitempty"`
	Rule     string `json:"rule,omitempty"`
	Detail   string `json:"detail,omitempty"`
	// Rows describes the first rows at fault.
	Rows []string `json:"rows,omitempty"`
	// Statements are the texts of those at fault, where no file holds them.
	Statements []string `json:"statements,omitempty"`

	// Redacted stands in for a Message that may quote a row's values.
	Redacted string `json:"-"`
	// Source is the statement's text, and Position the character at fault, from 1.
	Source   string `json:"-"`
	Position int    `json:"-"`
	// Order is the finding's place in its report. IsAllowed says that the user accepts it.
	Order     int  `json:"-"`
	IsAllowed bool `json:"-"`
}

// Summary counts the statements that were sent, and the findings not allowed.
type Summary struct {
	Statements int `json:"statements"`
	Errors     int `json:"errors"`
	Warnings   int `json:"warnings"`
}

// Sort divides findings into those that count and those that are allowed, and adds
// the first to the summary. It returns no nil list, so that none is null in JSON.
func (s *Summary) Sort(all []*Finding) (findings, allowed []Finding) {
	findings, allowed = []Finding{}, []Finding{}
	for _, f := range slices.SortedStableFunc(slices.Values(all), func(a, b *Finding) int { return a.Order - b.Order }) {
		switch {
		case f.IsAllowed:
			allowed = append(allowed, *f)
			continue
		case f.Level == Error:
			s.Errors++
		default:
			s.Warnings++
		}
		findings = append(findings, *f)
	}
	return findings, allowed
}

// Passed reports whether there is no error and, if strict, no warning either.
func (s Summary) Passed(strict bool) bool { return s.Errors == 0 && (!strict || s.Warnings == 0) }

// Verdict returns a report's last line, which starts with what was done to the statements.
func (s Summary) Verdict(done string, allowed int) string {
	line := fmt.Sprintf("%s %s: %s, %s", done, plural.Count(s.Statements, "statement"), plural.Count(s.Errors, "error"), plural.Count(s.Warnings, "warning"))
	if allowed > 0 {
		line += fmt.Sprintf(", %d allowed", allowed)
	}
	return line + "."
}

// WriteJSON prints a report as one JSON object.
func WriteJSON(w io.Writer, report any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}

// Abridge puts the start of a text on one line.
func Abridge(text string) string {
	const width = 80
	var line []rune
	for word := range strings.FieldsSeq(text) {
		line = append(append(line, []rune(word)...), ' ')
		if len(line) > width+1 {
			return string(line[:width-3]) + "..."
		}
	}
	return strings.TrimSuffix(string(line), " ")
}

// AbridgeSQL puts the start of a statement on one line.
func AbridgeSQL(statement string) string { return Abridge(oneLine(statement)) }

// fit leaves the select list out of a query that is wider than a line. An ORM's
// would fill that, and hide the table and the conditions.
func fit(query string, width int) string {
	tokens := parse.Tokens(query)
	from := parse.IndexOfWordNotAfter(tokens, "from", "distinct")
	if len(query) <= width || from == len(tokens) || !tokens[0].Is("select") {
		return query
	}
	return tokens[0].Text + " ... " + query[tokens[from].Offset:]
}

// oneLine leaves out a statement's passwords, and also its comments, which on one
// line would seem to hold all that follows them.
func oneLine(statement string) string {
	statement = parse.HidePasswords(statement)
	var words []string
	end := 0
	for _, comment := range parse.Comments(statement) {
		words = append(words, strings.Fields(statement[end:comment.Offset])...)
		end = comment.End()
	}
	return strings.Join(append(words, strings.Fields(statement[end:])...), " ")
}
