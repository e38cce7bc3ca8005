package rehearse

import (
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// body is what a routine or a DO block could send, whichever way its conditions go.
// It is read by its tokens, so that a body with a fault still gives the rest.
type body struct {
	statements []bodyStatement
	// variables holds the names that it declares, each with its type as written, and its labels.
	variables map[string]string
}

// bodyStatement is an SQL statement of a body, or one of its expressions as a SELECT.
type bodyStatement struct {
	text string
	// loops are those around it, the innermost last.
	loops []*loop
	// mayBeSkipped is set below the body's first condition or loop.
	mayBeSkipped bool
}

// loop is a loop of PL/pgSQL.
type loop struct {
	// query gives a row for each turn, or is "".
	query string
	// isOpen is set if neither a query, an array nor constants give the number of turns.
	isOpen  bool
	commits bool
}

// isBatch reports whether each turn of the loop around the statement commits.
func (s bodyStatement) isBatch() bool { return len(s.loops) > 0 && s.loops[len(s.loops)-1].commits }

type bodyReader struct {
	body
	text string
	// loops are those that are open.
	loops []*loop
	// declares is set between DECLARE and BEGIN.
	declares, hasBranched bool
}

func readBody(text string) body {
	r := bodyReader{text: text, body: body{variables: map[string]string{}}}
	for tokens := parse.Tokens(text); len(tokens) > 0; {
		end := parse.IndexOfWord(tokens, ";")
		for rest := tokens[:end]; len(rest) > 0; {
			rest = r.read(rest)
		}
		tokens = after(tokens, end)
	}
	return r.body
}

// read takes the first construct of the tokens up to a semicolon, and returns the others.
func (r *bodyReader) read(tokens []parse.Token) (rest []parse.Token) {
	switch word := strings.ToLower(tokens[0].Text); {
	case word == "<" && len(tokens) > 2:
		const labelLength = 5 // < < name > >
		r.variables[tokens[2].Name()] = ""
		return after(tokens, labelLength-1)
	case word == "declare", word == "begin", word == "else":
		r.declares = word == "declare"
		return tokens[1:]
	case r.declares:
		r.variables[tokens[0].Name()] = r.textOf(after(tokens[:parse.IndexOfWord(tokens, ":", "=", "default", "not")], 0))
		r.addExpression(after(tokens, parse.IndexOfWord(tokens, "=", "default")))
	case slices.Contains([]string{"if", "elsif", "elseif", "case", "when"}, word):
		then := 1 + parse.IndexOfWord(tokens[1:], "then")
		if word != "case" && word != "when" {
			r.addExpression(tokens[1:then])
		}
		r.hasBranched = true
		return after(tokens, then)
	case slices.Contains([]string{"loop", "while", "for", "foreach"}, word):
		start := parse.IndexOfWord(tokens, "loop")
		r.openLoop(word, after(tokens[:start], 0))
		return after(tokens, start)
	default:
		r.readStatement(word, tokens)
	}
	return nil
}

func (r *bodyReader) openLoop(keyword string, header []parse.Token) {
	l := &loop{isOpen: keyword != "foreach"}
	in := parse.IndexOfWord(header, "in")
	turns := after(header, in)
	switch {
	case keyword == "while":
		r.addExpression(header)
	case keyword != "for" || len(turns) == 0:
	case isRange(turns):
		r.variables[header[0].Name()] = "int"
		bounds := slices.DeleteFunc(slices.Clone(turns), func(t parse.Token) bool { return t.Is("reverse", "by") })
		l.isOpen = slices.ContainsFunc(bounds, func(t parse.Token) bool { return t.Name() != "" })
		if l.isOpen {
			r.add("SELECT " + strings.Replace(r.textOf(bounds), "..", ",", 1))
		}
	default:
		l.query, l.isOpen = r.textOf(turns), false
		r.add(l.query)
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

// sqlVerbs start the statements that mean the same in PL/pgSQL as outside it.
var sqlVerbs = []string{"select", "with", "insert", "update", "delete", "call", "create", "alter", "drop", "truncate", "grant", "revoke"}

func (r *bodyReader) readStatement(word string, tokens []parse.Token) {
	rest := tokens[1:]
	switch {
	case slices.Contains(sqlVerbs, word):
		r.add(r.withoutInto(tokens))
	case word == "end" && len(rest) > 0 && rest[0].Is("loop"):
		r.loops = r.loops[:max(len(r.loops)-1, 0)]
	case word == "commit":
		for _, l := range r.loops {
			l.commits = true
		}
	case word == "execute":
		// Only a statement that is one constant is known.
		constant, _ := parse.Expr(r.textOf(rest[:parse.IndexOfWord(rest, "into", "using")]))
		r.add(constant.GetAConst().GetSval().GetSval())
	case word == "return" && len(rest) > 0 && rest[0].Is("query"):
		r.add(r.textOf(rest[1:]))
	case word == "return" && len(rest) > 0 && rest[0].Is("next"):
		r.addExpression(rest[1:])
	case word == "return", word == "perform":
		r.addExpression(rest)
	case word == "exit", word == "continue":
		r.addExpression(after(rest, parse.IndexOfWord(rest, "when")))
	case word != "raise" && word != "get" && word != "set": // an assignment
		r.addExpression(after(rest, parse.IndexOfWord(rest, "=")))
	}
}

// withoutInto returns a statement without the variables that take its result.
func (r *bodyReader) withoutInto(tokens []parse.Token) string {
	for i := 1; i+1 < len(tokens); i++ {
		if !tokens[i].Is("into") || tokens[i-1].Is("insert") {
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

func (r *bodyReader) addExpression(tokens []parse.Token) {
	if len(tokens) > 0 {
		r.add("SELECT " + r.textOf(tokens))
	}
}

func (r *bodyReader) add(text string) {
	if text != "" {
		r.statements = append(r.statements, bodyStatement{text, slices.Clone(r.loops), r.hasBranched})
	}
}

func (r *bodyReader) textOf(tokens []parse.Token) string {
	if len(tokens) == 0 {
		return ""
	}
	return r.text[tokens[0].Offset:tokens[len(tokens)-1].End()]
}

// after returns the tokens that follow an index, which may be past the last.
func after(tokens []parse.Token, i int) []parse.Token { return tokens[min(i+1, len(tokens)):] }
