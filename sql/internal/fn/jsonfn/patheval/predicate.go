package patheval

import (
	"errors"
	"strings"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/types/jsondoc"
	"github.com/dsql-local/dsql-local/sql/types/jsonpath"
)

// truth is ordered so that AND is the least of two, and OR the greatest.
type truth uint8

const (
	no truth = iota
	unknown
	yes
)

var comparisons = map[jsonpath.Op]fn.Comparison{
	jsonpath.Equal: fn.Equal, jsonpath.NotEqual: fn.NotEqual, jsonpath.Less: fn.Less,
	jsonpath.LessOrEqual: fn.LessOrEqual, jsonpath.Greater: fn.Greater, jsonpath.GreaterOrEqual: fn.GreaterOrEqual,
}

func truthOf(b bool) truth {
	if b {
		return yes
	}
	return no
}

// test evaluates a predicate, which a Mismatch makes unknown.
func (s scope) test(e *jsonpath.Expr) (truth, error) {
	defer s.leave()
	if err := s.enter(); err != nil {
		return unknown, err
	}
	t, err := s.evaluate(e)
	if _, ok := errors.AsType[Mismatch](err); ok {
		return unknown, nil
	}
	return t, err
}

func (s scope) evaluate(e *jsonpath.Expr) (truth, error) {
	switch e.Op {
	case jsonpath.And, jsonpath.Or:
		left, err := s.test(e.Left)
		if err != nil || left == truthOf(e.Op == jsonpath.Or) {
			return left, err
		}
		right, err := s.test(e.Right)
		if e.Op == jsonpath.Or {
			return max(left, right), err
		}
		return min(left, right), err
	case jsonpath.Not:
		t, err := s.test(e.Left)
		return yes - t, err
	case jsonpath.IsUnknown:
		t, err := s.test(e.Left)
		return truthOf(t == unknown), err
	case jsonpath.Exists:
		found, err := s.exists(e.Left)
		return truthOf(found), err
	}
	return s.anyPair(e)
}

// anyPair tests every pair of the operands' items. One that is true decides in
// lax mode, and one that is unknown in strict mode.
func (s scope) anyPair(e *jsonpath.Expr) (truth, error) {
	left, err := s.collect(e.Left, true)
	right := []jsondoc.Node{jsondoc.Null}
	if err == nil && e.Right != nil {
		right, err = s.collect(e.Right, e.Op != jsonpath.StartsWith)
	}
	if err != nil {
		return unknown, err
	}
	result, decisive := no, yes
	if s.Path.Strict {
		decisive = unknown
	}
	for _, a := range left {
		for _, b := range right {
			t, err := s.relate(e, a, b)
			if err != nil || t == decisive {
				return t, err
			}
			result = max(result, t)
		}
		if err := s.interrupted(); err != nil {
			return unknown, err
		}
	}
	return result, nil
}

func (s scope) relate(e *jsonpath.Expr, a, b jsondoc.Node) (truth, error) {
	switch {
	case e.Op == jsonpath.LikeRegex && a.Kind() == jsondoc.KindString:
		matches, err := e.Pattern.Matches(a.Content(), s.interrupted)
		return truthOf(matches), err
	case e.Op == jsonpath.StartsWith && a.Kind() == jsondoc.KindString && b.Kind() == jsondoc.KindString:
		return truthOf(strings.HasPrefix(a.Content(), b.Content())), nil
	case e.Op == jsonpath.LikeRegex || e.Op == jsonpath.StartsWith:
	case a.Kind() == kindMoment && b.Kind() == kindMoment:
		return s.compareMoments(comparisons[e.Op], momentOf(a), momentOf(b))
	case a.Kind() == b.Kind() && a.Kind().IsScalar():
		return truthOf(comparisons[e.Op].Holds(jsondoc.Compare(a, b))), nil
	case a == jsondoc.Null || b == jsondoc.Null:
		return truthOf(e.Op == jsonpath.NotEqual), nil
	}
	return unknown, nil
}
