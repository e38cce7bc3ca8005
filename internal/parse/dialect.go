package parse

import (
	"errors"
	"math"
	"strings"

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

// asyncKeyword returns where in the script the statement's ASYNC keyword is, or -1.
func (p piece) asyncKeyword() int {
	if at := asyncOfIndex(p.script[p.start:p.end]); at >= 0 {
		return p.start + at
	}
	if p.kind(0) == pg.Token_ALTER && p.kind(1) == pg.Token_TABLE && p.isWord(2, async) && !p.altersTableNamedAsync() {
		return int(p.tokens[2].Start)
	}
	return -1
}

// asyncOfIndex returns where ASYNC is in a text that starts with
// CREATE [UNIQUE] INDEX [CONCURRENTLY] ASYNC, or -1.
func asyncOfIndex(text string) int {
	l := lexer{text: text}
	accept := func(word string) bool {
		ahead := l
		if token, _ := ahead.next(); len(token) != len(word) || !strings.EqualFold(token, word) {
			return false
		}
		l = ahead
		return true
	}
	if !accept("create") {
		return -1
	}
	if accept("unique"); !accept("index") {
		return -1
	}
	if accept("concurrently"); !accept(async) {
		return -1
	}
	return l.pos - len(async)
}

// altersTableNamedAsync lets the grammar decide, because nearly every word
// that starts an action (ADD, DROP, SET) is also a legal table name. The
// reading that parses further wins.
func (p piece) altersTableNamedAsync() bool {
	text := []byte(p.script[p.start:p.end])
	asName := parsedLength(string(text))
	blank(text[int(p.tokens[2].Start)-p.start : int(p.tokens[2].End)-p.start])
	return asName >= parsedLength(string(text))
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
