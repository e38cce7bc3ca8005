package backfill

import (
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// A fragment is the user's SQL, which goes into a statement of ours. It must stay
// in its place there, or a write would leave its batch's range of keys. So its
// brackets must balance, it may start no clause, and a newline always follows
// it, to end a comment.

// token is a word or sign of a fragment, within depth brackets.
type token struct {
	kind  pg.Token
	text  string
	depth int
	word  bool
}

// clauses are the keywords that would end a list of assignments or expressions.
var clauses = []pg.Token{
	pg.Token_FROM, pg.Token_WHERE, pg.Token_RETURNING, pg.Token_INTO,
	pg.Token_UNION, pg.Token_INTERSECT, pg.Token_EXCEPT,
}

func (o Options) checkFragments() error {
	for _, f := range [][2]string{{"--where", o.Where}, {"--set", o.Set}, {"--select", o.Select}} {
		if f[1] == "" {
			continue
		}
		if _, err := scan(f[0], f[1]); err != nil {
			return err
		}
	}
	return nil
}

// scan returns a fragment's tokens without its comments, if it stays in its place.
func scan(flag, text string) ([]token, error) {
	scanned, err := pg.Scan(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	var tokens []token
	depth := 0
	for _, t := range scanned.Tokens {
		switch t.Token {
		case pg.Token_SQL_COMMENT, pg.Token_C_COMMENT:
			continue
		case pg.Token_ASCII_40, pg.Token_ASCII_91:
			depth++
		case pg.Token_ASCII_41, pg.Token_ASCII_93:
			depth--
		}
		next := token{t.Token, text[t.Start:t.End], depth, t.Token == pg.Token_IDENT || t.KeywordKind != pg.KeywordKind_NO_KEYWORD}
		switch {
		case depth < 0:
			return nil, fmt.Errorf("%s closes a bracket that it did not open", flag)
		case t.Token == pg.Token_ASCII_59:
			return nil, fmt.Errorf("%s must not hold a semicolon", flag)
		case t.Token == pg.Token_PARAM:
			return nil, fmt.Errorf("%s must not hold a parameter, such as %s", flag, next.text)
		case depth == 0 && startsClause(tokens, next):
			return nil, fmt.Errorf("%s must not hold %s outside a subquery", flag, strings.ToUpper(next.text))
		}
		tokens = append(tokens, next)
	}
	if depth > 0 {
		return nil, fmt.Errorf("%s leaves a bracket open", flag)
	}
	if len(tokens) == 0 {
		return nil, fmt.Errorf("%s holds no SQL", flag)
	}
	return tokens, nil
}

// startsClause knows that t.from is a column, and IS DISTINCT FROM an operator.
func startsClause(before []token, t token) bool {
	follows := func(kinds ...pg.Token) bool {
		tail := before[max(0, len(before)-len(kinds)):]
		return slices.EqualFunc(tail, kinds, func(t token, kind pg.Token) bool { return t.kind == kind })
	}
	return slices.Contains(clauses, t.kind) && !follows(pg.Token_ASCII_46) &&
		!follows(pg.Token_IS, pg.Token_DISTINCT) && !follows(pg.Token_NOT, pg.Token_DISTINCT)
}

// name returns the identifier that a word spells. Only ASCII letters fold.
func (t token) name() string {
	if quoted, ok := strings.CutPrefix(t.text, `"`); ok {
		return strings.ReplaceAll(strings.TrimSuffix(quoted, `"`), `""`, `"`)
	}
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r - 'A' + 'a'
		}
		return r
	}, t.text)
}

// names reads identifiers with commas between them.
func names(flag, text string) ([]string, error) {
	tokens, err := scan(flag, text)
	if err != nil {
		return nil, err
	}
	var list []string
	for i, t := range tokens {
		switch {
		case i%2 == 0 && t.word:
			list = append(list, t.name())
		case i%2 == 0 || t.kind != pg.Token_ASCII_44 || i == len(tokens)-1:
			return nil, fmt.Errorf("%s takes names only, but holds %q", flag, t.text)
		}
	}
	return list, nil
}

// assigned returns the columns to the left of the equals signs of --set.
func assigned(set string) ([]string, error) {
	tokens, err := scan("--set", set)
	var columns []string
	left := true
	for _, t := range tokens {
		switch {
		case t.depth == 0 && t.kind == pg.Token_ASCII_44:
			left = true
		case !t.word && strings.HasPrefix(t.text, "="):
			left = false
		case left && t.word:
			columns = append(columns, t.name())
		}
	}
	return columns, err
}
