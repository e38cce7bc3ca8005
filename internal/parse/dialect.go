package parse

import (
	"errors"
	"math"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"
	"github.com/pganalyze/pg_query_go/v5/parser"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// IAMGrant is AWS IAM GRANT role TO 'arn', or AWS IAM REVOKE role FROM 'arn'.
type IAMGrant struct {
	Revoke bool
	Role   string
	ARN    string
}

const async = "async"

// asyncKeyword returns where ASYNC is in a statement that starts with
// CREATE [UNIQUE] INDEX [CONCURRENTLY] ASYNC or ALTER TABLE ASYNC, or -1.
func asyncKeyword(text string) int {
	l := lexer{text: text}
	found := false
	switch {
	case l.accept("create"):
		l.accept("unique")
		if l.accept("index") {
			l.accept("concurrently")
			found = l.accept(async)
		}
	case l.accept("alter"):
		found = l.accept("table") && l.accept(async) && !altersTableNamedAsync(l)
	}
	if !found {
		return -1
	}
	return l.pos - len(async)
}

// altersTableNamedAsync lets the grammar decide, because nearly every word
// that starts an action (ADD, DROP, SET) is also a legal table name. The
// reading that parses further wins. The lexer stands just after the word.
func altersTableNamedAsync(l lexer) bool {
	const decisiveTokens = 16 // too few to make a tree that is deep
	end := l.pos
	for range decisiveTokens {
		_, _ = l.next() // the parser reports an unterminated quote
	}
	head := []byte(l.text[:l.pos])
	asName := parsedLength(string(head))
	blank(head[end-len(async) : end])
	return asName >= parsedLength(string(head))
}

func parsedLength(text string) int {
	_, err := parser.ParseToProtobuf(text)
	if e, ok := errors.AsType[*parser.Error](err); ok {
		return e.Cursorpos
	}
	return math.MaxInt
}

func (p piece) isIAM() bool { return p.isWord(0, "aws") && p.isWord(1, "iam") }

func (p piece) parseIAM() (*IAMGrant, error) {
	revoke := p.kind(2) == pg.Token_REVOKE
	preposition := pg.Token_TO
	if revoke {
		preposition = pg.Token_FROM
	}
	for i, ok := range []bool{
		revoke || p.kind(2) == pg.Token_GRANT,
		p.isName(3),
		p.kind(4) == preposition,
		p.kind(5) == pg.Token_SCONST,
		len(p.tokens) == 6,
	} {
		if !ok {
			return nil, p.syntaxErrorAt(i + 2)
		}
	}
	// The parser undoes the quoting of both the string and the name.
	target, err := selectTarget(p.text(5) + " AS " + p.text(3))
	if err != nil {
		return nil, err
	}
	return &IAMGrant{Revoke: revoke, Role: target.Name, ARN: target.Val.GetAConst().GetSval().GetSval()}, nil
}

func (p piece) isName(i int) bool {
	if i >= len(p.tokens) {
		return false
	}
	keyword := p.tokens[i].KeywordKind
	return p.kind(i) == pg.Token_IDENT || keyword != pg.KeywordKind_NO_KEYWORD && keyword != pg.KeywordKind_RESERVED_KEYWORD
}

func (p piece) syntaxErrorAt(i int) error {
	if i >= len(p.tokens) {
		return syntaxErrorAtEnd(p.end)
	}
	return pgerr.New(pgerrcode.SyntaxError, `syntax error at or near "%s"`, p.text(i)).At(p.tokens[i].Start)
}
