package rehearse

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// numberParameters rewrites a query as sqlc does: @name, sqlc.arg(name) and their
// like become $1, $2 and so on, and sqlc.embed(t) becomes t.*.
func numberParameters(text string) string {
	tokens := parse.Tokens(text)
	highest := 0
	for i := 1; i < len(tokens); i++ {
		if number, err := strconv.Atoi(tokens[i].Text); err == nil && tokens[i-1].Text == "$" {
			highest = max(highest, number)
		}
	}
	var rewritten strings.Builder
	var names []string
	copied := 0
	for i := 0; i < len(tokens); i++ {
		macro, argument, length := sqlcMacro(text, tokens[i:])
		if length == 0 {
			continue
		}
		replacement := argument + ".*"
		if macro != "embed" {
			name := strings.ToLower(strings.Trim(argument, `'"`))
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
			replacement = "$" + strconv.Itoa(highest+1+slices.Index(names, name))
		}
		rewritten.WriteString(text[copied:tokens[i].Offset] + replacement)
		i += length - 1
		copied = tokens[i].End()
	}
	return rewritten.String() + text[copied:]
}

// sqlcMacro recognises one of sqlc's macros at the first of some tokens, and
// returns how many of them it takes, or 0.
func sqlcMacro(text string, tokens []parse.Token) (macro, argument string, length int) {
	if startsName(tokens, "@") {
		before := text[:tokens[0].Offset]
		if endsOperator := strings.HasSuffix(before, "<") || strings.HasSuffix(before, "@"); !endsOperator {
			return "arg", tokens[1].Text, 2
		}
	}
	const callLength = 6 // sqlc . macro ( argument )
	if len(tokens) >= callLength && tokens[0].Name() == "sqlc" && tokens[1].Text == "." && tokens[3].Text == "(" && tokens[5].Text == ")" {
		if macro := tokens[2].Name(); slices.Contains([]string{"arg", "narg", "slice", "embed"}, macro) {
			return macro, tokens[4].Text, callLength
		}
	}
	return "", "", 0
}

// startsName reports whether the first token is a sign that touches a name.
func startsName(tokens []parse.Token, sign string) bool {
	return len(tokens) > 1 && tokens[0].Text == sign && tokens[1].Offset == tokens[0].End() && tokens[1].Name() != ""
}

// foreignParameter returns the first thing that looks like a parameter of JDBC's or
// of Python's drivers, or "".
func foreignParameter(text string) string {
	tokens := parse.Tokens(text)
	for i := 1; i < len(tokens); i++ {
		switch rest := tokens[i:]; {
		case !strings.Contains("=<>(,", tokens[i-1].Text):
		case rest[0].Text == "?":
			return "?"
		case startsName(rest, ":"), startsName(rest, "%"):
			return rest[0].Text + rest[1].Text
		case len(rest) > 4 && rest[0].Text == "%" && rest[1].Text == "(" && rest[4].Text == "s":
			return text[rest[0].Offset:rest[4].End()]
		}
	}
	return ""
}

// placeholder returns the first of Flyway's or Liquibase's placeholders, such as ${schema}, or "".
func placeholder(text string) string {
	for _, token := range parse.Tokens(text) {
		if rest := text[token.Offset:]; strings.HasPrefix(rest, "${") {
			return rest[:strings.Index(rest, "}")+1]
		}
	}
	return ""
}
