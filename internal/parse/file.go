package parse

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// Outline is a statement of a file, as far as its tokens show it. It need not
// be valid SQL.
type Outline struct {
	// Text runs from the first token to the last, without the semicolon.
	Text string
	// Offset is where Text starts in the file, in bytes.
	Offset int
	// Kind is the command, in capitals and without its modifiers: "INSERT",
	// "CREATE INDEX", "ALTER TABLE", "COPY". For a psql meta-command it is the
	// first word as written, such as `\restrict`.
	Kind string
	// Objects are what the statement creates, alters, drops, writes or copies.
	// An index that is given no name is not among them.
	Objects []Name
	// Table is the table of CREATE INDEX.
	Table Name
	// Async records that keyword of CREATE INDEX and ALTER TABLE.
	Async bool
	// CopyIn marks COPY FROM STDIN. Data then holds the lines that follow it, up
	// to the line `\.`, and DataOffset is where they start in the file.
	CopyIn     bool
	Data       string
	DataOffset int
}

// End returns where the statement ends in the file, with the rows of a COPY.
func (o Outline) End() int {
	if o.CopyIn {
		return o.DataOffset + len(o.Data) + len(`\.`)
	}
	return o.Offset + len(o.Text)
}

// Begins reports whether the statement opens a transaction.
func (o Outline) Begins() bool { return o.Kind == "BEGIN" || o.Kind == "START" }

// Ends reports whether the statement ends a transaction, and opens no other.
func (o Outline) Ends() bool {
	if !isOneOf(o.Kind, "commit", "end", "rollback", "abort") {
		return false
	}
	var w words
	for _, t := range Tokens(o.Text) {
		w = append(w, t.Text)
	}
	toSavepoint := slices.ContainsFunc(w, func(word string) bool { return isOneOf(word, "to") })
	return !toSavepoint && !w.endsWith("and", "chain")
}

// LeavesOpen reports whether a transaction is open after the statement.
func (o Outline) LeavesOpen(wasOpen bool) bool { return o.Begins() || wasOpen && !o.Ends() }

// Defines reports whether the statement may change the catalog.
func (o Outline) Defines() bool {
	verb, _, _ := strings.Cut(o.Kind, " ")
	return isOneOf(verb, "create", "alter", "drop", "grant", "revoke", "comment", "reassign", "aws")
}

// Outlines splits a file into statements where psql would. It fails only for a
// quote, comment or COPY block that never ends, and then returns the statements
// before it too.
func Outlines(file string) ([]Outline, error) {
	return (&lexer{text: file}).outlines()
}

// Comments returns the comments of a file, up to where Outlines would fail. Text
// in a string or in the rows of a COPY is no comment.
func Comments(file string) (comments []Token) {
	l := lexer{text: file, onComment: func(t Token) { comments = append(comments, t) }}
	_, _ = l.outlines() // a caller that runs the file gets the error from Outlines
	return comments
}

func (l *lexer) outlines() ([]Outline, error) {
	var outlines []Outline
	for l.pos < len(l.text) {
		o, err := l.outline()
		if err != nil {
			return outlines, err
		}
		if o.Text != "" {
			outlines = append(outlines, o)
		}
	}
	return outlines, nil
}

// outline reads up to a semicolon that is outside parentheses and function
// bodies, or up to a meta-command, or else that command.
func (l *lexer) outline() (Outline, error) {
	var top words
	start, end, parens, inBody := -1, 0, 0, false
	for {
		token, err := l.next()
		if err != nil {
			return Outline{}, err
		}
		if token == `\` {
			l.pos--
			if start < 0 {
				return l.metaCommand(), nil
			}
			break
		}
		if token == "" || token == ";" && parens == 0 && !inBody {
			break
		}
		end = l.pos
		if start < 0 {
			start = end - len(token)
		}
		if parens == 0 {
			top = append(top, token)
			inBody = top.opensBody() || inBody && !top.closesBody()
		}
		if token == "(" {
			parens++
		} else if token == ")" && parens > 0 {
			parens--
		}
	}
	if start < 0 {
		return Outline{}, nil
	}
	o := Outline{Text: l.text[start:end], Offset: start}
	o.Async = asyncKeyword(o.Text) >= 0
	o.describe(top)
	if o.CopyIn {
		return o, l.copyData(&o)
	}
	return o, nil
}

func (w words) opensBody() bool {
	return w.endsWith("begin", "atomic") && w.are("create") &&
		slices.ContainsFunc(w[:min(4, len(w))], func(s string) bool { return isOneOf(s, "function", "procedure") })
}

// closesBody tells a body's END from that of a CASE by the semicolon before it.
func (w words) closesBody() bool {
	return w.endsWith(";", "end") || w.endsWith("begin", "atomic", "end")
}

func (l *lexer) metaCommand() Outline {
	start := l.pos
	text := strings.TrimRight(l.restOfLine(), whitespace)
	return Outline{Text: text, Offset: start, Kind: strings.Fields(text)[0]}
}

// copyData reads the rows that follow a COPY, from the next line on.
func (l *lexer) copyData(o *Outline) error {
	after := l.pos
	if token, err := (&lexer{text: l.restOfLine()}).next(); token != "" || err != nil {
		return pgerr.New(pgerrcode.SyntaxError, "the rows of COPY FROM STDIN must start on the next line").At(int32(after))
	}
	for o.DataOffset = l.pos; l.pos < len(l.text); {
		end := l.pos
		switch line := l.restOfLine(); {
		case line == `\.`:
			o.Data = l.text[o.DataOffset:end]
			return nil
		case strings.TrimSpace(line) == `\.`:
			// Whatever padded this line has padded the rows, where spaces are data.
			return pgerr.New(pgerrcode.BadCopyFileFormat, `spaces stand around \., and in the rows above they would be data; remove them`).At(int32(end))
		}
	}
	return pgerr.New(pgerrcode.BadCopyFileFormat, `the rows of COPY FROM STDIN do not end with a line \. (is the file cut short?)`).
		At(int32(o.Offset))
}
