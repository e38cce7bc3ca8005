package parse

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// The library walks a tree recursively in C, where an overflow ends the
// process, so depth is bounded from the tokens before any tree exists. An
// operator or keyword may add one level, and a bracket two.
const (
	maxDepth    = 4000
	bracketCost = 2
)

var errTooDeep = pgerr.ErrStackDepth.WithHint("Nest fewer expressions, joins and set operations, or use a list such as IN or VALUES.")

// level bounds the depth of what stands in one pair of brackets, or between
// CASE and END. Its content is a flat list of items, divided by commas, AND,
// OR or WHEN, which joins and set operations may stack on one another.
type level struct {
	isCase   bool
	stacked  int // joins and set operations
	deepest  int // of the finished items
	chain    int // operators and keywords of the current item
	nested   int // deepest bracket of the current item
	betweens int // BETWEENs whose AND, which divides nothing, is yet to come
}

func (l *level) depth() int { return l.stacked + max(l.deepest, l.chain+l.nested) }

func (l *level) endItem() {
	l.deepest = max(l.deepest, l.chain+l.nested)
	l.chain, l.nested, l.betweens = 0, 0, 0
}

// levels is the stack of open levels. The first is the statement itself.
type levels []level

func (s levels) top() *level { return &s[len(s)-1] }

func (s *levels) pop() {
	if len(*s) == 1 {
		return
	}
	depth := s.top().depth() + bracketCost
	*s = (*s)[:len(*s)-1]
	s.top().nested = max(s.top().nested, depth)
}

// leaveCases closes levels opened by a CASE that was only a column's label.
func (s *levels) leaveCases() {
	for s.top().isCase {
		s.pop()
	}
}

func (s *levels) add(t *pg.ScanToken) {
	switch top := s.top(); t.Token {
	case openParen, openBracket, pg.Token_CASE:
		*s = append(*s, level{isCase: t.Token == pg.Token_CASE})
	case closeParen, closeBracket:
		s.leaveCases()
		s.pop()
	case pg.Token_END_P:
		if top.isCase {
			s.pop()
		}
	case pg.Token_JOIN, pg.Token_UNION, pg.Token_INTERSECT, pg.Token_EXCEPT:
		s.leaveCases()
		s.top().stacked++
		s.top().endItem()
	case pg.Token_BETWEEN:
		top.betweens++
		top.chain++
	case pg.Token_AND:
		if top.betweens == 0 {
			top.endItem()
		} else {
			top.betweens--
		}
	case comma, semicolon, pg.Token_OR, pg.Token_WHEN:
		top.endItem()
	case pg.Token_IDENT, pg.Token_UIDENT, pg.Token_ICONST, pg.Token_FCONST, pg.Token_SCONST, pg.Token_PARAM, dot:
	default:
		top.chain++
	}
}

// checkDepth refuses a statement whose tree might be deeper than maxDepth.
func checkDepth(tokens []*pg.ScanToken) error {
	if len(tokens)*bracketCost <= maxDepth {
		return nil
	}
	s := levels{{}}
	for i, t := range tokens {
		if i > 0 && tokens[i-1].Token == dot && t.KeywordKind != pg.KeywordKind_NO_KEYWORD {
			continue // any keyword is a plain name after a dot
		}
		s.add(t)
		if len(s)*bracketCost > maxDepth {
			return errTooDeep
		}
	}
	for len(s) > 1 {
		s.pop()
	}
	if s.top().depth() > maxDepth {
		return errTooDeep
	}
	return nil
}
