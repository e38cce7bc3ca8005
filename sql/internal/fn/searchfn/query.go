package searchfn

import (
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/textsearch"
)

func registerQueries(r *fn.Registry) {
	one, two := fn.Args(tsquery), fn.Args(tsquery, tsquery)
	r.Operator("&&", two, tsquery, joining(textsearch.And, 0))
	r.Operator("||", two, tsquery, joining(textsearch.Or, 0))
	r.Operator("<->", two, tsquery, joining(textsearch.Phrase, 1))
	r.Scalar("tsquery_phrase", two, tsquery, joining(textsearch.Phrase, 1))
	r.Scalar("tsquery_phrase", fn.Args(tsquery, tsquery, types.Int4), tsquery, func(c fn.Call, a []types.Value) (types.Value, error) {
		if a[2].Int() < 0 || a[2].Int() > textsearch.MaxDistance {
			return types.Null, textsearch.ErrDistance
		}
		return joining(textsearch.Phrase, int(a[2].Int()))(c, a)
	})
	r.Operator("!!", one, tsquery, func(_ fn.Call, a []types.Value) (types.Value, error) {
		return types.NewTSQuery(textsearch.Negate(a[0].TSQuery()))
	})
	r.Operator("@>", two, types.Bool, func(_ fn.Call, a []types.Value) (types.Value, error) {
		return types.NewBool(hasAllLexemes(a[0].TSQuery(), a[1].TSQuery())), nil
	})
	r.Operator("<@", two, types.Bool, func(_ fn.Call, a []types.Value) (types.Value, error) {
		return types.NewBool(hasAllLexemes(a[1].TSQuery(), a[0].TSQuery())), nil
	})
	r.Scalar("numnode", one, types.Int4, func(_ fn.Call, a []types.Value) (types.Value, error) {
		nodes, _ := a[0].TSQuery().Size()
		return types.NewInt(int64(nodes)), nil
	})
	r.Scalar("querytree", one, text, queryTree)
	r.Scalar("ts_rewrite", fn.Args(tsquery, tsquery, tsquery), tsquery, rewrite)
}

func joining(op textsearch.Op, distance int) fn.Eval {
	return func(_ fn.Call, a []types.Value) (types.Value, error) {
		return types.NewTSQuery(textsearch.Join(op, distance, a[0].TSQuery(), a[1].TSQuery()))
	}
}

// termsOf lists the terms of q, from the right.
func termsOf(q *textsearch.Query) (terms []*textsearch.Query) {
	for node := range q.Nodes() {
		if node.Op == textsearch.Term {
			terms = append(terms, node)
		}
	}
	return terms
}

func hasAllLexemes(q, other *textsearch.Query) bool {
	has := map[string]bool{}
	for _, term := range termsOf(q) {
		has[term.Lexeme] = true
	}
	for _, term := range termsOf(other) {
		if !has[term.Lexeme] {
			return false
		}
	}
	return true
}

// queryTree prints the part of a query that an index could search, or T if there is none.
func queryTree(_ fn.Call, a []types.Value) (types.Value, error) {
	q := a[0].TSQuery()
	if q != nil && indexable(q) == nil {
		return types.NewString("T"), nil
	}
	return types.NewString(string(indexable(q).Append(nil))), nil
}

func indexable(q *textsearch.Query) *textsearch.Query {
	switch {
	case q == nil || q.Op == textsearch.Not:
		return nil
	case q.Op == textsearch.Term:
		return q
	}
	left, right := indexable(q.Left), indexable(q.Right)
	if q.Op == textsearch.Or && (left == nil || right == nil) {
		return nil
	}
	return textsearch.Join(q.Op, q.Distance, left, right)
}
