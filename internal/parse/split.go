package parse

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// The scanner names one-character tokens by their code.
const (
	openParen    = pg.Token('(')
	closeParen   = pg.Token(')')
	openBracket  = pg.Token('[')
	closeBracket = pg.Token(']')
	comma        = pg.Token(',')
	dot          = pg.Token('.')
	semicolon    = pg.Token(';')
)

// piece is one statement before parsing: script[start:end] and its tokens,
// comments left out.
type piece struct {
	script     string
	start, end int
	tokens     []*pg.ScanToken
}

// split cuts a script at each semicolon that is outside parentheses and
// function bodies. The library's own splitters drop misspelt statements or
// reject ASYNC.
func split(script string) ([]piece, error) {
	if err := checkSigns(script); err != nil {
		return nil, err
	}
	scanned, err := pg.Scan(script)
	if err != nil {
		return nil, translate(err, script)
	}
	tokens := slices.DeleteFunc(scanned.Tokens, func(t *pg.ScanToken) bool {
		return t.Token == pg.Token_SQL_COMMENT || t.Token == pg.Token_C_COMMENT
	})
	var pieces []piece
	for len(tokens) > 0 {
		n, end := statementLength(tokens), len(script)
		if n < len(tokens) {
			end = int(tokens[n].Start)
		}
		if n > 0 {
			end = len(strings.TrimRight(script[:end], whitespace))
			pieces = append(pieces, piece{script, int(tokens[0].Start), end, tokens[:n]})
		}
		tokens = tokens[min(n+1, len(tokens)):]
	}
	return pieces, nil
}

// statementLength counts the tokens before the semicolon that ends the first
// statement.
func statementLength(tokens []*pg.ScanToken) int {
	p := piece{tokens: tokens}
	routine := p.createsRoutine()
	parens, inBody := 0, false
	for i, t := range tokens {
		switch t.Token {
		case openParen:
			parens++
		case closeParen:
			parens--
		case pg.Token_ATOMIC:
			inBody = inBody || routine && parens == 0 && p.kind(i-1) == pg.Token_BEGIN_P
		case pg.Token_END_P:
			// Every statement of a body ends in a semicolon, which tells the
			// body's END from that of a CASE.
			inBody = inBody && p.kind(i-1) != semicolon && (p.kind(i-1) != pg.Token_ATOMIC || p.kind(i-2) != pg.Token_BEGIN_P)
		case semicolon:
			if parens <= 0 && !inBody {
				return i
			}
		}
	}
	return len(tokens)
}

func (p piece) createsRoutine() bool {
	object := p.kind(1)
	if object == pg.Token_OR {
		object = p.kind(3)
	}
	return p.kind(0) == pg.Token_CREATE && (object == pg.Token_FUNCTION || object == pg.Token_PROCEDURE)
}

// kind returns the kind of token i, or NUL if there is no such token.
func (p piece) kind(i int) pg.Token {
	if i < 0 || i >= len(p.tokens) {
		return pg.Token_NUL
	}
	return p.tokens[i].Token
}

func (p piece) text(i int) string { return p.script[p.tokens[i].Start:p.tokens[i].End] }

// isWord reports whether token i is the given identifier, unquoted.
func (p piece) isWord(i int, word string) bool {
	return p.kind(i) == pg.Token_IDENT && strings.EqualFold(p.text(i), word)
}
