package dump

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// edit replaces a statement's text from start to end.
func edit(start, end int, text string) udiff.Edit {
	return udiff.Edit{Start: start, End: end, New: text}
}

// normalize writes three forms as the server will print them once it has read them
// back. Without this, a dump would differ from that of its copy.
func normalize(statement string) string {
	tokens := parse.Tokens(statement)
	edits := slices.Concat(flattenOperators(tokens), castElements(statement, tokens), spaceValues(statement, tokens))
	normal, _ := udiff.Apply(statement, edits) // Should two edits overlap, the statement stays as it is.
	return cmp.Or(normal, statement)
}

// spaceValues turns FROM (VALUES, which comes of VALUES as a branch of UNION, into FROM ( VALUES.
func spaceValues(statement string, tokens []parse.Token) (edits []udiff.Edit) {
	const start = "FROM ("
	for _, t := range tokens {
		if strings.HasPrefix(statement[t.Offset:], start+"VALUES ") {
			edits = append(edits, edit(t.Offset, t.Offset+len(start), start+" "))
		}
	}
	return edits
}

// castElements turns (ARRAY['a'::x, 'b'::x])::text[], which comes of IN on a
// varchar, into ARRAY[('a'::x)::text, ('b'::x)::text].
func castElements(statement string, tokens []parse.Token) (edits []udiff.Edit) {
	const end = "])::text[]"
	for i := 1; i+2 < len(tokens); i++ {
		if !strings.HasPrefix(statement[tokens[i-1].Offset:], "(ARRAY['") {
			continue
		}
		// Only a list of constants is taken, and that has no brackets.
		last := i + 2
		elements := []udiff.Edit{edit(tokens[i-1].Offset, tokens[last].Offset, "ARRAY[(")}
		for ; last < len(tokens)-1 && !strings.Contains("()[]", tokens[last].Text); last++ {
			if tokens[last].Text == "," {
				elements = append(elements, edit(tokens[last].Offset, tokens[last+1].Offset, ")::text, ("))
			}
		}
		if at := tokens[last].Offset; strings.HasPrefix(statement[at:], end) {
			edits = append(append(edits, elements...), edit(at, at+len(end), ")::text]"))
		}
	}
	return edits
}

// flattenOperators turns ((a AND b) AND c), which comes of BETWEEN, into
// (a AND b AND c), and likewise for OR.
func flattenOperators(tokens []parse.Token) (edits []udiff.Edit) {
	type group struct {
		open int
		// operator is the AND or OR that stands directly in the brackets.
		operator string
	}
	var open []group
	for i, t := range tokens {
		switch last := len(open) - 1; {
		case t.Text == "(":
			open = append(open, group{open: i})
		case last < 0:
		case t.Text == "AND" || t.Text == "OR":
			open[last].operator = t.Text
		case t.Text == ")":
			g := open[last]
			open = open[:last]
			isFirstOperand := last > 0 && open[last-1].open == g.open-1
			if isFirstOperand && i+1 < len(tokens) && tokens[i+1].Text == g.operator && tokens[g.open+1].Text == "(" {
				opening := tokens[g.open].Offset
				edits = append(edits, edit(opening, opening+1, ""), edit(t.Offset, t.Offset+1, ""))
			}
		}
	}
	return edits
}

// asynchronous turns the catalog's text of an index into one that DSQL takes: with
// ASYNC, and without USING. A name that is one of these keywords is in quotes.
func asynchronous(definition string) string {
	tokens := parse.Tokens(definition)
	name := 1 + slices.IndexFunc(tokens, func(t parse.Token) bool { return t.Text == "INDEX" })
	using := slices.IndexFunc(tokens, func(t parse.Token) bool { return t.Text == "USING" })
	if using >= 0 {
		definition = definition[:tokens[using].Offset] + definition[tokens[using+2].Offset:]
	}
	return definition[:tokens[name].Offset] + "ASYNC " + definition[tokens[name].Offset:]
}
