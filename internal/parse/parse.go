// Package parse turns SQL text into PostgreSQL 16 parse trees. It adds what
// DSQL has and that grammar lacks (the ASYNC keyword and AWS IAM GRANT), gives
// each parser error its SQLSTATE, and keeps trees that would overflow the
// parser's C stack away from it.
package parse

import (
	"strings"
	"sync"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// Statement is one parsed statement of a script.
type Statement struct {
	// Node is the tree, whose locations are byte offsets in the whole script.
	// It is never nil, but it is empty when IAM is set.
	Node *pg.Node
	// Text is the statement from its first token, without the semicolon.
	Text string
	// Offset is where Text starts in the script, in bytes.
	Offset int
	// Async marks CREATE INDEX ASYNC and ALTER TABLE ASYNC.
	Async bool
	// IAM is set for AWS IAM GRANT and AWS IAM REVOKE.
	IAM *IAMGrant
}

const whitespace = " \t\n\r\f"

// Script parses any number of statements. Empty ones are left out.
func Script(text string) ([]Statement, error) {
	if isTooLong(text) {
		return parseBounded(text)
	}
	return withPlainValues(text, parseBounded)
}

// Dump is Script for a file of the server's owner, which may have any length.
func Dump(text string) ([]Statement, error) { return withPlainValues(text, parseScript) }

func parseBounded(text string) ([]Statement, error) {
	if err := checkSize(text); err != nil {
		return nil, err
	}
	return parseScript(text)
}

// hugeTexts lets the library parse one huge text at a time. It makes several copies outside
// Go's heap, and so cannot use the memory that Go has freed.
var hugeTexts sync.Mutex

const hugeText = 1 << 20

// parseScript has the library parse a text.
func parseScript(text string) ([]Statement, error) {
	if len(text) >= hugeText {
		hugeTexts.Lock()
		defer hugeTexts.Unlock()
	}
	if err := types.CheckEncoding(text); err != nil {
		return nil, err
	}
	if stmt, ok := plainStatement(text); ok {
		standard := text
		if at := asyncKeyword(text); at >= 0 {
			stmt.Async, standard = true, text[:at]+strings.Repeat(" ", len(async))+text[at+len(async):]
		}
		return attachTrees([]Statement{stmt}, standard, text)
	}
	pieces, err := split(text)
	if err != nil {
		return nil, err
	}
	// DSQL's own words are overwritten with spaces, so that locations hold.
	standard := []byte(text)
	stmts := make([]Statement, len(pieces))
	for i, p := range pieces {
		if err := checkDepth(p.tokens); err != nil {
			return nil, err
		}
		stmts[i] = Statement{Text: text[p.start:p.end], Offset: p.start}
		if p.isIAM() {
			stmts[i].IAM, err = p.parseIAM()
			if err != nil {
				return nil, err
			}
			blank(standard[p.start:p.end])
		} else if at := asyncKeyword(stmts[i].Text); at >= 0 {
			stmts[i].Async = true
			blank(standard[p.start+at:][:len(async)])
		}
	}
	return attachTrees(stmts, string(standard), text)
}

// plainStatement recognises, without the cost of scanning, text that is one
// statement, too short to be deep, and neither ALTER nor AWS IAM.
func plainStatement(text string) (Statement, bool) {
	body := strings.TrimLeft(text, whitespace)
	offset := len(text) - len(body)
	body = strings.TrimRight(body, whitespace+";")
	if body == "" || len(body)*bracketCost > maxDepth || strings.Contains(body, ";") {
		return Statement{}, false
	}
	return Statement{Text: body, Offset: offset}, isLetter(body[0]) && body[0]|0x20 != 'a'
}

// attachTrees parses standard, the script without DSQL's words, and gives each
// statement its tree.
func attachTrees(stmts []Statement, standard, original string) ([]Statement, error) {
	// The depth has been checked, and no tree has more levels than its text has bytes.
	tree, err := withStack(min(len(standard), maxDepth), pg.Parse, standard)
	if err != nil {
		return nil, translate(err, standard)
	}
	if err := checkParams(tree, standard); err != nil {
		return nil, err
	}
	raw := tree.Stmts
	for i := range stmts {
		switch {
		case stmts[i].IAM != nil:
			stmts[i].Node = &pg.Node{}
		case len(raw) > 0:
			stmts[i].Node, raw = raw[0].Stmt, raw[1:]
		default:
			return nil, syntaxErrorAtEnd(len(original))
		}
	}
	if len(raw) > 0 {
		return nil, pgerr.New(pgerrcode.SyntaxError, "unterminated function body").At(raw[0].StmtLocation)
	}
	return stmts, nil
}

func blank(b []byte) {
	for i := range b {
		b[i] = ' '
	}
}
