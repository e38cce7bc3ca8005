package rehearse

import (
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// leadingName returns the dotted name, or the string, that a text starts with.
func leadingName(text string) string {
	tokens := parse.Tokens(text)
	if len(tokens) == 0 {
		return ""
	}
	last := 0
	for last+2 < len(tokens) && tokens[last+1].Text == "." {
		last += 2
	}
	return text[:tokens[last].End()]
}

// namesIn returns the identifiers of a text, and those within its strings, which
// may hold a sequence's name or a function's body.
func namesIn(text string) (names []string) {
	for _, token := range parse.Tokens(text) {
		if name := token.Name(); name != "" {
			names = append(names, name)
		} else if isString := len(token.Text) > 2 && strings.Contains(`'$`, token.Text[:1]); isString {
			names = append(names, namesIn(strings.NewReplacer("'", " ", "$", " ").Replace(token.Text))...)
		}
	}
	return names
}

func distinctNamesIn(text string) []string {
	return slices.Compact(slices.Sorted(slices.Values(namesIn(text))))
}

// namesCalledIn returns the identifiers of a text that a bracket follows.
func namesCalledIn(text string) (names []string) {
	tokens := parse.Tokens(text)
	for i := 1; i < len(tokens); i++ {
		if name := tokens[i-1].Name(); name != "" && tokens[i].Text == "(" {
			names = append(names, name)
		}
	}
	return names
}
