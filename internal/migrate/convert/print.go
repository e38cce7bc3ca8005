package convert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/migrate/rewrite"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// printLike prints a statement in the spelling and the layout of the text that it has come from.
func printLike(typed string, stmt rewrite.Statement) string {
	plain := stmt.SQL()
	original, err := parse.Tree(typed)
	if err != nil || parse.Kind(original) != parse.Kind(stmt.Node) {
		return plain
	}
	for _, grain := range []grain{byToken, byElement} {
		text := grain.printChanges(typed, original, stmt, plain)
		// The words are matched by likeness alone, so only the parser can vouch for the result.
		again, err := parse.Script(text)
		if err == nil && len(again) == 1 && (rewrite.Statement{Node: again[0].Node, Async: again[0].Async}).SQL() == plain {
			return text
		}
	}
	return plain
}

// grain is the least that a merge replaces.
type grain int

// A whole element of the outermost list is replaced where the printer puts its words in another order.
const (
	byToken grain = iota
	byElement
)

func (g grain) printChanges(typed string, original *pg.Node, stmt rewrite.Statement, plain string) string {
	base, _ := parse.Deparse(original) // the parser has made it
	create := stmt.Node.GetCreateStmt()
	count := len(original.GetCreateStmt().GetTableElts())
	if count == 0 || len(create.GetTableElts()) <= count {
		return g.merge(typed, base, plain)
	}
	all := create.TableElts
	defer func() { create.TableElts = all }()
	var added []string
	for _, element := range all[count:] {
		alone := rewrite.Statement{Node: &pg.Node{Node: &pg.Node_CreateStmt{CreateStmt: &pg.CreateStmt{
			Relation: pg.MakeSimpleRangeVar("t", -1), TableElts: []*pg.Node{element},
		}}}}
		_, text, _ := strings.Cut(alone.SQL(), "(")
		added = append(added, strings.TrimSuffix(text, ")"))
	}
	create.TableElts = all[:count]
	return withElements(g.merge(typed, base, stmt.SQL()), added)
}

// withElements adds to the end of the list of a CREATE TABLE, on lines of their own if its last element has one.
func withElements(create string, elements []string) string {
	tokens := parse.Tokens(create)
	start := min(parse.IndexOfWord(tokens, "(")+1, len(tokens))
	closing := start + parse.IndexOfWord(tokens[start:], ")")
	if closing == len(tokens) {
		return create
	}
	end := tokens[closing-1].End()
	gap, separator := create[end:tokens[closing].Offset], " "
	comments := strings.TrimRight(gap, " \t\n")
	if line := strings.LastIndex(create[:end], "\n"); line >= 0 || comments != "" {
		last := create[line+1:]
		separator = "\n" + last[:len(last)-len(strings.TrimLeft(last, " \t"))]
	}
	return create[:end] + "," + comments + separator + strings.Join(elements, ","+separator) + create[end+len(comments):]
}

// tokenized is a statement's text with its tokens.
type tokenized struct {
	text   string
	tokens []parse.Token
	// words are the tokens without the differences of quotes and letter case. The signs
	// of each outermost list have words of their own, so that they match no others.
	words []string
	// isInner is set for the tokens of those lists' elements.
	isInner []bool
}

func tokenize(text string) tokenized {
	t := tokenized{text: text, tokens: parse.Tokens(text)}
	depth, lists := 0, 0
	for _, token := range t.tokens {
		word := cmp.Or(token.Name(), token.Text)
		if token.Text == ")" {
			depth--
		}
		isSign := depth == 0 && (token.Text == "(" || token.Text == ")") || depth == 1 && token.Text == ","
		if isSign {
			word = fmt.Sprint(word, " of list ", lists)
		}
		t.isInner = append(t.isInner, depth > 0 && !isSign)
		if token.Text == "(" {
			depth++
		}
		if isSign && depth == 0 {
			lists++
		}
		t.words = append(t.words, word)
	}
	return t
}

// between returns the text between two tokens. The first may be -1, and the second one past the last.
func (t tokenized) between(first, second int) string {
	start, end := 0, len(t.text)
	if first >= 0 {
		start = t.tokens[first].End()
	}
	if second < len(t.tokens) {
		end = t.tokens[second].Offset
	}
	return t.text[start:end]
}

// matches returns for each of a's words its position in b, or -1. It ends with that of the end.
func matches(a, b []string) []int {
	positions, next := make([]int, 0, len(a)+1), 0
	for _, diff := range append(lcs.DiffLines(a, b), lcs.Diff{Start: len(a) + 1, End: len(a) + 1}) {
		for ; len(positions) < diff.Start; next++ {
			positions = append(positions, next)
		}
		positions, next = append(positions, slices.Repeat([]int{-1}, diff.End-diff.Start)...), diff.ReplEnd
	}
	return positions
}

// merge is a three-way merge of tokens. base is how the printer writes the typed
// statement, and changed how it writes the new one. Where those two agree, the typed text stays.
func (g grain) merge(typedText, baseText, changedText string) string {
	typed, base, changed := tokenize(typedText), tokenize(baseText), tokenize(changedText)
	inTyped, inChanged := matches(base.words, typed.words), matches(base.words, changed.words)
	var merged strings.Builder
	lastBase, lastTyped, lastChanged := -1, -1, -1
	for b := range len(base.words) + 1 {
		t, c := inTyped[b], inChanged[b]
		if t < 0 || c < 0 || g == byElement && b < len(base.words) && base.isInner[b] {
			continue
		}
		if old := typed.between(lastTyped, t); slices.Equal(base.words[lastBase+1:b], changed.words[lastChanged+1:c]) {
			merged.WriteString(old)
		} else {
			merged.WriteString(withLayoutOf(old, changed.between(lastChanged, c)))
		}
		if t < len(typed.tokens) {
			merged.WriteString(typed.tokens[t].Text)
		}
		lastBase, lastTyped, lastChanged = b, t, c
	}
	return merged.String()
}

// withLayoutOf gives a replacement the line breaks and comments that stood at the two ends of what it replaces.
func withLayoutOf(old, replacement string) string {
	t := tokenize(old)
	start, end := t.between(-1, 0), t.between(len(t.tokens)-1, len(t.tokens))
	if strings.Contains(end, "\n") {
		replacement = strings.TrimRight(replacement, " ") + end
	}
	if len(t.tokens) > 0 && start != "" && strings.TrimSpace(replacement) != "" {
		replacement = start + strings.TrimLeft(replacement, " ")
	}
	return replacement
}
