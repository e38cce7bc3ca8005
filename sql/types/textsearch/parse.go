package textsearch

import (
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/ascii"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// operatorStarts holds the characters that end an unquoted term.
const operatorStarts = "!&|()<"

// ParseQuery reads the text format, such as 'fat':AB & !(rat <-> cat:*).
//
// If expand is not nil, what it returns replaces each term. Where that is the
// empty query, the term is dropped, and the phrases around it leave room for it.
func ParseQuery(text string, expand func(term Query) *Query) (_ *Query, err error) {
	defer pgerr.Catch(&err)
	p := queryParser{scanner: newScanner("tsquery", text), expand: expand}
	if !p.more() {
		return nil, nil
	}
	whole := p.expression(precedence[Or])
	if p.more() {
		p.failSyntax()
	}
	return whole.query, nil
}

type queryParser struct {
	scanner
	expand   func(term Query) *Query
	operands int
}

// padded is a query with the number of words that dropped terms took before and after it.
type padded struct {
	query         *Query
	before, after int
}

// expression reads operands for as long as operators of at least that precedence join them.
func (p *queryParser) expression(least int) padded {
	left := p.operand()
	for p.more() {
		start := p.Rest
		op, distance := p.operator()
		if op == Term || precedence[op] < least {
			p.Rest = start
			break
		}
		left = joinPadded(op, distance, left, p.expression(precedence[op]+1))
	}
	return left
}

// operator reads a binary operator. It returns Term if none comes next.
func (p *queryParser) operator() (op Op, distance int) {
	switch {
	case p.Accept("&"):
		return And, 0
	case p.Accept("|"):
		return Or, 0
	case p.Accept("<->"):
		return Phrase, 1
	case p.Accept("<") && p.SeesAny(ascii.Digits):
		distance, _ = strconv.Atoi(p.Span(ascii.Digits)) // too many digits give the largest int
		if distance > MaxDistance {
			pgerr.Raise(ErrDistance)
		}
		if p.Accept(">") {
			return Phrase, distance
		}
	}
	return Term, 0
}

func (p *queryParser) operand() padded {
	p.operands++
	switch {
	case p.operands > MaxNodes:
		pgerr.Raise(ErrTooLarge)
	case !p.more():
		p.fail("no operand in tsquery")
	case p.Accept("!"):
		inner := p.operand()
		inner.query = Negate(inner.query)
		return inner
	case p.Accept("("):
		inner := p.expression(precedence[Or])
		if !p.Accept(")") {
			p.failSyntax()
		}
		return inner
	case p.SeesAny(operatorStarts + ":"):
		p.failSyntax()
	}
	return padded{query: p.term()}
}

func (p *queryParser) term() *Query {
	term := Query{Lexeme: p.lexeme(operatorStarts)}
	if p.Accept(":") {
		marks := p.Span("AaBbCcDd*")
		term.Prefix = strings.Contains(marks, "*")
		for _, mark := range []byte(marks) {
			if w, isWeight := WeightOf(mark); isWeight {
				term.Weights |= 1 << w
			}
		}
	}
	if p.expand != nil {
		return p.expand(term)
	}
	if len(term.Lexeme) > MaxLexemeSize {
		pgerr.Raise(pgerr.New(pgerrcode.ProgramLimitExceeded, `word is too long in tsquery: "%s"`, p.input))
	}
	return &term
}

func joinPadded(op Op, distance int, left, right padded) padded {
	if op != Phrase {
		switch {
		case left.query != nil && right.query != nil:
			return padded{query: Join(op, 0, left.query, right.query)}
		case left.query != nil || left == right:
			return left
		case right.query != nil:
			return right
		}
		return padded{}
	}
	between := left.after + distance + right.before
	joined := padded{Join(Phrase, between, left.query, right.query), left.before, right.after}
	if left.query == nil {
		joined.before = between
	}
	if right.query == nil {
		joined.after = between
	}
	return joined
}
