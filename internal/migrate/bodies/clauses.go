// Package bodies reads the bodies of routines and of DO blocks, in PL/pgSQL or SQL. It
// goes by their tokens, so that a body with a fault still gives the rest.
package bodies

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// OfBlock returns the text of a DO block in PL/pgSQL, or "" for any other statement.
func OfBlock(node *pg.Node) string {
	options := parse.OptionsByName(node.GetDoStmt().GetArgs())
	if language, isGiven := parse.OptionText(options["language"]); isGiven && language != "plpgsql" {
		return ""
	}
	body, _ := parse.OptionText(options["as"])
	return body
}

// SearchPath returns the path under which a routine with some SET clauses runs.
func SearchPath(settings []string, callers string) string {
	for _, setting := range settings {
		if path, setsPath := strings.CutPrefix(setting, "search_path="); setsPath {
			return path
		}
	}
	return callers
}

// Clause is a statement or a declaration without its semicolon, or else what stands
// before statements: BEGIN, ELSE, or the head of an IF or a loop without THEN or LOOP.
// It has at least one token.
type Clause []parse.Token

// Starts reports whether the clause's first words are these.
func (c Clause) Starts(words ...string) bool {
	return len(c) >= len(words) && slices.EqualFunc(c[:len(words)], words, func(t parse.Token, word string) bool { return t.Is(word) })
}

// Clauses cuts a body into its clauses.
func Clauses(body string) (clauses []Clause) {
	for tokens := parse.Tokens(body); len(tokens) > 0; {
		var clause Clause
		clause, tokens = cutClause(tokens)
		if len(clause) > 0 {
			clauses = append(clauses, clause)
		}
	}
	return clauses
}

func cutClause(tokens []parse.Token) (clause Clause, rest []parse.Token) {
	const labelLength = 5 // < < name > >
	closingWords := []string{";"}
	switch first := tokens[0]; {
	case first.Is("declare", "begin", "else", "loop"):
		return tokens[:1], tokens[1:]
	case first.Is("<") && len(tokens) >= labelLength:
		return tokens[:labelLength], tokens[labelLength:]
	case first.Is("if", "elsif", "elseif", "case", "when", "exception"):
		closingWords = append(closingWords, "then")
	case first.Is("while", "for", "foreach"):
		closingWords = append(closingWords, "loop")
	}
	end := parse.IndexOfWord(tokens, closingWords...)
	return tokens[:end], after(tokens, end)
}

// TextOf returns the part of a body that some of its tokens cover.
func TextOf(body string, tokens []parse.Token) string {
	if len(tokens) == 0 {
		return ""
	}
	return body[tokens[0].Offset:tokens[len(tokens)-1].End()]
}

// after returns the tokens that follow an index, which may be past the last.
func after(tokens []parse.Token, i int) []parse.Token { return tokens[min(i+1, len(tokens)):] }
