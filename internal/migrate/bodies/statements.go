package bodies

import (
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// Body is what a routine or a DO block could send, whichever way its conditions go.
type Body struct {
	Statements []Statement
	// Variables holds the names that it declares, each with its type as written, and its labels.
	Variables map[string]string
}

// Statement is an SQL statement of a body, or one of its expressions as a SELECT.
type Statement struct {
	Text string
	// Loops are those around it, the innermost last.
	Loops []*Loop
	// MayBeSkipped is set below the body's first condition or loop.
	MayBeSkipped bool
}

// Loop is a loop of PL/pgSQL.
type Loop struct {
	// Query gives a row for each turn, or is "".
	Query string
	// IsOpen is set if neither a query, an array nor constants give the number of turns.
	IsOpen  bool
	Commits bool
}

// IsBatch reports whether each turn of the loop around the statement commits.
func (s Statement) IsBatch() bool { return len(s.Loops) > 0 && s.Loops[len(s.Loops)-1].Commits }

type reader struct {
	Body
	text string
	// loops are those that are open.
	loops []*Loop
	// declares is set between DECLARE and BEGIN.
	declares, hasBranched bool
}

// Read returns the statements and the variables of a body.
func Read(text string) Body {
	r := reader{text: text, Body: Body{Variables: map[string]string{}}}
	for _, clause := range Clauses(text) {
		r.read(clause)
	}
	return r.Body
}

func (r *reader) read(c Clause) {
	switch first := c[0]; {
	case first.Is("<") && len(c) > 2:
		r.Variables[c[2].Name()] = ""
	case first.Is("declare", "begin", "else"):
		r.declares = first.Is("declare")
	case r.declares:
		r.Variables[first.Name()] = r.textOf(after(c[:parse.IndexOfWord(c, ":", "=", "default", "not")], 0))
		r.addExpression(after(c, parse.IndexOfWord(c, "=", "default")))
	case first.Is("if", "elsif", "elseif"):
		r.addExpression(c[1:])
		r.hasBranched = true
	case first.Is("case", "when", "exception"):
		r.hasBranched = true
	case first.Is("loop", "while", "for", "foreach"):
		r.openLoop(first, c[1:])
	default:
		r.readStatement(c)
	}
}

func (r *reader) openLoop(keyword parse.Token, header []parse.Token) {
	l := &Loop{IsOpen: !keyword.Is("foreach")}
	turns := after(header, parse.IndexOfWord(header, "in"))
	switch {
	case keyword.Is("while"):
		r.addExpression(header)
	case !keyword.Is("for") || len(turns) == 0:
	case isRange(turns):
		r.Variables[header[0].Name()] = "int"
		bounds := slices.DeleteFunc(slices.Clone(turns), func(t parse.Token) bool { return t.Is("reverse", "by") })
		l.IsOpen = slices.ContainsFunc(bounds, func(t parse.Token) bool { return t.Name() != "" })
		if l.IsOpen {
			r.add("SELECT " + strings.Replace(r.textOf(bounds), "..", ",", 1))
		}
	default:
		l.Query, l.IsOpen = r.sqlOf(turns), false
		r.add(l.Query)
	}
	r.loops, r.hasBranched = append(r.loops, l), true
}

// isRange recognises the two dots between the bounds of a FOR.
func isRange(tokens []parse.Token) bool {
	for i := 1; i < len(tokens); i++ {
		if tokens[i-1].Text == "." && tokens[i].Text == "." {
			return true
		}
	}
	return false
}

// readStatement takes for SQL whatever is no statement of PL/pgSQL's own, as the server does.
func (r *reader) readStatement(c Clause) {
	switch first, rest := c[0], c[1:]; {
	case isAssignment(c):
		r.addExpression(after(rest, parse.IndexOfWord(rest, "=")))
	case c.Starts("end", "loop"):
		r.loops = r.loops[:max(len(r.loops)-1, 0)]
	case first.Is("commit"):
		for _, l := range r.loops {
			l.Commits = true
		}
	case c.Starts("return", "query"):
		r.add(r.sqlOf(rest[1:]))
	case c.Starts("return", "next"):
		r.addExpression(rest[1:])
	case first.Is("return", "perform", "assert"):
		r.addExpression(rest)
	case first.Is("exit", "continue"):
		r.addExpression(after(rest, parse.IndexOfWord(rest, "when")))
	case !first.Is("end", "null", "raise", "get", "rollback", "open", "fetch", "move", "close"):
		r.add(r.sqlOf(c))
	}
}

// isAssignment recognises a parameter, a variable, or a field or an element of one, at the start of a statement.
func isAssignment(c Clause) bool {
	return len(c) > 2 && (c[0].Is("$") || c[1].Is(":", "=", "[") || c[1].Is(".") && c[2].Name() != "")
}

// sqlOf returns a statement without the variables that take its result. Of an EXECUTE,
// only a statement that is one constant is known.
func (r *reader) sqlOf(tokens Clause) string {
	if tokens.Starts("execute") {
		constant, _ := parse.Expr(r.textOf(tokens[1:parse.IndexOfWord(tokens, "into", "using")]))
		return constant.GetAConst().GetSval().GetSval()
	}
	for i := 1; i+1 < len(tokens); i++ {
		if !tokens[i].Is("into") || tokens[i-1].Is("insert", "merge") {
			continue
		}
		last := i + 1
		if tokens[last].Is("strict") {
			last++
		}
		for last+2 < len(tokens) && tokens[last+1].Is(",", ".") {
			last += 2
		}
		return r.textOf(tokens[:i]) + " " + r.textOf(after(tokens, last))
	}
	return r.textOf(tokens)
}

func (r *reader) addExpression(tokens []parse.Token) {
	if len(tokens) > 0 {
		r.add("SELECT " + r.textOf(tokens))
	}
}

func (r *reader) add(text string) {
	if text != "" {
		r.Statements = append(r.Statements, Statement{text, slices.Clone(r.loops), r.hasBranched})
	}
}

func (r *reader) textOf(tokens []parse.Token) string { return TextOf(r.text, tokens) }
