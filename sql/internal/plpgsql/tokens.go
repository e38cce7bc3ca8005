package plpgsql

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// maxNesting bounds statements inside statements, and the fields and subscripts of a target.
const maxNesting = 200

// token is a token of a body. The last one has no text.
type token struct {
	parse.Token
	// word is the text in lower case, unless that is quoted.
	word string
	line int
}

func (t token) is(words ...string) bool { return slices.Contains(words, t.word) }

// reserved are the words that name no variable unless they are quoted.
var reserved = strings.Fields(`all begin by case declare else end execute for foreach from if in into loop
	not null or strict then to using when while`)

// identifier returns the name that a token spells, or "" if it is none.
func (t token) identifier() string {
	switch {
	case t.is(reserved...):
		return ""
	case strings.HasPrefix(t.word, "$"):
		return t.word
	case t.word == "" && !strings.HasPrefix(t.Text, `"`):
		return ""
	}
	return t.Name()
}

func tokenize(body string) (tokens []token) {
	if parse.CountTokens(body) > parse.MaxTokens {
		fail(pgerrcode.StatementTooComplex, "function body is too complex: it has more than %d tokens", parse.MaxTokens)
	}
	line, counted := 1, 0
	for _, next := range append(parse.Tokens(body), parse.Token{Offset: len(body)}) {
		if last := len(tokens) - 1; last >= 0 && tokens[last].End() == next.Offset && joins(tokens[last].Text, next.Text) {
			tokens[last].Text += next.Text
			tokens[last].word += next.Text
			continue
		}
		line, counted = line+strings.Count(body[counted:next.Offset], "\n"), next.Offset
		t := token{Token: next, line: line}
		isDollarQuoted := len(next.Text) > 1 && next.Text[0] == '$'
		if !isDollarQuoted && !strings.ContainsAny(next.Text, `'"`) {
			t.word = strings.ToLower(next.Text)
		}
		tokens = append(tokens, t)
	}
	return tokens
}

// joins reports whether two tokens that touch are one to PL/pgSQL.
func joins(first, second string) bool {
	isParameter := first == "$" && second != "" && '0' <= second[0] && second[0] <= '9'
	return isParameter || len(first) == 1 && slices.Contains([]string{":=", "::", "..", "<<", ">>"}, first+second)
}

// parser compiles one function.
type parser struct {
	*function
	env    *fn.Env
	tokens []token
	// position is the index of the next token.
	position int
	scope    *scope
	// declared counts the names so far, and depth the statements around this one.
	declared, depth int
	// commits counts the statements so far that might end the transaction.
	commits int
}

func (p *parser) peek() token { return p.tokens[p.position] }

func (p *parser) ahead(n int) token { return p.tokens[min(p.position+n, len(p.tokens)-1)] }

func (p *parser) previous() token {
	if p.position == 0 {
		return token{line: 1}
	}
	return p.tokens[p.position-1]
}

func (p *parser) atEnd() bool { return p.position == len(p.tokens)-1 }

func (p *parser) next() token {
	if p.atEnd() {
		p.unexpected("syntax error")
	}
	p.position++
	return p.previous()
}

// accept moves past the next token if it is one of the words.
func (p *parser) accept(words ...string) bool {
	if !p.peek().is(words...) {
		return false
	}
	p.position++
	return true
}

// expect moves past the words, which must come next and in that order.
func (p *parser) expect(words ...string) {
	for _, word := range words {
		if !p.accept(word) {
			p.unexpected("syntax error")
		}
	}
}

func (p *parser) name() string {
	if p.peek().identifier() == "" {
		p.unexpected("syntax error")
	}
	return p.next().identifier()
}

// dottedName reads up to three names with dots between them.
func (p *parser) dottedName() []string {
	names := []string{p.name()}
	for len(names) < 3 && p.peek().is(".") && p.ahead(1).identifier() != "" {
		p.next()
		names = append(names, p.name())
	}
	return names
}

// stringConstant reads a quoted string, if that is what comes next.
func (p *parser) stringConstant() (value string, ok bool) {
	start := p.position
	// A string goes on in another that follows it on a new line.
	for t := p.peek(); t.word == "" && t.Text != "" && t.Text[0] != '"'; t = p.peek() {
		p.next()
	}
	if p.position == start {
		return "", false
	}
	node, err := parse.Expr(p.textOf(p.tokens[start:p.position]))
	pgerr.Check(pgerr.Locate(err, int32(p.tokens[start].Offset)))
	return node.GetAConst().GetSval().GetSval(), true
}

// until reads the tokens before the first of the words that is outside brackets.
// what is "expression" or "statement".
func (p *parser) until(what string, words ...string) []token {
	start := p.position
	for brackets := 0; brackets > 0 || !p.peek().is(words...); p.position++ {
		switch t := p.peek(); {
		case t.is("(", "["):
			brackets++
		case t.is(")", "]") && brackets > 0:
			brackets--
		case t.is(")", "]"), brackets > 0 && (p.atEnd() || t.is(";")):
			p.unexpected("mismatched parentheses")
		case p.atEnd() || t.is(";"):
			failAt(t, pgerrcode.SyntaxError, `missing "%s" at end of SQL %s`, strings.ToUpper(words[0]), what)
		}
	}
	if p.position == start {
		p.unexpected("missing " + strings.Replace(what, "statement", "SQL statement", 1))
	}
	return p.tokens[start:p.position]
}

func (p *parser) textOf(tokens []token) string {
	return p.Body.SQL[tokens[0].Offset:tokens[len(tokens)-1].End()]
}

// unexpected fails at the next token.
func (p *parser) unexpected(message string) {
	if p.atEnd() {
		failAt(p.peek(), pgerrcode.SyntaxError, "%s at end of input", message)
	}
	failAt(p.peek(), pgerrcode.SyntaxError, `%s at or near "%s"`, message, p.peek().Text)
}

func failAt(t token, code, format string, args ...any) {
	pgerr.Raise(pgerr.New(code, format, args...).At(int32(t.Offset)))
}
