package searchfn

import (
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/ascii"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/textsearch"
)

func registerQueryParsers(r *fn.Registry) {
	add := func(name string, parse queryParser) {
		addConfigured(r, fn.Func{Name: name, Args: fn.Args(text), Result: tsquery, Eval: parse.eval})
	}
	add("to_tsquery", parseOperators)
	add("plainto_tsquery", parsePlain)
	add("phraseto_tsquery", func(b *queryBuilder, input string) *textsearch.Query { return b.phrase(input) })
	add("websearch_to_tsquery", parseWebSearch)
}

// queryParser reads one syntax of queries. It raises its errors.
type queryParser func(b *queryBuilder, input string) *textsearch.Query

func (parse queryParser) eval(c fn.Call, a []types.Value) (_ types.Value, err error) {
	defer pgerr.Catch(&err)
	b := &queryBuilder{call: c}
	q := parse(b, a[0].Str())
	switch {
	case q != nil:
	case b.hasOperands:
		notify(c, pgerr.Notice(pgerrcode.SuccessfulCompletion, "text-search query contains only stop words or doesn't contain lexemes, ignored"))
	default:
		notify(c, pgerr.Notice(pgerrcode.SuccessfulCompletion, `text-search query doesn't contain lexemes: "%s"`, a[0].Str()))
	}
	return types.NewTSQuery(q)
}

// queryBuilder turns the operands of a query into terms.
type queryBuilder struct {
	call        fn.Call
	hasOperands bool
	nodes       int
}

// join makes a term like model of each lexeme in its text, and joins them by op.
func (b *queryBuilder) join(op textsearch.Op, model textsearch.Query) (joined *textsearch.Query) {
	b.hasOperands = b.hasOperands || model.Lexeme != ""
	distance := 0
	if op == textsearch.Phrase {
		distance = 1
	}
	pgerr.Check(eachLexeme(b.call, model.Lexeme, func(lexeme string) error {
		term := model
		term.Lexeme = lexeme
		joined = textsearch.Join(op, distance, joined, &term)
		b.count(1)
		return nil
	}))
	return joined
}

// count stops a query that grows too large before it is whole.
func (b *queryBuilder) count(nodes int) {
	b.nodes += nodes
	if b.nodes > textsearch.MaxNodes {
		pgerr.Raise(textsearch.ErrTooLarge)
	}
}

func (b *queryBuilder) phrase(words string) *textsearch.Query {
	return b.join(textsearch.Phrase, textsearch.Query{Lexeme: words})
}

func parseOperators(b *queryBuilder, input string) *textsearch.Query {
	return pgerr.Must(textsearch.ParseQuery(input, func(term textsearch.Query) *textsearch.Query { return b.join(textsearch.Phrase, term) }))
}

func parsePlain(b *queryBuilder, input string) *textsearch.Query {
	return b.join(textsearch.And, textsearch.Query{Lexeme: input})
}

// webIgnored holds the characters that mean nothing between the operands of a web search.
const webIgnored = ascii.Space + "!&|()<"

// parseWebSearch reads words, "phrases", a - before either, and the word or. No input is an error.
func parseWebSearch(b *queryBuilder, input string) *textsearch.Query {
	var alternatives, all *textsearch.Query
	for rest := strings.TrimLeft(input, webIgnored); rest != ""; rest = strings.TrimLeft(rest, webIgnored) {
		var operand *textsearch.Query
		operand, rest = webOperand(b, rest)
		all = textsearch.Join(textsearch.And, 0, all, operand)
		rest = strings.TrimLeft(rest, webIgnored)
		if startsWithOr(rest) {
			alternatives, all, rest = textsearch.Join(textsearch.Or, 0, alternatives, all), nil, rest[len("or"):]
		}
	}
	return textsearch.Join(textsearch.Or, 0, alternatives, all)
}

func webOperand(b *queryBuilder, input string) (operand *textsearch.Query, rest string) {
	rest = strings.TrimLeft(input, webIgnored+"-")
	negations := strings.Count(input[:len(input)-len(rest)], "-")
	var words string
	if quoted, isQuoted := strings.CutPrefix(rest, `"`); isQuoted {
		words, rest, _ = strings.Cut(quoted, `"`)
	} else if end := strings.IndexAny(rest[min(1, len(rest)):], webIgnored+`":`); end >= 0 {
		words, rest = rest[:1+end], rest[1+end:]
	} else {
		words, rest = rest, ""
	}
	operand, b.hasOperands = b.phrase(words), true
	if operand != nil {
		b.count(negations)
	}
	for range negations {
		operand = textsearch.Negate(operand)
	}
	return operand, rest
}

// startsWithOr reports whether the word or comes next, with something after it.
func startsWithOr(s string) bool {
	const size = len("or")
	return len(s) > size && ascii.Lower(s[:size]) == "or" && !isAlnum(s[size]) && !isAny(s[size], "-_") &&
		strings.TrimLeft(s[size+1:], ascii.Space) != ""
}
